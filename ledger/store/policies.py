"""Policies, stored by content, and the one that each suite goes by."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from ledger.model.digests import digest_of, from_json
from ledger.model.policy import NamedPolicy, Policy
from ledger.model.record import Record
from ledger.store import journal
from ledger.store import schema as t
from ledger.store.bulk import insert_row, next_number, rows_in
from ledger.store.suites import Suite


class PolicyText(Record, frozen=True):
    body: str

    @property
    def digest(self) -> str:
        """Of the body as it is now, so that an altered one cannot pass for the original."""
        return digest_of(self.body)

    @property
    def policy(self) -> Policy:
        return from_json(self.body, Policy)


def write_policy(connection: Connection, policy: Policy) -> int:
    body = policy.body()
    key = connection.scalar(select(t.policy.c.id).where(t.policy.c.digest == digest_of(body)))
    return key or insert_row(connection, t.policy, digest=digest_of(body), body=body)


def read_policy(connection: Connection, key: int) -> PolicyText:
    query = select(t.policy.c.body).where(t.policy.c.id == key)
    return PolicyText(connection.execute(query).scalar_one())


def policy_overrides(connection: Connection, keys: Iterable[int]) -> dict[int, list[str]]:
    rows = rows_in(connection, select(t.policy.c.id, t.policy.c.body), t.policy.c.id, keys)
    return {key: from_json(body, dict)["overrides"] for key, body in rows}


def suite_policy(
    connection: Connection, suite_key: int, number: int | None = None
) -> NamedPolicy | None:
    """The newest, or the one of this number."""
    row = t.suite_policy.c
    query = select(row.name, row.policy_id).where(row.suite_id == suite_key)
    query = query if number is None else query.where(row.number == number)
    newest = connection.execute(query.order_by(row.number.desc()).limit(1)).first()
    return NamedPolicy(newest[0], read_policy(connection, newest[1]).policy) if newest else None


def policy_at(connection: Connection, suite: Suite, entry: int) -> NamedPolicy | None:
    """The suite's policy as of a journal entry."""
    row = t.journal.c
    adopted = journal.entries(
        connection, row.action == "policy", row.suite == suite.name, row.id < entry
    )
    return suite_policy(connection, suite.key, len(adopted))


def adopt_policy(connection: Connection, suite_key: int, named: NamedPolicy) -> bool:
    """Make it the suite's policy; False if it already is."""
    current, row = suite_policy(connection, suite_key), t.suite_policy.c
    if current and current.policy == named.policy:
        return False
    number = next_number(connection, row.number, row.suite_id == suite_key)
    key = write_policy(connection, named.policy)
    connection.execute(t.suite_policy.insert().values((suite_key, number, named.name, key)))
    journal.record(connection, "policy", row.suite_id == suite_key, row.number == number)
    return True

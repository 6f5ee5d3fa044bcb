"""Holdout cases that an approved draft moved to replay, and that may never go back."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from ledger.model.cases import LEFT_HOLDOUT, Case
from ledger.model.errors import Problems
from ledger.store import schema as t


def refuse_spent_holdout(connection: Connection, suite_key: int, cases: Iterable[Case]) -> None:
    """Every version is searched, so neither retiring a case nor resetting its tags clears it."""
    holdout = [case for case in cases if case.role == "holdout"]
    if not holdout:
        return
    member = t.member.c
    marked = select(t.tag.c.tag_set_id).where(t.tag.c.name == LEFT_HOLDOUT)
    query = (
        select(t.eval_case.c.name, t.family.c.name)
        .join_from(t.member, t.eval_case, t.eval_case.c.id == member.case_id)
        .join(t.family, t.family.c.id == member.family_id)
        .where(t.eval_case.c.suite_id == suite_key, member.tag_set_id.in_(marked))
    )
    spent = connection.execute(query.distinct()).all() if connection.scalar(marked) else ()
    names, families = {name for name, _ in spent}, {family for _, family in spent}
    problems = Problems()
    for case in holdout:
        if case.id in names or case.family in families:
            who = "it" if case.id in names else f"its family {case.family!r}"
            problems.add(
                f"case {case.id!r} cannot be holdout",
                f"{who} left holdout for good when a draft was approved. Make its role replay",
            )
    problems.raise_any()

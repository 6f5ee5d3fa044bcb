"""Whether a run has earned its promotion and, if not, which block a waiver would override."""

from collections.abc import Iterator

from msgspec.structs import replace

from ledger.formats.policy import load_policy
from ledger.model.cases import RELEASE_ROLES
from ledger.model.errors import LedgerError
from ledger.model.names import listed
from ledger.model.notes import gate_command
from ledger.model.record import Record
from ledger.model.runs import Run
from ledger.store.cases import member_roles, reflagged, revised_between, wordings
from ledger.store.database import Connection
from ledger.store.decisions import (
    DecisionRow,
    NewDecision,
    decisions_in,
    read_assessment,
    read_pins,
)
from ledger.store.policies import policy_at, suite_policy
from ledger.store.repeats import chain_of
from ledger.store.results import result_statuses, same_results
from ledger.store.runs import runs_in
from ledger.store.suites import Suite, version_by_key
from ledger.workflows.decide.gate import derive_decision
from ledger.workflows.decide.policies import own_policy
from ledger.workflows.workspace import is_audit, version_to_gate


class Claim(Record, frozen=True):
    # The pass that earns the promotion or, with an objection, the block that stands against it.
    decision: DecisionRow | None = None
    objection: str | None = None


def claim_of(connection: Connection, suite: Suite, run: Run, current: Run | None) -> Claim:
    """A stored pass counts only if the suite's own policy still passes the run today."""
    made = decisions_in(connection, [suite.key])
    # Adding a trial must not wipe out the blocks of the run as it was.
    revisions = {run.key, *chain_of(connection, run).superseded}
    own = [row for row in made if row.candidate_key in revisions]
    blocks = [row for row in own if row.verdict == "BLOCK"]
    direct = [row for row in blocks if row.baseline_key == (current and current.key)]
    block = next(reversed(direct or blocks), None)
    if current is None and (failed := _mostly_failed(connection, run)):
        return Claim(block, failed)
    policy = own_policy(connection, suite)
    try:
        version = version_to_gate(connection, suite, run)
        new = derive_decision(connection, suite, version, run, current, policy)
    except LedgerError as error:
        if current:
            return Claim(block, f"it cannot be gated against {current.label!r} ({error})")
        # A first baseline needs no pass, but one that failed on its own merits needs a waiver.
        if direct and own[-1] in direct and suite_policy(connection, suite.key):
            return Claim(block, f"decision {direct[-1].id} blocked it")
        return Claim()
    stored = _stored(connection, own, new)
    if new.assessment.verdict == "PASS":
        loosened = next(_loosened(connection, made, new), None)
        if loosened or stored or current is None:
            return loosened or Claim(stored)
        return Claim(
            block,
            f"it has no pass against {current.label!r} under the suite's policy ({policy.name}) "
            f"and current cases. Run `{gate_command(run.pinned, current.pinned)}` first",
        )
    if current is None and all(row.baseline_key for row in own):
        return Claim()
    gates = listed([gate.id for gate in new.assessment.gates if gate.blocks])
    return Claim(stored or block, f"the suite's policy ({policy.name}) blocks it on {gates}")


def _mostly_failed(connection: Connection, run: Run) -> str | None:
    roles = member_roles(connection, version_by_key(connection, run.version_key))
    statuses = result_statuses(connection, run)
    cases = {case for case, _ in statuses if roles[case] in RELEASE_ROLES}
    failed = cases.intersection(case for (case, _), status in statuses.items() if status != "ok")
    if 2 * len(failed) <= len(cases):
        return None
    return (
        f"{len(failed):,} of its {len(cases):,} cases failed, which leaves little to compare with"
    )


def _stored(
    connection: Connection, rows: list[DecisionRow], new: NewDecision
) -> DecisionRow | None:
    """The stored decision that equals `new`, or the one that an earlier edition made for it."""
    pins, digest = new.pins, new.pins.digest(new.assessment)
    for row in sorted(rows, key=lambda row: (row.digest != digest, -row.last_entry)):
        if row.digest == digest:
            return row
        then = read_pins(connection, row)
        same = replace(then, policy=pins.policy) == pins and row.policy_name == new.policy_name
        alike = same and row.verdict == new.assessment.verdict and not then.policy.policy.overrides
        if alike and read_assessment(connection, row).edition < new.assessment.edition:
            return row
    return None


def _loosened(connection: Connection, made: list[DecisionRow], new: NewDecision) -> Iterator[Claim]:
    """The blocks whose cases, policy and directions would still block the run that now passes.

    A block counts if it was on this name, or on the same results under another.
    """
    suite, run, policy = new.pins.suite, new.pins.candidate, new.pins.policy.policy
    runs, own = (
        {one.key: one for one in runs_in(connection, [suite.key])},
        own_policy(connection, suite),
    )
    tried = [(new.pins.version, own.policy, policy.lower_is_better)]
    for row in (row for row in reversed(made) if row.verdict == "BLOCK"):
        blocked = runs[row.candidate_key]
        if blocked.name != run.name and not same_results(connection, blocked, run):
            continue
        then = read_pins(connection, row)
        version = new.pins.version if is_audit(connection, run) else then.version
        named = policy_at(connection, suite, row.last_entry) or load_policy("default")
        was_lower = then.policy.policy.lower_is_better
        directions = {
            name: was_lower.get(name, now) for name, now in policy.lower_is_better.items()
        }
        if (rules := (version, named.policy, directions)) in tried:
            continue
        tried.append(rules)
        try:
            again = derive_decision(
                connection, suite, version, run, new.pins.baseline, named, directions
            )
            gates = [gate for gate in again.assessment.gates if gate.blocks]
        except LedgerError:  # The run does not answer the cases as they were then.
            gates = [gate for gate in read_assessment(connection, row).gates if gate.blocks]
            changed = _changed_cases(connection, version.key, new.pins.version.key)
            gates = [gate for gate in gates if not changed.isdisjoint(gate.violating)]
        if gates:
            cases = sorted({case for gate in gates for case in gate.violating})
            yield Claim(
                row,
                f"decision {row.id} blocked it on {listed([gate.id for gate in gates], 3)} "
                f"({listed(cases, 3)}), and it passes only because the cases, the policy or a "
                "metric's direction were changed since",
            )


def _changed_cases(connection: Connection, then: int, now: int) -> set[str]:
    worded = wordings(connection, [then, now])
    return {*reflagged(connection, then, now), *revised_between(worded[then], worded[now])}

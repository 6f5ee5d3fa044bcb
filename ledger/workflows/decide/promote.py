"""`promote`: makes a run its suite's baseline."""

from msgspec.structs import replace

from ledger.model.digests import short_id
from ledger.model.errors import LedgerError
from ledger.model.listings import Promotion
from ledger.model.names import listed
from ledger.model.runs import Run
from ledger.store.baselines import promoted_run, promotions, write_promotion
from ledger.store.database import Connection
from ledger.store.decisions import (
    DecisionRow,
    NewDecision,
    decisions_in,
    read_assessment,
    read_pins,
)
from ledger.store.policies import suite_policy
from ledger.store.runs import runs_in
from ledger.store.suites import Suite, suite_by_key
from ledger.workflows.decide.gate import derive_decision
from ledger.workflows.decide.policies import own_policy
from ledger.workflows.workspace import Workspace, version_to_gate


def promote(workspace: Workspace, name: str, reason: str | None = None) -> Promotion:
    if reason is not None and not reason.strip():
        raise LedgerError("--reason is kept as a waiver, so it cannot be blank")
    with workspace.database.write() as connection:
        run = workspace.run(connection, name)
        suite, notes = suite_by_key(connection, run.suite_key), []
        current = promoted_run(connection, suite.key)
        if current == run:
            notes.append(f"{run.label} is the baseline already; nothing was stored")
        else:
            earned, objection = promotion_grounds(connection, suite, run, current)
            if objection and reason is None:
                raise LedgerError(
                    f"{run.label!r} cannot become the baseline: {objection}. "
                    "To promote it all the same, give a --reason, which is kept as a waiver"
                )
            write_promotion(connection, run, earned.key if earned else None, reason)
            verdicts = [
                d for d in decisions_in(connection, [suite.key]) if d.candidate_key == run.key
            ]
            if not earned and verdicts and verdicts[-1].verdict == "BLOCK":
                notes.append(f"its latest decision, {verdicts[-1].id}, is a BLOCK")
        return replace(promotion_log(connection, suite)[-1], notes=notes)


def promotion_grounds(
    connection: Connection, suite: Suite, run: Run, current: Run | None
) -> tuple[DecisionRow | None, str | None]:
    """The pass that earns the promotion, or else what stands against it.

    A stored pass counts only if the suite's own policy still passes the run today.
    """
    if current is None:
        # A first baseline needs no pass, but one that failed on its own merits needs a waiver.
        made = decisions_in(connection, [suite.key])
        alone = [row for row in made if row.candidate_key == run.key and row.baseline_key is None]
        if not alone:
            return None, None
    policy = own_policy(connection, suite)
    try:
        version = version_to_gate(connection, suite, run)
        new = derive_decision(connection, suite, version, run, current, policy)
    except LedgerError as error:
        if current:
            return None, f"it cannot be gated against {current.label!r} ({error})"
        blocked = alone[-1].verdict == "BLOCK" and suite_policy(connection, suite.key)
        return None, f"decision {alone[-1].id} blocked it" if blocked else None
    stored = _stored_pass(connection, new)
    if new.assessment.verdict == "BLOCK":
        gates = listed([gate.id for gate in new.assessment.gates if gate.blocks])
        return None, f"the suite's policy ({policy.name}) blocks it on {gates}"
    if stored or current is None:
        return stored, None
    return None, (
        f"it has no pass against {current.label!r} under the suite's policy ({policy.name}) and "
        f"current cases. Run `ledger gate {run.pinned} --baseline {current.pinned}` first"
    )


def _stored_pass(connection: Connection, new: NewDecision) -> DecisionRow | None:
    """The stored decision that equals `new`, or the pass that an earlier edition gave for it."""
    pins, digest = new.pins, new.pins.digest(new.assessment)
    for row in reversed(decisions_in(connection, [pins.suite.key])):
        if row.digest == digest:
            return row
        if (row.candidate_key, row.verdict) == (pins.candidate.key, "PASS"):
            then = read_pins(connection, row)
            same = replace(then, policy=pins.policy) == pins and row.policy_name == new.policy_name
            is_older = read_assessment(connection, row).edition < new.assessment.edition
            if same and is_older and not then.policy.policy.overrides:
                return row
    return None


def promotion_log(connection: Connection, suite: Suite) -> list[Promotion]:
    labels = {run.key: run.label for run in runs_in(connection, [suite.key])}
    log: list[Promotion] = []
    for row in promotions(connection, suite.key):
        decision = row.decision_digest and short_id(row.decision_digest)
        waiver = decision is None and row.reason is not None
        previous = log[-1].run if log else None
        label, at = labels[row.run_key], row.promoted_at
        log.append(Promotion(suite.name, label, previous, decision, row.reason, waiver, at))
    return log


def list_promotions(workspace: Workspace) -> list[Promotion]:
    with workspace.database.read() as connection:
        suites = workspace.suites(connection).values()
        return [promotion for suite in suites for promotion in promotion_log(connection, suite)]

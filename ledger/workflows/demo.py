"""`demo`: the bundled story, told with the ordinary commands."""

from ledger.model.bundled import bundled
from ledger.model.listings import Demo
from ledger.workflows.decide.check import check
from ledger.workflows.decide.replay import replay
from ledger.workflows.history.case_history import history
from ledger.workflows.history.lookups import show_decision
from ledger.workflows.workspace import DEMO_SUITE, Workspace

BLOCKED, PASSED, CASE = "bigger-context", "scoped-context", "refund-deadline"


def demo(workspace: Workspace) -> Demo:
    """In a suite of its own, so that it cannot replace a team's cases."""
    workspace = workspace.or_suite(DEMO_SUITE)
    ids = check(workspace, bundled("fixtures") / "release.json", None, "utf-8").decision_ids
    blocked, passed = (show_decision(workspace, ids[name], "flagged") for name in (BLOCKED, PASSED))
    return Demo(
        blocked, passed, history(workspace, CASE, {}), replay(workspace, list(ids.values()))
    )

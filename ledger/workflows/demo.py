"""`demo`: the bundled story, told with the ordinary commands."""

import tempfile
from pathlib import Path

from ledger.model.bundled import bundled
from ledger.model.decision import Decision
from ledger.model.listings import Demo
from ledger.store.database import Database
from ledger.workflows.decide.check import check
from ledger.workflows.decide.gate import gate
from ledger.workflows.decide.replay import replay
from ledger.workflows.history.case_history import history
from ledger.workflows.history.lookups import show_decision
from ledger.workflows.ingest.files import ingest
from ledger.workflows.workspace import DEMO_SUITE, Workspace

BLOCKED, PASSED, CASE = "bigger-context", "scoped-context", "refund-deadline"


def demo(workspace: Workspace) -> Demo:
    """In a suite of its own, so that it cannot replace a team's cases."""
    workspace = workspace.or_suite(DEMO_SUITE)
    ids = check(workspace, bundled("fixtures") / "release.json", None, "utf-8").decision_ids
    blocked, passed = (show_decision(workspace, ids[name], "flagged") for name in (BLOCKED, PASSED))
    replays = replay(workspace, list(ids.values()))
    with tempfile.TemporaryDirectory() as folder:
        noisy = _noisy_story(Workspace(Database(Path(folder, "noisy.db"))))
    return Demo(blocked, passed, history(workspace, CASE, {}), replays, noisy)


def _noisy_story(workspace: Workspace) -> list[Decision]:
    """Told in a scratch ledger, so that a kept demo holds one suite."""

    def ask(run: str, trials: dict[str, str]) -> None:
        rows = [
            {"id": case, "trial": number, "critical": case == CASE, "score": int(outcome)}
            for case, outcomes in trials.items()
            for number, outcome in enumerate(outcomes, 1)
        ]
        ingest(workspace, [rows], {}, repeat=run)

    def gated(run: str, outcomes: str, others: dict[str, str]) -> Decision:
        ask(run, others | {CASE: outcomes})
        return gate(workspace, run, {"baseline": "main", "policy": "noisy"})

    flaky = {"warranty": "10110", "spare-parts": "11011"}
    others = flaky | {f"faq-{number}": "11111" for number in range(1, 38)}
    ask("main", others | {CASE: "11111"})
    once = dict.fromkeys(others, "1")
    return [gated("flaky", "0", once), gated("flaky", "11", {}), gated("broken", "00000", once)]

"""The demo's story, told around the pages that the ordinary commands print."""

from ledger.model.listings import Demo
from ledger.model.numbers import shown
from ledger.reports.decision_page import decision_page
from ledger.reports.history_pages import history_page, replay_page
from ledger.reports.page import Bullets, Command, Heading, Page, Paragraph, Title


def _step(heading: str, command: str, page: Page) -> Page:
    shown_blocks = [block for block in page if not isinstance(block, Command)]
    return [Heading(heading), Command("Command", command), *shown_blocks]


def _noise_step(demo: Demo) -> Page:
    undecided, cleared, broken = demo.noisy
    first, last = (one.cases[0].violations[0].text for one in (undecided, broken))
    said = [
        f"{undecided.verdict_word} for the run flaky: {first}.",
        f"{cleared.verdict_word} for the run flaky, once both of those trials have passed.",
        f"{broken.verdict_word} for the run broken: {last}.",
    ]
    intro = f"In another suite the scores vary, and the critical case {demo.history.case_id} fails."
    return _step(
        "5. A flake or a break?",
        "ledger gate flaky --policy noisy",
        [Paragraph(intro), Bullets(said)],
    )


def demo_page(demo: Demo) -> Page:
    blocked, passed, score = demo.blocked, demo.passed, demo.blocked.metrics["score"]
    return [
        Title("ledger demo"),
        Paragraph(
            "A bicycle shop's support assistant, with synthetic, model-written data. The candidate "
            f"{blocked.candidate} lifts the mean score from {shown(score.baseline_mean)} to "
            f"{shown(score.candidate_mean)}. Should it ship?"
        ),
        *_step(
            "1. Gate it", f"ledger gate {blocked.candidate}", decision_page(blocked, full=False)
        ),
        *_step(
            "2. Gate the fix",
            f"ledger gate {passed.candidate}",
            decision_page(passed, full=False)[:2],
        ),
        *_step(
            "3. Weeks later: when did that case break?",
            f"ledger history {demo.history.case_id}",
            history_page(demo.history),
        ),
        *_step(
            "4. Prove the decisions from the stored rows",
            "ledger replay --all",
            replay_page(demo.replays),
        ),
        *_noise_step(demo),
        Command("To keep the ledger of steps 1 to 4", "ledger demo --db demo.db"),
    ]

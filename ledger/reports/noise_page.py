"""A run's noise for people: how often it would block itself, and which cases vary."""

from ledger.model.names import counted, listed
from ledger.model.noise import FlakyCase, NoiseReport
from ledger.model.numbers import shown, span_text
from ledger.reports.page import Bullets, Heading, Page, Paragraph, Table, Title, clipped


def noise_page(noise: NoiseReport) -> Page:
    trials = f"{span_text(noise.trials)} trials a case"
    varied = f"{len(noise.flaky):,} of {counted(noise.case_count, 'case')}"
    page: Page = [Title(noise.run, f"{varied} vary, in {trials}"), Bullets(_findings(noise))]
    if not noise.flaky:
        return page
    rows = [
        (
            name,
            m.flaky_count,
            *map(
                _rough, (m.spread, m.smallest_drop, m.with_twice_the_cases, m.with_twice_the_trials)
            ),
        )
        for name, m in noise.metrics.items()
    ]
    headers = "metric", "flaky", "spread", "drop caught", "with 2x cases", "with 2x trials"
    cases = [
        (c.case_id, "critical" if c.critical else "", c.metric, _scores(c)) for c in noise.flaky
    ]
    return [
        *page,
        Heading("Metrics"),
        Table(headers, rows, range(1, 6)),
        Paragraph(
            "The spread is a case's standard deviation. The drop is about the least loss of the "
            "mean that the policy would catch nine times in ten, with this run as the baseline."
        ),
        Heading("Flaky cases, the most variable first"),
        Table(("case", "", "metric", "trials"), cases, most=20),
    ]


def _findings(noise: NoiseReport) -> list[str]:
    gates = f" ({listed(noise.blocked_by, 3)})" if noise.blocked_by else ""
    lines = [
        f"The policy {noise.policy} would block this run against itself in "
        f"{noise.self_block_rate:.1%} of {noise.draws} draws{gates}, at "
        f"{noise.questions_per_case:.2f} questions a case."
    ]
    if noise.noisy_block_rate is not None:
        lines.append(f"The preset noisy would block it in {noise.noisy_block_rate:.1%}.")
    if noise.better_to_add:
        other = "trials" if noise.better_to_add == "cases" else "cases"
        lines.append(
            f"To catch smaller drops, more {noise.better_to_add} would help more than more {other}."
        )
    return lines


def _rough(value: float) -> str:
    return shown(float(f"{value:.2g}"))


def _scores(case: FlakyCase) -> str:
    return clipped(" ".join(map(shown, case.scores)), 60)

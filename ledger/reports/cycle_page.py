"""How a round went, step by step."""

from msgspec.structs import replace

from ledger.cycle.records import Cycle
from ledger.model.names import counted, listed
from ledger.reports.data import Row, plain_data
from ledger.reports.page import Bullets, Command, Heading, Page, Table, Title


def cycle_page(cycle: Cycle) -> Page:
    steps, failed = cycle.steps, [step.id for step in cycle.steps if not step.ok]
    total = counted(len(steps), "step")
    title = Title("OK", f"{cycle.file} on {cycle.date}: {total}", "good")
    if failed:
        text = f"{cycle.file} on {cycle.date}: {len(failed)} of {total} ({listed(failed)})"
        title = Title("FAILED", text, "bad")
    rows = [
        (
            step.status if step.ok else step.status.upper(),
            step.id,
            step.summary,
            f"{step.seconds:.1f}",
        )
        for step in steps
    ]
    page: Page = [title, Table(("", "step", "outcome", "seconds"), rows, figures=(3,))]
    if problems := [f"{step.id}: {problem}" for step in steps for problem in step.problems]:
        page += [Heading("Problems"), Bullets(problems)]
    if notes := [f"{step.id}: {note}" for step in steps for note in step.notes]:
        page += [Heading("Worth knowing"), Bullets(notes)]
    return page + [Command(f"For {step.id}", step.command) for step in steps if step.command]


def step_rows(cycle: Cycle) -> list[Row]:
    rows = plain_data([replace(step, result=None) for step in cycle.steps])
    return [{name: value for name, value in row.items() if name != "result"} for row in rows]

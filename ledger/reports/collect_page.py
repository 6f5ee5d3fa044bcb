"""What `collect` did."""

from ledger.collect.records import Collected
from ledger.model.names import counted, revision_label
from ledger.reports.listing_pages import directions
from ledger.reports.page import Command, Heading, Page, Paragraph, Table, Title, command_line


def collect_page(collected: Collected) -> Page:
    run, failures = collected.run, collected.failures
    label = revision_label(run.name, run.revision)
    parts = [f"{collected.answered:,} of {run.results:,} answered in {collected.seconds:.1f} s"]
    parts += [f"{len(failures):,} failed"] if failures else []
    parts += [counted(collected.retries, "retry", "retries")] if collected.retries else []
    page: Page = [Title(label, ", ".join(parts), "bad" if failures else "good")]
    if collected.resumed:
        page.append(Paragraph(f"{counted(collected.resumed, 'answer')} came from an earlier try."))
    if failures:
        rows = [(f.case_id, f.trial, f.status, f.error) for f in failures]
        page += [Heading("Failed"), Table(("case", "trial", "status", "error"), rows, most=20)]
    page.append(Paragraph(" ".join(directions([run]))))
    return [*page, Command("Next", command_line("gate", label, collected.suite))]

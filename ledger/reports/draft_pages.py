"""What `drafts` wrote."""

from ledger.drafts.records import FEEDBACK, Drafted
from ledger.model.names import counted
from ledger.model.notes import approve_command, detail_of, label_of
from ledger.reports.page import Command, Page, Paragraph, Table, Title


def drafted_page(drafted: Drafted) -> Page:
    title = Title(
        counted(len(drafted.drafts), "draft"), f"from {drafted.origin}, in {drafted.file}"
    )
    if not drafted.drafts:
        return [title]
    rows: list[tuple[str | None, ...]]
    if drafted.origin.startswith(FEEDBACK):
        headers, task = ("draft", "question", "why"), "Give each an expectation"
        rows = [(d.id, d.question, detail_of(d.reasons[0])) for d in drafted.drafts]
    else:
        headers, task = ("draft", "why", "earliest cause"), "Correct their expectations"
        rows = [
            (d.id, ", ".join(dict.fromkeys(map(label_of, d.reasons))), "".join(d.diagnosis[:1]))
            for d in drafted.drafts
        ]
    return [
        title,
        Table(headers, rows, most=20),
        Paragraph(f'{task}, and delete those you do not want or set their "approve" to false.'),
        Command("Then", approve_command(drafted.file)),
    ]

"""What `drafts` wrote."""

import shlex

from ledger.drafts.records import FEEDBACK, Drafted
from ledger.model.names import counted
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
        rows = [(d.id, d.question, d.reasons[0].partition(": ")[2]) for d in drafted.drafts]
    else:
        headers, task = ("draft", "why", "earliest cause"), "Correct their expectations"
        rows = [
            (
                d.id,
                ", ".join(dict.fromkeys(reason.partition(":")[0] for reason in d.reasons)),
                next(iter(d.diagnosis), None),
            )
            for d in drafted.drafts
        ]
    return [
        title,
        Table(headers, rows, most=20),
        Paragraph(f'{task}, and delete those you do not want or set their "approve" to false.'),
        Command("Then", f"ledger drafts approve {shlex.quote(drafted.file)} --reviewer NAME"),
    ]

"""What `collect` did."""

import json

from ledger.collect.records import Collected, Exchange
from ledger.model.names import counted, listed, revision_label
from ledger.model.notes import request_advice
from ledger.reports.listing_pages import directions
from ledger.reports.page import (
    Command,
    Facts,
    Heading,
    Page,
    Paragraph,
    Table,
    Title,
    Tone,
    clipped,
    command_line,
)

_LONGEST_TEXT = 600


def round_summary(collected: Collected) -> str:
    failures = collected.failures
    parts = [f"{collected.answered:,} of {collected.asked:,} answered in {collected.seconds:.1f} s"]
    parts += [f"{len(failures):,} failed"] if failures else []
    parts += [counted(collected.retries, "retry", "retries")] if collected.retries else []
    return ", ".join(parts)


def collect_page(collected: Collected) -> Page:
    run, failures = collected.run, collected.failures
    label = revision_label(run.name, run.revision)
    tone: Tone = "bad" if failures else "good"
    if collected.exchanges:
        title = Title("Smoke run", f"{round_summary(collected)}. Nothing was stored.", tone)
        advice = request_advice(failures[0].error) if failures else "Drop --smoke to ask every case"
        shown = map(_exchange, collected.exchanges)
        return [title, *shown, *([Paragraph(f"{advice}.")] if advice else [])]
    page: Page = [Title(label, round_summary(collected), tone)]
    if earlier := run.results - collected.asked:
        page.append(Paragraph(f"The run also keeps its {counted(earlier, 'earlier trial')}."))
    if collected.resumed:
        page.append(Paragraph(f"{counted(collected.resumed, 'answer')} came from an earlier try."))
    if failures:
        rows = [(f.case_id, f.trial, f.status, f.error) for f in failures]
        page += [Heading("Failed"), Table(("case", "trial", "status", "error"), rows, most=20)]
    page.append(Paragraph(" ".join(directions([run]))))
    if collected.is_baseline:
        return [*page, Paragraph("It stays the baseline.")]
    return [*page, Command("Next", command_line("gate", label, collected.suite))]


def _exchange(exchange: Exchange) -> Facts:
    result = exchange.result
    sources, scores = result.context_document_ids, result.scores.items()
    items = {
        "sent": json.dumps(exchange.sent, ensure_ascii=False),
        "received": exchange.received or "nothing",
        "read as": exchange.protocol,
        result.status: result.error,
    }
    if result.status == "ok":
        items |= {
            "answer": result.answer or "none found",
            "retrieved": "not reported" if sources is None else listed(sources) or "nothing",
            "response mode": result.response_mode or "not reported",
            "labels": ", ".join(f"{name} = {value}" for name, value in result.labels.items()),
            "metrics": ", ".join(f"{n} = {'unmeasured' if v is None else v}" for n, v in scores),
        }
    shown = [(name, clipped(text, _LONGEST_TEXT)) for name, text in items.items() if text]
    return Facts(result.case_id, shown)

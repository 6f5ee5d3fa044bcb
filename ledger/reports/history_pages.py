"""History, regressions, trends and replays, for people."""

from collections.abc import Sequence

from ledger.model.history import History, HistoryEntry, RankedCase, Regression, Replay, Trend
from ledger.model.names import counted, listed
from ledger.model.notes import show_command
from ledger.model.numbers import Number, shown
from ledger.reports.page import (
    Bullets,
    Command,
    Facts,
    Heading,
    Page,
    Paragraph,
    Table,
    Title,
    arrow,
    case_flags,
    clipped,
)
from ledger.reports.verdict_words import promotion_text, verdict_text

Series = dict[str, list[Number | None]]

MOST_ROWS = 40
_MOST_METRICS, _MOST_SPARKLINES = 3, 12
_MOST_DIFFERENCES = 10
_BARS = "▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[Number | None]) -> str:
    """A bar for each value, scaled from the least to the greatest, and a dot for each None."""
    known = [value for value in values if value is not None]
    low, span = min(known, default=0), max(known, default=0) - min(known, default=0)
    return "".join(
        "·" if value is None else _BARS[round((value - low) / span * 7) if span else 3]
        for value in values
    )


def _sparklines(series: Series, lower: dict[str, bool]) -> Page:
    items = []
    for name, all_values in series.items():
        values = all_values[-MOST_ROWS:]
        if len(values) > 1 and (known := [value for value in values if value is not None]):
            low, high = shown(min(known)), shown(max(known))
            span = f"always {low}" if low == high else f"between {low} and {high}"
            items.append((f"{name} {arrow(lower[name])}", f"{sparkline(values)}  {span}"))
    return [Facts("", items[:_MOST_SPARKLINES])] if items else []


def _changing_first(series: Series) -> Series:
    """Puts the metrics that moved first and those always at zero last, as few columns fit."""

    def flatness(name: str) -> tuple[bool, bool]:
        return len(set(series[name]) - {None}) < 2, not any(series[name])

    return {name: series[name] for name in sorted(series, key=flatness)}


def _headers(metrics: Sequence[str], lower: dict[str, bool]) -> list[str]:
    return [f"{name} {arrow(lower[name])}" for name in metrics]


def history_page(history: History) -> Page:
    flags = ", ".join(case_flags(history.role, critical=history.critical, retired=history.retired))
    fell = {name for entry in history.runs for name in entry.regressed_metrics}
    series = _changing_first(
        {
            name: [entry.scores.get(name) for entry in history.runs]
            for name in history.lower_is_better
            if any(name in entry.scores for entry in history.runs)
        }
    )
    ordered = sorted(series, key=lambda name: name not in fell)
    names = ordered[:_MOST_METRICS]
    rows = [
        (
            entry.run,
            entry.date[:10],
            *(_value(entry, name) for name in names),
            "; ".join(clipped(event, 160) for event in _events(entry)),
        )
        for entry in history.runs
    ]
    headers = "run", "date", *_headers(names, history.lower_is_better), "what happened"
    page: Page = [
        Title(history.case_id, f"({flags}) {clipped(history.question or '', 300)}"),
        Paragraph(_summary(history)),
    ]
    page += _sparklines({name: series[name] for name in ordered}, history.lower_is_better)
    page.append(Table(headers, rows, most=MOST_ROWS, keep_last=True))
    if hidden := ordered[_MOST_METRICS:]:
        page.append(Paragraph(f"Also tracked, and shown with --metric: {listed(hidden)}."))
    if blocked := [one.decision_id for entry in history.runs for one in entry.blocked]:
        page.append(Command("Next", show_command(blocked[-1])))
    return page


def _summary(history: History) -> str:
    if history.first_regressed_in is None and history.dropped_across_gap_in:
        return f"In {listed(history.dropped_across_gap_in)} it was worse than when last measured."
    if history.first_regressed_in is None:
        return f"It has never regressed, in {counted(len(history.runs), 'run')}."
    text = f"First regressed in {history.first_regressed_in}"
    text += f"; {history.times_regressed} times in all." if history.times_regressed > 1 else "."
    if history.regressed_since:
        return f"{text} Not recovered since {history.regressed_since}."
    return f"{text} Recovered in {history.recovered_in}." if history.recovered_in else text


def _value(entry: HistoryEntry, metric: str) -> str:
    if metric not in entry.scores:
        return "n/a"
    if entry.scores[metric] is None:
        return "unmeasured"
    change = entry.changes.get(metric)
    return shown(entry.scores[metric]) + (f" ({shown(change, signed=True)})" if change else "")


def _events(entry: HistoryEntry) -> list[str]:
    events = (["REGRESSED"] if entry.regressed else []) + entry.marks + entry.signals
    events += [f"blocked {one.decision_id}" for one in entry.blocked]
    return [*events, promotion_text(entry)] if entry.promoted else events


def regressions_page(found: Sequence[Regression]) -> Page:
    if not found:
        return [Paragraph("No regressions.")]
    rows = [
        (
            r.case_id,
            "critical" if r.critical else "",
            r.run,
            r.metric,
            shown(r.before),
            shown(r.after),
            shown(r.change, signed=True),
        )
        for r in found
    ]
    cases, runs = len({r.case_id for r in found}), len({r.run for r in found})
    headers = "case", "", "run", "metric", "before", "after", "change"
    where = f"in {counted(cases, 'case')} and {counted(runs, 'run')}"
    return [
        Title(counted(len(found), "regression"), where),
        Table(headers, rows, figures=(4, 5, 6), most=MOST_ROWS, keep_last=True),
    ]


def ranking_page(ranked: Sequence[RankedCase]) -> Page:
    if not ranked:
        return [Paragraph("No regressions.")]
    rows = [
        (r.case_id, "critical" if r.critical else "", r.regressions, r.last_regressed_in)
        for r in ranked
    ]
    return [
        Title(f"{counted(len(ranked), 'case')} regressed", "most often first"),
        Table(("case", "", "times", "last in"), rows, figures=(2,), most=20),
    ]


def trend_page(trend: Trend) -> Page:
    series = _changing_first(
        {
            name: [p.metrics[name].mean if name in p.metrics else None for p in trend.runs]
            for name in trend.lower_is_better
        }
    )
    names = list(series)[:_MOST_METRICS]
    rows = []
    for point in trend.runs:
        values = [point.metrics.get(name) for name in names]
        unmeasured = max((value.unmeasured for value in values if value), default=0)
        events = [verdict_text(point), promotion_text(point), *point.marks]
        events.append(f"{unmeasured:,} unmeasured" if unmeasured else "")
        means = [shown(value.mean if value else None) for value in values]
        rows.append(
            (point.run, point.date[:10], *means, point.regressed, "; ".join(filter(None, events)))
        )
    headers = "run", "date", *_headers(names, trend.lower_is_better), "regressed", ""
    page: Page = [Title(f"Suite {trend.suite}", counted(len(trend.runs), "run"))]
    page += _sparklines(series, trend.lower_is_better)
    page.append(Table(headers, rows, range(2, 3 + len(names)), MOST_ROWS, keep_last=True))
    if hidden := list(series)[_MOST_METRICS:]:
        page.append(Paragraph(f"Also tracked, and shown with --metric: {listed(hidden)}."))
    return page


def replay_page(replays: Sequence[Replay]) -> Page:
    if not replays:
        return [Paragraph("There are no decisions to replay.")]
    differing, total = [r for r in replays if r.differences], counted(len(replays), "decision")
    if what_if := replays[0].what_if:
        text = f"under {what_if}, {len(differing)} of {total} would change. Nothing was stored."
        title = Title("WHAT IF", text)
    elif differing:
        title = Title("DIFFERS", f"{len(differing)} of {total} cannot be reproduced", "bad")
    else:
        title = Title("IDENTICAL", f"{total} derived again from the stored rows", "good")
    rows = [
        (
            r.decision_id,
            r.candidate,
            r.baseline,
            r.recorded_decision,
            r.decision or "none",
            r.outcome,
        )
        for r in replays
    ]
    replayed = "would be" if what_if else "replayed"
    headers = "decision", "candidate", "baseline", "recorded", replayed, "outcome"
    page: Page = [title, Table(headers, rows, most=MOST_ROWS, keep_last=True)]
    for replay in differing[-_MOST_DIFFERENCES:]:
        lines = list(replay.differences)
        if what_if and replay.blocking_gate_ids:
            lines.append(f"blocking: {listed(replay.blocking_gate_ids)}")
        page += [Heading(f"{replay.decision_id} ({replay.candidate})"), Bullets(lines)]
    if (rest := len(differing) - _MOST_DIFFERENCES) > 0:
        page.append(Paragraph(f"… and {rest:,} earlier; --format json lists every difference."))
    return page

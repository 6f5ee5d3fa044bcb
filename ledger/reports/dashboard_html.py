"""A suite's history as one HTML file. Its cases are embedded as data, and drawn on demand."""

from ledger.model.dashboard import CaseTrack, Dashboard, State
from ledger.model.metrics import CITED, SIGNALS
from ledger.model.numbers import Number, shown
from ledger.reports import verdict_words
from ledger.reports.charts import Scale, slots
from ledger.reports.html import document
from ledger.reports.page import case_flags, clipped, command_line
from ledger.reports.terminal import inert

_LETTERS: dict[State, str] = {
    "steady": "s",
    "broke": "b",
    "broken": "k",
    "recovered": "r",
    "unmeasured": "u",
    "changed": "c",
    "absent": "a",
}
_LONGEST_QUESTION = 300


def dashboard_html(dashboard: Dashboard) -> str:
    means = {
        name: [p.metrics[name].mean if name in p.metrics else None for p in dashboard.runs]
        for name in sorted(dashboard.lower_is_better, key=lambda n: n not in dashboard.tracked)
    }
    trends = {
        name: values
        for name, values in means.items()
        if name in dashboard.tracked or name not in SIGNALS or _ever_faulty(name, values)
    }
    return document(
        "dashboard",
        d=dashboard,
        trends=trends,
        xs=slots(len(dashboard.runs)),
        labelled=_axis_positions(len(dashboard.runs)),
        data=_data(dashboard),
        Scale=Scale,
        words=verdict_words,
    )


def _ever_faulty(signal: str, means: list[Number | None]) -> bool:
    """Every run has every signal, so one that was always perfect is not worth a chart."""
    return bool({*means} - {None, 1 if signal == CITED else 0})


def _axis_positions(runs: int) -> list[int]:
    """The positions of the runs that an axis numbers: the first, and round ones."""
    steps = (size * 10**power for power in range(9) for size in (1, 2, 5))
    step = next(step for step in steps if step * 8 >= runs)
    return sorted({0, *range(step - 1, runs, step)})


def _data(dashboard: Dashboard) -> dict[str, object]:
    """The script's data. To keep the file small, it uses lists and holds each reason once."""
    positions = {point.run: at for at, point in enumerate(dashboard.runs)}
    reasons: dict[str, int] = {}

    def packed(case: CaseTrack) -> dict[str, object]:
        blocked = {
            positions[run]: reasons.setdefault(
                inert(f"decision {why.decision_id}: {', '.join(why.gate_ids)}"), len(reasons)
            )
            for run, why in case.blocked.items()
        }
        return {
            "id": case.case_id,
            "name": inert(case.case_id),
            "question": inert(clipped(case.question or "", _LONGEST_QUESTION)),
            "flags": case_flags(case.role, critical=case.critical, retired=case.retired),
            "times": case.times_regressed,
            "since": positions.get(case.regressed_since or ""),
            "states": "".join(_LETTERS[state] for state in case.states),
            "scores": [
                " ".join("" if value is None else shown(value) for value in case.scores[name])
                for name in dashboard.tracked
            ],
            "blocked": blocked,
            "command": inert(command_line("history", case.case_id, dashboard.suite)),
        }

    return {
        "metrics": [[inert(name), dashboard.lower_is_better[name]] for name in dashboard.tracked],
        "runs": [
            {
                "name": inert(p.run),
                "date": p.date[:10],
                "verdict": p.decision,
                "promoted": inert(verdict_words.promotion_text(p)),
                "how": inert(verdict_words.verdict_text(p)),
            }
            for p in dashboard.runs
        ],
        "cases": [packed(case) for case in dashboard.cases],
        "reasons": list(reasons),
    }

"""One run's numbers: each case's value, the trials behind it, and how much those vary."""

from collections.abc import Sequence
from math import isqrt

from ledger.gates.measures import Cell, measure, metric_names, trial_values
from ledger.model.numbers import Number, from_units
from ledger.model.rows import CaseRow, RunRows


class Measured:
    """One run's rows, with each metric worked out once."""

    def __init__(self, rows: RunRows, cases: Sequence[CaseRow]) -> None:
        self.rows, self.metrics = rows, metric_names(rows)
        self.has_repeats = any(len(outlines) > 1 for outlines in rows.distinct)
        self._cases, self._cells = cases, dict[str, list[Cell]]()

    def cells(self, metric: str) -> list[Cell]:
        if metric not in self._cells:
            self._cells[metric] = measure(self.rows, metric, self._cases)
        return self._cells[metric]

    def trial_count(self, at: int) -> int:
        return len(self.rows.outlines[at])

    def trials(self, metric: str, at: int) -> list[int]:
        """The values of the case's measured trials."""
        return trial_values(self.rows, metric, self._cases[at], at, "exclude")

    def spread(self, metric: str, at: int) -> Number | None:
        """The standard deviation between the case's trials; None unless it has several."""
        if self.trial_count(at) < 2 or (count := len(values := self.trials(metric, at))) < 2:
            return None
        squares = count * sum(value * value for value in values) - sum(values) ** 2
        return from_units(isqrt(squares // (count * (count - 1))))

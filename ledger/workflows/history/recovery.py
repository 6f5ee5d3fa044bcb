"""Whether a case has recovered from its regressions."""

from ledger.gates.measures import Gap, worsening
from ledger.model.numbers import Exact
from ledger.workflows.history.timeline import RunBesideParent, Timeline


class Recovery:
    """Follows one case. It has recovered once every metric that fell is back at its old level."""

    def __init__(self, timeline: Timeline, at: int = 0) -> None:
        self._timeline, self._at = timeline, at
        self._old_levels: dict[str, Exact] = {}
        self.since: str | None = None
        self.recovered_in: str | None = None

    def update(self, step: RunBesideParent, drops: dict[str, Exact]) -> None:
        """`drops` has, for each metric that fell in this step, the level that it fell from."""
        if step.judge_changed or self._timeline.cases[self._at].id in step.reworded:
            self._old_levels, self.since = {}, None  # The old level no longer means anything.
        for metric, level in list(self._old_levels.items()):
            value, lower = step.own.cells(metric)[self._at], self._timeline.is_lower_better(metric)
            if not isinstance(value, Gap) and not worsening(level, value, lower_is_better=lower):
                del self._old_levels[metric]
        self._old_levels = drops | self._old_levels
        if self._old_levels:
            self.since, self.recovered_in = self.since or step.run.label, None
        elif self.since:
            self.since, self.recovered_in = None, step.run.label

"""What a scorer is given, and what it yields."""

from collections.abc import Iterator

from ledger.model.cases import Case
from ledger.model.names import fold
from ledger.model.numbers import from_units
from ledger.model.record import Record
from ledger.model.runs import Details, Result


class Settings(Record, frozen=True):
    cutoffs: tuple[int, ...] = (5, 10)
    relevance_level: int = 1
    knowledge_snapshot: str | None = None
    # The folded names of the labels that any result of the run carries.
    labels: frozenset[str] = frozenset()
    # Whether any result has an answer, and the folded keys in any retrieved item's metadata.
    has_answers: bool = False
    item_fields: frozenset[str] = frozenset()


class Attempt(Record, frozen=True):
    """A result beside its case. Label and tag names are folded."""

    case: Case
    result: Result
    details: Details
    labels: dict[str, str]
    tags: dict[str, str]
    settings: Settings

    def field(self, name: str) -> str | None:
        """Finds a folded name in the labels, then in the scores, where a reader puts `tier: 2`."""
        if (label := self.labels.get(name)) is not None:
            return label
        for metric, units in self.result.scores.items():
            if units is not None and fold(metric) == name:
                return str(from_units(units))
        return self.result.mode if name == "responsemode" else None


class Scored(Record, frozen=True):
    """A value of None is unmeasured. A scorer yields nothing for a case it does not apply to."""

    metric: str
    value: float | None
    # (kind, text) pairs that say why.
    evidence: tuple[tuple[str, str], ...] = ()


Scores = Iterator[Scored]

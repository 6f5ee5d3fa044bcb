"""Decides whether each of a run file's other columns is a metric or a label."""

from collections.abc import Collection
from typing import Any

from ledger.formats.layout import Layout
from ledger.formats.parsing import values
from ledger.formats.parsing.json_text import storable
from ledger.model import metrics
from ledger.model.cases import is_prose
from ledger.model.names import fold, quoted, snake, words
from ledger.model.numbers import UNIT
from ledger.model.runs import CONTRACT_FIELDS

# A column whose name ends so is text, even if every cell is a number, or blank.
_TEXT_ENDINGS = {"id", "version", "snapshot", "commit", "sha", "name", "date", "timestamp", "at"}
_TEXT_ENDINGS |= {"note", "notes", "comment", "comments", "reason", "remarks", "explanation"}
_CONTRACT = {fold(field) for field in CONTRACT_FIELDS}


class _Counts:
    def __init__(self) -> None:
        self.numbers = self.blanks = self.texts = self.with_units = self.fractions = 0
        self.first_texts: dict[str, int | str] = {}


class OtherColumns:
    """Sorts cells as it goes. If a column turns out to be text, the file must be read again."""

    def __init__(self, layout: Layout, labels: Collection[str]) -> None:
        self._layout, self._labels = layout, labels
        self._counts: dict[str, _Counts] = {}
        self._by_name: dict[str, bool] = {}

    def _is_label(self, name: str) -> bool:
        if name not in self._by_name:
            by_ending = not _TEXT_ENDINGS.isdisjoint(words(name)[-1:]) or fold(name) in _CONTRACT
            self._by_name[name] = by_ending or name in self._labels
        return self._by_name[name]

    def sort(
        self, where: int | str, fields: dict[str, Any]
    ) -> tuple[dict[str, int | None], dict[str, str], dict[str, Any]]:
        """One row's other fields as scores, labels and metadata."""
        scores: dict[str, int | None] = {}
        labels: dict[str, str] = {}
        metadata: dict[str, Any] = {}
        for name, value in values.flattened(fields).items():
            if isinstance(value, list):
                metadata[name] = storable(value)
            elif self._is_label(name):
                if spelled := values.text(value):
                    labels[snake(name)] = spelled.strip()
            else:
                counts = self._counts.setdefault(name, _Counts())
                try:
                    units = self._layout.numbers.units(value)
                except values.NotANumber:
                    labels[snake(name)] = value.strip()
                    counts.texts += 1
                    counts.with_units += values.looks_numeric(value)
                    if len(counts.first_texts) < 5:
                        counts.first_texts.setdefault(value, where)
                except ValueError as error:
                    hint = f"If it is no metric, pass --column '{name}=labels.{name}'"
                    self._layout.fault(where, name, f"{error}. {hint}")
                else:
                    if units is not None or not counts.texts or value not in ("", None):
                        scores[name] = units
                        counts.numbers += units is not None
                        counts.blanks += units is None
                        counts.fractions += bool(units and units % UNIT)
        return scores, labels, metadata

    def misjudged(self) -> list[str]:
        """The text columns with cells that were read as scores. Reports text among scores."""
        labels = []
        for name, counts in self._counts.items():
            if not counts.texts:
                continue
            few_kinds = len(counts.first_texts) <= 2
            numeric = counts.numbers >= counts.texts or (counts.numbers and few_kinds)
            # A judge's column holds scores even if most cells are errors; an answer's never does.
            is_judged = counts.fractions or (counts.numbers and metrics.sounds_like_quality(name))
            numeric = numeric or (is_judged and not is_prose(snake(name), ""))
            if numeric or counts.with_units == counts.texts:
                for value, where in counts.first_texts.items():
                    self._layout.fault(
                        where,
                        name,
                        f"expected a plain number, got {quoted(value)}. Leave it empty if "
                        f"unmeasured; if the column is text, pass --column '{name}=labels.{name}'",
                    )
            elif counts.numbers or counts.blanks:
                labels.append(name)
        return labels

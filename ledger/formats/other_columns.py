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


class _Census:
    def __init__(self) -> None:
        self.numbers = self.blanks = self.texts = self.dressed = self.fractions = 0
        self.first_texts: dict[str, int | str] = {}


class OtherColumns:
    """A column is known only once the file ends, so a wrong first guess means reading it again."""

    def __init__(self, layout: Layout, labels: Collection[str]) -> None:
        self._layout, self._labels = layout, labels
        self._census: dict[str, _Census] = {}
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
                census = self._census.setdefault(name, _Census())
                try:
                    units = self._layout.numbers.units(value)
                except values.NotANumber:
                    labels[snake(name)] = value.strip()
                    census.texts += 1
                    census.dressed += values.looks_numeric(value)
                    if len(census.first_texts) < 5:
                        census.first_texts.setdefault(value, where)
                except ValueError as error:
                    hint = f"If it is no metric, pass --column '{name}=labels.{name}'"
                    self._layout.fault(where, name, f"{error}. {hint}")
                else:
                    if units is not None or not census.texts or value not in ("", None):
                        scores[name] = units
                        census.numbers += units is not None
                        census.blanks += units is None
                        census.fractions += bool(units and units % UNIT)
        return scores, labels, metadata

    def misjudged(self) -> list[str]:
        """The label columns in which cells were taken for scores. Stray text is a fault."""
        labels = []
        for name, census in self._census.items():
            if not census.texts:
                continue
            few_kinds = len(census.first_texts) <= 2
            numeric = census.numbers >= census.texts or (census.numbers and few_kinds)
            # However often a judge crashed, its column is one of scores. An answer may be "3.5".
            is_judged = census.fractions or (census.numbers and metrics.sounds_like_quality(name))
            numeric = numeric or (is_judged and not is_prose(snake(name), ""))
            if numeric or census.dressed == census.texts:
                for value, where in census.first_texts.items():
                    self._layout.fault(
                        where,
                        name,
                        f"expected a plain number, got {quoted(value)}. Leave it empty if "
                        f"unmeasured; if the column is text, pass --column '{name}=labels.{name}'",
                    )
            elif census.numbers or census.blanks:
                labels.append(name)
        return labels

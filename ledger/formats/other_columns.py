"""Decides whether each of a run file's other columns is a metric or a label."""

from collections.abc import Collection
from typing import Any

from ledger.formats.layout import Layout
from ledger.formats.meaning import option
from ledger.formats.parsing import values
from ledger.formats.parsing.json_text import storable
from ledger.model import metrics
from ledger.model import vocabulary as known
from ledger.model.cases import is_prose
from ledger.model.names import fold, quoted, snake
from ledger.model.numbers import UNIT
from ledger.model.runs import CONTRACT_FIELDS

_CONTRACT = {fold(field) for field in CONTRACT_FIELDS}


def is_text_by_name(name: str) -> bool:
    """Whether the column is text even if every cell is a number, or blank."""
    return known.ends_in(name, known.TEXT_ENDINGS | known.PROSE_ENDINGS) or fold(name) in _CONTRACT


def _awaits_scores(name: str) -> bool:
    """Whether a column of this name that is all blank lost its scores, or was just left empty."""
    terms = [term for term in known.terms(name) if term not in known.FILLERS and term.isalnum()]
    terms = [term for term in terms if not term.isdecimal() and term != "k"]
    is_measure = not (known.QUALITY | known.SUCCESS | known.HARM).isdisjoint(terms[-1:])
    return (is_measure and known.BY_PEOPLE.isdisjoint(terms)) or metrics.is_resource(name)


class _Counts:
    def __init__(self) -> None:
        self.numbers = self.blanks = self.nans = self.texts = self.with_units = self.fractions = 0
        self.first_texts: dict[str, int | str] = {}


class OtherColumns:
    """Sorts cells as it goes. If a column turns out to be text, the file must be read again."""

    def __init__(self, layout: Layout, labels: Collection[str]) -> None:
        self._layout, self._labels = layout, labels
        self._counts: dict[str, _Counts] = {}
        self._by_name: dict[str, bool] = {}
        self.lists: dict[str, None] = {}

    @property
    def names(self) -> list[str]:
        """Every column met, nested ones by their dotted names."""
        return list(self._by_name | self.lists)

    def _is_label(self, name: str) -> bool:
        if name not in self._by_name:
            self._by_name[name] = is_text_by_name(name) or name in self._labels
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
                metadata[name], self.lists[name] = storable(value), None
            elif self._is_label(name):
                if spelled := values.text(value):
                    labels[snake(name)] = spelled.strip()
            else:
                counts = self._counts.get(name) or self._counts.setdefault(name, _Counts())
                try:
                    units = self._layout.numbers.units(value)
                except values.NotANumber:
                    labels[snake(name)] = value.strip()
                    counts.texts += 1
                    counts.with_units += values.looks_numeric(value)
                    if len(counts.first_texts) < 5:
                        counts.first_texts.setdefault(value, where)
                except ValueError as error:
                    hint = f"If it is no metric, pass {self._option(name, 'labels')}"
                    self._layout.fault(where, name, f"{error}. {hint}")
                else:
                    if units is not None or not counts.texts or value not in ("", None):
                        scores[name] = units
                        counts.numbers += units is not None
                        counts.blanks += units is None
                        counts.nans += units is None and not _is_empty(value)
                        counts.fractions += bool(units and units % UNIT)
        return scores, labels, metadata

    def _option(self, name: str, group: str) -> str:
        columns = self._layout.columns.values()
        header = next((column.header for column in columns if column.name == name), name)
        return option(header, f"{group}.{name}")

    def misjudged(self) -> list[str]:
        """The text columns with cells that were read as scores. Reports text among scores."""
        labels = []
        for name, counts in self._counts.items():
            if not counts.texts:
                if not counts.numbers and not counts.nans and not _awaits_scores(name):
                    labels.append(name)
                continue
            few_kinds = len(counts.first_texts) <= 2
            numeric = counts.numbers >= counts.texts or (counts.numbers and few_kinds)
            # A judge's column holds scores even if most cells are errors; an answer's never does.
            is_judged = counts.fractions or (counts.numbers and metrics.sounds_like_quality(name))
            numeric = numeric or (is_judged and not is_prose(snake(name), ""))
            if numeric or counts.with_units == counts.texts:
                for value, where in counts.first_texts.items():
                    self._layout.fault(where, name, self._not_a_number(name, value))
            elif counts.numbers or counts.blanks:
                labels.append(name)
        return labels

    def _not_a_number(self, name: str, value: str) -> str:
        fix = values.if_unmeasured(value)
        if value.strip().endswith("%"):
            fix = f"To read 85% as 0.85, pass {self._option(name, 'scores')}"
        elif values.looks_numeric(value) and any(map(str.isdigit, value)):
            fix = "Write it without its unit or separators"
        otherwise = f"If the column is text, pass {self._option(name, 'labels')}"
        return f"expected a plain number, got {quoted(value)}. {fix}. {otherwise}"


def _is_empty(value: object) -> bool:
    """Whether a cell that holds no number is plainly empty, unlike NaN or a `--missing` marker."""
    return values.is_nothing(value) and str(value).strip().lower() != "nan"

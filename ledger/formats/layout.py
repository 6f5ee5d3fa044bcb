"""Which field each column of a case, run or label file is."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from ledger.formats.parsing import values
from ledger.formats.parsing.json_rows import Row, json_rows, place_of
from ledger.formats.parsing.source import Source
from ledger.formats.parsing.tables import NoHeader, Table
from ledger.model import limits
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import fold, listed, snake, words
from ledger.model.record import Record

Convert = Callable[[Any], Any]
# For each column of a row: its header, field and name, and how to convert a known field.
Plan = list[tuple[str, str, str, Convert | None]]

OTHER, IGNORED, EXPECTED = "other", "ignored", "expected"
_INDEX = re.compile(r"unnamed:\d+|index|level0|indexlevel\d")
_SYNONYMS = {
    "id": "caseId",
    "query": "question",
    "split": "role",
    "family": "familyId",
    "referencelabel": "label",
}
# Real words one letter away from a field.
_NOT_TYPOS = {"rule", "roll", "task", "level", "store", "scope", "stats", "state", "total"}


class Column(Record, frozen=True):
    """A column and its field. In a group of fields, such as `scores`, `name` says which one."""

    header: str
    field: str
    name: str = ""


class Layout:
    """Reads a file's rows into fields. `converters` maps each known field to its parser."""

    def __init__(
        self,
        source: Source,
        converters: Callable[[values.Numbers], Mapping[str, Convert]],
        *,
        groups: Iterable[str] = (),
        required: Iterable[str] = ("caseId",),
    ) -> None:
        self.source, self.problems = source, Problems(source.name)
        self.columns: dict[str, Column] = {}
        self._required, self._groups = tuple(required), {fold(group): group for group in groups}
        self._table: Table | None = None
        self._renames = {fold(theirs): theirs for theirs in source.options["columns"]}
        known = converters(values.Numbers())
        self._known = {fold(field): field for field in known}
        self._known |= {other: field for other, field in _SYNONYMS.items() if field in known}
        self._plans: dict[tuple[str, ...], Plan] = {}
        self.numbers = self._open()
        self._converters = converters(self.numbers)

    def _open(self) -> values.Numbers:
        source, stated = self.source, self.source.options["decimal"]
        if not source.is_json:
            try:
                table = self._table = Table(source, self._header_score)
            except NoHeader as error:
                raise self._no_column_error(error.first_row) from None
            if not stated:
                safe = table.delimiter in (",", "")
                return values.Numbers(lambda: table.decimal_marks, point_is_safe=safe)
        return values.Numbers(lambda: set(stated or ""), point_is_safe=stated != ",")

    def _header_score(self, cells: list[str]) -> int:
        found = {self._classify(cell).field for cell in cells if cell.strip()}
        return len(found - {OTHER, IGNORED}) if found.issuperset(self._required) else 0

    def _no_column_error(self, headers: Iterable[str]) -> LedgerError:
        headers = [header for header in headers if header]
        found = {self._classify(header).field for header in headers}
        field = next((name for name in self._required if name not in found), self._required[0])
        seen = listed([header[:40] for header in headers]) or "none"
        return self.source.error(
            f"no column is {field!r} (the columns are: {seen}). "
            f"Name it with --column THEIRS={field}"
        )

    def _classify(self, header: str) -> Column:
        spelled = header.strip()
        if theirs := self._renames.get(fold(spelled)):
            self.source.mapped.add(theirs)
            spelled = self.source.options["columns"][theirs]
        group, dot, member = spelled.partition(".")
        if not fold(spelled) or _INDEX.fullmatch(fold(spelled)):
            return Column(header, IGNORED)
        if fold(spelled) in self._known:
            return Column(header, self._known[fold(spelled)])
        if dot and member and fold(group) in self._groups:
            return Column(header, self._groups[fold(group)], member)
        if fold(spelled).startswith(EXPECTED) and len(fold(spelled)) > len(EXPECTED):
            return Column(header, EXPECTED, snake(spelled).removeprefix(EXPECTED).strip("_"))
        return Column(header, OTHER, spelled)

    def _plan(self, headers: tuple[str, ...]) -> Plan:
        columns = [self._classify(header) for header in headers]
        if sum(column.field == "caseId" for column in columns) > 1:  # `id` then numbers the rows.
            columns = [
                Column(c.header, IGNORED) if fold(c.header) == "id" not in self._renames else c
                for c in columns
            ]
        taken: dict[tuple[str, str], str] = {}
        for column in columns:
            self.columns.setdefault(column.header, column)
            first = taken.setdefault((column.field, fold(column.name)), column.header)
            if first != column.header and column.field != IGNORED:
                why = f"{first!r} and {column.header!r} are the same field: keep one"
                raise self.source.error(f"{why}, or drop one with --column NAME=-")
            if len(column.name) > limits.LONGEST_NAME or "\0" in column.name:
                raise self.source.error(f"{column.header[:40]!r} is not a usable column name")
        if len(self.columns) > limits.MOST_FIELDS:
            raise self.source.error(f"has over {limits.MOST_FIELDS:,} different fields")
        return [
            (
                column.header,
                column.field,
                column.name,
                None if column.name else self._converters[column.field],
            )
            for column in columns
            if column.field != IGNORED
        ]

    def rows(self) -> Iterator[Row]:
        if self._table:
            return self._table.rows(self.problems)
        return json_rows(self.source, self.problems)

    def read(self, where: int | str, row: dict[str, Any]) -> dict[str, Any] | None:
        """Converts a row; None if a cell is bad. A group's cells stay raw, under `GROUP.`."""
        headers = tuple(row)
        plan = self._plans.get(headers)
        if plan is None:
            if len(self._plans) > limits.MOST_FIELDS:
                self._plans.clear()
            plan = self._plans[headers] = self._plan(headers)
        fields: dict[str, Any] = {}
        is_valid = True
        for header, field, name, convert in plan:
            try:
                if convert is None:
                    fields.setdefault(field + ".", {})[name] = row[header]
                else:
                    fields[field] = convert(row[header])
            except ValueError as error:
                self.fault(where, header, error)
                is_valid = False
        return fields if is_valid else None

    def fault(self, where: int | str, header: str, error: object) -> None:
        self.problems.add(f"{place_of(where)}, {header}" if header else place_of(where), str(error))

    def lacks(self, where: int | str, field: str) -> None:
        """Reports a row without a required field. If no row has had it, the file is refused."""
        if not self.has(field):
            raise self._no_column_error(self.columns)
        self.fault(where, "", f"the row has no {field}")

    def has(self, field: str) -> bool:
        return any(column.field == field for column in self.columns.values())

    def finish(self, rows: int) -> None:
        """Reports columns that look like a misspelled field, then raises every problem found."""
        absent = {spelled: field for spelled, field in self._known.items() if not self.has(field)}
        for column in self.columns.values():
            if column.field not in (OTHER, EXPECTED) or fold(column.header) in self._renames:
                continue
            if meant := next((f for s, f in absent.items() if near_miss(column.header, s)), None):
                self.problems.add(
                    f"column {column.header!r}",
                    f"did you mean {meant!r}? Pass --column '{column.header}={meant}' or, "
                    f"to keep it as it is, --column '{column.header}={column.header}'",
                )
        if not rows and not self.problems:
            self.problems.add("", "holds no rows")
        self.problems.raise_any()


def near_miss(header: str, known: str) -> bool:
    """Whether it is `known` with one typo (two in a long name), a plural or an `is` prefix."""
    spelled = fold(header)
    if words(header)[:1] == ["is"] and spelled[2:] == known:
        return True
    shortened = {
        known.replace("documentids", end) for end in ("docids", "docs", "documents", "ids")
    }
    if "documentids" in known and spelled in shortened:
        return True
    if len(known) < 4 or spelled in _NOT_TYPOS or spelled.rstrip("0123456789") != spelled:
        return False
    if len(spelled) == len(known) and sorted(spelled) == sorted(known):
        return sum(a != b for a, b in zip(spelled, known, strict=True)) == 2
    edits = SequenceMatcher(None, spelled, known).get_opcodes()
    distance = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    return distance <= (2 if len(known) > 11 else 1)

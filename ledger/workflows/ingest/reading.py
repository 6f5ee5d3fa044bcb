"""Reads several files, reporting the problems of all of them together."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TypeVar

from ledger.formats.parsing.source import NotText, Source
from ledger.model.errors import LedgerError
from ledger.model.options import File, Reading, Rows
from ledger.model.reading import FileReading

T = TypeVar("T")


def read_each(
    files: Sequence[File | Rows],
    options: Reading,
    read: Callable[[Source], T],
    memory: FileReading | None = None,
) -> list[T]:
    """`memory` is what the suite remembers, for whatever the options leave unsaid."""
    if not files:
        raise LedgerError("name at least one file")
    found, problems, mapped = [], list[str](), set[str]()
    for number, file in enumerate(files, 1):
        try:
            source = _source(file, options, "rows" if len(files) == 1 else f"rows #{number}")
            if memory:
                source.recall(memory)
            try:
                found.append(read(source))
            except NotText:
                if source.memory.encoding is None:
                    raise
                source.use_encoding(source.memory.encoding)
                found.append(read(source))
            mapped |= source.mapped
        except LedgerError as error:
            problems += error.problems
    if problems := problems or unused_columns(options, mapped):
        raise LedgerError(*problems)
    if (column := options.get("split_by")) and column not in mapped:
        raise LedgerError(f"--split-by {column}: no file has it")
    return found


def unused_columns(options: Reading, mapped: set[str]) -> list[str]:
    return [f"--column {c}: no file has it" for c in options.get("columns", {}) if c not in mapped]


def _source(given: File | Rows, options: Reading, name_for_rows: str) -> Source:
    if isinstance(given, str | PathLike):
        return Source(given, options)
    from ledger.formats.parsing.python_rows import RowsSource

    return RowsSource(given, options, name_for_rows)

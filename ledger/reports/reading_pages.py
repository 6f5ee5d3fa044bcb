"""How files are read: what each column means, and what a suite remembers."""

import shlex
from collections.abc import Iterable

from ledger.model.cases import ColumnMeaning
from ledger.model.reading import FileReading, SuiteReading
from ledger.reports.data import Row
from ledger.reports.page import Page, Paragraph, Table


def columns_table(columns: Iterable[ColumnMeaning]) -> Page:
    rows = list(dict.fromkeys((c.column, c.meaning, c.why) for c in columns))
    return [Table(("column", "meaning", "why"), rows)] if rows else []


def _options(known: FileReading) -> list[tuple[str, str]]:
    options = [("--column", f"{theirs}={ours}") for theirs, ours in known.columns.items()]
    options += [("--missing", value) for value in known.missing]
    settings = {"--split-by": known.split_by, "--encoding": known.encoding}
    settings |= {"--sheet": known.sheet, "--decimal": known.decimal}
    return options + [(flag, value) for flag, value in settings.items() if value]


def reading_rows(reading: SuiteReading) -> list[Row]:
    directions = [
        (f"--{'lower' if is_lower else 'higher'}-is-better", metric)
        for metric, is_lower in reading.lower_is_better.items()
    ]
    told = {"results": _options(reading.runs) + directions, "cases": _options(reading.cases)}
    return [
        {"files": files, "option": flag, "value": value}
        for files, options in told.items()
        for flag, value in options
    ]


def reading_page(reading: SuiteReading) -> Page:
    rows = [
        (row["files"], f"{row['option']} {shlex.quote(row['value'])}")
        for row in reading_rows(reading)
    ]
    if not rows:
        return [Paragraph(f"Suite {reading.suite} has been told nothing about its files.")]
    hint = f"Suite {reading.suite} reads its files so. To drop a line, pass --forget NAME."
    return [Table(("files of", "are read with"), rows), Paragraph(hint)]

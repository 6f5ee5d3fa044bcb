"""Reads a file without a ledger, as plain values."""

import json

from ledger.formats.detect import read_cases, read_content
from ledger.formats.parsing.source import Source
from ledger.model.numbers import from_units
from tests.support import write


def saved(content, name=None):
    """Text is written as it is, by default as CSV; anything else as JSON."""
    if isinstance(content, str):
        return write(name or "r.csv", content)
    return write(name or "r.json", json.dumps(content, indent=1, ensure_ascii=False))


def runs(content, name=None, **options):
    return read_content(Source(saved(content, name), options))


def run(content, name=None, **options):
    (only,) = runs(content, name, **options)
    return only


def golden(content, name=None, **options):
    return read_cases(Source(saved(content, name), options))


def column(file, metric):
    """The metric's value in each result, in order."""
    found = [result.scores.get(metric, "absent") for result in file.results]
    return [from_units(units) if isinstance(units, int) else units for units in found]


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def verdict(book, before, after, name="{}.csv", **options):
    """Stores two runs, and gates the second against the first."""
    book.ingest(saved(before, name.format("before")), **options)
    book.ingest(saved(after, name.format("after")))
    return book.gate("after", baseline="before").decision

"""Rows from JSON Lines or a JSON array, one at a time."""

import re
from collections.abc import Iterator
from typing import Any

from ledger.formats.parsing.json_text import BadJson, parse, parse_from
from ledger.formats.parsing.source import Source
from ledger.model import limits
from ledger.model.errors import Problems
from ledger.model.names import quoted

# A row's line number, or other place in its file, and its fields.
Row = tuple[int | str, dict[str, Any]]

_SPACE = re.compile(r"\s*")


def place_of(where: int | str) -> str:
    return f"line {where}" if isinstance(where, int) else where


def json_rows(source: Source, problems: Problems) -> Iterator[Row]:
    values: Iterator[tuple[int | str, Any]]
    if source.opening.startswith("["):
        values = _array_items(source)
    elif source.is_json_lines:
        values = _lines(source, problems)
    else:
        values = iter([("$", source.document)])
    for where, value in values:
        if type(value) is dict:
            yield where, value
        else:
            problems.add(place_of(where), f"expected an object for each row, got {quoted(value)}")


def _lines(source: Source, problems: Problems) -> Iterator[tuple[int | str, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if not line.isspace():
            try:
                yield source.place(number), parse(line)
            except BadJson as error:
                problems.add(error.place(number), error.message)


def _array_items(source: Source) -> Iterator[tuple[str, Any]]:
    with source.text() as stream:
        buffer, at, line, index, ended = "", 0, 1, 0, False

        def read_more() -> None:
            nonlocal buffer, at, ended
            more = stream.read(max(limits.MEBIBYTE, len(buffer) - at))
            buffer, at, ended = buffer[at:] + more, 0, not more
            source.report(stream.buffer.tell())

        def move_to(position: int) -> None:
            nonlocal at, line
            line, at = line + buffer.count("\n", at, position), position

        def next_character() -> str:
            while True:
                move_to(_SPACE.match(buffer, at).end())  # type: ignore[union-attr]
                if at < len(buffer) or ended:
                    return buffer[at : at + 1]
                read_more()

        def item() -> tuple[Any, int]:
            while True:  # An item that is merely cut by the buffer's end parses after more is read.
                try:
                    return parse_from(buffer, at)
                except BadJson as error:
                    if ended or not error.line:
                        raise source.error(
                            error.message, f"$[{index}], {error.place(line)}"
                        ) from None
                    if len(buffer) - at > limits.LONGEST_RECORD:
                        why = f"not valid JSON, or longer than {limits.LONGEST_RECORD:,} characters"
                        raise source.error(why, f"$[{index}], line {line}") from None
                    read_more()

        next_character()
        at += 1
        separator = "]" if next_character() == "]" else ","
        at += separator == "]"
        while separator == ",":
            next_character()
            value, end = item()
            yield f"$[{index}] (line {line})", value
            move_to(end)
            separator, index = next_character(), index + 1
            at += 1
        if separator != "]" or next_character():
            why = "expected , or ] and then nothing" if separator else "it ends too early"
            raise source.error(f"not valid JSON: {why}", f"line {line}")

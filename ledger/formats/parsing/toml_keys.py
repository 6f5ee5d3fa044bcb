"""TOML files whose every key is known, and has a converter that raises ValueError."""

import tomllib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from ledger.formats.parsing import values
from ledger.formats.parsing.source import Source
from ledger.model.errors import Problems
from ledger.model.names import listed, quoted, spelled_as, suggest
from ledger.model.numbers import exact_decimal


def read_toml(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads(source.whole_text(), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise source.error(f"not valid TOML: {error}") from None


def converted(
    table: Mapping[str, Any],
    known: Mapping[str, Callable[[Any], Any]],
    place: str,
    problems: Problems,
) -> dict[str, Any]:
    found = {}
    for key, value in table.items():
        try:
            if key not in known:
                raise ValueError(
                    f"unknown key{suggest(key, known) or f'; there are {listed(known, 20)}'}"
                )
            found[key] = known[key](value)
        except ValueError as error:
            problems.add(f"{place}, {key}" if place else key, str(error))
    return found


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, got {quoted(value)}")
    return values.name(value)


def texts(value: Any) -> tuple[str, ...]:
    return tuple(map(text, value if isinstance(value, list) else [value]))


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, got {quoted(value)}")
    return value


def one_of(*options: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        found = spelled_as(value, options) if isinstance(value, str) else None
        if found is None:
            raise ValueError(f"expected one of {listed(options)}; got {quoted(value)}")
        return found

    return convert


def number(wanted: str, fits: Callable[[Decimal], bool]) -> Callable[[Any], Decimal]:
    def convert(value: Any) -> Decimal:
        if not fits(exact_decimal(value)):
            raise ValueError(f"expected {wanted}, got {quoted(value)}")
        return exact_decimal(value)

    return convert


def count(value: Any) -> int:
    return int(number("a whole number, 0 or more", lambda n: n >= 0 and n == int(n))(value))


def tables(heading: str) -> Callable[[Any], list[dict[str, Any]]]:
    def convert(value: Any) -> list[dict[str, Any]]:
        if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
            raise ValueError(f"write each {heading} under its own [[{heading}]] heading")
        return value

    return convert

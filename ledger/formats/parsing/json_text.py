"""JSON read strictly: exact decimals, no repeated key, and faults that name their place."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from ledger.model import limits
from ledger.model.names import quoted

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
TOO_DEEP = f"nested more than {limits.DEEPEST_NESTING} levels deep"


class BadJson(ValueError):
    def __init__(self, message: str, path: str = "", line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message, self.path, self.line, self.column = message, path, line, column

    def place(self, first_line: int | None = None) -> str:
        """`first_line` is where the text began in its file, if it is only part of that."""
        line = self.line + first_line - 1 if first_line and self.line else first_line or self.line
        parts = line and f"line {line}", self.column and f"column {self.column}", self.path
        return ", ".join(part for part in parts if part)


class _RepeatedKey(Exception):
    pass


class _Pairs(list[tuple[str, Any]]):
    """An object with its repeated keys still in it."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    built = dict(pairs)
    if len(built) != len(pairs):
        raise _RepeatedKey
    return built


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal, parse_constant=Decimal)
_KEY_END = re.compile(r'"\s*:')
_LONGEST_QUICK = 2_000
_quick = msgspec.json.Decoder(float_hook=Decimal).decode
_LENIENT = json.JSONDecoder(object_pairs_hook=_Pairs)


def parse(text: str) -> Any:
    """NaN and Infinity come back as Decimals, for each format to judge."""
    if len(text) < _LONGEST_QUICK:
        # msgspec is three times faster, but silently keeps the last of two equal keys. So its
        # result is used only if it has as many keys as the text does.
        try:
            value = _quick(text)
        except (ValueError, ArithmeticError, RecursionError):
            value = None
        if type(value) is dict:
            keys = len(value)
            for item in value.values():
                if type(item) is dict:
                    keys += len(item)
            if keys == text.count(":") or keys == len(_KEY_END.findall(text)):
                return value
    value, end = parse_from(text, len(text) - len(text.lstrip()))
    if end < len(text) and not text[end:].isspace():
        raise BadJson(
            "not valid JSON: more text follows the value", line=text.count("\n", 0, end) + 1
        )
    return value


def parse_from(text: str, start: int) -> tuple[Any, int]:
    try:
        try:
            value, end = _DECODER.raw_decode(text, start)
            if "\\u" in text[start:end] and _SURROGATE_ESCAPE.search(text, start, end):
                _refuse_faults(_LENIENT.raw_decode(text, start)[0])
        except _RepeatedKey:
            _refuse_faults(_LENIENT.raw_decode(text, start)[0])
            raise
    except json.JSONDecodeError as error:
        if not text.strip():
            raise BadJson("the file is empty") from None
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        why = "it ends too early; was it cut short?" if cut else error.msg.removesuffix(" at")
        line = text.count("\n", start, min(error.pos, len(text.rstrip()))) + 1
        line += text.count("\n", 0, start) if not text[:start].strip() else 0
        raise BadJson(
            f"not valid JSON: {why}", line=line, column=0 if cut else error.colno
        ) from None
    except RecursionError:
        raise BadJson(TOO_DEEP) from None
    except BadJson:
        raise
    except (ValueError, ArithmeticError):
        raise BadJson("holds a number too large to read") from None
    return value, end


def _refuse_faults(value: Any) -> None:
    for path, message in _faults(value, "$"):
        raise BadJson(message, path.encode(errors="replace").decode())


def _faults(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, _Pairs):
        seen = set()
        for key, item in value:
            if key in seen:
                yield path, f"the key {quoted(key)} appears twice; keep one"
            seen.add(key)
            yield from _faults(key, path)
            yield from _faults(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, f"{path}[{index}]")
    elif isinstance(value, str) and _SURROGATE.search(value):
        yield path, "holds half of a surrogate pair, which is not text"


def storable(value: Any, depth: int = 0) -> Any:
    """Free-form metadata as plain JSON values. Raises ValueError past the nesting limit."""
    if depth > limits.DEEPEST_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        return {str(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, Decimal):
        return float(value)
    return value if value is None or isinstance(value, int | float | str) else str(value)

"""Rows that a Python program holds: any iterable of dicts, or a data frame.

They are written to a temporary JSON Lines file, and from there are read like any other file.
pandas, polars and NumPy are never imported: their objects are known by their methods.
"""

import dataclasses
import math
import numbers
import os
import struct
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any

import msgspec

from ledger.formats.parsing.source import Source
from ledger.model import limits
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import quoted, words
from ledger.model.options import Reading, Rows

_encode = msgspec.json.Encoder(decimal_format="number").encode
_PLAIN = {str, int, bool, type(None)}
_MISSING = {"NAType", "NaTType", "MaskedConstant"}  # pandas.NA, pandas.NaT and numpy.ma.masked.
_SINGLE_PRECISION = {"float32", "float", "float[pyarrow]"}  # Arrow's 64-bit type is "double".


class RowsSource(Source):
    """Stands in for a file. Errors name a row by its position."""

    def __init__(self, rows: Rows, options: Reading, name: str) -> None:
        descriptor, path = tempfile.mkstemp(".jsonl", "ledger-")
        weakref.finalize(self, Path(path).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(_json_lines(rows, name))
        super().__init__(path, {**options, "encoding": "utf-8"})
        self.name = self.stem = name

    def place(self, line: int) -> int | str:
        return _place(line - 1)


def _place(index: int) -> str:
    return f"row {index + 1} (index {index})"


def _json_lines(rows: Any, name: str) -> Iterator[bytes]:
    problems, index = Problems(name), -1
    for index, row in enumerate(_each_row(rows, name)):
        if index == limits.MOST_CASES:
            raise LedgerError(f"{name}: there are over {index:,} rows: write them to files")
        if (fields := _fields(row)) is None:
            hint = ". Pass files as arguments of their own" if isinstance(row, str | Path) else ""
            why = f"expected a dict, got {type(row).__name__} {quoted(row)}{hint}"
            raise LedgerError(f"{name}: {_place(index)}: {why}")
        plain, column = {}, ""
        try:
            for column, value in _with_text_keys(fields).items():
                plain[column] = value if type(value) in _PLAIN else _plain(value, column)
            column = ""
            line = _encode(plain)
            if len(line) > limits.LONGEST_RECORD:
                raise ValueError(f"longer than {limits.LONGEST_RECORD:,} bytes")
        except UnicodeEncodeError:
            problems.add(_place(index), "holds half of a surrogate pair, which is not text")
        except ValueError as error:
            problems.add(f"{_place(index)}, {column}" if column else _place(index), str(error))
        else:
            yield line + b"\n"
    if index < 0:
        problems.add("", "there are none. A generator can be read only once")
    problems.raise_any()


def _each_row(rows: Any, name: str) -> Iterable[Any]:
    kind = type(rows)
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):  # A polars LazyFrame.
        return _each_row(rows.collect(), name)
    if hasattr(kind, "itertuples"):
        return _frame_rows(_pandas_columns(rows), name)
    if hasattr(kind, "iter_columns"):
        return _frame_rows([(column.name, column) for column in rows.iter_columns()], name)
    if hasattr(kind, "to_pylist") and hasattr(kind, "column_names"):  # An Arrow table.
        return _frame_rows(list(zip(rows.column_names, rows.columns, strict=True)), name)
    if isinstance(rows, Mapping):
        raise LedgerError(
            f"{name}: expected a list of dicts, got one dict. Put a single row in a list, and "
            "make a data frame of a dict of columns"
        )
    try:
        return iter(rows)  # type: ignore[no-any-return]
    except TypeError:
        raise LedgerError(
            f"expected a file, a list of dicts or a data frame, got {kind.__name__}"
        ) from None


def _pandas_columns(frame: Any) -> list[tuple[object, Any]]:
    """Each named level of the index is a column too, unless a column already repeats it."""
    columns = list(frame.items())
    for position, name in reversed(list(enumerate(frame.index.names))):
        level = frame.index.get_level_values(position)
        copies = (own for label, own in columns if label == name)
        if name is not None and not any(list(own) == list(level) for own in copies):
            columns.insert(0, (name, level))
    return columns


def _frame_rows(columns: Sequence[tuple[object, Any]], name: str) -> Iterator[dict[str, Any]]:
    names = [_key(label) for label, _ in columns]
    for repeated in (column for column, count in Counter(names).items() if count > 1):
        raise LedgerError(f"{name}: two columns are named {quoted(repeated)}: keep one")
    cells = [_column_cells(column) for _, column in columns]
    return (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))


def _column_cells(column: Any) -> Iterable[Any]:
    is_arrow = hasattr(type(column), "to_pylist")
    cells: list[Any] = column.to_pylist() if is_arrow else column.to_list()
    if str(column.type if is_arrow else column.dtype).lower() in _SINGLE_PRECISION:
        return (_shortest(cell) if isinstance(cell, float) else cell for cell in cells)
    return cells


def _shortest(number: float) -> float:
    """Gives 0.9 for a 32-bit 0.9, which as a Python float is 0.899999976 and below a 0.9 bound."""
    if not abs(number) < 1e38:
        return number
    spellings = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return next(s for s in spellings if struct.pack("f", s) == struct.pack("f", number))


def _fields(value: Any) -> Mapping[Any, Any] | None:
    """The fields of a dict, or of an object that stands for one. None for anything else."""
    kind = type(value)
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    for method in ("_asdict", "model_dump"):  # A named tuple, and a pydantic model.
        if hasattr(kind, method):
            return dict(getattr(value, method)())
    if hasattr(kind, "keys"):  # A pandas Series, or a row of a database.
        return dict(value)
    return None


def _key(key: object) -> str:
    """A column with a name at several levels, such as ("scores", "f1"), is `scores.f1`."""
    if isinstance(key, tuple):
        return ".".join(filter(None, map(_key, key)))
    return str(key.value if isinstance(key, Enum) else key)


def _with_text_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    named = {key if type(key) is str else _key(key): value for key, value in fields.items()}
    if len(named) < len(fields):
        [(repeated, _)] = Counter(map(_key, fields)).most_common(1)
        raise ValueError(f"the key {quoted(repeated)} appears twice; keep one")
    return named


def _plain(value: Any, column: str, depth: int = 0) -> Any:
    """Converts a value to what JSON can hold. Every kind of missing value becomes None."""
    kind = type(value)
    if depth > limits.DEEPEST_NESTING:
        raise ValueError(f"nested more than {limits.DEEPEST_NESTING} levels deep")
    if kind in _PLAIN:
        return value
    if kind is float:
        return value if math.isfinite(value) else _plain(Decimal(value), column)
    if kind.__name__ in _MISSING:
        return None
    if isinstance(value, Decimal):
        if value.is_infinite():  # Passed on, for the reader to refuse where a score is due.
            return msgspec.Raw(str(value))
        return None if value.is_nan() else value
    if isinstance(value, Enum):
        return _plain(value.value, column, depth + 1)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return _milliseconds(value, column)
    if isinstance(value, BaseException):  # Its message may be empty, which would mean no error.
        return f"{kind.__name__}: {value}"
    if hasattr(kind, "dtype") and hasattr(kind, "tolist") and not hasattr(kind, "keys"):
        return _plain(_from_array(value), column, depth + 1)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, int) else _plain(float(value), column)
    if (fields := _fields(value)) is not None:
        return {k: _plain(v, column, depth + 1) for k, v in _with_text_keys(fields).items()}
    is_bytes = isinstance(value, bytes | bytearray | memoryview)
    if isinstance(value, Collection) and not is_bytes:
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return [_plain(item, column, depth + 1) for item in items]
    if is_bytes or not any("__str__" in vars(base) for base in kind.__mro__[:-1]):
        raise ValueError(f"cannot store the type {kind.__name__}: convert it to text or a number")
    return str(value)  # A UUID, a path, an interval and the like.


def _from_array(value: Any) -> Any:
    """Unpacks a NumPy array or scalar, or a tensor, by one level."""
    if getattr(value, "ndim", 0):
        return list(value)
    match getattr(value.dtype, "kind", None):
        case "f":
            return float(str(value))  # NumPy prints a 32-bit 0.9 as 0.9.
        case "M" | "m":  # Dates and durations in nanoseconds would come out as plain integers.
            return value.astype(f"{value.dtype.kind}8[us]").tolist()
    return value.tolist()


def _milliseconds(duration: timedelta, column: str) -> float:
    if "ms" not in words(column):
        raise ValueError(
            "a duration is stored in milliseconds, so its column needs `ms` in its name, as in "
            "elapsed_ms. Rename it, or convert it to a number"
        )
    return duration / timedelta(milliseconds=1)

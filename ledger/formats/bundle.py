"""A ledger as JSON Lines: a header, each table's heading and rows, and a closing checksum."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from ledger.formats.parsing.source import Source
from ledger.model import limits
from ledger.model.digests import ALGORITHM
from ledger.model.files import atomic_write
from ledger.model.record import Record
from ledger.model.trust import Section

VERSION = 1


class Header(Record, frozen=True, tag_field="format", tag="ledger-bundle"):
    schema: str
    head: str | None
    version: int = VERSION


def write_bundle(path: Path, header: Header, sections: Iterable[Section]) -> None:
    def values() -> Iterator[object]:
        yield header
        for section in sections:
            yield {"table": section.table, "columns": section.columns}
            yield from section.rows

    checksum = sha256()
    with atomic_write(path) as partial, partial.open("wb") as out:
        for line in map(msgspec.json.encode, values()):
            checksum.update(line)
            out.write(line + b"\n")
        out.write(msgspec.json.encode({"end": ALGORITHM + checksum.hexdigest()}) + b"\n")


class BundleReader:
    """`place` is the line last read, for errors that only the store can find."""

    def __init__(self, source: Source) -> None:
        self._source, self._checksum, self.place = source, sha256(), ""
        self._values = self._read()
        try:
            self.header = msgspec.convert(next(self._values, None), Header)
        except msgspec.ValidationError:
            raise source.error("not a bundle that `ledger export` wrote") from None
        if self.header.version != VERSION:
            raise source.error(f"bundle version {self.header.version} needs a newer ledger")

    def _read(self) -> Iterator[Any]:
        lines = enumerate(self._source.lines(limits.LARGEST_DOCUMENT), 1)
        for number, line in lines:
            self.place, raw = f"line {number}", line.rstrip("\r\n").encode()
            try:
                value = msgspec.json.decode(raw)
            except (msgspec.DecodeError, RecursionError):
                raise self._source.error(
                    "not valid JSON: it is damaged, or no bundle", self.place
                ) from None
            if isinstance(value, dict) and "end" in value:
                if value["end"] != ALGORITHM + self._checksum.hexdigest() or any(
                    rest.strip() for _, rest in lines
                ):
                    raise self._source.error("the bundle is damaged: its checksum does not match")
                return
            self._checksum.update(raw)
            yield value
        raise self._source.error("the bundle is cut short: it has no closing line")

    def sections(self) -> Iterator[Section]:
        heading = next(self._values, None)

        def rows() -> Iterator[list[Any]]:
            nonlocal heading
            while isinstance(heading := next(self._values, None), list):
                yield heading

        while heading is not None:
            if not isinstance(heading, dict) or heading.keys() != {"table", "columns"}:
                raise self._source.error("expected a table's heading", self.place)
            yield Section(str(heading["table"]), heading["columns"], rows())

"""The recordings of each release, and ledgers made from them."""

import json
import lzma
from base64 import b64decode
from itertools import groupby
from pathlib import Path

import sqlalchemy as sa

from ledger.store.database import Database

HERE = Path(__file__).parent
RELEASES = sorted(path.name.partition(".")[0] for path in HERE.glob("*.jsonl.xz"))


def unpacked(revision, folder="."):
    """The path of that release's bundle of the corpus."""
    path = Path(folder, f"{revision}.jsonl")
    path.write_bytes(lzma.decompress((HERE / f"{revision}.jsonl.xz").read_bytes()))
    return path


def as_released(revision, db, folder="."):
    """Makes `db` the corpus as that release stored it, without `import`. Returns its head."""
    header, *lines, _ = map(json.loads, unpacked(revision, folder).read_bytes().splitlines())
    with Database(db, revision).write(create=True) as connection:
        for is_heading, group in groupby(lines, lambda line: isinstance(line, dict)):
            if is_heading:
                table = sa.Table([*group][-1]["table"], sa.MetaData(), autoload_with=connection)
            else:
                connection.execute(table.insert(), [dict(_cells(table, row)) for row in group])
    return header["head"]


def _cells(table, row):
    for column, value in zip(table.columns, row, strict=True):
        yield column.name, b64decode(value) if column.type.python_type is bytes else value

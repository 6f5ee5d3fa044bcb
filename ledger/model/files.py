"""Writing a file so that a crash or a full disk cannot leave half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.model.errors import LedgerError


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the target's name once the block ends well."""
    partial = Path(f"{target}.{os.getpid()}.partial")
    try:
        try:
            partial.write_bytes(b"")
            yield partial
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LedgerError(f"{target}: cannot be written: {error.strerror}") from None

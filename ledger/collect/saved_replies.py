"""Replies kept on disk as they arrive, so that an interrupted `collect` can resume."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock, Timeout

from ledger.collect.records import Reply
from ledger.model.errors import LedgerError


class SavedReplies:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self._stream = path, stream
        # By session key and case id. A later line replaces an earlier one.
        self.replies: dict[tuple[str, str], Reply] = {}
        stream.seek(0)
        line = b"\n"
        for line in stream:
            with suppress(ValueError, msgspec.ValidationError):  # A crash may cut the last line.
                key, reply = msgspec.convert(json.loads(line), tuple[str, Reply])
                self.replies[key, reply.case_id] = reply
        if not line.endswith(b"\n"):
            stream.write(b"\n")

    def add(self, key: str, reply: Reply) -> None:
        self._stream.write(json.dumps([key, msgspec.to_builtins(reply)]).encode() + b"\n")
        self._stream.flush()
        self.replies[key, reply.case_id] = reply

    def discard(self) -> None:
        self._stream.truncate(0)
        self.replies.clear()


@contextmanager
def saved_replies(path: Path, *, fresh: bool) -> Iterator[SavedReplies]:
    """Opens the resume file, for its owner only, and deletes it if the block succeeds."""
    lock = FileLock(path.with_suffix(".lock"), blocking=False)
    try:
        with lock:
            if fresh:
                path.unlink(missing_ok=True)
            try:
                with open(path, "a+b", opener=lambda p, flags: os.open(p, flags, 0o600)) as stream:
                    yield SavedReplies(path, stream)
                path.unlink(missing_ok=True)
            finally:
                with suppress(OSError):
                    if not path.stat().st_size:
                        path.unlink()
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
    except Timeout:
        raise LedgerError("this run is being collected already: wait for that to end") from None
    except OSError as error:
        raise LedgerError(f"{path}: answers cannot be saved: {error.strerror or error}") from None

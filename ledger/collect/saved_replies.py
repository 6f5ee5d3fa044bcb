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
from ledger.model.record import Record


class _Round(Record, frozen=True):
    """The first line of a file whose replies are further trials."""

    adds_to: str
    asked_before: int


class SavedReplies:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self._stream = path, stream
        # By session key and case id. A later line replaces an earlier one.
        self.replies: dict[tuple[str, str], Reply] = {}
        # The revision that the replies add trials to, and the questions that earlier rounds asked.
        self.adds_to: str | None = None
        self.asked_before = 0
        stream.seek(0)
        line = b"\n"
        for line in stream:
            with suppress(ValueError, msgspec.ValidationError):  # A crash may cut the last line.
                match msgspec.convert(json.loads(line), tuple[str, Reply] | _Round):
                    case _Round(adds_to, asked_before):
                        self.adds_to, self.asked_before = adds_to, asked_before
                    case (key, reply):
                        self.replies[key, reply.case_id] = reply
        if not line.endswith(b"\n"):
            stream.write(b"\n")

    def add(self, key: str, reply: Reply) -> None:
        self._write((key, reply))
        self.replies[key, reply.case_id] = reply

    def discard(self) -> None:
        self._stream.truncate(0)
        self.replies.clear()
        if self.adds_to:
            self._write(_Round(self.adds_to, self.asked_before))

    def start_round(self, adds_to: str | None, asked_before: int = 0) -> None:
        """Replies that were for another revision may be stored already, and would count twice."""
        if adds_to != self.adds_to:
            self.adds_to, self.asked_before = adds_to, asked_before
            self.discard()

    def _write(self, line: object) -> None:
        self._stream.write(json.dumps(msgspec.to_builtins(line)).encode() + b"\n")
        self._stream.flush()


@contextmanager
def saved_replies(path: Path, *, fresh: bool) -> Iterator[SavedReplies]:
    """Opens the resume file, for its owner only, and deletes it if the block succeeds."""
    lock = FileLock(path.with_suffix(".lock"), blocking=False)
    try:
        with lock:
            if fresh:
                path.unlink(missing_ok=True)
            saved = None
            try:
                with open(path, "a+b", opener=lambda p, flags: os.open(p, flags, 0o600)) as stream:
                    yield (saved := SavedReplies(path, stream))
                path.unlink(missing_ok=True)
            finally:
                with suppress(OSError):
                    if saved and not (saved.replies or saved.asked_before):
                        path.unlink()
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
    except Timeout:
        raise LedgerError("this run is being collected already: wait for that to end") from None
    except OSError as error:
        raise LedgerError(f"{path}: answers cannot be saved: {error.strerror or error}") from None

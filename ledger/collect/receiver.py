"""Gathers one attempt's reply, whole or event by event, and times it.

Events of a known model API go to its reader in `protocols`. All others are a service's own, and
are read here. One stream may hold both: a service may send its sources, and then relay a model.
"""

import re
from collections.abc import Mapping
from time import perf_counter
from typing import Any

from ledger.collect import usual_names
from ledger.collect.failures import Failed, reported, stopped_short
from ledger.collect.paths import ABSENT, find, take
from ledger.collect.protocols import PROTOCOLS
from ledger.collect.protocols.base import (
    FINISH_REASON,
    Event,
    Protocol,
    as_object,
    require_not_broken_off,
)
from ledger.collect.transcript import Transcript
from ledger.model import limits
from ledger.model.names import fold, quoted, words

_TEXT_EVENTS = {"", "token", "delta", "chunk", "message", "text", "content", "answer", "data"}
_SKIPPED_EVENTS = {"status", "progress", "ping", "heartbeat", "thinking", "reasoning"}
_ERROR_EVENT = re.compile(r"(stream|run|chat)?(error|exception|failed|abort(ed)?|cancell?ed)")
# An event with one of these words in its type shows the model at work, not its answer.
_WORKING = {"reasoning", "thinking", "thought", "think", "tool", "function"}
# Where a piece of the answer may be in any event, and where else in one of `_TEXT_EVENTS`.
_PIECES = "token", "delta.text", "delta"
_MORE_PIECES = "content", "text", "message.content"
# Folded names of the fields that only keep a stream in order, or carry a model's reasoning.
_FRAMING = {"done", "index", "choices", "seq", "sequence", "sequencenumber", "outputindex"}
_FRAMING |= {"contentindex", "chunkindex", "tokenindex", "reasoningcontent", "evalcount"}
_FRAMING |= {"promptevalcount"}
# Folded names of the fields that are kept wherever they appear, even beside a model API's own.
_REPLY_FIELDS = {"retrieved", "responsemode", "contextdocumentids", "citationdocumentids"}
_REPLY_FIELDS |= {"score", "scores", "confidence", "stagetimingsms", "labels", "rewrittenquery"}
_REPLY_FIELDS |= {*usual_names.USUAL_NAMES, "metadata"} - {"context"}  # Ollama's holds token ids.
# Model APIs' own text fields. Any other text beside them was added by the service, as a label.
_API_TEXT = {"id", "object", "type", "role", "createdat", "systemfingerprint", "obfuscation"}
_API_TEXT |= {"servicetier", "response", "thinking", "content", "stopsequence", "p", "image"}
_API_TEXT |= {"token", "delta", "text"}
# Reasoning models that are served without a parser start their text with their reasoning.
_REASONING = re.compile(r"\s*<(think|thinking)>.*?(</\1>\s*|\Z)", re.DOTALL)


class Receiver:
    def __init__(self, columns: Mapping[str, str]) -> None:
        self._token_paths = [path for path, field in columns.items() if field == "token"]
        self._named = {path: field for path, field in columns.items() if field != "token"}
        self._protocol: Protocol | None = None
        self._fields: dict[str, Any] = {}
        # The pieces of the answer, of `answer` fields, and at `--column PATH=token` in an API's
        # events. Each has the milliseconds at which it came.
        self._tokens: list[tuple[str, float]] = []
        self._answers: list[tuple[str, float]] = []
        self._named_tokens: list[tuple[str, float]] = []
        self._is_stream = self._saw_done = self._promised_more = self._has_api_text = False
        self._tokens_at_api_event = 0
        self._length, self._started, self._stopped = 0, perf_counter(), 0.0
        self.first_token_ms: float | None = None
        self.transcript = Transcript()

    def start(self) -> None:
        """Restarts the clock, so that the ledger's own setup is not timed."""
        self._started = perf_counter()

    def stop(self) -> None:
        self._stopped = perf_counter()

    @property
    def elapsed_ms(self) -> float:
        return round(((self._stopped or perf_counter()) - self._started) * 1000, 3)

    @property
    def protocol(self) -> str | None:
        return self._protocol.name if self._protocol else None

    def is_text_event(self, kind: str) -> bool:
        return kind in _TEXT_EVENTS or kind in self._token_paths

    def whole(self, reply: object) -> None:
        if isinstance(reply, str):
            reply = {"answer": reply}
        if not isinstance(reply, dict):
            raise Failed(f"the reply is {quoted(reply)}, not text or an object")
        if (failure := reported(reply.get("error"), "reply")).transient:
            raise failure
        if self._read_by_protocol(reply, str(reply.get("type") or "")):
            self._promised_more = reply.get("done") is False
        else:
            self._fields = reply

    def event(self, event: object, kind: str = "") -> None:
        """Takes one event: a piece of the answer, or an object with fields of the reply."""
        self._is_stream = True
        if isinstance(event, dict):
            kind = str(event.pop("type", None) or event.pop("event", None) or kind)
        if _ERROR_EVENT.fullmatch(fold(kind)):
            raise reported(as_object(event).get("error") or event or kind)
        if kind not in _SKIPPED_EVENTS:
            self._promised_more = as_object(event).get("done") is False
        if isinstance(event, dict):
            if not self._read_by_protocol(event, kind):
                self._read_object(event, kind)
        elif kind in _SKIPPED_EVENTS or event is None:
            return
        elif isinstance(event, str):
            if self.is_text_event(kind):
                self._add_piece(event, self._tokens)
        elif kind not in _TEXT_EVENTS or kind == "data":
            self._fields[kind] = event
        else:
            raise Failed(f"the stream holds {quoted(event)}, not text or an object")

    def done(self) -> None:
        """The stream said `[DONE]`."""
        self._saw_done = True

    def _read_by_protocol(self, event: Event, kind: str) -> bool:
        """Reads the event if it is a model API's, and says whether it was."""
        if isinstance(event.get("answer"), str):
            return False
        # A last event that sums up a service's own pieces can look just like Ollama's whole reply.
        is_summary = event.get("done") is True and (self._tokens or self._answers)
        if self._protocol is None and not is_summary:
            self._protocol = next((p() for p in PROTOCOLS if p.recognises(event, kind)), None)
        if self._protocol is None:
            return False
        if event.get("error") and not kind.startswith("response."):
            raise reported(event["error"], "stream" if self._is_stream else "reply")
        if not (self._protocol.recognises(event, kind) or self._protocol.owns(event, kind)):
            return False
        text = self._protocol.read(event, kind)
        self._add_piece(text, self._tokens)
        self._has_api_text = self._has_api_text or bool(text)
        self._tokens_at_api_event = len(self._tokens)
        for path in self._token_paths:
            if isinstance(piece := find(event, path), str):
                self._add_piece(piece, self._named_tokens)
        self._keep_additions(event, has_labels=kind in ("", "message") and "output" not in event)
        self._keep_additions(as_object(event.get("messageMetadata")), has_labels=True)
        if kind.startswith("data-"):
            data = event.get("data")
            self._keep_additions({kind.removeprefix("data-"): data} | as_object(data))
        return True

    def _keep_additions(self, event: Event, *, has_labels: bool = False) -> None:
        """Keeps what a service added to an API's event. Other numbers are the API's bookkeeping."""
        for name, value in event.items():
            is_label = has_labels and isinstance(value, str) and fold(name) not in _API_TEXT
            if value not in (None, "") and (is_label or fold(name) in _REPLY_FIELDS):
                self._fields[name] = value
        for path, field in self._named.items():
            if field != "-" and (value := find(event, path)) not in (ABSENT, None):
                self._fields[path] = value

    def _read_object(self, event: Event, kind: str) -> None:
        if kind in _SKIPPED_EVENTS:
            return
        if "error" in event and (failure := reported(event["error"])).transient:
            raise failure
        if not _WORKING.isdisjoint(words(kind)):
            self._keep_additions(event, has_labels=True)
            return
        usual: tuple[str, ...] = (*_PIECES, *_MORE_PIECES) if self.is_text_event(kind) else _PIECES
        if kind and self.is_text_event(kind) and isinstance(event.get("data"), str):
            usual = *usual, "data"
        for path in self._token_paths or usual:
            if isinstance(piece := take(event, path), str):
                self._add_piece(piece, self._tokens)
                break
        if isinstance(answer := take(event, "answer"), str):
            self._add_piece(answer, self._answers)
        if isinstance(reason := event.get(FINISH_REASON), str):
            require_not_broken_off(reason)
        if fold(kind) in _REPLY_FIELDS and (key := {"data", "content"} & event.keys()):
            event[kind] = event.pop(max(key))
        self._fields |= {
            name: value
            for name, value in event.items()
            if value is not None and (fold(name) not in _FRAMING or name in self._named)
        }

    def _add_piece(self, piece: str, pieces: list[tuple[str, float]]) -> None:
        self._length += len(piece)
        if self._length > limits.LONGEST_RECORD:
            raise Failed(f"the answer is longer than {limits.LONGEST_RECORD:,} characters")
        if piece:
            pieces.append((piece, self.elapsed_ms))

    def fields(self) -> dict[str, Any]:
        """Returns the reply, or raises if it is not complete."""
        protocol = self._protocol
        # If all the text is the service's own, and came last, it only borrowed an API's event type.
        if not self._has_api_text and len(self._tokens) > self._tokens_at_api_event:
            protocol = None
        if protocol and self._is_stream and not protocol.is_complete(self._saw_done):
            raise stopped_short(f"it ended without {protocol.ending} ({protocol.name})")
        if self._promised_more and not self._saw_done:
            raise stopped_short('its last event says "done": false')
        fields = (protocol.fields if protocol else {}) | self._fields
        if answer := self._answer():
            return fields | {"answer": answer}
        if protocol and "answer" not in self._named.values():
            declines = {"responsemode", *usual_names.REFUSALS}
            if not any(fold(name) in declines and fields[name] for name in fields):
                why = f": its finish reason is {r!r}" if (r := fields.get(FINISH_REASON)) else ""
                raise Failed(f"the reply holds no answer text{why}")
        elif self._tokens or self._answers:
            raise Failed("the reply holds reasoning, but no answer text")
        if not fields:
            raise Failed("the reply is empty")
        return fields

    def _answer(self) -> str:
        """Joins the pieces, and times the first. A streamed `answer` may also come once or grow."""
        pieces = self._tokens or self._named_tokens
        text = "".join(piece for piece, _ in pieces)
        if self._answers:
            *earlier, last = (piece for piece, _ in self._answers)
            grows = all(map(last.startswith, earlier)) or last == "".join(earlier)
            text = last if grows else "".join(earlier) + last
        if self._is_stream:
            times = (_first_text_ms(some) for some in (pieces, self._answers))
            self.first_token_ms = min((ms for ms in times if ms is not None), default=None)
        return text[_answer_start(text) :]


def _answer_start(text: str) -> int:
    reasoning = _REASONING.match(text)
    return reasoning.end() if reasoning else 0


def _first_text_ms(pieces: list[tuple[str, float]]) -> float | None:
    """When the first piece came that is neither white space nor reasoning."""
    skipped = _answer_start("".join(piece for piece, _ in pieces))
    for piece, ms in pieces:
        if piece[max(skipped, 0) :].strip():
            return ms
        skipped -= len(piece)
    return None

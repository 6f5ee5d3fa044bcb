"""Splits an HTTP response into what a `Receiver` takes: one whole reply, or a stream's events."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ledger.collect.failures import Failed, is_transient, stopped_short
from ledger.collect.protocols.vercel import data_stream_events
from ledger.collect.receiver import Receiver
from ledger.model import limits
from ledger.model.names import quoted

Chunks = AsyncIterator[bytes]

_DONE = "[DONE]"
_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")
_JSON_LINES = "ndjson", "jsonl", "json-lines", "stream+json"
_LARGEST_STREAM = 16 * limits.LONGEST_RECORD
# Servers often send these two as text/plain, so their first bytes identify them.
_EVENTS_START, _DATA_STREAM_START = (b"data:", b"event:"), re.compile(rb'[0-9a-k]:["{\[]')
_START_LENGTH = 6
# Data that starts like this was meant as an event, and is not a piece of an answer in JSON.
_EVENT_START = re.compile(r'\{\s*"(token|delta|choices|content|text|type|event|id)"\s*:\s*\S')


async def read_response(response: httpx.Response, receiver: Receiver) -> None:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    encoding = response.encoding or "utf-8"
    start, chunks = await _peek(_limited(_transcribed(response, receiver), _LARGEST_STREAM))
    if not response.is_success:
        body = " ".join((await _body(chunks)).decode(encoding, "replace").split())
        raise Failed(
            f"HTTP {response.status_code} {response.reason_phrase}" + (f": {body}" if body else ""),
            transient=is_transient(response.status_code),
            retry_after=_retry_after(response.headers.get("retry-after", "")),
        )
    if _DATA_STREAM_START.match(start):
        await _read_data_stream(chunks, receiver)
    elif kind == "text/event-stream" or start.startswith(_EVENTS_START):
        await _read_server_sent_events(chunks, receiver)
    elif any(name in kind for name in _JSON_LINES):
        await _read_json_lines(chunks, receiver, encoding)
    else:
        receiver.whole(_whole(_decoded(await _body(chunks), encoding), kind))


def _whole(text: str, kind: str) -> Any:
    """Plain text may be an answer or a gateway's complaint, so the user must name it as answer."""
    try:
        return _json(text)
    except Failed:
        if kind == "text/plain" and text.lstrip()[:1] not in ("", "{", '"'):
            return {"plain_text": text}
        raise


async def _read_server_sent_events(chunks: Chunks, receiver: Receiver) -> None:
    """They are always UTF-8, and an event counts only once a blank line has ended it."""
    parser, kind, data, is_open = _DataParser(), "", list[str](), False
    async for raw, is_ended in _lines(chunks):
        line = _decoded(raw, "utf-8") if is_ended else raw.decode(errors="replace")
        field, _, value = line.partition(":")
        is_open = is_open or bool(field.strip())
        if field == "event":
            kind = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line and is_ended:
            if data == [_DONE]:
                break
            if data or kind:
                text, is_text = "\n".join(data), receiver.is_text_event(kind)
                receiver.event(parser.parse(text, kind, is_text), kind)
            kind, data, is_open = "", [], False
    if data == [_DONE]:
        receiver.done()
    elif is_open:
        raise stopped_short("its last event has no blank line after it")


class _DataParser:
    """An event's data is JSON, or bare text in which `42`, `[1]` and `{"` are part of an answer."""

    def __init__(self) -> None:
        self._has_bare_text = self._has_objects = False
        self._broken: Failed | None = None

    def parse(self, data: str, kind: str, is_text: bool) -> Any:
        is_list = data.startswith(("[{", '["', "[]") if kind == "data" else "[")
        is_string = data.startswith('"') and not (is_text and self._has_bare_text)
        value: Any = data
        if data.startswith("{") or is_string or (is_list and (kind == "data" or not is_text)):
            try:
                value = _json(data)
            except Failed as failure:
                if data.startswith(('{"', "{\n")):
                    if not is_text or _EVENT_START.match(data):
                        raise
                    self._broken = failure
        if is_text and data:
            self._has_bare_text |= value is data
            self._has_objects |= isinstance(value, dict) and bool(_EVENT_START.match(data))
        if self._broken and self._has_objects:
            raise self._broken
        return value


async def _read_json_lines(chunks: Chunks, receiver: Receiver, encoding: str) -> None:
    async for raw, is_ended in _lines(chunks):
        if raw.strip():
            receiver.event(_json_line(raw, is_ended, encoding))


async def _read_data_stream(chunks: Chunks, receiver: Receiver) -> None:
    receiver.event({"type": "start-step"})  # So that the protocol is known whatever comes first.
    async for raw, is_ended in _lines(chunks):
        if raw.strip():
            code, _, value = raw.partition(b":")
            part = _json_line(value, is_ended, "utf-8")
            for event in data_stream_events(code.decode(errors="replace"), part):
                receiver.event(event)


def _json_line(raw: bytes, is_ended: bool, encoding: str) -> Any:
    try:
        return _json(_decoded(raw, encoding))
    except Failed:
        if is_ended:
            raise
        raise stopped_short("its last line is not complete") from None


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Failed(f"the reply is not JSON: {text or quoted(text)}") from None


def _decoded(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise Failed(f"the reply is not {encoding} text") from None


async def _transcribed(response: httpx.Response, receiver: Receiver) -> Chunks:
    async for chunk in response.aiter_bytes():
        receiver.transcript.add_bytes(chunk)
        yield chunk


async def _limited(chunks: Chunks, most: int) -> Chunks:
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > most:
            raise Failed(f"the reply is larger than {most // limits.MEBIBYTE} MiB")
        yield chunk


async def _peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """Returns the first few bytes, and the chunks with those bytes still in them."""
    start = b""
    while len(start) < _START_LENGTH and (chunk := await anext(chunks, None)) is not None:
        start += chunk

    async def all_chunks() -> Chunks:
        yield start
        async for chunk in chunks:
            yield chunk

    return start, all_chunks()


async def _body(chunks: Chunks) -> bytes:
    return b"".join([chunk async for chunk in _limited(chunks, limits.LONGEST_RECORD)])


async def _lines(chunks: Chunks) -> AsyncIterator[tuple[bytes, bool]]:
    """Yields each line, and whether a line break ended it. httpx's would split at U+2028 too."""
    rest = bytearray()
    async for chunk in chunks:
        rest += chunk
        if b"\n" in chunk or b"\r" in chunk:
            *lines, last = _LINE_END.split(bytes(rest))
            rest = bytearray(last)
            for line in lines:
                yield line, True
        if len(rest) > limits.LONGEST_RECORD:
            raise Failed(f"a line of the stream is longer than {limits.LONGEST_RECORD:,} bytes")
    *lines, last = bytes(rest).split(b"\r")
    for line in lines:
        yield line, True
    yield last, False


def _retry_after(header: str) -> float:
    with suppress(ValueError):
        return int(header)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return 0

"""A system behind an HTTP endpoint, which replies with JSON, server-sent events or NDJSON."""

import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import anyio
import httpx

from ledger.collect.replies import Failed, Receiver, is_transient
from ledger.model import limits
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import quoted
from ledger.model.version import VERSION

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")
_JSON_LINES = "ndjson", "jsonl", "json-lines", "stream+json"
_LARGEST_STREAM = 16 * limits.LONGEST_RECORD


class Endpoint:
    def __init__(self, url: str, header_env: Mapping[str, str]) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise LedgerError(f"--url: {error}") from None
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise LedgerError("--url: write it in full, as http://HOST/PATH or https://HOST/PATH")
        if not 0 <= (self._url.port or 0) < 2**16:
            raise LedgerError(f"--url: {self._url.port} is not a port")
        headers = _headers(header_env)
        # A password or a query may hold a key, so neither is part of what is recorded.
        self.name = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        self.identity = str(self._url)
        values = [*headers.values(), self._url.password]
        self.secrets = [part for value in values if value for part in (value, value.split()[-1])]
        accepted = "application/json, text/event-stream, application/x-ndjson"
        self._headers = httpx.Headers({"Accept": accepted, "User-Agent": f"ledger/{VERSION}"})
        self._headers.update(headers)
        # A client for each request in flight: one shared pool costs time that grows with its size.
        self._idle: list[httpx.AsyncClient] = []
        self._tls = httpx.create_ssl_context(verify=self._url.scheme == "https")

    async def ask(self, request: dict[str, Any], receiver: Receiver) -> None:
        client = self._idle.pop() if self._idle else await self._client()
        try:
            receiver.start()
            async with client.stream("POST", self._url, json=request) as response:
                await _read_response(response, receiver)
        except httpx.HTTPError as error:
            dropped = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
            why = f"{type(error).__name__}: {str(error) or 'the connection was lost'}"
            raise Failed(why, transient=dropped) from None
        finally:
            self._idle.append(client)

    async def _client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(headers=self._headers, timeout=None, verify=self._tls)
        await anyio.sleep(0)  # Loads httpx's async backend now, not inside the first timings.
        return client

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()


def _headers(header_env: Mapping[str, str]) -> dict[str, str]:
    """Reads the headers' values. Errors omit the variable's name: it may be a pasted secret."""
    headers, problems = {}, Problems("--header-env")
    for name, variable in header_env.items():
        value = headers[name] = os.environ.get(variable, "").strip()
        if not _HEADER_NAME.fullmatch(name):
            problems.add("", "write it as HEADER=VARIABLE, such as Authorization=RAG_AUTH")
        elif not value:
            problems.add(name, "its environment variable is unset or empty (give its name, no $)")
        elif not (value.isascii() and value.isprintable()):
            problems.add(name, "its variable holds a line break, or a character outside ASCII")
    problems.raise_any()
    return headers


async def _read_response(response: httpx.Response, receiver: Receiver) -> None:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not response.is_success:
        body = " ".join((await _body(response)).split())
        raise Failed(
            f"HTTP {response.status_code} {response.reason_phrase}" + (f": {body}" if body else ""),
            transient=is_transient(response.status_code),
            retry_after=_retry_after(response.headers.get("retry-after", "")),
        )
    if kind == "text/event-stream":
        await _read_events(response, receiver)
    elif any(name in kind for name in _JSON_LINES):
        async for line in _lines(response):
            if line.strip():
                receiver.event(_json(line))
    else:
        receiver.whole(_json(await _body(response)))


async def _read_events(response: httpx.Response, receiver: Receiver) -> None:
    kind, data = "", list[str]()
    async for line in _lines(response):
        field, _, value = line.partition(":")
        if field == "event":
            kind = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if (text := "\n".join(data)) == "[DONE]":
                return
            if data:
                receiver.event(_event(text, kind), kind)
            kind, data = "", []


def _event(text: str, kind: str) -> Any:
    """Parses an event's data as JSON, unless it is bare answer text such as `42` or `[1]`."""
    is_list = text.startswith("[") and kind not in ("", "message", "token")
    if text.startswith('{"') or text.startswith("{\n"):
        return _json(text)
    if is_list or text.startswith(("{", '"')):
        with suppress(Failed):
            return _json(text)
    return text


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Failed(f"the reply is not JSON: {text or quoted(text)}") from None


async def _chunks(response: httpx.Response, most: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        if (size := size + len(chunk)) > most:
            raise Failed(f"the reply is larger than {most // limits.MEBIBYTE} MiB")
        yield chunk


def _text(response: httpx.Response, raw: bytes) -> str:
    try:
        errors = "strict" if response.is_success else "replace"
        return raw.decode(response.encoding or "utf-8", errors).removeprefix("\ufeff")
    except UnicodeError:
        raise Failed(f"the reply is not {response.encoding} text") from None


async def _body(response: httpx.Response) -> str:
    return _text(response, b"".join([c async for c in _chunks(response, limits.LONGEST_RECORD)]))


async def _lines(response: httpx.Response) -> AsyncIterator[str]:
    """Yields each line, then an empty one. httpx's `aiter_lines` wrongly splits at U+2028."""
    rest = b""
    async for chunk in _chunks(response, _LARGEST_STREAM):
        *lines, rest = _LINE_END.split(rest + chunk)
        if len(rest) > limits.LONGEST_RECORD:
            raise Failed(f"a line of the stream is longer than {limits.LONGEST_RECORD:,} bytes")
        for line in lines:
            yield _text(response, line)
    yield _text(response, rest.removesuffix(b"\r"))
    yield ""


def _retry_after(header: str) -> float:
    with suppress(ValueError):
        return int(header)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return 0

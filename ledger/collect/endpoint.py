"""A system behind an HTTP endpoint."""

import os
import re
from collections.abc import Mapping
from typing import Any

import anyio
import httpx

from ledger.collect.failures import Failed
from ledger.collect.proxies import proxy_for
from ledger.collect.receiver import Receiver
from ledger.collect.responses import read_response
from ledger.model.errors import LedgerError, Problems
from ledger.model.version import VERSION

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_BASE_URL = re.compile(r"/v\d+(beta)?(/openai)?/?$")


class Endpoint:
    def __init__(self, url: str, header_env: Mapping[str, str], *, is_chat: bool) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise LedgerError(f"--url: {error}") from None
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise LedgerError("--url: write it in full, as http://HOST/PATH or https://HOST/PATH")
        if not 0 <= (self._url.port or 0) < 2**16:
            raise LedgerError(f"--url: {self._url.port} is not a port")
        headers = _headers(header_env)
        if is_chat:  # Take the base URL and the bare key that OpenAI's own clients take.
            if _BASE_URL.search(self._url.path):
                path = f"{self._url.path.rstrip('/')}/chat/completions"
                self._url = self._url.copy_with(path=path)
            for name, value in headers.items():
                if name.lower() == "authorization" and " " not in value:
                    headers[name] = f"Bearer {value}"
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
        try:
            self._tls = httpx.create_ssl_context(verify=self._url.scheme == "https")
        except OSError as error:
            raise LedgerError(f"SSL_CERT_FILE: no certificates can be read: {error}") from None
        self._proxy_variable, self._proxy = proxy_for(self._url)
        self._require_usable_proxy()

    def _require_usable_proxy(self) -> None:
        """No message shows the proxy's URL, which may hold a password."""
        try:
            self._transport()
        except ImportError:
            why = "a SOCKS proxy needs `pip install 'httpx[socks]'`"
        except (ValueError, httpx.InvalidURL):
            why = "it is not the URL of an http, https or socks5 proxy"
        else:
            return
        raise LedgerError(
            f"{self._proxy_variable}: {why}. To go without it, add {self._url.host} to NO_PROXY"
        )

    def _transport(self) -> httpx.AsyncHTTPTransport:
        return httpx.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy)

    async def ask(self, request: dict[str, Any], receiver: Receiver) -> None:
        client = self._idle.pop() if self._idle else await self._client()
        try:
            receiver.transcript.sent = request
            receiver.start()
            async with client.stream("POST", self._url, json=request) as response:
                await read_response(response, receiver)
        except httpx.HTTPError as error:
            dropped = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
            why = f"{type(error).__name__}: {str(error) or 'the connection was lost'}"
            if self._proxy:
                why += f" (through the proxy in {self._proxy_variable})"
            raise Failed(why, transient=dropped) from None
        finally:
            self._idle.append(client)

    async def _client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(headers=self._headers, timeout=None, transport=self._transport())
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

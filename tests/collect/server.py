"""A real HTTP server on loopback, whose replies a test writes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The ledger hangs up on a stream that has failed.
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        own = {name: getattr(self, name) for name in ("headers", "send", "json", "stream", "drop")}
        self.server.reply(SimpleNamespace(request=request, path=self.path, **own))

    def _start(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send(self, body, code=200, headers=None):
        self._start(code, {"Content-Length": len(body)} | (headers or {}))
        self.wfile.write(body)

    def json(self, value, code=200, headers=None):
        self.send(json.dumps(value).encode(), code, headers)

    def stream(self, kind, chunks, *, finish=True):
        self._start(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for chunk in chunks:
            raw = chunk.encode() if isinstance(chunk, str) else chunk
            self.wfile.write(b"%x\r\n%b\r\n" % (len(raw), raw))
        if finish:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.drop()

    def drop(self):
        self.close_connection = True

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(reply):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.requests = reply, []
        server.url = f"http://127.0.0.1:{server.server_port}/ask"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

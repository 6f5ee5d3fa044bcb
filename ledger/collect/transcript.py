"""The start of what was sent and received in one attempt, for a smoke run to show."""

import json

SHOWN = 2_000
# More is kept than is shown, so that a secret is still whole when it is looked for.
_KEPT = 4 * SHOWN


class Transcript:
    def __init__(self) -> None:
        self.sent: dict[str, object] = {}
        self._received = b""

    def add_bytes(self, chunk: bytes) -> None:
        self._received += chunk[: _KEPT - len(self._received)]

    def add_value(self, value: object) -> None:
        if len(self._received) < _KEPT:
            self.add_bytes(json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n")

    @property
    def received(self) -> str:
        return self._received.decode(errors="replace").strip()

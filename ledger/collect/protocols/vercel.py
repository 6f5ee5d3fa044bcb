"""The Vercel AI SDK's UI message stream, and the data stream that it had before version 5."""

from collections.abc import Iterator

from ledger.collect.failures import stopped_short
from ledger.collect.protocols.base import Event, Protocol, as_object, as_objects, as_text

_PREFIXES = "text-", "reasoning-", "tool-input-", "tool-output-", "source-", "data-"
# Hand-written streams use these words too, so they alone do not show the protocol.
_COMMON_WORDS = "start", "finish", "file", "message-metadata"
_DATA_STREAM_PARTS = {"d": "finish", "e": "finish-step", "f": "start-step", "h": "source-url"}


class Vercel(Protocol):
    name, ending = "Vercel AI SDK", "a finish part"

    def __init__(self) -> None:
        super().__init__()
        # The text parts and steps that have started and not ended.
        self._open = 0

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        if kind.startswith("data-"):
            return "data" in event
        if kind.startswith("source-"):
            return "sourceId" in event
        if kind == "start":
            return "messageMetadata" in event
        if kind.startswith("text-"):
            return kind in ("text-start", "text-delta", "text-end")
        return kind in ("start-step", "finish-step", "reasoning-start", "tool-input-start")

    def owns(self, event: Event, kind: str) -> bool:
        is_own = kind.startswith((*_PREFIXES, "tool-")) or kind in _COMMON_WORDS
        return is_own or self.recognises(event, kind)

    def read(self, event: Event, kind: str) -> str:
        match kind:
            case "text-delta":
                self.finished = False
                return as_text(event.get("delta") or event.get("text") or event.get("textDelta"))
            case "text-start" | "start-step":
                self._open += 1
            case "text-end" | "finish-step":
                self._open -= 1
            case "source-url" | "source-document":
                name = event.get("url") or event.get("sourceId")
                about = {key: event[key] for key in ("title", "filename") if event.get(key)}
                self.add_source({"id": name} | about)
            case "finish":
                # The SDK still sends `finish` when the model's own stream was cut, with no reason.
                if (reason := event.get("finishReason")) in ("unknown", "other"):
                    raise stopped_short(f"its finish reason is {reason!r}")
                self.finish(reason)
                self.count(event.get("usage"))
        return ""

    def is_complete(self, saw_done: bool) -> bool:
        """A route that writes its own parts often sends no `finish`."""
        return self.finished or (saw_done and self._open <= 0)


def data_stream_events(code: str, value: object) -> Iterator[Event]:
    """Translates a line of the data stream, `CODE:JSON`, into the UI message stream's parts."""
    if code == "0":
        yield {"type": "text-delta", "delta": value}
    elif code == "3":
        yield {"type": "error", "errorText": value}
    elif code in ("2", "8"):
        yield from ({"type": "data-part", "data": item} for item in as_objects(value))
    elif code in _DATA_STREAM_PARTS:
        part = as_object(value)
        yield part | {"type": _DATA_STREAM_PARTS[code], "sourceId": part.get("id")}

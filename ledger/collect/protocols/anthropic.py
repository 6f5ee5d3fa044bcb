"""Anthropic's Messages API."""

from ledger.collect.protocols.base import Event, Protocol, as_object, as_text

# The SDK's `.stream()` helper yields each delta, and then repeats it as one of these events.
_REPEATS = "text", "citation", "thinking", "signature", "input_json", "compaction"


class Anthropic(Protocol):
    name, ending = "Anthropic", "message_stop"

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        if kind == "message":
            return event.get("role") == "assistant" and isinstance(event.get("content"), list)
        if kind == "content_block_delta":
            return "type" in as_object(event.get("delta"))
        if kind == "message_start":
            return isinstance(event.get("message"), dict)
        return kind == "content_block_start"

    def owns(self, event: Event, kind: str) -> bool:
        is_own = kind.startswith(("message_", "content_block_")) or kind in _REPEATS
        return is_own or self.recognises(event, kind)

    def read(self, event: Event, kind: str) -> str:
        delta = as_object(event.get("delta"))
        self.count(event.get("usage") or as_object(event.get("message")).get("usage"))
        if reason := event.get("stop_reason") or delta.get("stop_reason"):
            self.finish(reason)
            if reason == "refusal":
                self.refuse()
        if kind not in _REPEATS:
            self.finished = kind in ("message", "message_stop")
        match kind:
            case "message":
                return as_text(event["content"])
            case "content_block_start":
                return as_text([event.get("content_block")])
            case "content_block_delta" if delta.get("type", "text_delta") == "text_delta":
                return as_text(delta.get("text"))
        return ""

"""Ollama's `/api/chat` and `/api/generate`."""

from ledger.collect.protocols.base import Event, Protocol, as_object, as_text


class Ollama(Protocol):
    name, ending = "Ollama", '"done": true'

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        """A service's own events often have a `done` too, so that alone is not enough."""
        has_text = isinstance(event.get("message"), dict) or isinstance(event.get("response"), str)
        is_marked = "model" in event or "created_at" in event or event.get("done") is False
        is_ollamas = (has_text and is_marked) or "eval_count" in event
        return is_ollamas and isinstance(event.get("done"), bool)

    def owns(self, event: Event, kind: str) -> bool:
        return isinstance(event.get("done"), bool)

    def read(self, event: Event, kind: str) -> str:
        self.finished = False
        if event["done"]:
            self.finish(event.get("done_reason"))
            prompt, completion = event.get("prompt_eval_count"), event.get("eval_count")
            self.count({"prompt_tokens": prompt, "completion_tokens": completion})
        return as_text(as_object(event.get("message")).get("content") or event.get("response"))

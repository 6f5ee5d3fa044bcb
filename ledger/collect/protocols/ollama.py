"""Ollama's `/api/chat` and `/api/generate`."""

from ledger.collect.protocols.base import Event, Protocol, as_object, as_text


class Ollama(Protocol):
    name, ending = "Ollama", '"done": true'

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        has_text = isinstance(event.get("message"), dict) or isinstance(event.get("response"), str)
        return isinstance(event.get("done"), bool) and (has_text or "eval_count" in event)

    def owns(self, event: Event, kind: str) -> bool:
        return isinstance(event.get("done"), bool)

    def read(self, event: Event, kind: str) -> str:
        self.finished = False
        if event["done"]:
            self.finish(event.get("done_reason"))
            prompt, completion = event.get("prompt_eval_count"), event.get("eval_count")
            self.count({"prompt_tokens": prompt, "completion_tokens": completion})
        return as_text(as_object(event.get("message")).get("content") or event.get("response"))

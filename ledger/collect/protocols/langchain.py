"""LangChain's `AIMessage` and `AIMessageChunk`, as a chain's `invoke` and `stream` give them."""

from ledger.collect.protocols.base import Event, Protocol, as_object, as_text


class LangChain(Protocol):
    name, ending = "LangChain", "a message"

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        return kind in ("ai", "AIMessageChunk") and "content" in event

    def read(self, event: Event, kind: str) -> str:
        """Not every model marks its last chunk, so any chunk may be the last."""
        about = as_object(event.get("response_metadata"))
        self.finish(
            about.get("finish_reason") or about.get("stop_reason") or about.get("done_reason")
        )
        self.count(event.get("usage_metadata"))
        return as_text(event["content"])

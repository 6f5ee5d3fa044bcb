"""OpenAI's chat completions, which many other servers also speak, and its Responses API."""

import re

from ledger.collect.failures import Failed, reported
from ledger.collect.protocols.base import LENGTH, Event, Protocol, as_object, as_objects, as_text

# The SDK's `.stream()` helper yields each chunk, and then its parts again as these events.
_REPEATS = "content.", "refusal.", "tool_calls.", "logprobs."
_RESPONSE_EVENT = re.compile(
    r"response\.(created|queued|in_progress|completed|failed|incomplete|\w+(\.\w+)+)"
)


class OpenAIChat(Protocol):
    name, ending = "OpenAI chat", "a finish_reason or [DONE]"

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        event = as_object(event.get("chunk")) or event
        if str(event.get("object")).startswith(("chat.completion", "text_completion")):
            return True
        if event.get("choices") == []:
            return "usage" in event or "prompt_filter_results" in event
        keys = "delta", "message", "finish_reason"
        return any(key in choice for choice in as_objects(event.get("choices")) for key in keys)

    def owns(self, event: Event, kind: str) -> bool:
        return "choices" in event or kind.startswith(_REPEATS) or self.recognises(event, kind)

    def read(self, event: Event, kind: str) -> str:
        event = as_object(event.get("chunk")) or event
        self.count(event.get("usage"))
        # A request may ask for several answers. The first is the one that is scored.
        choice = next((c for c in as_objects(event.get("choices")) if not c.get("index")), {})
        if choice.get("error"):
            raise reported(choice["error"])
        message = as_object(choice.get("delta")) or as_object(choice.get("message"))
        text = as_text(message.get("content")) or as_text(choice.get("text"))
        if message.get("role") == "tool":
            text = ""
        if refusal := as_text(message.get("refusal")):
            self.refuse()
        if choice.get("finish_reason"):
            self.finish(choice["finish_reason"])
        elif text or refusal:  # An agent's next completion has begun.
            self.finished = False
        return text + refusal

    def is_complete(self, saw_done: bool) -> bool:
        return self.finished or saw_done


class OpenAIResponses(Protocol):
    name, ending = "OpenAI Responses", "response.completed"

    def __init__(self) -> None:
        super().__init__()
        self._in_commentary = self._has_streamed = False

    @staticmethod
    def recognises(event: Event, kind: str) -> bool:
        is_whole = event.get("object") == "response" and "status" in event
        return is_whole or bool(_RESPONSE_EVENT.fullmatch(kind))

    def owns(self, event: Event, kind: str) -> bool:
        return kind.startswith("response.") or "sequence_number" in event

    def read(self, event: Event, kind: str) -> str:
        match kind.removeprefix("response."):
            case "created":
                self.finished = self._has_streamed = False
            case "output_item.added":
                self._in_commentary = as_object(event.get("item")).get("phase") == "commentary"
            case "output_text.delta" if not self._in_commentary:
                self._has_streamed = True
                return as_text(event.get("delta"))
            case "refusal.delta":
                self._has_streamed = True
                self.refuse()
                return as_text(event.get("delta"))
            case "completed" | "incomplete" | "failed" as status:
                return self._read_response({"status": status} | as_object(event.get("response")))
            case _ if event.get("object") == "response":
                return self._read_response(event)
        return ""

    def _read_response(self, response: Event) -> str:
        status, reason = response["status"], as_object(response.get("incomplete_details"))
        if status == "failed" or response.get("error"):
            raise reported(response.get("error"), "response")
        if status == "incomplete" and reason.get("reason") == "max_output_tokens":
            self.finish(LENGTH)
        elif status == "completed":
            self.finish("stop")
        else:
            raise Failed(f"the response is {status}: {reason.get('reason') or 'it has no answer'}")
        self.count(response.get("usage"))
        text = "".join(map(self._read_item, as_objects(response.get("output"))))
        return "" if self._has_streamed else text

    def _read_item(self, item: Event) -> str:
        if item.get("type") == "file_search_call":
            for found in as_objects(item.get("results")):
                name, metadata = found.get("filename"), found.get("attributes")
                name = name or found.get("file_id")
                self.add_source({"id": name, "text": found.get("text"), "metadata": metadata})
        if item.get("type") != "message" or item.get("phase") == "commentary":
            return ""
        parts = as_objects(item.get("content"))
        if refusal := "".join(as_text(part.get("refusal")) for part in parts):
            self.refuse()
        return as_text(parts) + refusal

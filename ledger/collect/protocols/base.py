"""What the readers of all model APIs share."""

from abc import ABC, abstractmethod
from typing import Any

from ledger.collect.failures import Failed
from ledger.model.names import fold, snake, words

Event = dict[str, Any]

FINISH_REASON, LENGTH = "finish_reason", "length"
# Each API's folded word for why the model stopped, where it is not OpenAI's.
_REASONS = dict.fromkeys(("endturn", "stopsequence"), "stop")
_REASONS |= dict.fromkeys(("maxtokens", "maxoutputtokens", "modelcontextwindowexceeded"), LENGTH)
_REASONS |= dict.fromkeys(("tooluse", "toolcalls", "functioncall"), "tool_calls")
# After these, the text so far is not the model's answer.
_BROKEN_OFF = {"error", "abort", "aborted", "cancelled", "contentfilter", "pauseturn"}
_BROKEN_OFF |= {"insufficientsystemresource", "schemaenforcementfailed"}


class Protocol(ABC):
    """Reads one reply. Only what `read` returns, and what it puts in `fields`, is kept."""

    name: str
    # What ends a complete stream, for the error when it is missing.
    ending: str

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.finished = False

    @staticmethod
    @abstractmethod
    def recognises(event: Event, kind: str) -> bool:
        """Whether this event, or whole reply, can only be of this protocol."""

    def owns(self, event: Event, kind: str) -> bool:
        """Whether an event is this protocol's, in a stream that is known to be."""
        return self.recognises(event, kind)

    @abstractmethod
    def read(self, event: Event, kind: str) -> str:
        """Returns the answer text that an event, or a whole reply, adds."""

    def is_complete(self, saw_done: bool) -> bool:
        """`saw_done` says that the stream ended with `[DONE]`."""
        return self.finished

    def finish(self, reason: object) -> None:
        self.finished = True
        if isinstance(reason, str) and reason:
            require_not_broken_off(reason)
            self.fields[FINISH_REASON] = _REASONS.get(fold(reason), reason)

    def refuse(self) -> None:
        self.fields["responseMode"] = "abstain"

    def count(self, usage: object) -> None:
        if counts := _token_counts(as_object(usage)):
            self.fields["usage"] = self.fields.get("usage", {}) | counts

    def add_source(self, source: Event) -> None:
        self.fields.setdefault("sources", []).append(source)


def require_not_broken_off(reason: str) -> None:
    if fold(reason) in _BROKEN_OFF:
        raise Failed(f"the answer was broken off: its finish reason is {reason!r}")


def _token_counts(usage: Event, prefix: str = "") -> dict[str, float]:
    """The token counts and the cost, under dotted names. APIs nest them one level deep."""
    counts: dict[str, float] = {}
    for name, value in usage.items():
        if isinstance(value, dict) and not prefix:
            counts |= _token_counts(value, f"{name}.")
        elif type(value) in (int, float) and words(name)[-1:] in (["tokens"], ["cost"]):
            counts[prefix + snake(name)] = value
    return counts


def as_object(value: object) -> Event:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Event]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    """Text itself, or the text blocks of a list that may also hold reasoning and tool calls."""
    if isinstance(value, str):
        return value
    blocks = (block for block in as_objects(value) if block.get("type") in ("text", "output_text"))
    return "".join(block["text"] for block in blocks if isinstance(block.get("text"), str))

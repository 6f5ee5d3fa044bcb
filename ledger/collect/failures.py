"""Why one attempt gave no answer, and whether asking again may help."""

import json

# The codes and types by which OpenAI and Anthropic report a fault that is not the request's.
_PASSING_FAULTS = {"server_error", "rate_limit_exceeded", "vector_store_timeout"}
_PASSING_FAULTS |= {"overloaded_error", "api_error", "rate_limit_error", "timeout_error"}


class Failed(Exception):
    """One attempt gave no answer. `retry_after` is in seconds, where the system named a wait."""

    def __init__(self, why: str, *, transient: bool = False, retry_after: float = 0) -> None:
        super().__init__(why)
        self.transient, self.retry_after = transient, retry_after


def is_transient(status_code: object) -> bool:
    return isinstance(status_code, int) and (status_code == 429 or 500 <= status_code < 600)


def stopped_short(why: str) -> Failed:
    return Failed(f"the stream stopped short: {why}", transient=True)


def reported(error: object, where: str = "stream") -> Failed:
    """The failure for an error that the system sent: text, or an object with a message and code."""
    if not isinstance(error, dict):
        return Failed(f"the {where} reported an error: {error or 'it gave no reason'}")
    codes = [error[name] for name in ("code", "type", "status") if error.get(name)]
    message = error.get("message") or error.get("errorText") or error.get("reason")
    why = message or json.dumps(error, ensure_ascii=False)
    return Failed(
        f"the {where} reported an error: {why}" + (f" ({codes[0]})" if message and codes else ""),
        transient=any(is_transient(code) or str(code) in _PASSING_FAULTS for code in codes),
    )

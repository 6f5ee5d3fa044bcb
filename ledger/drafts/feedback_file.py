"""An export of users' feedback: a question each, perhaps with a comment, answer and sources."""

from typing import Any

from ledger.formats.layout import Convert, Layout
from ledger.formats.parsing import values
from ledger.formats.parsing.json_text import storable
from ledger.formats.parsing.source import Source
from ledger.model.names import fold, quoted
from ledger.model.record import Record
from ledger.model.scopes import scope_of

_DOWN = {"down", "thumbsdown", "thumbdown", "👎", "negative", "bad", "dislike", "notuseful"}
_DOWN |= {"unhelpful", "nothelpful", "useless", "false", "no", "踩", "点踩", "差评", "没用", "无用"}
_UP = {"up", "thumbsup", "thumbup", "👍", "positive", "good", "like", "useful", "helpful"}
_UP |= {"true", "yes", "赞", "点赞", "好评", "有用"}
_BY_NUMBER = {"-1": False, "0": False, "1": True, "+1": True}


class Complaint(Record, frozen=True):
    question: str
    comment: str | None
    answer: str | None
    sources: list[Any]
    scope: dict[str, str]


class FeedbackFile(Record, frozen=True):
    source: str
    complaints: list[Complaint]
    # Rows that were rated up, or not rated.
    left_out: int


def _is_up(value: object) -> bool:
    """Reads a thumbs-up or down. Stars are refused: one star is the worst, but here 1 is up."""
    spelled = str(value).strip().removesuffix(".0")
    if spelled in _BY_NUMBER:
        return _BY_NUMBER[spelled]
    if fold(spelled) not in _DOWN | _UP:
        raise ValueError(
            f"expected up or down (or 1, and 0 or -1), got {quoted(value)}. To draft every row, "
            "pass --column rating=-"
        )
    return fold(spelled) in _UP


def _converters(_: values.Numbers) -> dict[str, Convert]:
    texts: dict[str, Convert] = dict.fromkeys(("question", "comment", "answer"), values.text)
    return texts | {
        "sources": lambda value: storable(values.items(value) or []),
        "rating": values.optional(_is_up),
    }


def read_feedback(source: Source) -> FeedbackFile:
    layout, complaints, rows = Layout(source, _converters, required=["question"]), [], 0
    for where, row in layout.rows():
        rows += 1
        if (fields := layout.read(where, row)) is None or fields.get("rating"):
            continue
        if "rating" in fields and fields["rating"] is None and not fields.get("comment"):
            continue
        if not fields.get("question"):
            layout.lacks(where, "question")
            continue
        other = fields.get("other.", {}).items()
        plain = {name: values.text(v) for name, v in other if not isinstance(v, dict | list)}
        scope = scope_of({name: value.strip() for name, value in plain.items() if value})
        details = fields.get("comment"), fields.get("answer"), fields.get("sources", [])
        complaints.append(Complaint(fields["question"].strip(), *details, scope))
    layout.finish(rows)
    return FeedbackFile(source.name, complaints, rows - len(complaints))

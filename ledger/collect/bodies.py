"""The body of each request: the usual fields, a chat completion, or the user's own template."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ledger.collect.records import HISTORY, QUESTION, SESSION, Collecting, History, Turn
from ledger.collect.sessions import known_fields, request_names, sendable
from ledger.formats.parsing.json_text import storable
from ledger.model.cases import Case
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import counted, listed, spelled_as, suggest
from ledger.model.scopes import SCOPE_FIELDS

_MESSAGES = "messages"
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\"]+?)\s*\}\}")
_MISWRITTEN = re.compile(r"\{\s*(question|query|prompt|input)\s*\}|\$(question|query|prompt)\b")


class Bodies:
    def __init__(self, options: Collecting, cases: Sequence[Case]) -> None:
        self._model, self._template = options["chat"], _template(options["body"])
        self._placeholders = _placeholders(self._template, cases)
        used = set(self._placeholders.values())
        self._places_question = not used.isdisjoint((QUESTION, _MESSAGES))
        names = request_names(options["send"], cases)
        if self._model is not None or self._places_question:
            # Strict APIs refuse a field that they don't know, so only those named are added.
            named = {spelled_as(field, names) for field in options["send"]}
            names = {ours: theirs for ours, theirs in names.items() if ours in named}
        # Each field or tag that is sent beside the template, and its name in a request.
        self.names = names
        # Every field and tag that reaches the system.
        self.fields = used | names.keys()
        # What makes these requests differ from others, for the name of the resume file.
        self.identity = [names, self._model, self._template]
        self._check()

    def _check(self) -> None:
        if both := sorted(self._template.keys() & self.names.values()):
            raise LedgerError(
                f"--body: {listed(both)} is sent already. Rename it with --send FIELD=NAME, or "
                "leave it out with --send FIELD=-"
            )
        messages = self._template.get(_MESSAGES, [])
        if self._model is not None and not self._places_question and not isinstance(messages, list):
            raise LedgerError('--body: "messages" must be a list, to which the question is added')

    def unsent_scope(self, cases: Sequence[Case]) -> list[str]:
        """The scope fields that cases have, and that --chat or a template leaves out."""
        if self._model is None and not self._places_question:
            return []
        tagged = {field for case in cases for field in sendable(case) if field in SCOPE_FIELDS}
        return sorted(tagged - self.fields)

    def build(self, turn: Turn, session_id: str, history: History | None) -> dict[str, Any]:
        """The question is the first field, which `Function` relies on."""
        fields: dict[str, Any] = {QUESTION: turn.question}
        fields |= {name: value for name, value in turn.scope.items() if name != QUESTION}
        fields[SESSION] = session_id
        if history is not None:
            fields[HISTORY] = [dict(earlier) for earlier in history]
        body = {self.names[name]: value for name, value in fields.items() if name in self.names}
        messages = _messages(history or [], turn.question)
        body |= self._filled(self._template, {HISTORY: []} | fields | {_MESSAGES: messages})
        if self._model is None:
            return body
        given = body.get(_MESSAGES, [])
        if not self._places_question or not given:
            given = [*given, *messages]
        elif isinstance(given, list) and self.fields.isdisjoint((_MESSAGES, HISTORY)):
            given = [*given[:-1], *messages[:-1], given[-1]]
        return {"model": self._model} | body | {_MESSAGES: given}

    def _filled(self, part: Any, values: Mapping[str, Any]) -> Any:
        """Values go into the parsed template, in one pass, so a question always stays text."""

        def value_of(match: re.Match[str]) -> Any:
            return values.get(self._placeholders[match[1]])

        def is_lacking(item: object) -> bool:
            alone = isinstance(item, str) and _PLACEHOLDER.fullmatch(item)
            return isinstance(alone, re.Match) and value_of(alone) is None

        if isinstance(part, dict):
            return {k: self._filled(v, values) for k, v in part.items() if not is_lacking(v)}
        if isinstance(part, list):
            return [
                one
                for item in part
                if not is_lacking(item)
                for one in _spliced(item, self._filled(item, values))
            ]
        if not isinstance(part, str):
            return part
        if alone := _PLACEHOLDER.fullmatch(part):
            return value_of(alone)
        return _PLACEHOLDER.sub(lambda match: _as_text(value_of(match)), part)


def _spliced(item: object, filled: Any) -> list[Any]:
    """In a list, `"{{messages}}"` stands for its items, so that a system message can precede it."""
    return filled if isinstance(item, str) and isinstance(filled, list) else [filled]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _messages(history: History, question: str) -> list[dict[str, str | None]]:
    """A turn that failed is left out, since chat APIs want the two roles to alternate."""
    messages: list[dict[str, str | None]] = []
    for turn in history:
        if turn["answer"]:
            messages.append({"role": "user", "content": turn["question"]})
            messages.append({"role": "assistant", "content": turn["answer"]})
    return [*messages, {"role": "user", "content": question}]


def _template(body: object) -> dict[str, Any]:
    """A mapping, its JSON, or the path of a file that holds the JSON."""
    try:
        if isinstance(body, Path) or (isinstance(body, str) and body.lstrip()[:1] not in "{['"):
            body = json.loads(Path(str(body).removeprefix("@")).read_bytes())
        elif isinstance(body, str):
            body = json.loads(body)
        if not isinstance(body, Mapping | None):
            raise ValueError("it is not an object")
        template: dict[str, Any] = storable(dict(body or {}))
        json.dumps(template, allow_nan=False, ensure_ascii=False).encode()
    except OSError as error:
        raise LedgerError(f"--body: {body}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        example = '{"query": "{{question}}", "top_k": 5}'
        raise LedgerError(f"--body: {error}. Write a JSON object, such as {example}") from None
    return template


def _placeholders(template: dict[str, Any], cases: Sequence[Case]) -> dict[str, str]:
    """Maps each placeholder, as it is written, to its field or tag."""
    known, found, problems = [*known_fields(cases), _MESSAGES], {}, Problems("--body")
    for text in _texts(template):
        for written in _PLACEHOLDER.findall(text):
            if (field := spelled_as(written, known)) is None:
                hint = suggest(written, known) or f" (there are: {listed(known, 20)})"
                problems.add(f"{{{{{written}}}}}", f"not a request field or a tag{hint}")
                continue
            found[written] = field
            if field in (QUESTION, SESSION, HISTORY, _MESSAGES) or _PLACEHOLDER.fullmatch(text):
                continue
            if lacking := [case.id for case in cases if field not in sendable(case)]:
                why = f"it is missing from {counted(len(lacking), 'case')}: {listed(lacking)}"
                problems.add(f"{{{{{written}}}}}", why)
    problems.raise_any()
    for text in _texts(template) if {QUESTION, _MESSAGES}.isdisjoint(found.values()) else ():
        if mistake := _MISWRITTEN.search(text):
            raise LedgerError(f"--body: write {mistake[0]} as {{{{question}}}}")
    return found


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _texts(item)

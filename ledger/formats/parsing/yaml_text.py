"""YAML read as the JSON that it stands for. Whatever JSON would not read as a value is text."""

import re
from typing import Any

import yaml

from ledger.formats.parsing import json_text
from ledger.formats.parsing.json_text import BadJson
from ledger.model import limits
from ledger.model.names import quoted

_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None, ".nan": None}
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?", re.ASCII)
# How many times longer than the file its aliases may make it, and a length that is always allowed.
_MOST_GROWTH, _ALWAYS_ALLOWED = 50, limits.MEBIBYTE


def parse(text: str) -> Any:
    """Several documents give a list of them. Raises BadJson."""
    try:
        _check_size(text)
        documents = [_value(node) for node in yaml.compose_all(text, _LOADER)]
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        why = f"not valid YAML: {problem or str(error).splitlines()[0]}"
        raise BadJson(why, line=mark.line + 1 if mark else 0) from None
    documents = [document for document in documents if document is not None]
    if not documents:
        raise BadJson("the file is empty")
    return documents[0] if len(documents) == 1 else documents


def _check_size(text: str) -> None:
    """Measures the document as if each alias were written out, without building it."""
    most, length = max(_MOST_GROWTH * len(text), _ALWAYS_ALLOWED), 0
    lengths: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _LOADER):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, length))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            length += 1
            lengths[anchor] = length - start
        elif isinstance(event, yaml.ScalarEvent):
            lengths[event.anchor] = len(event.value) + 1
            length += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            length += lengths.get(event.anchor, 0)
        if len(unclosed) > limits.DEEPEST_NESTING:
            raise BadJson(json_text.TOO_DEEP, line=line)
        if length > most:
            raise BadJson(f"its aliases make it over {_MOST_GROWTH} times as long", line=line)


def _value(node: yaml.Node, depth: int = 0) -> Any:
    if depth > limits.DEEPEST_NESTING:  # Through aliases, which may even refer to themselves.
        raise BadJson(json_text.TOO_DEEP, line=node.start_mark.line + 1)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, depth + 1) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _object(node, depth)
    if getattr(node, "style", None):  # Quoted, or a block of text.
        return node.value
    if _NUMBER.fullmatch(node.value):
        return json_text.parse(node.value)
    return _WORDS.get(node.value.lower(), node.value)


def _object(node: yaml.MappingNode, depth: int) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, item in node.value:
        line, value = key.start_mark.line + 1, _value(item, depth + 1)
        if not isinstance(key, yaml.ScalarNode):
            raise BadJson("a key must be text: put a value that starts with { in quotes", line=line)
        if key.value in own:
            raise BadJson(f"the key {quoted(key.value)} appears twice; keep one", line=line)
        if key.value != "<<":
            own[key.value] = value
            continue
        for parent in value if isinstance(value, list) else [value]:
            if not isinstance(parent, dict):
                raise BadJson("<< takes an object, or a list of them", line=line)
            inherited = parent | inherited
    return inherited | own

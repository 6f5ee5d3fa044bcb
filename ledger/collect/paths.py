"""Dotted paths into a reply, such as `data.choices.0.text`. Names are matched folded."""

from typing import Any

from ledger.model.names import fold

ABSENT: Any = object()


def find(holder: Any, path: str, *, remove: bool = False) -> Any:
    """Returns the value at a path, or `ABSENT`."""
    head, _, rest = path.partition(".")
    if isinstance(holder, list) and head.isdecimal() and int(head) < len(holder):
        return find(holder[int(head)], rest, remove=remove) if rest else holder[int(head)]
    if not isinstance(holder, dict):
        return ABSENT
    keys = {fold(key): key for key in holder}
    if (key := keys.get(fold(path))) is not None:
        return holder.pop(key) if remove else holder[key]
    if rest and fold(head) in keys:
        return find(holder[keys[fold(head)]], rest, remove=remove)
    return ABSENT


def take(holder: Any, path: str) -> Any:
    return find(holder, path, remove=True)

"""Splits two answers into pieces, and marks each piece that the other answer lacks."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

Pieces = list[tuple[str, bool]]

# A word with the space after it; Chinese and Japanese have no spaces, so a character at a time.
_TOKEN = re.compile(r"(?:[^\W\u2e80-\u9fff\uf900-\ufaff]+|\S)\s*|\s+")
# Comparing is quadratic. Beyond this many pairs of words, only the common ends are matched.
_MOST_PAIRS = 250_000


def differences(before: str, after: str) -> tuple[Pieces, Pieces]:
    if not before or not after or before == after:
        return [(before, False)], [(after, False)]
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    spans = _spans([word.strip() for word in old], [word.strip() for word in new])
    sides: tuple[Pieces, Pieces] = [], []
    for at, (same, both) in enumerate(spans):
        # A single shared word between two changes is a coincidence, so it joins the change.
        coincidence = 0 < at < len(spans) - 1 and len(old[both[0]]) == 1
        for side, words, span in zip(sides, (old, new), both, strict=True):
            _add(side, "".join(words[span]), differs=coincidence or not same)
    return sides


def _add(pieces: Pieces, text: str, *, differs: bool) -> None:
    if pieces and pieces[-1][1] == differs:
        pieces[-1] = pieces[-1][0] + text, differs
    elif text:
        pieces.append((text, differs))


def _spans(old: list[str], new: list[str]) -> list[tuple[bool, tuple[slice, slice]]]:
    if len(old) * len(new) <= _MOST_PAIRS:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return [(tag == "equal", (slice(a, b), slice(c, d))) for tag, a, b, c, d in steps]
    head = common_prefix_length(old, new)
    tail = common_prefix_length(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    return [
        (True, (slice(head), slice(head))),
        (False, (slice(head, old_end), slice(head, new_end))),
        (True, (slice(old_end, None), slice(new_end, None))),
    ]


def common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    unlike = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(unlike, min(len(old), len(new)))

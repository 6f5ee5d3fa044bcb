"""What is wrong with a chunk in itself, or as a copy of another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ledger.audit.knowledge import Chunk, trimmed
from ledger.audit.records import FindingKind
from ledger.model.names import counted, listed

Fault = tuple[FindingKind, str]

CHUNK_KINDS: tuple[FindingKind, ...] = (
    "empty",
    "too_short",
    "too_long",
    "low_unique_ratio",
    "duplicate_content",
)
SHORTEST, LONGEST = 30, 2_000

_RATIO_FROM, _DISTINCT_PERCENT = 50, 8
_SMALLEST_ALPHABET = 16
_WORD = re.compile(r"[^\W\u3400-\u9fff_]{2,}")


def chunk_faults(chunks: Sequence[Chunk], parent_size: int | None) -> Iterator[list[Fault]]:
    """Each chunk's faults, in order."""
    longest = max(LONGEST, 2 * (parent_size or 0))
    texts = [trimmed(chunk.text) for chunk in chunks]
    ids_by_text: dict[str, list[str]] = defaultdict(list)
    for chunk, text in zip(chunks, texts, strict=True):
        ids_by_text[text].append(chunk.id)
    for chunk, text in zip(chunks, texts, strict=True):
        faults = list(_own_faults(text, longest, is_row=chunk.table))
        if text and len(ids_by_text[text]) > 1:
            faults.append(
                (
                    "duplicate_content",
                    f"the same text as {other_names(ids_by_text[text], chunk.id)}",
                )
            )
        yield faults


def other_names(group: Sequence[str], own: str) -> str:
    """Names up to three members of the group other than `own`, and counts the rest."""
    shown = [name for name in group[:4] if name != own][:3]
    rest = len(group) - 1 - len(shown)
    return listed(shown) + (f" and {rest:,} more" if rest else "")


def _own_faults(text: str, longest: int, *, is_row: bool) -> Iterator[Fault]:
    size = counted(len(text), "character")
    if not text:
        yield "empty", "it holds no text"
    elif len(text) > longest:
        yield "too_long", f"{size}, over {longest:,}"
    elif len(text) < SHORTEST and not is_row:
        yield "too_short", f"{size}, under {SHORTEST}"
    if len(text) >= _RATIO_FROM and not is_row:
        characters = "".join(text.split())
        distinct = len(set(characters))
        if _too_few(distinct, len(characters)) and not _is_prose(text, len(characters)):
            why = f"only {distinct:,} of its {len(characters):,} characters are distinct"
            yield "low_unique_ratio", f"{why}, as in OCR noise or a repeated line"


def _too_few(distinct: int, total: int) -> bool:
    """Whether under 8% are distinct. The total is capped, as a language has only so many."""
    return 100 * distinct < _DISTINCT_PERCENT * min(total, LONGEST)


def _is_prose(text: str, characters: int) -> bool:
    """Whether the words vary. Prose in an alphabet has few distinct characters, yet is sound."""
    words = _WORD.findall(text.casefold())
    letters = "".join(words)
    return (
        len(set(letters)) >= _SMALLEST_ALPHABET
        and 3 * len(letters) >= characters
        and not _too_few(len(set(words)), len(words))
    )

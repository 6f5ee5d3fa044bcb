"""Compares an FAQ entry with its related chunks. A person should review each conflict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ledger.audit.knowledge import Chunk, FaqEntry
from ledger.audit.negations import agree, clashes, statements_of
from ledger.audit.quantities import Quantity, quantities_of
from ledger.audit.records import FindingKind
from ledger.audit.relatedness import Finder, Index, Related, keywords_of
from ledger.audit.stances import Stance, stances_of
from ledger.model.names import listed

CONFLICT_KINDS: tuple[FindingKind, ...] = (
    "no_related_document",
    "numeric_mismatch",
    "polarity_mismatch",
)

_REFERS_BACK = re.compile(r"\W*(?:(?:this|that|it|they|these|doing so)\b|[这该此])")


class Conflict(NamedTuple):
    kind: FindingKind
    message: str
    chunk: Chunk | None = None


class _Comparison(NamedTuple):
    """A related chunk that can be compared with the entry. With no objection, the two agree."""

    related: Related
    objection: str | None


def conflicts(faq: Sequence[FaqEntry], chunks: Sequence[Chunk]) -> Iterator[list[Conflict]]:
    """Each entry's conflicts, in order. One that lacks a question or an answer has none."""
    keywords = [keywords_of(f"{entry.question}\n{entry.answer}") for entry in faq]
    index = Index(chunks, (keyword for own in keywords for keyword in own))
    for entry, own in zip(faq, keywords, strict=True):
        yield list(_conflicts(entry, own, index)) if entry.question and entry.answer else []


def _conflicts(entry: FaqEntry, keywords: list[str], index: Index) -> Iterator[Conflict]:
    related = index.related(keywords, entry.source)
    if not related:
        among = f" of source {entry.source!r}" if entry.source else ""
        yield Conflict("no_related_document", f"no document{among} shares enough of its keywords")
        return
    # A chunk with at most half the best one's hits is about something else.
    close = [one for one in related if 2 * one.hits > related[0].hits]
    yield from _first_objection("numeric_mismatch", list(_compare_numbers(entry, close)))
    yield from _first_objection(
        "polarity_mismatch", list(_compare_stances(entry, close, Finder(keywords)))
    )


def _first_objection(kind: FindingKind, compared: list[_Comparison]) -> Iterator[Conflict]:
    """Reports the best match that objects, unless a clearly better match agrees. Table rows look
    alike, so an equally good match that agrees is enough to overrule a row."""
    agreeing = max((related.hits for related, objection in compared if not objection), default=0)
    for (chunk, hits), objection in compared:
        if objection and (hits > agreeing if chunk.table else 4 * hits >= 3 * agreeing):
            yield Conflict(kind, objection, chunk)
            return


def _compare_numbers(entry: FaqEntry, close: list[Related]) -> Iterator[_Comparison]:
    ours = quantities_of(entry.answer)
    meanings = {meaning for quantity in ours for meaning in quantity.meanings}
    for related in close if ours else ():
        if theirs := quantities_of(related.chunk.text):
            shared = any(quantity.meanings & meanings for quantity in theirs)
            why = f"it states {_written(ours)}, but {related.chunk.id} states {_written(theirs)}"
            yield _Comparison(related, None if shared else why)


def _written(quantities: list[Quantity]) -> str:
    return listed(dict.fromkeys(quantity.written for quantity in quantities), 5)


def _compare_stances(
    entry: FaqEntry, close: list[Related], finder: Finder
) -> Iterator[_Comparison]:
    ours = stances_of(entry.answer, entry.question)
    stated = statements_of(entry.answer, entry.question)
    for related in close:
        theirs = stances_of(related.chunk.text) if ours else {}
        pairs = [
            (ours[m], theirs[m]) for m in ours if m in theirs and _is_relevant(theirs[m], finder)
        ]
        clash = next(((a.words, b.words) for a, b in pairs if a.affirms != b.affirms), None)
        others = statements_of(related.chunk.text) if stated and not pairs else []
        if clash := clash or clashes(stated, others):
            why = f"it says {clash[0]!r}, but {related.chunk.id} says {clash[1]!r}"
            yield _Comparison(related, why)
        elif pairs or agree(stated, others):
            yield _Comparison(related, None)


def _is_relevant(stance: Stance, finder: Finder) -> bool:
    """Whether the stance is on the entry's subject, and not on another in the same chunk."""
    return any(finder.found_in(one) or _REFERS_BACK.match(one) for one in stance.sentences)

"""An FAQ entry against the chunks that it is about. What it finds is for a person to review."""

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


class _Witness(NamedTuple):
    """A related chunk that speaks to the point. It agrees if there is no objection."""

    related: Related
    objection: str | None


def conflicts(faq: Sequence[FaqEntry], chunks: Sequence[Chunk]) -> Iterator[list[Conflict]]:
    """Each entry's conflicts, in order. Half an entry claims nothing, and has its own finding."""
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
    # Beside a good match, one with half its hits is about something else.
    close = [one for one in related if 2 * one.hits > related[0].hits]
    yield from _verdict("numeric_mismatch", list(_on_numbers(entry, close)))
    yield from _verdict("polarity_mismatch", list(_on_stances(entry, close, Finder(keywords))))


def _verdict(kind: FindingKind, witnesses: list[_Witness]) -> Iterator[Conflict]:
    """The best objection stands, unless a clearly better match agrees. Rows of a table look alike,
    so against a row an equal match is enough."""
    agreeing = max((related.hits for related, objection in witnesses if not objection), default=0)
    for (chunk, hits), objection in witnesses:
        if objection and (hits > agreeing if chunk.table else 4 * hits >= 3 * agreeing):
            yield Conflict(kind, objection, chunk)
            return


def _on_numbers(entry: FaqEntry, close: list[Related]) -> Iterator[_Witness]:
    ours = quantities_of(entry.answer)
    meanings = {meaning for quantity in ours for meaning in quantity.meanings}
    for related in close if ours else ():
        if theirs := quantities_of(related.chunk.text):
            shared = any(quantity.meanings & meanings for quantity in theirs)
            why = f"it states {_written(ours)}, but {related.chunk.id} states {_written(theirs)}"
            yield _Witness(related, None if shared else why)


def _written(quantities: list[Quantity]) -> str:
    return listed(dict.fromkeys(quantity.written for quantity in quantities), 5)


def _on_stances(entry: FaqEntry, close: list[Related], finder: Finder) -> Iterator[_Witness]:
    ours = stances_of(entry.answer, entry.question)
    stated = statements_of(entry.answer, entry.question)
    for related in close:
        theirs = stances_of(related.chunk.text) if ours else {}
        pairs = [(ours[m], theirs[m]) for m in ours if m in theirs and _bears(theirs[m], finder)]
        clash = next(((a.words, b.words) for a, b in pairs if a.affirms != b.affirms), None)
        others = statements_of(related.chunk.text) if stated and not pairs else []
        if clash := clash or clashes(stated, others):
            why = f"it says {clash[0]!r}, but {related.chunk.id} says {clash[1]!r}"
            yield _Witness(related, why)
        elif pairs or agree(stated, others):
            yield _Witness(related, None)


def _bears(stance: Stance, finder: Finder) -> bool:
    """Whether the stance is on the entry's subject, and not on another in the same chunk."""
    return any(finder.found_in(one) or _REFERS_BACK.match(one) for one in stance.sentences)

"""Finds an English statement that another text negates: "gift cards (do not) expire".

It covers the verbs that `stances` does not know, and skips any sentence with a condition.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ledger.audit.relatedness import keywords_of, plain
from ledger.audit.stances import REPLY, has_stance_words, sentences_of

_NOT = re.compile(r"(?:\bnot|\b\w+n't|\bnever|\bno longer) (?:(?:be|been|\w+ly) )*(\w+)")
_NEGATIVE = re.compile(r"\b(?:not?|non|none|nobody|nothing|neither|nor|never|cannot)\b|n't")
_QUALIFIED = re.compile(
    r"\b(?:if|unless|when|until|while|without|except|only|but|that|which|who|whether|always)\b"
)
_CLAUSE = re.compile(r"[,:]|\b(?:and|so|because)\b")
_CLOSED_QUESTION = re.compile(r"\W*(?:do|does|is|are|will) (?!there\b)")


class Statement(NamedTuple):
    words: str
    keywords: frozenset[str]
    # For a denial, its subject and the word denied.
    denied: frozenset[str] | None = None

    def denies(self, other: "Statement") -> bool:
        return (
            self.denied is not None
            and self.denied <= other.keywords
            and 4 * len(self.keywords & other.keywords) >= 3 * len(self.keywords)
        )


def statements_of(text: str, question: str = "") -> list[Statement]:
    found = [one for sentence in sentences_of(text) for one in _statements_in(sentence)]
    asked, reply = plain(question), REPLY.match(plain(text))
    is_simple = not (_QUALIFIED.search(asked) or _NEGATIVE.search(asked) or has_stance_words(asked))
    if reply and is_simple and _CLOSED_QUESTION.match(asked):
        keywords = frozenset(keywords_of(asked))
        found.append(Statement(reply[0].strip(), keywords, None if reply[1] else keywords))
    return [one for one in found if len(one.keywords) >= 2]


def _statements_in(sentence: str) -> Iterator[Statement]:
    # With no full stop it may be a heading, which states nothing.
    if not sentence.endswith((".", "!", ";")) or _QUALIFIED.search(sentence):
        return
    if not _NEGATIVE.search(sentence):
        yield Statement(sentence.strip(" .!;"), frozenset(keywords_of(sentence)))
    elif not has_stance_words(sentence):
        for clause in _CLAUSE.split(sentence):
            if (denial := _NOT.search(clause)) and keywords_of(denial[1]):
                denied = frozenset(keywords_of(clause[: denial.end()]))
                yield Statement(clause.strip(" .!;"), frozenset(keywords_of(clause)), denied)


def clashes(ours: list[Statement], theirs: list[Statement]) -> tuple[str, str] | None:
    """The words of a pair that disagree, unless either text says it both ways."""
    for one in ours:
        for other in theirs:
            denial, plain_one = (one, other) if one.denied else (other, one)
            if plain_one.denied or not denial.denies(plain_one):
                continue
            beside_denial, beside_plain = (ours, theirs) if one.denied else (theirs, ours)
            hedged = any(denial.denies(s) for s in beside_denial if not s.denied)
            if not hedged and not any(s.denies(plain_one) for s in beside_plain):
                return one.words, other.words
    return None


def agree(ours: list[Statement], theirs: list[Statement]) -> bool:
    return any(
        bool(one.denied) == bool(other.denied)
        and 4 * len(one.keywords & other.keywords) >= 3 * len(one.keywords)
        for one in ours
        for other in theirs
    )

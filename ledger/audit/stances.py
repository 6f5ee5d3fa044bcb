"""Whether a text clearly affirms or denies that something is allowed, required or included.

The three topics are kept apart: "it cannot be edited, so you must void it" is a clear denial.
"""

import re
from typing import NamedTuple

from ledger.audit.relatedness import plain


class Stance(NamedTuple):
    affirms: bool
    # The words that say so, and the sentences that hold such words.
    words: str
    sentences: tuple[str, ...]


class _Topic(NamedTuple):
    denial: re.Pattern[str]
    affirmation: re.Pattern[str]
    # A question to which a bare yes or no is a stance on this topic.
    asked: re.Pattern[str]


_NOT = r"(?:\bnot|n't|\bnever|\bno longer)(?:, [\w ]{1,20},)?(?: (?:be|been|yet|ever|\w+ly))* "
_NOBODY = r"\b(?:no|nobody|none|nothing|neither)\b(?: \w+){0,4}? "
_ALLOWED = (
    "allowed|permitted|supported|possible|available|accepted|offered|eligible|refundable|able"
)
_REQUIRED = "required|mandatory|necessary|needed|compulsory"
_TOPICS = {
    "required": _Topic(
        re.compile(
            rf"{_NOT}(?:{_REQUIRED}|needs?|requires?|ha(?:ve|s) to)\b|{_NOBODY}(?:{_REQUIRED})\b"
            r"|\b(?:no need|need not|needn't|optional|unnecessary|(?:needs?|requires?) no)\b"
            r"|不需要?|无需要?|无须|不必|不用(?!于)|非必[须需填]"
        ),
        re.compile(
            rf"\b(?:must(?! not| never)|{_REQUIRED}|requires?|needs?|ha(?:ve|s) to)\b"
            r"|必须|必需|需要|务必"
        ),
        re.compile(rf"\b(?:must|needs?|requires?|have to|{_REQUIRED})\b|需要|必须"),
    ),
    "included": _Topic(
        re.compile(
            rf"{_NOT}(?:includes?|included|covers?|covered)\b|\bexclude[sd]\b"
            r"|(?:不再?|未)包[含括]|不含"
        ),
        re.compile(r"\b(?:includes?|included|covers|covered)\b|包含|包括"),
        re.compile(r"\b(?:includes?|included|covers?|covered)\b|包含|包括"),
    ),
    "allowed": _Topic(
        re.compile(
            r"\b(?:cannot|can't|mustn't|(?:can|may|must|shall) (?:not|never|no longer)"
            r"|banned|(?:is|are) blocked|prohibited|forbidden|disallowed|unsupported"
            r"|unavailable|impossible|ineligible|unable|non-?refundable)\b"
            rf"|{_NOT}(?:{_ALLOWED}|allows?|permits?|supports?|accepts?|offers?)\b"
            rf"|{_NOBODY}(?:can|may|{_ALLOWED})\b"
            r"|不可以?(?!抗)|不能够?|(?:不再?|未)(?:支持|允许)|不准(?![确备])|(?<!不得)不得(?!不)"
            r"|不予|无法|禁止|严禁"
        ),
        re.compile(
            rf"\b(?:can|(?<!\bin )(?<!\d )may(?! \d)|{_ALLOWED}|allows|permits|supports|accepts"
            r"|offers|we (?:do )?(?:allow|support|accept|offer))\b"
            r"|可以|能够|允许|(?<!技术|客户|售后)支持|(?<![认许宁])可(?![能靠见视疑信用选惜])"
            r"|(?<![功性智技职才可节效])能(?![力源量耗])"
        ),
        re.compile(rf"\b(?:can|may|allow|support|accept|offer|{_ALLOWED})\b|可以|能|支持|允许"),
    ),
}
_EMPHASIS = re.compile(r"[*`]|(?<!\w)_+|_+(?!\w)")
# A line that a PDF or an editor broke in mid-sentence.
_WRAP = re.compile(r"\n *(?=[a-z])|(?:(?<=\bnot)|(?<=\bnever)) *\n *")
_SENTENCE = re.compile(r"(?:[^.!?;。\n]|\.(?=\w))+[.!?;。]?")
# A condition asserts nothing: "if you cannot sign in, ...", "无法登录时".
_CONDITION = re.compile(
    # With no comma to show where it ends, a second subject does; else it is two words long.
    r"^\W*(?:if|unless|when) [\w']+(?:[^,]*?(?= (?:you|we|they)\b)|(?: [\w']+)?)(?=[^,]*$)"
    r"|\bonly\b[^,]*?\b(?:can|may)\b(?!'t| not)|\b(?:can|may) only\b"  # Allows and forbids.
    r"|\b(?:if|unless|whether|when)\b[^,]*(?:,|$)|\bwho [\w']+(?: not [\w']+)?"
    r"|(?:如果|如|若)(?=[^,]*,)[^,]*"
    r"|(?:无法|不能|需要)[^,]{1,12}(?<![小及临同按])时(?![间长效])|是否..|能否|(.)不\1以?"
)
REPLY = re.compile(r"\W*(?:(yes|是的)|no|不行|不是|否)(?= ?[,.!;:。—–]| -|$)")


def sentences_of(text: str) -> list[str]:
    text = _WRAP.sub(" ", _EMPHASIS.sub("", text).replace("不\n", "不"))
    return [" ".join(sentence.split()) for sentence in _SENTENCE.findall(plain(text))]


def has_stance_words(text: str) -> bool:
    return any(m.denial.search(text) or m.affirmation.search(text) for m in _TOPICS.values())


def stances_of(text: str, question: str = "") -> dict[str, Stance]:
    """The stance on each topic. A text that both affirms and denies one has none on it."""
    by_topic: dict[str, list[Stance]] = {name: [] for name in _TOPICS}
    if question and (reply := REPLY.match(plain(text))):
        asked = [name for name, topic in _TOPICS.items() if topic.asked.search(plain(question))]
        for name in asked[:1]:
            by_topic[name].append(Stance(bool(reply[1]), reply[0].strip(), ()))
    for sentence in sentences_of(text):
        asserted = "" if sentence.endswith("?") else _CONDITION.sub(" ", sentence)
        for name, topic in _TOPICS.items():
            if denial := topic.denial.search(asserted):
                by_topic[name].append(Stance(False, denial[0], (sentence,)))
            if affirmation := topic.affirmation.search(topic.denial.sub(" ", asserted)):
                by_topic[name].append(Stance(True, affirmation[0], (sentence,)))
    return {
        name: found[0]._replace(sentences=tuple(s for one in found for s in one.sentences))
        for name, found in by_topic.items()
        if len({one.affirms for one in found}) == 1
    }

"""The numbers that a text states."""

import re
from decimal import Decimal
from typing import NamedTuple

from ledger.audit.relatedness import plain

# Digits that name or count off something, and state no amount.
_LABELS = re.compile(
    r"""https?://[!-~]+ | [\w.+-]{1,64}@[a-z\d.-]+
    | (?<![\d.$€£¥])(?:19|20)\d\d
      (?:[./-](?:0?[1-9]|1[0-2])(?:[./-]\d\d?)?|年\d\d?月(?:\d\d?日)?)(?!\d)
    | (?<![\d.])\d+(?:\.\d+){2,}
    | \b(?:version|release|revision|step|section|chapter|page|figure|table)\ \d+(?:\.\d+)?
    | 版本号?[\ :]*\d+(?:\.\d+)? | (?<![\d.])\d+\.\d+\ ?版 | 第\ ?\d+\ ?[页章节条步版]
    | ^[\ \#(]*(?:\d{1,2}(?:[.)](?!\d)|、)|(?<=\#\ )\d+\.\d+)
    | (?<![a-z])(?!(?:usd|eur|gbp|rmb|cny)\d|am-|pm-)[a-z]+-?\d[a-z\d]*(?:\.\d+)*
    | \b24[/x]7\b | \b(?:office|microsoft|windows|ios|android|macos|iso|soc)\ \d+(?:\.\d+)?
    | \b[23](?:fa|d|-factor|-step)\b""",
    re.VERBOSE | re.MULTILINE,
)
_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: at for at, word in enumerate(_SMALL.split(), 1)}
_ENGLISH |= {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
_HAN = {char: at for at, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_SCALES = {"十": 10, "百": 100, "千": 1_000, "万": 10_000, "hundred": 100, "thousand": 1_000}
_SCALES |= {"k": 1_000, "million": 1_000_000}
_DAY = 86_400
_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": _DAY, "week": 7 * _DAY}
_SECONDS |= {"month": 30 * _DAY, "year": 360 * _DAY}
_SECONDS |= dict(
    zip(["秒", "分钟", "小时", "天", "周", "个月", "年"], [*_SECONDS.values()], strict=True)
)
_TIME = "|".join(_SECONDS)
_SPELLED = "|".join(sorted(_ENGLISH, key=len, reverse=True))
# A number in words counts only before a unit or a plural: "one of them" states none.
_MEASURED = rf"""[\ -](?:(?:business|working|calendar|full|failed|paid)\ )?
    (?:{_TIME}|percent|dollar|euro|pound|[kmgt]b|time(?=s)|attempt|character|seat|user|member|device)"""
_NUMBER = re.compile(
    rf"""(?:(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?)
           (?:\ ?(?P<scale>[千万]|(?:k|thousand|million)\b))?
        | \b(?P<english>(?:{_SPELLED})(?:[\ -](?:{_SPELLED}|hundred|thousand)){{0,3}})
          (?={_MEASURED} | (?<!\bone)\ (?:[a-z]+\ )?(?<!\bof\ )[a-z]{{2,}}[^\Wsu]s\b)
        | (?<![第同统每唯])(?P<han>[{"".join(_HAN)}十][{"".join(_HAN)}十百千万]{{0,8}})
          (?={_TIME}|个?工作日|元|(?<!一)次)
    )(?:[\ -]?(?P<unit>{_TIME}))?""",
    re.VERBOSE,
)


class Quantity(NamedTuple):
    written: str
    # Two quantities agree if they share one of these: the number, or a duration in seconds.
    meanings: frozenset[object]


def quantities_of(text: str) -> list[Quantity]:
    found = []
    for match in _NUMBER.finditer(_LABELS.sub(" ", plain(text.replace("，", "， ")))):
        if match["digits"]:
            number = Decimal(match["digits"].replace(",", "")) * _SCALES.get(match["scale"], 1)
        else:
            number = Decimal(_from_words(match["han"] or re.split("[ -]", match["english"])))
        meanings: set[object] = {number}
        if unit := match["unit"]:
            meanings.add((number * _SECONDS[unit], "seconds"))
            if _SECONDS[unit] == _SECONDS["year"]:  # Twelve months, and also 365 days.
                meanings.add((number * 365 * _DAY, "seconds"))
        written = match[0].removesuffix(unit or "").rstrip(" -")
        found.append(Quantity(written, frozenset(meanings)))
    return found


def _from_words(parts: str | list[str]) -> int:
    total = pending = 0
    for part in parts:
        if part not in _SCALES:
            pending += _ENGLISH.get(part) or _HAN[part]
        elif _SCALES[part] > total > 0:
            total, pending = (total + pending) * _SCALES[part], 0
        else:
            total, pending = total + (pending or 1) * _SCALES[part], 0
    return total + pending

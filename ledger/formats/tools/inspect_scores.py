"""Turns the scores in an Inspect log into metrics, with the values that Inspect gives them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from ledger.formats.parsing import values
from ledger.formats.tools import tool_run as tool
from ledger.model.names import listed, quoted
from ledger.model.numbers import UNIT
from ledger.model.runs import Evidence

_LETTERS = {"C": UNIT, "P": UNIT // 2, "I": 0, "N": 0}
# Inspect knows these in any letter case, and the letters only in capitals.
_WORDS = {"yes": UNIT, "true": UNIT, "no": 0, "false": 0}
# Inspect counts all of these as 0, unless the task converts its scores itself.
_PASSES, _FAILS = {"pass", "passed", "是"}, {"fail", "failed", "否"}

# A scorer, and the key of one of its values, or None if its value is not a dict.
_Key = tuple[str, str | None]


class Score(msgspec.Struct):
    value: Any = None
    explanation: Any = None


class Summary(msgspec.Struct):
    """The figures that Inspect computed for one scorer, or for one key of its values."""

    name: str = ""
    scorer: str | None = None
    metrics: dict[str, dict[str, Any]] = {}


class Metrics:
    """The metrics of one log. They are named and read by what all its samples hold."""

    def __init__(self, samples: list[dict[str, Score]], summaries: list[Summary]) -> None:
        given = _values_of_each_key(samples)
        uses = Counter(key or scorer for scorer, key in given)
        self.names: dict[str, dict[str | None, str]] = {}  # By scorer, then by key.
        self.texts: list[str] = []
        self._pass_value: dict[str, int] = {}  # What "pass" counts as, where a metric has it.
        for (scorer, key), found in given.items():
            name = f"{scorer}.{key}" if key and uses[key] > 1 else key or scorer
            kinds = set(map(_kind, found))
            if any(_word(value) in _PASSES for value in found):
                counted = _counts_passes(found, _reported_mean(summaries, scorer, key))
                self._pass_value[name] = UNIT if counted else 0
            # Words that all count as 0 would hide any regression, so they are no metric.
            words_count = "word" in kinds and self._pass_value.get(name, UNIT)
            if "number" in kinds or words_count or kinds == {"empty"}:
                self.names.setdefault(scorer, {})[key] = name
            else:
                self.texts.append(name)

    def notes(self) -> Iterator[str]:
        if self.texts:
            yield f"left out, as no value is a number or C, P, I or N: {listed(self.texts)}"
        zeroed = [m for m, units in self._pass_value.items() if not units and m not in self.texts]
        if zeroed:
            yield f"'pass' counts as 0, as it does in Inspect (a pass is C), in {listed(zeroed)}"

    def read(self, sample: dict[str, Score]) -> tuple[tool.Scores, tuple[Evidence, ...]]:
        scores, evidence = tool.Scores(), list[Evidence]()
        for scorer, score in sample.items():
            given = _by_key(score)
            for key, metric in self.names.get(scorer, {}).items():
                if key not in given and None not in given:
                    continue
                reason = score.explanation
                try:
                    scores[metric] = _units(given.get(key), self._pass_value.get(metric, 0))
                except values.NotANumber:
                    scores[metric], reason = None, f"the score is {quoted(given[key])}"
                evidence += tool.verdict_evidence(metric, scores[metric], reason)
        return scores, tuple(evidence)


def _by_key(score: Score) -> dict[str | None, Any]:
    return dict(score.value) if isinstance(score.value, dict) else {None: score.value}


def _values_of_each_key(samples: list[dict[str, Score]]) -> dict[_Key, list[Any]]:
    scorers: dict[str, dict[str | None, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        for scorer, score in sample.items():
            for key, value in _by_key(score).items():
                scorers[scorer][key].append(value)
    for keys in scorers.values():
        if len(keys) > 1 and "number" not in map(_kind, keys.get(None, ())):
            keys.pop(None, None)  # A scorer of several values that fails gives one NaN for all.
    return {(scorer, key): found for scorer, keys in scorers.items() for key, found in keys.items()}


def _word(value: object) -> str | None:
    return value.lower() if isinstance(value, str) else None


def _units(value: object, a_pass: int) -> int | None:
    """Converts a score to units. Raises NotANumber for a list, and for text that is no grade."""
    if isinstance(value, list | dict):
        raise values.NotANumber
    if not isinstance(value, str):
        return tool.measured(value)
    if value in _LETTERS:
        return _LETTERS[value]
    word = value.lower()
    if word in _PASSES or word in _FAILS:
        return a_pass if word in _PASSES else 0
    if word in _WORDS or values.is_nothing(value):
        return _WORDS.get(word)
    try:
        return tool.measured(Decimal(value))
    except ArithmeticError:
        raise values.NotANumber from None


def _kind(value: object) -> str:
    if _word(value) in _PASSES or _word(value) in _FAILS:
        return "word"
    try:
        return "empty" if _units(value, 0) is None else "number"
    except values.NotANumber:
        return "text"
    except ValueError:  # Out of range: reported with its place when the sample is read.
        return "number"


def _reported_mean(summaries: list[Summary], scorer: str, key: str | None) -> int | None:
    for summary in summaries:
        if summary.name == (key or scorer) and summary.scorer in (scorer, None):
            figure = summary.metrics.get("accuracy") or summary.metrics.get("mean") or {}
            with suppress(ValueError):
                return tool.measured(figure.get("value"))
    return None


def _counts_passes(found: list[Any], reported: int | None) -> bool:
    """Whether the task counts "pass" as 1. The mean that Inspect reported shows it.

    With no such mean, it does if the scorer gives no grades other than these words.
    """
    if reported is None:
        return "number" not in map(_kind, found)

    def distance(a_pass: int) -> int:
        scores = []
        for value in found:
            with suppress(ValueError):
                scores.append(_units(value, a_pass))
        measured = [units for units in scores if units is not None]
        return abs(sum(measured) - reported * len(measured))

    return distance(UNIT) < distance(0)

"""Trials, intervals and changes of level in words, for the terminal and the dashboard alike."""

from ledger.model.history import LevelChange, TrendPoint, TrendValue
from ledger.model.numbers import Number, shown


def rough(value: Number) -> str:
    """Two significant digits, which is all that a spread or a margin of error deserves."""
    return shown(float(f"{value:.2g}"))


def plus_or_minus(spread: Number | None) -> str:
    return f" ±{rough(spread)}" if spread else ""


def margin(value: TrendValue) -> float:
    """How far the mean's interval reaches, on its longer side."""
    if value.mean is None or value.interval is None:
        return 0
    return round(max(value.mean - value.interval[0], value.interval[1] - value.mean), 9)


def trials_text(point: TrendPoint) -> str:
    """Empty where no case was repeated."""
    counts = dict.fromkeys(map(str, (point.fewest_trials, point.most_trials)))
    return f"{' to '.join(counts)} trials" if point.most_trials > 1 else ""


def level_sign(change: LevelChange) -> str:
    return "▲" if change.change > 0 else "▼"


def level_text(change: LevelChange) -> str:
    size = shown(abs(change.change)) + plus_or_minus(round(change.interval[1] - change.change, 8))
    verb, judged = "rose" if change.change > 0 else "fell", "better" if change.improved else "worse"
    return f"{verb} by {size} since {change.previous}, which is {judged}"

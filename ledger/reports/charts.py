"""Where a chart's marks go. Positions are percentages, so a chart fits any screen."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from ledger.model.numbers import Number
from ledger.model.record import Record


class Scale(Record, frozen=True):
    ticks: list[float]

    @staticmethod
    def covering(values: Iterable[Number | None], steps: int = 4) -> "Scale":
        """A scale with round ticks that spans every value."""
        known = [value for value in values if value is not None] or [0]
        low, high = min(known), max(known)
        if low == high:
            low, high = min(low, 0), max(high, 0) if high else 1
        rough = (high - low) / steps
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 2.5, 5, 10, 20) if size * power >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        return Scale([round(at * step, 12) for at in range(first, max(last, first + 1) + 1)])

    def x(self, value: Number) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)

    def y(self, value: Number) -> float:
        return round(100 - self.x(value), 2)

    def path(self, xs: Sequence[float], values: Sequence[Number | None]) -> str:
        """A line that is broken wherever there is no value."""
        moves, drawing = [], False
        for x, value in zip(xs, values, strict=True):
            if value is not None:
                moves.append(f"{'L' if drawing else 'M'}{x} {self.y(value)}")
            drawing = value is not None
        return "".join(moves)

    def band(self, xs: Sequence[float], spans: Sequence[tuple[float, float] | None]) -> str:
        """The area between the spans' ends, broken wherever there is no span."""
        shapes = []
        for is_known, points in groupby(zip(xs, spans, strict=True), lambda p: p[1] is not None):
            stretch = [(x, span) for x, span in points if span]
            if len(stretch) == 1:  # A lone span would have no width.
                stretch = [(round(stretch[0][0] + side, 2), stretch[0][1]) for side in (-0.5, 0.5)]
            if is_known:
                top = [f"{x} {self.y(high)}" for x, (_, high) in stretch]
                bottom = [f"{x} {self.y(low)}" for x, (low, _) in reversed(stretch)]
                shapes.append(f"M{'L'.join(top + bottom)}Z")
        return "".join(shapes)


def slots(count: int) -> list[float]:
    """The middles of `count` equal columns."""
    return [round(100 * (at + 0.5) / count, 2) for at in range(count)]


def thinned(count: int, most: int) -> list[int]:
    """At most `most` evenly spread positions, with the first and the last."""
    if count <= most:
        return list(range(count))
    return [round(at * (count - 1) / (most - 1)) for at in range(most)]

"""The geometry of charts, which templates/charts.html draws as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

SHADES = 6
_MOST_TICKS = 5


@dataclass(frozen=True, slots=True)
class Axis:
    """From 0, at pixel `start`, to the last of its round `ticks`, at pixel `end`."""

    label: str
    ticks: range
    start: float
    end: float

    def at(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * value / self.ticks[-1], 1)


@dataclass(frozen=True, slots=True)
class Plot:
    x: Axis
    y: Axis
    width: int
    height: int

    def steps(self, values: Sequence[float]) -> str:
        """The path of a count that was `values[k]` after k + 1 tries."""
        heights = {self.x.at(k): self.y.at(value) for k, value in enumerate(values, 1)}
        path, height = f"M{self.x.start} {self.y.start}", self.y.start
        for x, y in heights.items():
            if y != height:
                path, height = f"{path}H{x}V{y}", y
        return f"{path}H{self.x.at(len(values))}"


def plot(x: tuple[str, float], y: tuple[str, float], height: int = 220) -> Plot:
    """Each axis is given by its label and its largest value."""
    width = 520
    across = Axis(x[0], _ticks(x[1]), 44, width - 26)
    return Plot(across, Axis(y[0], _ticks(y[1]), height - 44, 32), width, height)


def _ticks(largest: float) -> range:
    largest = max(largest, 1)
    decade = 10 ** max(math.floor(math.log10(largest / _MOST_TICKS)), 0)
    step = next(k * decade for k in (1, 2, 5, 10) if k * decade * _MOST_TICKS >= largest)
    return range(0, math.ceil(largest / step) * step + 1, step)


def shade(count: int, largest: int) -> int:
    """0 for none, and else from 1 to `SHADES` on a logarithmic scale."""
    if not count:
        return 0
    return 1 + round((SHADES - 1) * math.log(count) / math.log(max(largest, 2)))

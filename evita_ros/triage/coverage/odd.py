"""An ODD cut into parts, and how many scenarios were in each."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from evita_ros.config.settings import Settings
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.search import AT_ANY_SPEED
from evita_ros.search.domain import counts_of
from evita_ros.search.road_facts import MEASURES, NOTHING, Fact, lane_facts
from evita_ros.suites.attributes import ATTRIBUTES
from evita_ros.suites.odd import Odd
from evita_ros.suites.values import Span
from evita_ros.suites.wording import worded

_PARTS = 4  # of a range
_MOST_COUNTS = 8  # a range of up to so many whole numbers has a part for each
_SIMULATED = frozenset({"speed", "vehicles", "pedestrians", "visibility", *MEASURES})
_CEILINGS = {
    "vehicles": ("max_vehicles", "max_humans"),
    "pedestrians": ("max_pedestrians", "max_walkers"),
    "speed": ("max_start_speed",),
}


@dataclass(slots=True)
class Part:
    attribute: str
    value: Span | str
    name: str
    hindrance: str = ""
    scenario_count: int = 0

    def holds(self, fact: Fact) -> bool:
        if isinstance(self.value, Span) and isinstance(fact, int | float):
            return self.value.low <= fact <= self.value.high
        return fact == self.value


class OddCoverage:
    """`unknown` are the attributes of which neither the runs, the map nor a `source` block tell."""

    def __init__(self, road: RoadMap, settings: Settings, lanes: Iterable[int]) -> None:
        """`lanes` are the region's."""
        self._road, self._odd = road, settings.suite.odd
        self._fixed: dict[str, set[Fact]] = {"visibility": {settings.visibility or math.inf}}
        for name, value in settings.suite.source.items():
            if name != "visibility" and name in self._odd.allowed:
                self._fixed[name] = set(value)
        offered = self._on(list(lanes))
        self.parts: list[Part] = []
        self.unknown: list[str] = []
        for name in self._odd.allowed:
            if offered.get(name) or (name in _SIMULATED and name not in (*MEASURES, "visibility")):
                self._fixed.pop(name, None)  # what is measured stands
                self.parts += _parts(self._odd, name, offered.get(name), "the region has none")
            elif parts := self._declared(name):
                self.parts += parts
            else:
                self.unknown.append(name)
        for part in self.parts:
            part.hindrance = part.hindrance or _above_the_settings(part, settings)

    def _declared(self, name: str) -> list[Part]:
        """A declared range that lies across parts does not tell which of them was driven."""
        facts = self._fixed.get(name, set())
        why = "a campaign has one visibility" if name == "visibility" else "it is not simulated"
        parts = list(_parts(self._odd, name, facts, why))
        met = [part for part in parts if not part.hindrance]
        return parts if len(met) == 1 and all(map(met[0].holds, facts)) else []

    def _on(self, lanes: Iterable[int]) -> dict[str, set[Fact]]:
        return {
            name: {
                fact
                for lane in lanes
                for fact in lane_facts(self._road, lane, name) or {NOTHING.get(name)}
                if fact is not None
            }
            for name in MEASURES.keys() & self._odd.allowed.keys()
        }

    def add(self, scenario: Scenario, driven: tuple[int, ...]) -> None:
        """`driven` are the lanes of the vehicles under test."""
        if not self.parts:
            return
        facts: Mapping[str, Iterable[Fact]] = {
            **self._on(driven),
            **{name: [count] for name, count in counts_of(scenario).items()},
            "speed": [av.speed for av in scenario.avs.values()],
            **self._fixed,
        }
        for part in self.parts:
            if any(map(part.holds, facts[part.attribute])):
                part.scenario_count, part.hindrance = part.scenario_count + 1, ""


def _above_the_settings(part: Part, settings: Settings) -> str:
    names = _CEILINGS.get(part.attribute, ())
    if part.attribute == "speed" and settings.algorithm in AT_ANY_SPEED:
        names = ("max_speed",)
    limits = {name: getattr(settings, name) for name in names}
    if limits and isinstance(part.value, Span) and part.value.low > sum(limits.values()):
        return ", ".join(f"{name} is {value:g}" for name, value in limits.items())
    return ""


def _parts(odd: Odd, name: str, possible: set[Fact] | None, why: str) -> Iterator[Part]:
    allowed, attribute = odd.allowed[name], ATTRIBUTES[name]
    values: Iterable[Span | str]
    if isinstance(allowed, frozenset):
        values = sorted(allowed)
    else:
        spans = (one for one in odd.within(name, attribute.valid) if isinstance(one, Span))
        values = (part for span in spans for part in _cut(span, is_whole=attribute.is_whole))
    for value in values:
        part = Part(name, value, worded(value, attribute.unit))
        part.hindrance = "" if possible is None or any(map(part.holds, possible)) else why
        yield part


def _cut(span: Span, *, is_whole: bool) -> list[Span]:
    """A range with no end stays one part."""
    low, high = span
    if not (math.isfinite(high - low) and low < high):
        return [span]
    if is_whole:
        low, high = math.ceil(low), math.floor(high) + 1
        ends = np.linspace(low, high, (high - low if high - low <= _MOST_COUNTS else _PARTS) + 1)
        return [Span(start, end - 1) for start, end in pairwise(map(round, ends))]
    # Exactly, or a quarter of 20 to 80 km/h would not read as 35 km/h.
    first, last = (Fraction(end).limit_denominator() for end in span)
    inner = (float(first + (last - first) * k / _PARTS) for k in range(1, _PARTS))
    return [Span(start, end) for start, end in pairwise([low, *inner, high])]

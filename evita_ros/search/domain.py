"""Which lanes, routes, speeds and numbers of road users an ODD allows on one map."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario
from evita_ros.search.road_facts import MEASURES, Fact, lane_facts, route_facts
from evita_ros.suites.odd import Membership, Odd
from evita_ros.suites.values import Conditions, Span, Value


class Domain:
    """What the map does not say is allowed here, and is named as unknown in the summary."""

    def __init__(self, road: RoadMap, odd: Odd) -> None:
        self._road, self.odd = road, odd
        self.road_attributes = [name for name in MEASURES if name in odd.allowed]

    @property
    def in_words(self) -> str:
        """To end a sentence about what could not be placed; empty if the ODD has no part in it."""
        names = [name for name in self.odd.allowed if name in (*MEASURES, "speed", "pedestrians")]
        return f", within the ODD's {', '.join(names)}" if names else ""

    def allows(self, attribute: str, fact: Fact) -> bool:
        if fact is None or attribute not in self.odd.allowed:
            return True
        return bool(self.odd.within(attribute, _as_value(fact)))

    def spans(self, attribute: str, low: float = 0.0, high: float = math.inf) -> list[Span]:
        """What is allowed from `low` to `high`, with ends that a person can type."""
        parts = self.odd.within(attribute, Span(low, high))
        return [_in_hundredths(part) for part in parts if isinstance(part, Span)]

    def allows_lane(self, lane: int, attribute: str) -> bool:
        return all(self.allows(attribute, fact) for fact in lane_facts(self._road, lane, attribute))

    @cached_property
    def closed_lanes(self) -> frozenset[int]:
        """No route that is inside has any of these."""
        return frozenset(
            lane
            for lane in self._road.lanes
            if not all(self.allows_lane(lane, name) for name in self.road_attributes)
        )

    def allows_route(self, lanes: Iterable[int]) -> bool:
        lanes = list(lanes)
        return all(
            self.allows(name, fact)
            for name in self.road_attributes
            for fact in route_facts(self._road, lanes, name)
        )

    def allows_counts(self, scenario: Scenario) -> bool:
        return all(self.allows(*count) for count in counts_of(scenario).items())

    def allows_scenario(self, scenario: Scenario, lane_change_room: float) -> bool:
        return self.judge(scenario, lane_change_room, {}).status != "outside"

    def judge(self, scenario: Scenario, lane_change_room: float, known: Conditions) -> Membership:
        """Each value that occurs is judged by itself. `known` stands in for the unmeasured."""
        facts = _scenario_facts(self._road, scenario, lane_change_room, self.road_attributes)
        verdicts = [
            Odd({name: allowed}).judge(known if fact is None else {name: _as_value(fact)})
            for name, allowed in self.odd.allowed.items()
            for fact in facts.get(name, {None})
        ]
        order = ("outside", "unknown", "inside")
        return min(verdicts, key=lambda one: order.index(one.status), default=Membership("inside"))

    def nearest_count(self, attribute: str, count: int, counts: range, others: int) -> int:
        """The greatest allowed one of `counts` up to `count`, or else the least.

        From one to so many `others`, if any, count with them.
        """
        added = range(min(others, 1), others + 1)
        allowed = [n for n in counts if any(self.allows(attribute, n + more) for more in added)]
        return max((n for n in allowed if n <= count), default=allowed[0])

    def speed_up_to(self, speed: float) -> float:
        """Itself or, from a gap between the allowed speeds, the next lower one."""
        if self.allows("speed", speed) or not (below := self.spans("speed", 0.0, speed)):
            return speed
        return below[-1].high


def counts_of(scenario: Scenario) -> dict[str, int]:
    """By attribute. A vehicle is whatever is driven or ridden, and not what is parked."""
    counts = {"vehicles": 0, "pedestrians": 0}
    for spec in scenario.agents.values():
        one, kind = spec.behaviour, spec.type
        if isinstance(one, RecordedTrajectory) and one.states:
            kind = kind or one.states[0].kind
        if isinstance(one, Pedestrian | Walker) or kind == "pedestrian":
            counts["pedestrians"] += 1
        elif not (isinstance(one, Parked) or kind == "obstacle"):
            counts["vehicles"] += 1
    return counts


def _as_value(fact: float | str) -> Value:
    return frozenset([fact]) if isinstance(fact, str) else Span(fact, fact)


def _in_hundredths(span: Span) -> Span:
    """Its ends move inwards, unless nothing would be left."""
    low, high = round(span.low, 2), round(span.high, 2)
    low = low if low >= span.low else round(low + 0.01, 2)
    high = high if high <= span.high else round(high - 0.01, 2)
    return Span(low, high) if low <= high else span


def _scenario_facts(
    road: RoadMap, scenario: Scenario, lane_change_room: float, road_attributes: Iterable[str]
) -> dict[str, set[Fact]]:
    """By attribute, every value that occurs at the start or on a vehicle's route."""
    facts = defaultdict[str, set[Fact]](set)
    facts |= {attribute: {count} for attribute, count in counts_of(scenario).items()}
    names = list(road_attributes)
    for av in scenario.avs.values():
        facts["speed"].add(av.speed)
        route = find_route(road, av.start, av.goal, lane_change_room) if names else None
        for name in names:
            facts[name] |= route_facts(road, route.lanes, name) if route else {None}
    return dict(facts)

"""The limits that go on from one road to the next."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from apollo_bridge.mapmodel.model import Lane
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.signs import Sign


class _Signed(NamedTuple):
    """A sign's limit, and that of the record which the sign overrides, or 0."""

    limit: float
    overridden: float = 0.0


_UNREACHED, _NO_SIGN = _Signed(0.0), _Signed(math.inf)


class SignedLimits:
    """A sign's limit goes on along links, up to the next sign or a record of another limit.

    Where ways meet, it goes on only if each brings a sign's limit, and then the highest.
    """

    def __init__(self, roads: Mapping[str, Road], following: Mapping[str, Sequence[str]]) -> None:
        self._placed = {
            one.name: (road, one)
            for road in roads.values()
            for one in road.stretches
            if "car" in one.lane.users and not one.is_two_way
        }
        self._entering: dict[str, _Signed] = {}
        if any(sign.limit for road in roads.values() for sign in road.signs):
            self._spread(self._sources(following))

    def _sources(self, following: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        """A lane that opens beside another is entered from where that one is."""
        before: dict[str, list[str]] = {name: [] for name in self._placed}
        for name, onward in following.items():
            for after in before.keys() & onward:
                before[after].append(name)

        def beside(lane: Lane) -> list[str]:
            sides = filter(None, (lane.left_neighbour, lane.right_neighbour))
            return [source for one in sides for source in before.get(one.lane, ())]

        return {name: before[name] or beside(one.lane) for name, (_, one) in self._placed.items()}

    def _spread(self, sources: Mapping[str, list[str]]) -> None:
        fed = defaultdict(list)
        for name, its_sources in sources.items():
            for source in its_sources:
                fed[source].append(name)
        entering, waiting = dict.fromkeys(sources, _UNREACHED), [*sources]

        def leaving(name: str) -> _Signed:
            if name not in self._placed:
                return _NO_SIGN
            road, one = self._placed[name]
            if sign := _passed(road, one, one.end if one.is_forward else one.start):
                return _Signed(sign.limit, one.stated_limit or 0.0) if sign.limit else _NO_SIGN
            return entering[name]

        while waiting:
            name = waiting.pop()
            signed = max(map(leaving, sources[name]), default=_NO_SIGN)
            if signed.limit and self._placed[name][1].stated_limit not in (None, signed.overridden):
                signed = _NO_SIGN
            if signed > entering[name]:
                entering[name] = signed
                waiting += fed[name]
        self._entering = {name: one for name, one in entering.items() if 0 < one.limit < math.inf}

    def ends(self) -> dict[str, list[float]]:
        """By road, the signs within a lane at which such a limit changes."""
        found = defaultdict(list)
        for name, signed in self._entering.items():
            road, one = self._placed[name]
            for sign in road.limit_signs(one.id, one.is_forward)[:1]:
                if (
                    one.start < sign.s < one.end
                    and (sign.limit or one.stated_limit) != signed.limit
                ):
                    found[road.id].append(sign.s)
        return found

    def limits(self) -> Iterator[tuple[str, float]]:
        """Of the lanes that have no sign of their own."""
        for name, signed in self._entering.items():
            road, one = self._placed[name]
            if not _passed(road, one, (one.start + one.end) / 2):
                yield name, signed.limit


def _passed(road: Road, stretch: Stretch, s: float) -> Sign | None:
    return road.last_limit_sign(stretch.id, stretch.is_forward, s)


def carry_limits_into_junctions(lanes: dict[str, Lane]) -> None:
    """Editors give a junction's roads no limit. The lowest that leads in holds there."""
    limited = (lane for lane in lanes.values() if lane.speed_limit)
    waiting = sorted(limited, key=lambda lane: -(lane.speed_limit or 0))
    while waiting:
        lane = waiting.pop()
        for name in lane.successors:
            if lanes[name].junction and lanes[name].speed_limit is None:
                lanes[name] = replace(lanes[name], speed_limit=lane.speed_limit)
                waiting.append(lanes[name])

"""One OpenDRIVE road as lanes, each with one limit, one set of users and one line a side."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apollo_bridge.mapmodel.model import MOTOR_VEHICLES, Lane, Neighbour
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.maps.opendrive.curves import ReferenceLine, UnusableError, in_order, record_at, word
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.opendrive.sections import Borders, Section, Surface, inner, sections_of
from evita_ros.maps.opendrive.signs import LINE_REACH, Sign, speed
from evita_ros.maps.opendrive.usage import (
    DRIVING_TYPES,
    UNUSED_TYPES,
    LaneType,
    is_two_way,
    runs_forward,
    runs_forward_by_standard,
    type_of,
    users_at,
)
from evita_ros.maps.remarks import MapRemark

_OPEN_MARKS = ("", "none", "broken", "broken broken", "botts dots")
_HAIR = 0.01  # m
_SHORTEST_CUT = 5.0  # m


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Stretch:
    """A lane of a section from `start` to `end`."""

    name: str
    id: int
    start: float
    end: float
    is_forward: bool
    lane: Lane
    stated_limit: float | None  # by the lane's or the road's record, whatever signs say
    is_numbered_first: bool  # as 0.1.0 read it
    was_forward: bool  # for 0.1.0

    @property
    def middle(self) -> Floats:
        """It runs as `s` does."""
        return self.lane.middle[:: 1 if self.is_forward else -1]

    @property
    def is_two_way(self) -> bool:
        return "car" in self.lane.users_against


class Road:
    """`parts` has, for each lane section, the stretches of each lane that is kept, by its id.

    Lanes are cut where their own road says, and at `more_cuts`.
    """

    def __init__(
        self, element: Any, signs: Sequence[Sign], remarks: Remarks, more_cuts: Iterable[float] = ()
    ) -> None:
        self.element, self.signs, self._remarks = element, signs, remarks
        self.id: str = element.get("id", "")
        self.line = ReferenceLine(element)
        self._surface, self._more_cuts = Surface(element, self.line), set(more_cuts)
        self._types = in_order(element.iterfind("type"), "s")
        self._limit_signs = [sign for sign in signs if sign.meaning in ("limit", "end_of_limit")]
        self.section_count = len(element.findall("lanes/laneSection"))
        self.parts = {one: self._cut_up(one) for one in sections_of(element, self.line.length)}
        self.stretches = [
            one for lanes in self.parts.values() for lane in lanes.values() for one in lane
        ]

    def point(self, s: float, t: float) -> Floats:
        return np.asarray(self.line.points(np.array([s]), np.array([t]))[0])

    def limit_signs(self, i: int, is_forward: bool) -> list[Sign]:
        """In the order in which the lane's traffic passes them."""
        held = (sign for sign in self._limit_signs if sign.holds(i, is_forward))
        return sorted(held, key=lambda sign: sign.s if is_forward else -sign.s)

    def last_limit_sign(self, i: int, is_forward: bool, s: float) -> Sign | None:
        way = 1 if is_forward else -1
        passed = (one for one in self.limit_signs(i, is_forward) if way * (s - one.s) >= -_HAIR / 2)
        return max(passed, key=lambda sign: way * sign.s, default=None)

    def _cut_up(self, section: Section) -> dict[int, list[Stretch]]:
        kinds = {i: kind for i, lane in section.lanes.items() if (kind := type_of(lane))}
        for i in section.lanes.keys() - kinds.keys():
            self._remark_type(section, i)
        stretches: dict[int, list[Stretch]] = {i: [] for i in kinds}
        first_cuts = self._cuts(section)
        for low, high in itertools.pairwise(self._with_more(first_cuts, section) if kinds else ()):
            try:
                borders = self._surface.borders(section, low, high)
            except UnusableError:
                if any("car" in kind.users for kind in kinds.values()):
                    raise
                return {}
            suffix = f"+{low - section.start:.0f}" if low > section.start else ""
            kept = (i for i in kinds if kinds[i].users or _has_width(borders, i))
            names = {i: f"{self.id}.{section.index}.{i}{suffix}" for i in kept}
            for i in names:
                is_first = low in first_cuts and section.lanes[i].get("type") in DRIVING_TYPES
                stretches[i].append(self._stretch(section, i, kinds[i], names, borders, is_first))
        return {i: found for i, found in stretches.items() if found}

    def _remark_type(self, section: Section, i: int) -> None:
        lane, name = section.lanes[i], f"{self.id}.{section.index}.{i}"
        if word(lane, "type") in UNUSED_TYPES:
            self._remarks.add(MapRemark.UNUSED_TYPE, name, elements="lanes", type=lane.get("type"))
        elif word(lane, "type") != "none":
            middle = self.point((section.start + section.end) / 2, 0.0)
            self._remarks.add(OpenDriveRemark.UNKNOWN_LANE, name, middle, type=lane.get("type", ""))

    def _cuts(self, section: Section) -> list[float]:
        """Where a limit or a line between two driving lanes changes."""
        start = section.start
        end = max(section.end, start + 1e-3)  # a section of no length still links its neighbours
        driven = {i: one for i, one in section.lanes.items() if one.get("type") in DRIVING_TYPES}
        kinds = {i: kind for i, one in section.lanes.items() if (kind := type_of(one))}
        driven = driven or {i: section.lanes[i] for i in kinds if "car" in kinds[i].users}
        places = {s for s, _ in self._types} | {sign.s for sign in self._limit_signs}
        for lane in driven.values():
            places |= {s for s, _ in in_order(lane.xpath("speed | roadMark"), "sOffset", start)}

        def rules(s: float) -> list[object]:
            limits = (self._limit(section, i, s) for i in driven)
            near = ((i, k) for i, k in itertools.permutations(driven, 2) if abs(i - k) == 1)
            return [*limits, *(_can_change(section, i, k, s) for i, k in near)]

        cuts = [start]
        for s in sorted(places):
            has_room = cuts[-1] + _SHORTEST_CUT <= s <= end - _SHORTEST_CUT
            if has_room and rules(s - _HAIR) != rules(s + _HAIR):
                cuts.append(s)
        link = self.element.find("link/successor[@elementType='road']")
        is_ring = link is not None and link.get("elementId") == self.id
        if is_ring and len(cuts) == self.section_count == 1:  # no lane may follow itself
            cuts.append((start + end) / 2)
        return [*cuts, end]

    def _with_more(self, cuts: list[float], section: Section) -> list[float]:
        """These come second, since stored scenarios name the parts between the first."""
        access = (one for lane in section.lanes.values() for one in lane.iterfind("access"))
        changes = (s for s, _ in in_order(access, "sOffset", cuts[0]))
        found = [*cuts]
        for s in sorted({*self._more_cuts, *changes, *self._between_stops(section, cuts)}):
            if cuts[0] < s < cuts[-1] and all(abs(s - cut) >= _SHORTEST_CUT for cut in found):
                found.append(s)
        return sorted(found)

    def _between_stops(self, section: Section, cuts: list[float]) -> Iterator[float]:
        """A lane has one stop line."""
        stops = [one for one in self.signs if one.meaning in ("signal", "stop_sign", "yield_sign")]
        for i, lane in section.lanes.items() if len(stops) > 1 else ():
            is_forward = runs_forward(self.element, i, lane)
            held = (one.s for one in stops if one.holds(i, is_forward) and type_of(lane))
            for low, high in itertools.pairwise(sorted(held)):
                is_one_part = not any(low < cut < high for cut in cuts[1:-1])
                is_inside = cuts[0] - _HAIR <= low and high <= cuts[-1] + _HAIR
                if high - low >= LINE_REACH and is_one_part and is_inside:
                    yield (low + high) / 2

    def _limit(self, section: Section, i: int, s: float) -> float | None:
        """A sign's goes before the lane's, and that before the road's."""
        sign = self.last_limit_sign(i, runs_forward(self.element, i, section.lanes[i]), s)
        return sign.limit if sign and sign.limit else self._stated_limit(section, i, s)

    def _stated_limit(self, section: Section, i: int, s: float) -> float | None:
        records = in_order(section.lanes[i].iterfind("speed"), "sOffset", section.start)
        record = record_at(records, s)
        if record is None and (road_type := record_at(self._types, s)) is not None:
            record = road_type.find("speed")
        return None if record is None else speed(record, "max", "m/s")

    def _stretch(
        self,
        section: Section,
        i: int,
        kind: LaneType,
        names: dict[int, str],
        borders: Borders,
        is_numbered_first: bool,
    ) -> Stretch:
        lane, s = section.lanes[i], borders.s
        is_forward, middle = runs_forward(self.element, i, lane), (s[0] + s[-1]) / 2
        way, users = 1 if is_forward else -1, users_at(lane, kind.users, middle - section.start)

        def beside(k: int) -> Neighbour | None:
            if k not in names or runs_forward(self.element, k, section.lanes[k]) != is_forward:
                return None
            return Neighbour(lane=names[k], can_change=_can_change(section, i, k, middle))

        right, left = (borders.points[k][::way] for k in sorted((i, inner(i)))[::way])
        heights = (left[:, 2] + right[:, 2]) / 2
        junction, leaves = self.element.get("junction", "-1"), s[-1] if is_forward else s[0]
        is_motor_lane = bool((users | kind.users) & MOTOR_VEHICLES)
        is_bus_lane = kind.use == "unknown" and "bus" in users and not {"car", "truck"} & users
        return Stretch(
            name=names[i],
            id=i,
            start=s[0],
            end=s[-1],
            is_forward=is_forward,
            stated_limit=self._stated_limit(section, i, middle) if is_motor_lane else None,
            is_numbered_first=is_numbered_first,
            was_forward=runs_forward_by_standard(self.element, i, lane),
            lane=Lane(
                left=left[:, :2],
                right=right[:, :2],
                heights=heights if heights.any() else None,
                left_neighbour=beside(i + way),
                right_neighbour=beside(i - way),
                use="busLane" if is_bus_lane else kind.use,
                users=users,
                users_against=users if is_two_way(lane, kind) else frozenset(),
                speed_limit=self._limit(section, i, middle) if is_motor_lane else None,
                has_priority=any(self._priority_signs(i, is_forward, leaves)),
                turn_on_red=self._turn_on_red(i, is_forward, s[0], s[-1]),
                junction=junction if is_motor_lane and junction not in ("-1", "") else None,
            ),
        )

    def _turn_on_red(self, i: int, is_forward: bool, start: float, end: float) -> bool | None:
        """Its sign hangs by the light, which may be some way from the lane's line."""
        said = [
            sign.meaning == "turn_on_red"
            for sign in self.signs
            if sign.meaning in ("turn_on_red", "no_turn_on_red")
            and sign.holds(i, is_forward)
            and start - LINE_REACH <= sign.s <= end + LINE_REACH
        ]
        return all(said) if said else None

    def _priority_signs(self, i: int, is_forward: bool, leaves: float) -> Iterator[Sign]:
        for sign in self.signs:
            is_passed = sign.s <= leaves if is_forward else sign.s >= leaves
            if sign.meaning == "priority" and sign.holds(i, is_forward) and is_passed:
                yield sign


def _has_width(borders: Borders, i: int) -> bool:
    """Editors fill up their sections with shoulders of no width."""
    return bool(np.abs(borders.points[i] - borders.points[inner(i)]).max() > _HAIR)


def _can_change(section: Section, i: int, to: int, s: float) -> bool:
    """A lane's mark is on its outer border. Double lines are named from the inside out."""
    owner = section.lanes[min(i, to, key=abs)]
    mark = record_at(in_order(owner.iterfind("roadMark"), "sOffset", section.start), s)
    if mark is None:
        return True
    if rule := word(mark, "laneChange"):
        return rule in ("both", "increase" if to > i else "decrease")
    one_sided = "broken solid" if abs(to) > abs(i) else "solid broken"
    return word(mark, "type") in (*_OPEN_MARKS, one_sided)

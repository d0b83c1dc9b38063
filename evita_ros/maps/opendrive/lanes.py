"""One OpenDRIVE road as lanes, each with one speed limit and one kind of line on either side."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from apollo_bridge.mapmodel.model import Lane, Neighbour
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.maps.opendrive.curves import (
    ReferenceLine,
    UnusableError,
    cubics,
    in_order,
    number,
    record_at,
)
from evita_ros.maps.opendrive.signs import Sign, speed
from evita_ros.maps.remarks import MapRemark

_FOR_CARS = {
    *("driving", "entry", "exit", "mwyEntry", "mwyExit"),
    *("onRamp", "offRamp", "connectingRamp", "slipLane"),
}
_OPEN_MARKS = ("none", "broken", "broken broken", "botts dots")
_SPACING = 0.25  # m
_TOLERANCE = 0.01  # m
_SHORTEST_CUT = 5.0  # m


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Stretch:
    """A lane of a section from `start` to `end`. `middle` has heights, and runs as `s` does."""

    name: str
    id: int
    start: float
    end: float
    is_forward: bool
    middle: Floats
    lane: Lane


class Road:
    """`sections` has, for each lane section, the stretches of each lane for cars by its id."""

    def __init__(self, element: Any, signs: Sequence[Sign], remarks: Remarks) -> None:
        self.element, self.signs, self._remarks = element, signs, remarks
        self.id: str = element.get("id", "")
        self.line = ReferenceLine(element)
        self._types = in_order(element.iterfind("type"), "s")
        found = in_order(element.iterfind("lanes/laneSection"), "s")
        if not found:
            raise UnusableError("lack of a <laneSection>")
        starts = [min(max(start, 0.0), self.line.length) for start, _ in found]
        self.lanes = [_lanes_of(section) for _, section in found]
        self.sections = [
            self._section(k, start, end)
            for k, (start, end) in enumerate(itertools.pairwise([*starts, self.line.length]))
        ]

    @property
    def stretches(self) -> list[Stretch]:
        return [one for section in self.sections for lane in section.values() for one in lane]

    def _is_forward(self, i: int, lane: Any) -> bool:
        is_usual = (i < 0) != (self.element.get("rule") == "LHT")
        return bool(is_usual != (lane.get("direction") == "reversed"))

    def _section(self, index: int, start: float, end: float) -> dict[int, list[Stretch]]:
        lanes = self.lanes[index]
        driven = {i: lane for i, lane in lanes.items() if lane.get("type") in _FOR_CARS}
        for i, lane in lanes.items():
            if i not in driven and (kind := lane.get("type", "none")) != "none":
                self._remarks.add(
                    MapRemark.UNUSED_TYPE, f"{self.id}.{index}.{i}", elements="lanes", type=kind
                )
        stretches: dict[int, list[Stretch]] = {i: [] for i in driven}
        end = max(end, start + 1e-3)  # a section of no length still links its neighbours
        for low, high in itertools.pairwise(self._cuts(driven, start, end) if driven else ()):
            suffix = f"+{low - start:.0f}" if low > start else ""
            names = {i: f"{self.id}.{index}.{i}{suffix}" for i in driven}
            s, borders = self._borders(lanes, start, low, high)
            for i in driven:
                stretches[i].append(self._stretch(i, driven, names, start, s, borders))
        return stretches

    def _cuts(self, driven: dict[int, Any], start: float, end: float) -> list[float]:
        """Where a limit or a line between two lanes changes."""
        places = {s for s, _ in self._types} | {sign.s for sign in self.signs}
        for lane in driven.values():
            places |= {s for s, _ in in_order(lane.xpath("speed | roadMark"), "sOffset", start)}

        def rules(s: float) -> list[object]:
            limits = (self._limit(i, lane, start, s) for i, lane in driven.items())
            pairs = itertools.permutations(driven, 2)
            near = ((i, k) for i, k in pairs if abs(i - k) == 1)
            return [*limits, *(_can_change(driven, i, k, start, s) for i, k in near)]

        cuts = [start]
        for s in sorted(places):
            has_room = cuts[-1] + _SHORTEST_CUT <= s <= end - _SHORTEST_CUT
            if has_room and rules(s - _TOLERANCE) != rules(s + _TOLERANCE):
                cuts.append(s)
        link = self.element.find("link/successor[@elementType='road']")
        is_ring = link is not None and link.get("elementId") == self.id
        if is_ring and len(cuts) == len(self.lanes) == 1:  # no lane may follow itself
            cuts.append((start + end) / 2)
        return [*cuts, end]

    def _limit(self, i: int, lane: Any, start: float, s: float) -> float | None:
        """A sign's goes before the lane's, and that before the road's."""
        way = 1 if self._is_forward(i, lane) else -1
        passed = (
            sign
            for sign in self.signs
            if sign.meaning in ("limit", "end_of_limit")
            and sign.holds(i, way > 0)
            and way * (s - sign.s) >= 0
        )
        if (last := max(passed, key=lambda sign: way * sign.s, default=None)) and last.limit:
            return last.limit
        record = record_at(in_order(lane.iterfind("speed"), "sOffset", start), s)
        if record is None and (road_type := record_at(self._types, s)) is not None:
            record = road_type.find("speed")
        return None if record is None else speed(record, "max", "m/s")

    def _borders(
        self, lanes: dict[int, Any], start: float, low: float, high: float
    ) -> tuple[Floats, dict[int, Floats]]:
        """Each lane's outer border, at the fewest stations that keep all borders' shapes."""
        s = np.linspace(low, high, math.ceil((high - low) / _SPACING) + 1)
        inside = np.minimum(s, high - 1e-4)  # the next section's records begin at its end
        offsets = {0: cubics(in_order(self.element.iterfind("lanes/laneOffset"), "s"), inside)}
        for i in sorted(lanes, key=abs):
            if _inner(i) not in offsets:
                raise UnusableError("a gap in the ids of their lanes")
            if widths := in_order(lanes[i].iterfind("width"), "sOffset", start):
                width = np.maximum(cubics(widths, inside), 0)
                offsets[i] = offsets[_inner(i)] + math.copysign(1, i) * width
            elif border := in_order(lanes[i].iterfind("border"), "sOffset", start):
                offsets[i] = cubics(border, inside)
            else:
                offsets[i] = offsets[_inner(i)]
        borders = {i: self.line.points(s, t) for i, t in offsets.items()}
        if not all(np.abs(points).max() < 1e8 for points in borders.values()):
            raise UnusableError("lanes that reach beyond the earth")
        numbered = [np.column_stack([points, np.arange(len(s))]) for points in borders.values()]
        simple = shapely.simplify(
            shapely.linestrings(numbered), _TOLERANCE, preserve_topology=False
        )
        kept = np.union1d(shapely.get_coordinates(simple, include_z=True)[:, 2], [0, len(s) - 1])
        return s[kept.astype(int)], {i: at[kept.astype(int)] for i, at in borders.items()}

    def _stretch(
        self,
        i: int,
        driven: dict[int, Any],
        names: dict[int, str],
        start: float,
        s: Floats,
        borders: dict[int, Floats],
    ) -> Stretch:
        is_forward, middle = self._is_forward(i, driven[i]), (s[0] + s[-1]) / 2
        way = 1 if is_forward else -1

        def beside(k: int) -> Neighbour | None:
            if k not in driven or self._is_forward(k, driven[k]) != is_forward:
                return None
            can_change = _can_change(driven, i, k, start, middle)
            return Neighbour(lane=names[k], can_change=can_change)

        right, left = (borders[k][::way] for k in sorted((i, _inner(i)))[::way])
        heights = cubics(in_order(self.element.iterfind("elevationProfile/elevation"), "s"), s)
        junction, leaves = self.element.get("junction", "-1"), s[-1] if is_forward else s[0]
        return Stretch(
            name=names[i],
            id=i,
            start=s[0],
            end=s[-1],
            is_forward=is_forward,
            middle=np.column_stack([((left + right) / 2)[::way], heights]),
            lane=Lane(
                left=left,
                right=right,
                left_neighbour=beside(i + way),
                right_neighbour=beside(i - way),
                speed_limit=self._limit(i, driven[i], start, middle),
                has_priority=any(self._priority_signs(i, is_forward, leaves)),
                junction=None if junction in ("-1", "") else junction,
            ),
        )

    def _priority_signs(self, i: int, is_forward: bool, leaves: float) -> Iterator[Sign]:
        for sign in self.signs:
            is_passed = sign.s <= leaves if is_forward else sign.s >= leaves
            if sign.meaning == "priority" and sign.holds(i, is_forward) and is_passed:
                yield sign


def _lanes_of(section: Any) -> dict[int, Any]:
    lanes = {int(number(lane, "id")): lane for lane in section.xpath("left/lane | right/lane")}
    return {i: lane for i, lane in sorted(lanes.items()) if i}


def _inner(i: int) -> int:
    return i - 1 if i > 0 else i + 1


def _can_change(driven: dict[int, Any], i: int, to: int, start: float, s: float) -> bool:
    """A lane's mark is on its outer border. Double lines are named from the inside out."""
    owner = driven[min(i, to, key=abs)]
    mark = record_at(in_order(owner.iterfind("roadMark"), "sOffset", start), s)
    if mark is None:
        return True
    if rule := mark.get("laneChange"):
        return rule in ("both", "increase" if to > i else "decrease")
    one_sided = "broken solid" if abs(to) > abs(i) else "solid broken"
    return mark.get("type", "none") in (*_OPEN_MARKS, one_sided)

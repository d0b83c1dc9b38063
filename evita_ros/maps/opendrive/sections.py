"""A road's lane sections: which lanes lie side by side, and where their borders run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from evita_ros.core.geometry import Floats
from evita_ros.maps.opendrive.curves import (
    Cubics,
    ReferenceLine,
    UnusableError,
    in_order,
    number,
    word,
)

_SPACING = 0.25  # m
_TOLERANCE = 0.01  # m
_HEIGHT_TOLERANCE = 0.05  # m
_HEIGHT_SPACING = 1.0  # m between a point that only a height needs and the next


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Section:
    """Lanes by id, from the road's section `index` up to its section `until`."""

    index: int
    until: int
    start: float
    end: float
    lanes: dict[int, Any]


def sections_of(road: Any, length: float) -> Iterator[Section]:
    """The lanes of one side go on past a `singleSide` section of the other."""
    found = in_order(road.iterfind("lanes/laneSection"), "s")
    if not found:
        raise UnusableError("lack of a <laneSection>")
    starts = [*(min(max(start, 0.0), length) for start, _ in found), length]

    def ends(side: str, k: int) -> bool:
        if k == len(found) or word(found[k][1], "singleSide") not in ("true", "1"):
            return True
        return found[k][1].find(f"{side}/lane") is not None

    for index, (_, section) in enumerate(found):
        by_end: dict[int, dict[int, Any]] = defaultdict(dict)
        for side in ("left", "right"):
            until = next(k for k in range(index + 1, len(found) + 1) if ends(side, k))
            for lane in section.iterfind(f"{side}/lane"):
                if i := int(number(lane, "id")):
                    by_end[until][i] = lane
        for until, lanes in by_end.items():
            ordered = dict(sorted(lanes.items()))
            yield Section(
                index=index, until=until, start=starts[index], end=starts[until], lanes=ordered
            )


def inner(i: int) -> int:
    return i - 1 if i > 0 else i + 1


@dataclass(frozen=True, slots=True, eq=False)
class Borders:
    """Each lane's outer border at the stations `s`, as rows of x, y and z."""

    s: Floats
    points: dict[int, Floats]


class Surface:
    """Where the lanes of a road lie."""

    def __init__(self, road: Any, line: ReferenceLine) -> None:
        self._line = line
        self._offsets = in_order(road.iterfind("lanes/laneOffset"), "s")
        self._elevation = Cubics(in_order(road.iterfind("elevationProfile/elevation"), "s"))
        self._roll = Cubics(in_order(road.iterfind("lateralProfile/superelevation"), "s"))

    def borders(self, section: Section, low: float, high: float) -> Borders:
        """At the fewest stations that keep all their shapes."""
        s = np.linspace(low, high, math.ceil((high - low) / _SPACING) + 1)
        offsets = self._border_offsets(section, np.minimum(s, high - 1e-4))
        t = np.array([*offsets.values()])
        plan, z = self._line.points(s, t), self._elevation(s) + t * np.sin(self._roll(s))
        if not max(np.abs(plan).max(), np.abs(z).max()) < 1e8:
            raise UnusableError("lanes that reach beyond the earth")
        shaping = _corners(plan, _TOLERANCE)
        kept, points = shaping, np.dstack([plan, z])[:, shaping]
        if np.ptp(z, axis=1).max() > _HEIGHT_TOLERANCE:
            # The points that a crest needs go on the chords, so that they change no lane's shape.
            bends = _corners(np.dstack([np.broadcast_to(s, z.shape), z]), _HEIGHT_TOLERANCE)
            kept = _with_spaced(shaping, bends, round(_HEIGHT_SPACING / _SPACING))
            chords = [[np.interp(kept, shaping, axis) for axis in one[shaping].T] for one in plan]
            points = np.dstack([np.swapaxes(chords, 1, 2), z[:, kept]])
        return Borders(s[kept], dict(zip(offsets, points, strict=True)))

    def _border_offsets(self, section: Section, s: Floats) -> dict[int, Floats]:
        # The next section's records begin at this one's end, however short this one is.
        last = max(section.start, section.end - min(1e-6, (section.end - section.start) / 2))
        offsets = {0: Cubics([one for one in self._offsets if one[0] <= last])(s)}
        for i in sorted(section.lanes, key=abs):
            lane = section.lanes[i]
            if inner(i) not in offsets:
                raise UnusableError("a gap in the ids of their lanes")
            if widths := in_order(lane.iterfind("width"), "sOffset", section.start):
                width = np.maximum(Cubics(widths)(s), 0)
                offsets[i] = offsets[inner(i)] + math.copysign(1, i) * width
            elif border := in_order(lane.iterfind("border"), "sOffset", section.start):
                offsets[i] = Cubics(border)(s)
            else:
                offsets[i] = offsets[inner(i)]
        return offsets


def _corners(lines: Floats, tolerance: float) -> Any:
    """The indexes of the points that keep the shapes of all `lines`, shape (lines, points, 2)."""
    count = lines.shape[1]
    numbered = np.dstack([lines, np.broadcast_to(np.arange(count), lines.shape[:2])])
    simple = shapely.simplify(shapely.linestrings(numbered), tolerance, preserve_topology=False)
    kept = shapely.get_coordinates(simple, include_z=True)[:, 2]
    return np.union1d(kept, [0, count - 1]).astype(int)


def _with_spaced(kept: Any, more: Any, gap: int) -> Any:
    found = [*kept]
    for k in more:
        if np.abs(np.array(found) - k).min() >= gap:
            found.append(k)
    return np.sort(found)

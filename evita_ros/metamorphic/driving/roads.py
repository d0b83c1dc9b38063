"""Maps that are moved as a whole, or have gained a far-off piece of road."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.road import Lane, RoadMap
from evita_ros.core.vehicle import VehicleState


@dataclass(frozen=True, slots=True)
class Motion:
    """A turn by `angle` about `origin`, which then goes to `target`."""

    origin: tuple[float, float] = (0.0, 0.0)
    target: tuple[float, float] = (0.0, 0.0)
    angle: float = 0.0

    @classmethod
    def of_map(cls, road: RoadMap, distance: float, bearing: float, angle: float = 0.0) -> Self:
        """About the map's middle: its coordinates' origin may be thousands of kilometres away."""
        points = points_of(road.lanes.values())
        x, y = ((points.min(axis=0) + points.max(axis=0)) / 2).tolist()
        target = x + distance * math.cos(bearing), y + distance * math.sin(bearing)
        return cls((x, y), target, angle)

    @property
    def inverse(self) -> "Motion":
        return Motion(self.target, self.origin, -self.angle)

    def __call__(self, points: ArrayLike) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        turned = (np.asarray(points) - self.origin) @ np.array([[cos, sin], [-sin, cos]])
        return np.asarray(turned + self.target)

    def of_state(self, state: VehicleState) -> VehicleState:
        x, y = self((state.x, state.y)).tolist()
        return replace(state, x=x, y=y, heading=wrap_angle(state.heading + self.angle))


def points_of(lanes: Collection[Lane]) -> Floats:
    return np.concatenate([lane.ring for lane in lanes])


def moved(road: RoadMap, motion: Motion) -> RoadMap:
    """Stop lines, lights and signs are positions on lanes, and so move with them."""
    crosswalks = {
        i: replace(one, ends=motion(one.ends), outline=shapely.transform(one.outline, motion))
        for i, one in road.crosswalks.items()
    }
    lanes, other_lanes = (
        {i: _moved_lane(lane, motion) for i, lane in some.items()}
        for some in (road.lanes, road.other_lanes)
    )
    area = shapely.transform(road.drivable_area, motion)
    outlines = tuple(map(motion, road.junction_outlines))
    road = replace(road, lanes=lanes, other_lanes=other_lanes, crosswalks=crosswalks)
    return _paved(replace(road, junction_outlines=outlines), area)


def with_copy(road: RoadMap, lanes: Collection[int], motion: Motion) -> tuple[RoadMap, int]:
    """Also returns what was added to the ids of the copied `lanes`.

    The copy has no lights or signs, since more lights could change the phases of the others.
    """
    lines = (line.id for line in road.stop_lines)
    shift = 1 + max(*road.lanes, *road.other_lanes, *road.crosswalks, *lines, 0)
    new_id: dict[int | None, int] = {i: i + shift for i in lanes}
    copies = {
        new_id[i]: replace(
            _moved_lane(lane, motion),
            id=new_id[i],
            successors=tuple(new_id[k] for k in lane.successors if k in new_id),
            alongside=tuple(new_id[k] for k in lane.alongside if k in new_id),
            left=new_id.get(lane.left),
            right=new_id.get(lane.right),
            stop_lines=(),
        )
        for i, lane in road.lanes.items()
        if i in new_id
    }
    areas = road.drivable_area, RoadMap(name=road.name, lanes=copies).drivable_area
    area = shapely.MultiPolygon(list(shapely.get_parts(areas)))
    return _paved(replace(road, lanes={**road.lanes, **copies}), area), shift


def _moved_lane(lane: Lane, motion: Motion) -> Lane:
    return replace(lane, left_bound=motion(lane.left_bound), right_bound=motion(lane.right_bound))


def _paved(road: RoadMap, area: shapely.Geometry) -> RoadMap:
    """Closing the gaps between lanes anew could give other kerbs, which planners would notice."""
    vars(road)["drivable_area"] = area
    return road

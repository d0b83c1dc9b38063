"""A CommonRoad file's lanelets, as the prepared road model."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evita_ros.core.junctions import with_junctions
from evita_ros.core.road import LEFT, RIGHT, Lane, RoadMap
from evita_ros.errors import InputError
from evita_ros.maps.commonroad import rules
from evita_ros.maps.remarks import Remarks

_NOT_FOR_CARS = {"sidewalk", "crosswalk", "bicycleLane", "border", "restricted_area"}
_CROSSABLE = {"dashed", "dashed_dashed", "broad_dashed", "unknown", "no_marking"}
_WIDEST_JOINT = 3.0  # m between a lanelet's end and its successor's start
_UNJOINED = f"links dropped for joining a lane to itself, or ends over {_WIDEST_JOINT:g} m apart"


def road_from_network(
    network: Any, name: str, source_ids: Mapping[int, str], remarks: Remarks
) -> RoadMap:
    """Keep the lanelets that cars use, and only those links that can be driven."""
    lanelets = {
        lanelet.lanelet_id: lanelet
        for lanelet in sorted(network.lanelets, key=lambda lanelet: lanelet.lanelet_id)
        if not {kind.value for kind in lanelet.lanelet_type} & _NOT_FOR_CARS
    }
    for lanelet in lanelets.values():
        if not np.isfinite([lanelet.left_vertices[:, :2], lanelet.right_vertices[:, :2]]).all():
            raise InputError(f"{name}: lanelet {lanelet.lanelet_id} has a point that is not finite")
    if not any(lanelet.distance[-1] > 0 for lanelet in lanelets.values()):
        raise InputError(f"{name}: no drivable route: the map has no lanelet for cars")

    successors = {i: set(lanelet.successor) for i, lanelet in lanelets.items()}
    for i, lanelet in lanelets.items():
        for predecessor in lanelets.keys() & lanelet.predecessor:
            successors[predecessor].add(i)
    lanes = {
        i: Lane(
            id=i,
            left_bound=np.array(lanelet.left_vertices[:, :2], dtype=np.float64),
            right_bound=np.array(lanelet.right_vertices[:, :2], dtype=np.float64),
            successors=tuple(
                after
                for after in sorted(successors[i] & lanelets.keys())
                if _are_joined(lanelet, lanelets[after])
            ),
            left=_neighbour(lanelet, LEFT, lanelets),
            right=_neighbour(lanelet, RIGHT, lanelets),
            alongside=_alongside(lanelet, lanelets),
            speed_limit=_speed_limit(lanelet, network, name),
            has_priority=rules.has_priority(lanelet, network),
        )
        for i, lanelet in lanelets.items()
    }
    lanes = {
        i: replace(lane, stop_lines=rules.stop_lines(lane, lanes, network))
        for i, lane in lanes.items()
    }
    for i, lane in lanes.items():
        for after in sorted((successors[i] & lanelets.keys()) - set(lane.successors)):
            link = f"{source_ids.get(i, i)} to {source_ids.get(after, after)}"
            remarks.add("flaw", _UNJOINED, link)
    _remark_unused(network, remarks)
    return RoadMap(
        declared_junctions=rules.intersections(network),
        name=name,
        source_ids=source_ids,
        lanes=with_junctions(lanes, rules.declared_junctions(network)),
        crosswalks=rules.crosswalks(network),
    )


def _remark_unused(network: Any, remarks: Remarks) -> None:
    for lanelet in network.lanelets:
        for kind in sorted({kind.value for kind in lanelet.lanelet_type} & _NOT_FOR_CARS):
            if kind != "crosswalk":
                remarks.add("left_out", f"lanelets of the type {kind}", lanelet.lanelet_id)
    for sign in network.traffic_signs:
        for name in (one.traffic_sign_element_id.name for one in sign.traffic_sign_elements):
            if name not in {"MAX_SPEED", *rules.SIGNS, *rules.PRIORITY_SIGNS}:
                remarks.add("left_out", f"signs of the type {name}", sign.traffic_sign_id)


def _are_joined(lanelet: Any, after: Any) -> bool:
    gap = math.dist(lanelet.center_vertices[-1, :2], after.center_vertices[0, :2])
    return gap <= _WIDEST_JOINT and after is not lanelet


def _alongside(lanelet: Any, lanelets: dict[int, Any]) -> tuple[int, ...]:
    sides = (
        (lanelet.adj_left, lanelet.adj_left_same_direction),
        (lanelet.adj_right, lanelet.adj_right_same_direction),
    )
    return tuple(i for i, is_same_way in sides if is_same_way and i in lanelets)


def _neighbour(lanelet: Any, side: int, lanelets: dict[int, Any]) -> int | None:
    word = "left" if side == LEFT else "right"
    neighbour: int | None = getattr(lanelet, f"adj_{word}")
    can_change = (
        neighbour in lanelets
        and neighbour != lanelet.lanelet_id
        and getattr(lanelet, f"adj_{word}_same_direction")
        and getattr(lanelet, f"line_marking_{word}_vertices").value in _CROSSABLE
    )
    return neighbour if can_change else None


def _speed_limit(lanelet: Any, network: Any, name: str) -> float | None:
    limits = []
    for sign in filter(None, map(network.find_traffic_sign_by_id, lanelet.traffic_signs)):
        for element in sign.traffic_sign_elements:
            if element.traffic_sign_element_id.name == "MAX_SPEED" and element.additional_values:
                try:
                    limits.append(float(element.additional_values[0]))
                except ValueError as error:
                    raise InputError(
                        f"{name}: sign {sign.traffic_sign_id} has the speed limit "
                        f"{element.additional_values[0]!r}, which is not a number of m/s"
                    ) from error
    return min((limit for limit in limits if 0 < limit < math.inf), default=None)

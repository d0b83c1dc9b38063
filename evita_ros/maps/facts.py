"""What was understood of a map: counts, junctions, lights' phases, limits, and what is amiss."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from apollo_bridge.mapmodel.remarks import Link, Remark
from evita_ros.core.junctions import Movement, declared_id, junction_ids, junctions_of
from evita_ros.core.lazy import nx
from evita_ros.core.places import place_at
from evita_ros.core.road import RoadMap
from evita_ros.core.signals import signal_plan
from evita_ros.core.turns_on_red import turns_on_red
from evita_ros.maps.flaws import flaws_of
from evita_ros.maps.reading import MapFile
from evita_ros.maps.side import side_name


def map_facts(map_file: MapFile, name: str) -> dict[str, Any]:
    """What `evita map --json` prints."""
    road, junctions = map_file.road, _junctions(map_file)
    counts = {
        "lanes": len(road.lanes),
        "junctions": len({tuple(one["lanes"]) for one in junctions if one["lanes"]}),
        **{
            f"{kind}s": len({line.id for line in road.stop_lines if line.kind == kind})
            for kind in ("light", "stop_sign", "yield_sign")
        },
        "crosswalks": len(road.crosswalks),
    }
    # Of a fault that both a format's reader and `flaws_of` see, the reader's word stands.
    told = {remark.code.name for remark in map_file.remarks}
    remarks = [*map_file.remarks, *(one for one in flaws_of(road) if one.code.name not in told)]
    lanes = {road.source_ids.get(i, str(i)): i for i in road.lanes}
    return {
        "map": name,
        "counts": counts,
        "traffic_side": side_name(road),
        "traffic_side_source": road.side_source,
        "junctions": junctions,
        "permissive_phases": _permissive_phases(road),
        "turns_on_red": sorted(map(list, turns_on_red(road, "by_map"))),
        "names": dict(road.source_ids),
        "speed_limits": _speed_limits(road),
        "other_lanes": _other_lanes(road),
        "left_out": [_entry(one) for one in remarks if one.kind == "left_out"],
        "defects": [
            _entry(one) | {"lanes": _lanes_of(one, lanes), "is_loss": one.kind == "loss"}
            for one in remarks
            if one.kind != "left_out"
        ],
    }


def _permissive_phases(road: RoadMap) -> list[list[list[int]]]:
    plan = signal_plan(road)
    return [
        [sorted(light for group in phase for light in group) for phase in cycle]
        for cycle in plan.permissive_cycles
        if cycle not in plan.cycles
    ]


def _speed_limits(road: RoadMap) -> list[dict[str, Any]]:
    lanes = defaultdict(list)
    for i, lane in road.lanes.items():
        lanes[lane.speed_limit and round(lane.speed_limit, 2)].append(i)
    limits = sorted(lanes, key=lambda limit: limit or math.inf)
    return [{"limit": limit, "lanes": lanes[limit]} for limit in limits]


def _other_lanes(road: RoadMap) -> list[dict[str, Any]]:
    lanes = defaultdict(list)
    for i, lane in road.other_lanes.items():
        lanes[lane.use, tuple(sorted(lane.users | lane.users_against))].append(i)
    return [{"use": use, "users": [*who], "lanes": lanes[use, who]} for use, who in sorted(lanes)]


def _entry(remark: Remark) -> dict[str, Any]:
    return {"what": remark.text, "ids": list(remark.elements)}


def _lanes_of(remark: Remark, lanes: Mapping[str, int]) -> list[int]:
    ends = (one if isinstance(one, Link) else (one,) for one in remark.subjects)
    names = dict.fromkeys(name for both in ends for name in both)
    return [lanes[name] for name in names if name in lanes]


def _ways_by_junction(road: RoadMap) -> list[list[Movement]]:
    """As the file declares them, whichever of their ways touch; the rest by which do."""
    touching, found = nx.utils.groups(junction_ids(road)), defaultdict(list)
    for way in junctions_of(road).movements:
        declared = declared_id(road, set(way.lanes))
        if declared is None:
            declared = declared_id(road, touching[way.junction])
        found[declared, way.junction if declared is None else None].append(way)
    return list(found.values())


def _junctions(map_file: MapFile) -> list[dict[str, Any]]:
    """One whose lights have several cycles is listed with each."""
    road, rows = map_file.road, list[dict[str, Any]]()
    cycles = [
        [{light for group in phase for light in group} for phase in cycle]
        for cycle in signal_plan(road).cycles
    ]
    unplaced = list(cycles)
    for ways in _ways_by_junction(road):
        lanes = {lane for way in ways for lane in way.lanes}
        lines = [line for way in ways for _, line in way.stop_lines]
        lights = {line.id for line in lines if line.kind == "light"}
        own = [cycle for cycle in cycles if any(phase & lights for phase in cycle)]
        unplaced = [other for other in unplaced if other not in own]
        x, y = np.concatenate([way.points for way in ways]).mean(axis=0).round(1).tolist()
        rows += (
            {
                "id": declared_id(road, lanes),
                "place": place_at(road, min(lanes), x, y),
                "x": x,
                "y": y,
                "lanes": sorted(lanes),
                "signs": {line.id: line.kind for line in lines if line.kind != "light"},
                "phases": [_phase(phase & lights, ways, road) for phase in cycle],
            }
            for cycle in own or [[]]
        )
    for cycle in unplaced:  # lights on the open road, as at a crosswalk
        x, y = road.point_at(next(on.position for on in road.stop_lines if on.id in cycle[0]))
        place = {"id": None, "place": None, "x": round(x, 1), "y": round(y, 1)}
        phases = [_phase(phase, [], road) for phase in cycle]
        rows.append({**place, "lanes": [], "signs": {}, "phases": phases})
    return rows


def _phase(lights: set[int], ways: list[Movement], road: RoadMap) -> dict[str, list[int]]:
    served = {
        way.lanes[0] if way.approach is None else way.approach
        for way in ways
        if any(line.id in lights for _, line in way.stop_lines)
    } or {line.position.lane for line in road.stop_lines if line.id in lights}
    return {"lights": sorted(lights), "lanes": sorted(served)}

"""The two files of `evita convert`: CommonRoad XML, and the table of its ids."""

import contextlib
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from lxml import etree

from apollo_bridge import Drive, HdMap, VehicleShape, to_commonroad
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import goal_area
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.vehicle import VehicleState
from evita_ros.export.commonroad import planning_problem
from evita_ros.export.commonroad_map import CommonRoadMap
from evita_ros.files.whole_file import DRAFT_PREFIX
from evita_ros.local_paths import short_names
from evita_ros.maps.reading import map_format, read_model
from evita_ros.maps.remarks import listing
from evita_ros.maps.road import road_of

TABLE_SUFFIX = ".ids.json"
_PLACEHOLDERS = "the planning problem is a placeholder, and lights have no cycle"
_MAP_KINDS = ("lane", "junction", "light", "stop_sign", "yield_sign", "crosswalk")
_Elements = Mapping[int, tuple[str, str]]  # the kind and the map's own id, by CommonRoad id


@contextlib.contextmanager
def _drafts(to: Path) -> Iterator[tuple[Path, Path]]:
    """Of the file and its table, so that a full disk leaves no half file and spoils no old one."""
    table_file = to.with_suffix(TABLE_SUFFIX)
    to.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=to.parent, prefix=DRAFT_PREFIX) as folder:
        xml_draft, table_draft = Path(folder, to.name), Path(folder, table_file.name)
        yield xml_draft, table_draft
        table_draft.replace(table_file)
        xml_draft.replace(to)


def write_other_map(path: Path, to: Path) -> dict[str, Any]:
    remarks, name = Remarks(), map_format(path)
    model = read_model(path, remarks)
    road = road_of(model, str(path), remarks)
    written = CommonRoadMap.of_model(model, name, f"{name}; {_PLACEHOLDERS}")
    xml = written.xml([_placeholder(road, written.first_free_id)])
    elements = {i: (kind, road.source_ids.get(i, str(i))) for kind, i in _elements(road)}
    with _drafts(to) as (xml_draft, table_draft):
        xml_draft.write_bytes(xml)
        table_draft.write_text(json.dumps(_id_table(elements), indent=1) + "\n")
    notes = [
        listing(f"left out: {one.text}" if one.kind == "left_out" else one.text, one.elements)
        for one in remarks.all()
    ]
    return _report(to, elements, [_PLACEHOLDERS, *notes])


def _placeholder(road: RoadMap, number: int) -> object:
    """The XSD demands one."""
    lane, car = max(road.lanes.values(), key=lambda lane: lane.length), DrivingSettings()
    x, y = lane.point_at(lane.length / 4)
    start = VehicleState(
        id=number,
        x=x,
        y=y,
        heading=lane.heading_at(lane.length / 4),
        speed=0.0,
        length=car.vehicle_length,
        width=car.vehicle_width,
    )
    goal = goal_area(road, LanePosition(lane.id, 3 * lane.length / 4))
    return planning_problem(number, start, goal, car.max_steps)


def _elements(road: RoadMap) -> Iterator[tuple[str, int]]:
    yield from (("lane", i) for i in road.lanes)
    yield from (("crosswalk", i) for i in road.crosswalks)
    yield from ((line.kind, line.id) for line in road.stop_lines)
    yield from (("junction", i) for i in road.declared_junctions)


def _report(to: Path, elements: _Elements, notes: list[str]) -> dict[str, Any]:
    kinds = Counter(kind for kind, _ in elements.values())
    return {
        "file": str(to),
        "id_table": str(to.with_suffix(TABLE_SUFFIX)),
        "counts": {f"{kind}s": kinds[kind] for kind in _MAP_KINDS},
        "drive": None,
        "undeclared_links": [],
        "notes": notes,
    }


def write_apollo(hd_map: HdMap, drive: Drive | None, to: Path) -> dict[str, Any]:
    """Write both files, and return what there is to say about them."""
    elements = {
        number: ("light" if kind == "signal" else kind, name)
        for number, (kind, name) in hd_map.apollo_ids.items()
    }
    scene = to_commonroad(hd_map, drive)
    with _drafts(to) as (xml_draft, table_draft):
        file_notes = scene.write_xml(xml_draft)
        # The file can lack obstacles of the scene, as its notes say.
        written = map(int, etree.fromstring(xml_draft.read_bytes()).xpath("dynamicObstacle/@id"))
        track_of_obstacle = {id_: scene.track_of_obstacle[id_] for id_ in written}
        table = _id_table(elements)
        table |= _obstacle_table(drive, track_of_obstacle) if drive else {}
        table_draft.write_text(json.dumps(table, indent=1) + "\n")

    notes = [*hd_map.notes, *(drive.notes if drive else ()), *scene.notes, *file_notes]
    if drive and any(recording.track is not None for recording in drive.recordings):
        car = VehicleShape()
        notes.append(f"a recording vehicle is taken to be {car.length} m by {car.width} m")
    return _report(to, elements, notes) | {
        "drive": drive and _drive_counts(drive, set(track_of_obstacle.values())),
        "undeclared_links": hd_map.undeclared_links,
    }


def _id_table(elements: _Elements) -> dict[str, object]:
    by_kind: dict[str, dict[str, int]] = defaultdict(dict)
    for number, (kind, name) in elements.items():
        by_kind[kind][name] = number
    return {"format": 1, "commonroad_ids": by_kind, "source_ids": dict(elements)}


def _obstacle_table(drive: Drive, track_of_obstacle: dict[int, int]) -> dict[str, object]:
    """A road user that was out of sight for a while is several obstacles."""
    obstacles: dict[int | None, list[int]] = defaultdict(list)
    for id_, track in track_of_obstacle.items():
        obstacles[track].append(id_)
    names = short_names(str(recording.path) for recording in drive.recordings)
    records = [
        {
            "path": names[str(recording.path)],
            "own_obstacles": obstacles[recording.track],
            "obstacles_of_perception_id": {
                id_: obstacles[track] for id_, track in recording.track_of_perception_id.items()
            },
        }
        for recording in drive.recordings
    ]
    return {"start_time": drive.start_time, "records": records}


def _drive_counts(drive: Drive, tracks: set[int]) -> dict[str, int]:
    kinds = Counter(drive.tracks[index].kind for index in tracks)
    return {
        "records": len(drive.recordings),
        "steps": drive.num_steps,
        "vehicles": kinds["vehicle"],
        "pedestrians": kinds["pedestrian"],
        "bicycles": kinds["bicycle"],
        "other_obstacles": kinds["unknown"],
        "colour_changes": sum(
            "unknown" not in (before, after)
            for changes in drive.lights.values()
            for (_, before), (_, after) in pairwise(changes)
        ),
    }

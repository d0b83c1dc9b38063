"""A Lanelet2 or OpenDRIVE map as a CommonRoad file of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import goal_area
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.vehicle import VehicleState
from evita_ros.export.commonroad import planning_problem, valid_xml
from evita_ros.maps.commonroad.document import open_tree
from evita_ros.maps.reading import prepared, read_map_document
from evita_ros.maps.remarks import listing

_PLACEHOLDERS = "the planning problem is a placeholder, and lights have no cycle"


@dataclass(frozen=True, slots=True, kw_only=True)
class ConvertedMap:
    """`elements` has, for each CommonRoad id, the element's kind and its id in the map's file."""

    xml: bytes
    elements: dict[int, tuple[str, str]]
    notes: list[str]


def convert_map(path: Path) -> ConvertedMap:
    document = read_map_document(path)
    scene, _ = open_tree(document.root, path)
    map_file = prepared(document, scene.lanelet_network, path)
    road, source = map_file.road, f"{document.root.get('source')}; {_PLACEHOLDERS}"
    problem = _placeholder(road, scene.generate_object_id())
    return ConvertedMap(
        xml=valid_xml(scene, [problem], "", "", source, date=document.root.get("date")),
        elements={i: (kind, road.source_ids.get(i, str(i))) for kind, i in _elements(road)},
        notes=[
            _PLACEHOLDERS,
            *(
                "left out: " * (one.kind == "left_out") + listing(one.text, one.elements)
                for one in map_file.remarks
            ),
        ],
    )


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


def _elements(road: RoadMap) -> Iterable[tuple[str, int]]:
    yield from (("lane", i) for i in road.lanes)
    yield from (("crosswalk", i) for i in road.crosswalks)
    yield from ((line.kind, line.id) for line in road.stop_lines)
    yield from (("junction", i) for i in road.declared_junctions)

"""Draw the bundled maps: `python maps/build.py` writes the .xml files beside it."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from commonroad.common.common_lanelet import LaneletType, LineMarking
from commonroad.common.common_scenario import FileInformation
from commonroad.scenario.lanelet import Lanelet
from commonroad.scenario.scenario import Scenario, ScenarioID, Tag
from commonroad.scenario.traffic_sign import TrafficSign, TrafficSignElement, TrafficSignIDZamunda

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.core.road import LanePosition
from evita_ros.core.scenario import goal_area
from evita_ros.core.vehicle import VehicleState
from evita_ros.export.commonroad import planning_problem
from evita_ros.export.commonroad_map import CommonRoadMap
from evita_ros.maps.commonroad.reading import model_of
from evita_ros.maps.road import road_of

WIDTH = 3.6  # m


@dataclass
class Sketch:
    """Lanes are laid out along (s) and to the left of (d) a spine that swings gently."""

    name: str
    tag: Tag
    speed_limit: float
    swing: float = 0.0
    wavelength: float = 400.0
    lanelets: dict[int, Lanelet] = field(default_factory=dict)

    def _points(self, s: Floats, d: Floats) -> Floats:
        wave = 2 * np.pi / self.wavelength
        heading = np.arctan(self.swing * wave * np.cos(wave * s))
        y = self.swing * np.sin(wave * s)
        return np.column_stack([s - d * np.sin(heading), y + d * np.cos(heading)]).round(3)

    def lane(
        self, number: int, s: tuple[float, float], d: tuple[float, float], *after: int
    ) -> None:
        """From s[0] to s[1], easing from d[0] to d[1], in lane widths."""
        share = np.linspace(0, 1, int(abs(s[1] - s[0]) / 5) + 1)
        along = s[0] + share * (s[1] - s[0])
        across = WIDTH * (d[0] + (d[1] - d[0]) * share**2 * (3 - 2 * share))
        half = np.sign(s[1] - s[0]) * WIDTH / 2
        left, right = self._points(along, across + half), self._points(along, across - half)
        self.lanelets[number] = Lanelet(
            left,
            (left + right) / 2,
            right,
            number,
            successor=list(after),
            line_marking_left_vertices=LineMarking.SOLID,
            line_marking_right_vertices=LineMarking.SOLID,
            lanelet_type={LaneletType.HIGHWAY if self.tag == Tag.HIGHWAY else LaneletType.COUNTRY},
        )

    def side_by_side(self, *numbers: int) -> None:
        """Lanes of one direction, from left to right."""
        for left, right in pairwise(numbers):
            one, other = self.lanelets[left], self.lanelets[right]
            one.adj_right, one.adj_right_same_direction = right, True
            other.adj_left, other.adj_left_same_direction = left, True
            one._line_marking_right_vertices = LineMarking.DASHED
            other._line_marking_left_vertices = LineMarking.DASHED

    def opposite(self, first: int, second: int) -> None:
        for own, other in ((first, second), (second, first)):
            self.lanelets[own].adj_left, self.lanelets[own].adj_left_same_direction = other, False

    def xml(self) -> bytes:
        scene = Scenario(
            0.1, ScenarioID(map_name=self.name.title().replace("_", "")), tags={self.tag}
        )
        for lanelet in self.lanelets.values():
            for successor in lanelet.successor:
                self.lanelets[successor].add_predecessor(lanelet.lanelet_id)
        scene.add_objects(list(self.lanelets.values()))
        limit = TrafficSignElement(TrafficSignIDZamunda.MAX_SPEED, [str(self.speed_limit)])
        first = self.lanelets[1]
        sign = TrafficSign(900, [limit], {1}, first.right_vertices[0], virtual=True)
        scene.add_objects(sign, set(self.lanelets))

        # The XSD demands a planning problem. A campaign ignores it.
        road = road_of(model_of(scene.lanelet_network, self.name, Remarks()), self.name, Remarks())
        lane = road.lanes[1]
        (x, y), heading = lane.point_at(5.0), lane.heading_at(5.0)
        start = VehicleState(id=1, x=x, y=y, heading=heading, speed=5.0, length=4.5, width=1.6)
        problem = planning_problem(
            901, start, goal_area(road, LanePosition(1, lane.length - 5)), 200
        )
        scene.file_information = FileInformation(
            author="EVITA for ROS 2", affiliation="", source="maps/build.py"
        )
        return CommonRoadMap(scene).xml([problem])


def highway() -> Sketch:
    """Three lanes, and a weaving lane from an entry ramp to an exit ramp."""
    sketch = Sketch("highway", Tag.HIGHWAY, speed_limit=27.78, swing=3.0, wavelength=600.0)
    for index, s in enumerate([(0, 90), (90, 220), (220, 320)]):
        for row in (1, 2, 3):
            number = 10 * index + row
            sketch.lane(number, s, (3 - row, 3 - row), *([number + 10] if index < 2 else []))
    sketch.lane(4, (10, 90), (-3.5, -1), 14)
    sketch.lane(14, (90, 220), (-1, -1), 24)
    sketch.lane(24, (220, 300), (-1, -3.5))
    for numbers in ((1, 2, 3), (11, 12, 13, 14), (21, 22, 23)):
        sketch.side_by_side(*numbers)
    return sketch


def merge() -> Sketch:
    """A side road joins the right one of two lanes, and then the two become one."""
    sketch = Sketch("merge", Tag.MERGING_LANES, speed_limit=22.22)
    sketch.lane(1, (0, 100), (1, 1), 11)
    sketch.lane(2, (0, 100), (0, 0), 12)
    sketch.lane(3, (10, 100), (-4, 0), 12)
    sketch.lane(11, (100, 160), (1, 1), 21)
    sketch.lane(12, (100, 160), (0, 0), 22)
    sketch.lane(21, (160, 200), (1, 0), 31)
    sketch.lane(22, (160, 200), (0, 0), 31)
    sketch.lane(31, (200, 250), (0, 0))
    sketch.side_by_side(1, 2)
    sketch.side_by_side(11, 12)
    return sketch


def weave() -> Sketch:
    """Between two loops of a cloverleaf: those who enter and those who leave must swap lanes."""
    sketch = Sketch("weave", Tag.HIGHWAY, speed_limit=16.67)
    sketch.lane(1, (0, 50), (0, 0), 11)
    sketch.lane(2, (0, 50), (-2.5, -1), 12)
    sketch.lane(11, (50, 100), (0, 0), 21)
    sketch.lane(12, (50, 100), (-1, -1), 22)
    sketch.lane(21, (100, 140), (0, 0))
    sketch.lane(22, (100, 140), (-1, -2.2))
    sketch.side_by_side(11, 12)
    return sketch


def two_way() -> Sketch:
    """A winding road with one lane each way, and a stretch with a second one to pass in."""
    sketch = Sketch("two_way", Tag.TWO_LANE, speed_limit=19.44, swing=9.0, wavelength=220.0)
    stations = [0, 45, 80, 160, 195, 240]
    for first, side, points in ((1, -1, stations), (11, 1, stations[::-1])):
        inner, outer = side * 0.5, side * 1.5
        spans = list(pairwise(points))
        followers = [(first + 1, first + 5), (first + 2,), (first + 3,), (first + 4,), ()]
        for index, (span, after) in enumerate(zip(spans, followers, strict=True)):
            sketch.lane(first + index, span, (inner, inner), *after)
        sketch.lane(first + 5, spans[1], (inner, outer), first + 6)
        sketch.lane(first + 6, spans[2], (outer, outer), first + 7)
        sketch.lane(first + 7, spans[3], (outer, inner), first + 4)
        sketch.side_by_side(first + 2, first + 6)
    for index in range(5):
        sketch.opposite(1 + index, 15 - index)
    return sketch


if __name__ == "__main__":
    for drawn in (highway(), merge(), weave(), two_way()):
        (Path(__file__).parent / f"{drawn.name}.xml").write_bytes(drawn.xml())

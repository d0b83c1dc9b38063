"""Draw the town: `python maps/build_town.py` writes town/base_map.bin and town.xml beside it.

The Apollo map is written with Apollo's full schema, from the `dev` extra, as Apollo needs fields
that apollo_bridge does not read. The CommonRoad file is its conversion.
"""

import math
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import shapely
from apollo_modules.modules.common_msgs.map_msgs.map_lane_pb2 import Lane
from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map
from google.protobuf.message import Message

from apollo_bridge import read_map, to_commonroad
from apollo_bridge.units import Floats

WIDTH = 3.5  # m
KERB_RADIUS = 7.25  # m, so that a right turn's centre line has 9 m
CROSSWALK = (1.0, 4.0)  # m from the stop line to its near and far edge
ARM_LENGTH = 80.0  # m
MAIN_LIMIT, SIDE_LIMIT = 13.41, 11.18  # m/s: 30 and 25 mph
COMPASS = {"east": (1.0, 0.0), "north": (0.0, 1.0), "west": (-1.0, 0.0), "south": (0.0, -1.0)}


@dataclass(frozen=True)
class Junction:
    name: str
    centre: tuple[float, float]
    lanes_each_way: dict[str, int]  # by arm
    control: str  # the list of Apollo's map that holds it
    controlled_arms: tuple[str, ...] = tuple(COMPASS)

    def point(self, arm: str, inward: float, rightward: float) -> Floats:
        """As seen by a driver who arrives on the arm, from the middle of the road's stop line."""
        crossing = max(
            count for other, count in self.lanes_each_way.items() if turn_sign(arm, other)
        )
        reach = crossing * WIDTH + KERB_RADIUS + CROSSWALK[1]
        outward = np.array(COMPASS[arm])
        return self.centre + outward * (reach - inward) + left_of(outward) * rightward


JUNCTIONS = (
    Junction("lights", (0, 0), {"east": 2, "north": 1, "west": 2, "south": 1}, "signal"),
    Junction("stops", (0, 120), {"east": 1, "north": 1, "west": 1, "south": 1}, "stop_sign"),
    Junction("tee", (120, 120), {"east": 1, "north": 1, "west": 1}, "yield", ("north",)),
)
JOINED_ARMS = ((("lights", "north"), ("stops", "south")), (("stops", "east"), ("tee", "west")))


def left_of(direction: Floats) -> Floats:
    return direction[..., ::-1] * (-1, 1)


def turn_sign(entry: str, exit_: str) -> int:
    """1 for a left turn from one arm to another, -1 for a right turn, else 0."""
    return round(left_of(-np.array(COMPASS[entry])) @ COMPASS[exit_])


def straight(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """Points, and the direction at each."""
    length = math.dist(start, end)
    points = np.linspace(start, end, math.ceil(length / 10) + 1)
    return points, np.tile((end - start) / length, (len(points), 1))


def turn(start: Floats, ahead: Floats, end: Floats, sign: int) -> tuple[Floats, Floats]:
    """Straight over the crosswalks, with the widest quarter circle that fits between them."""
    after = sign * left_of(ahead)
    legs = (end - start) @ ahead, (end - start) @ after
    radius = min(legs) - CROSSWALK[1]
    pivot = start + ahead * (legs[0] - radius) + after * radius
    angles = np.linspace(0, math.pi / 2, 16)[:, np.newaxis]
    arc = pivot + radius * (ahead * np.sin(angles) - after * np.cos(angles))
    directions = ahead * np.cos(angles) + after * np.sin(angles)
    return np.vstack([start, arc, end]), np.vstack([ahead, directions, after])


def fields_of(points: Floats) -> list[dict[str, float]]:
    return [{"x": x, "y": y, "z": 0.0} for x, y in (np.round(points, 3) + 0.0).tolist()]


def length_of(points: Floats) -> float:
    return round(shapely.LineString(points).length, 3)


def curve(points: Floats) -> dict[str, object]:
    line = fields_of(points)
    segment = {"s": 0, "start_position": line[0], "length": length_of(points)}
    return {"segment": [{"line_segment": {"point": line}, **segment}]}


class Town:
    def __init__(self) -> None:
        self.map = Map(header={"version": b"1", "district": b"town", "vendor": b"evita_ros"})
        self.centres: dict[str, shapely.LineString] = {}
        # By junction and arm, from the middle of the road to its kerb.
        self.arriving: dict[tuple[str, str], list[Lane]] = {}
        self.leaving: dict[tuple[str, str], list[Lane]] = {}

    def lane(self, name: str, path: tuple[Floats, Floats], limit: float, *paints: str) -> Lane:
        """With the paint on its left and right, or with none inside a junction."""
        centre, directions = path
        length = length_of(centre)
        samples = [{"s": s, "width": WIDTH / 2} for s in (0, length)]
        sides = {}
        for side, sign, paint in zip(
            ("left", "right"), (1, -1), paints or ("UNKNOWN",) * 2, strict=True
        ):
            points = centre + left_of(directions) * sign * WIDTH / 2
            sides[f"{side}_sample"] = samples
            sides[f"{side}_boundary"] = {
                "curve": curve(points),
                "length": length_of(points),
                "virtual": not paints,
                "boundary_type": [{"s": 0, "types": [paint]}],
            }
        self.centres[name] = shapely.LineString(centre)
        return self.map.lane.add(
            id={"id": name},
            central_curve=curve(centre),
            length=length,
            speed_limit=limit,
            type="CITY_DRIVING",
            turn="NO_TURN",
            direction="FORWARD",
            **sides,
        )

    def road(self, name: str, lanes: list[Lane]) -> Message:
        section = {"id": {"id": "1"}, "lane_id": [lane.id for lane in lanes]}
        return self.map.road.add(id={"id": name}, section=[section], type="CITY_ROAD")

    def street(self, junction: Junction, arm: str, far_end: Floats) -> None:
        count, mouth = junction.lanes_each_way[arm], junction.point(arm, 0, 0)
        lines = ["DOUBLE_YELLOW", *["DOTTED_WHITE"] * (count - 1), "CURB"]
        limit = MAIN_LIMIT if count > 1 else SIDE_LIMIT
        name = f"{junction.name}_{arm}"
        ways = {"in": straight(far_end, mouth), "out": straight(mouth, far_end)}
        arriving, leaving = (
            [
                self.lane(
                    f"{name}_{way}_{row + 1}",
                    (middle - left_of(directions) * (row + 0.5) * WIDTH, directions),
                    limit,
                    *lines[row : row + 2],
                )
                for row in range(count)
            ]
            for way, (middle, directions) in ways.items()
        )
        for lanes, oncoming in ((arriving, leaving), (leaving, arriving)):
            lanes[0].left_neighbor_reverse_lane_id.append(oncoming[0].id)
            for row in range(1, count):
                lanes[row - 1].right_neighbor_forward_lane_id.append(lanes[row].id)
                lanes[row].left_neighbor_forward_lane_id.append(lanes[row - 1].id)
        self.road(name, arriving + leaving)
        self.arriving[junction.name, arm], self.leaving[junction.name, arm] = arriving, leaving

    def movements(self, junction: Junction, entry: str, exit_: str) -> list[Lane]:
        """Left from the inner lane, right from the outer one, and straight on from all."""
        arriving, leaving = self.arriving[junction.name, entry], self.leaving[junction.name, exit_]
        sign = turn_sign(entry, exit_)
        pairs = {1: [(arriving[0], leaving[0])], -1: [(arriving[-1], leaving[-1])]}
        lanes = []
        for row, (before, after) in enumerate(
            pairs.get(sign) or zip(arriving, leaving, strict=True)
        ):
            start = np.array(self.centres[before.id.id].coords[-1])
            end = np.array(self.centres[after.id.id].coords[0])
            lane = self.lane(
                f"{junction.name}_{entry}_to_{exit_}_{row + 1}",
                turn(start, -np.array(COMPASS[entry]), end, sign) if sign else straight(start, end),
                min(before.speed_limit, after.speed_limit),
            )
            lane.turn = {1: Lane.LEFT_TURN, 0: Lane.NO_TURN, -1: Lane.RIGHT_TURN}[sign]
            lane.junction_id.id = junction.name
            for first, second in ((before, lane), (lane, after)):
                first.successor_id.append(second.id)
                second.predecessor_id.append(first.id)
            lanes.append(lane)
        self.road(f"{junction.name}_{entry}_to_{exit_}", lanes).junction_id.id = junction.name
        return lanes

    def overlap(self, *objects: tuple[Message, dict[str, object]]) -> None:
        name = "_".join(["overlap", *(element.id.id for element, _ in objects)])
        self.map.overlap.add(
            id={"id": name}, object=[{"id": element.id, **info} for element, info in objects]
        )
        for element, _ in objects:
            element.overlap_id.add(id=name)

    def stretch(
        self, lane: Lane, area: shapely.Geometry, *, is_merge: bool = False
    ) -> tuple[Lane, dict[str, object]]:
        """The part of a lane that lies in an area, as one side of an overlap."""
        centre = self.centres[lane.id.id]
        inside = shapely.points(shapely.get_coordinates(centre.intersection(area)))
        along = centre.project(inside).round(2).tolist()
        info = {"start_s": min(along), "end_s": min(max(along), lane.length), "is_merge": is_merge}
        return lane, {"lane_overlap_info": info}

    def control(self, junction: Junction, arm: str, lanes: list[Lane], area: Message) -> None:
        width = junction.lanes_each_way[arm] * WIDTH
        line = np.array([junction.point(arm, 0, 0), junction.point(arm, 0, width)])
        kind = {"yield": "yield_sign"}.get(junction.control, junction.control)
        control = getattr(self.map, junction.control).add(
            id={"id": f"{kind}_{arm}"}, stop_line=[curve(line)]
        )
        if kind == "stop_sign":
            control.type = control.FOUR_WAY
        if kind == "signal":
            control.type = control.MIX_3_VERTICAL
            post, outer = fields_of([junction.point(arm, 0, width + gap) for gap in (0.5, 1.0)])
            for corner, z in ((post, 4.5), (outer, 4.5), (outer, 3.0), (post, 3.0)):
                control.boundary.point.add(**corner | {"z": z})
            (middle,) = fields_of([junction.point(arm, 0, width + 0.75)])
            for lamp, z in enumerate((4.25, 3.75, 3.25)):
                location = middle | {"z": z}
                control.subsignal.add(id={"id": str(lamp)}, type="CIRCLE", location=location)
        own_side = control, {f"{kind}_overlap_info": {}}
        self.overlap((area, {"junction_overlap_info": {}}), own_side)
        for lane in lanes:
            self.overlap(self.stretch(lane, shapely.LineString(line).buffer(0.5)), own_side)

    def crosswalk(self, junction: Junction, arm: str, lanes: list[Lane]) -> None:
        reach = junction.lanes_each_way[arm] * WIDTH + 1.0  # It ends on the pavement.
        near, far = CROSSWALK
        corners = [(near, -reach), (near, reach), (far, reach), (far, -reach)]
        outline = shapely.Polygon([junction.point(arm, *corner) for corner in corners])
        crosswalk = self.map.crosswalk.add(
            id={"id": f"crosswalk_{junction.name}_{arm}"},
            polygon={"point": fields_of(outline.exterior.coords[:-1])},
        )
        for lane in lanes:
            if self.centres[lane.id.id].intersects(outline):
                own_side = crosswalk, {"crosswalk_overlap_info": {}}
                self.overlap(self.stretch(lane, outline), own_side)

    def junction(self, junction: Junction) -> None:
        arms = junction.lanes_each_way
        lanes_from: dict[str, list[Lane]] = {arm: [] for arm in arms}
        for entry, exit_ in permutations(arms, 2):
            lanes_from[entry] += self.movements(junction, entry, exit_)
        lanes = [lane for arm in arms for lane in lanes_from[arm]]

        corners = [
            junction.point(arm, 0, side * arms[arm] * WIDTH) for arm in arms for side in (-1, 1)
        ]
        area = self.map.junction.add(
            id={"id": junction.name}, polygon={"point": fields_of(corners)}
        )
        for lane in lanes:
            whole = self.stretch(lane, shapely.Polygon(corners))
            self.overlap(whole, (area, {"junction_overlap_info": {}}))
        for first, second in combinations(lanes, 2):
            one, other = (self.centres[lane.id.id] for lane in (first, second))
            if first.predecessor_id != second.predecessor_id and one.distance(other) < WIDTH / 2:
                is_merge = first.successor_id == second.successor_id
                self.overlap(
                    self.stretch(first, other.buffer(WIDTH / 2), is_merge=is_merge),
                    self.stretch(second, one.buffer(WIDTH / 2), is_merge=is_merge),
                )
        for arm in junction.controlled_arms:
            self.control(junction, arm, lanes_from[arm], area)
            self.crosswalk(junction, arm, lanes)


def draw() -> Map:
    town, by_name = Town(), {junction.name: junction for junction in JUNCTIONS}
    for near, far in JOINED_ARMS:
        town.street(by_name[near[0]], near[1], by_name[far[0]].point(far[1], 0, 0))
        town.arriving[far], town.leaving[far] = town.leaving[near], town.arriving[near]
    for junction in JUNCTIONS:
        for arm in junction.lanes_each_way:
            if (junction.name, arm) not in town.arriving:
                town.street(junction, arm, junction.point(arm, -ARM_LENGTH, 0))
        town.junction(junction)
    return town.map


def build(folder: Path) -> None:
    (folder / "town").mkdir(exist_ok=True)
    (folder / "town" / "base_map.bin").write_bytes(draw().SerializeToString())
    to_commonroad(read_map(folder / "town")).write_xml(folder / "town.xml")


if __name__ == "__main__":
    build(Path(__file__).parent)

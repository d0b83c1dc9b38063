"""Maps and records made with Apollo's full schema, so that they do not depend on ours."""

import math

import numpy as np
from apollo_modules.modules.common_msgs.chassis_msgs.chassis_pb2 import Chassis
from apollo_modules.modules.common_msgs.localization_msgs.localization_pb2 import (
    LocalizationEstimate,
)
from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map
from apollo_modules.modules.common_msgs.perception_msgs.perception_obstacle_pb2 import (
    PerceptionObstacle,
    PerceptionObstacles,
)
from apollo_modules.modules.common_msgs.perception_msgs.traffic_light_detection_pb2 import (
    TrafficLightDetection,
)
from apollo_modules.modules.common_msgs.planning_msgs.planning_pb2 import ADCTrajectory
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import (
    RoutingRequest,
    RoutingResponse,
)
from google.protobuf import text_format

from apollo_bridge import RecordWriter, read_map

START = 1_700_000_000.0
LENGTH, WIDTH, AXLE_TO_CENTRE = 4.933, 2.11, 1.4235
CHANNELS = {
    LocalizationEstimate: "/apollo/localization/pose",
    Chassis: "/apollo/canbus/chassis",
    PerceptionObstacles: "/apollo/perception/obstacles",
    TrafficLightDetection: "/apollo/perception/traffic_light",
    ADCTrajectory: "/apollo/planning",
    RoutingRequest: "/apollo/routing_request",
    RoutingResponse: "/apollo/routing_response",
}


def as_curve(points):
    return {"segment": [{"line_segment": as_polygon(points)}]}


def as_polygon(points):
    return {"point": [{"x": x, "y": y} for x, y in points]}


class MapBuilder:
    def __init__(self):
        self.message = Map()

    def lane(self, id_, points, successors=(), **fields):
        centre = np.array(points, dtype=float)
        ahead = np.gradient(centre, axis=0)
        leftward = 1.75 * ahead[:, ::-1] * [-1, 1] / np.hypot(*ahead.T)[:, None]
        defaults = {
            "type": "CITY_DRIVING",
            "central_curve": as_curve(centre),
            "left_boundary": {"curve": as_curve(centre + leftward)},
            "right_boundary": {"curve": as_curve(centre - leftward)},
            "successor_id": [{"id": successor} for successor in successors],
        }
        return self.message.lane.add(id={"id": id_}, **defaults | fields)

    def control(self, kind, id_, line, starts):
        """`starts` says how far along each of its lanes the control overlaps it."""
        lines = [as_curve(line)] if line else []
        control = getattr(self.message, kind).add(id={"id": id_}, stop_line=lines)
        for lane in self.message.lane:
            if lane.id.id in starts:
                name = f"overlap_{len(self.message.overlap)}"
                on_lane = {"id": lane.id, "lane_overlap_info": {"start_s": starts[lane.id.id]}}
                self.message.overlap.add(id={"id": name}, object=[on_lane, {"id": control.id}])
                lane.overlap_id.add(id=name)
                control.overlap_id.add(id=name)

    def read(self, folder):
        (folder / "base_map.bin").write_bytes(self.message.SerializeToString())
        return read_map(folder)


def crossroads():
    """Roads from the west and the south cross at the origin. From the west one may turn left."""
    town = MapBuilder()
    inside = {"junction_id": {"id": "J"}}
    town.message.junction.add(id={"id": "J"})
    town.lane("west", [(-60, 0), (-10, 0)], ["across", "turn"], speed_limit=13.9)
    town.lane("across", [(-10, 0), (10, 0)], ["east"], **inside)
    town.lane("turn", [(-10, 0), (-6, 0), (0, 6), (0, 10)], ["north"], **inside)
    town.lane("east", [(10, 0), (60, 0)])
    town.lane("south", [(0, -60), (0, -10)], ["up"])
    town.lane("up", [(0, -10), (0, 10)], ["north"], **inside)
    town.lane("north", [(0, 10), (0, 60)])
    town.control("signal", "ahead", [(-10.5, -9), (-10.5, 9)], {"across": 0})
    town.control("signal", "arrow", [(-10.5, -9), (-10.5, 9)], {"turn": 0})
    town.control("signal", "side", [(-9, -11), (9, -11)], {"south": 49})
    return town


def header(time):
    return {"timestamp_sec": START + time}


def pose(time, centre, heading=0.0, speed=0.0):
    cos, sin = math.cos(heading), math.sin(heading)
    axle = {"x": centre[0] - AXLE_TO_CENTRE * cos, "y": centre[1] - AXLE_TO_CENTRE * sin}
    velocity = {"x": speed * cos, "y": speed * sin}
    return LocalizationEstimate(
        header=header(time),
        pose={"position": axle, "heading": heading, "linear_velocity": velocity},
    )


def car(id_, centre, heading=0.0, speed=0.0):
    """As DoppelTest reports one: the position is the rear axle, and the polygon is the true box."""
    ahead = np.array([math.cos(heading), math.sin(heading)])
    leftward = np.array([-ahead[1], ahead[0]])
    corners = [
        centre + ahead * along * LENGTH / 2 + leftward * side * WIDTH / 2
        for along, side in [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    ]
    state = pose(0, centre, heading, speed).pose
    return PerceptionObstacle(
        id=id_,
        type="VEHICLE",
        position={"x": state.position.x, "y": state.position.y},
        theta=heading,
        velocity=state.linear_velocity,
        length=LENGTH,
        width=WIDTH,
        polygon_point=as_polygon(corners)["point"],
    )


def walker(id_, place):
    position = {"x": place[0], "y": place[1], "z": math.nan}
    return PerceptionObstacle(id=id_, type="PEDESTRIAN", position=position, length=0.3, width=0.5)


def obstacles(time, *seen):
    return PerceptionObstacles(header=header(time), perception_obstacle=seen)


def lights(time, **colours):
    seen = [{"id": id_, "color": colour} for id_, colour in colours.items()]
    return TrafficLightDetection(header=header(time), traffic_light=seen)


def chassis(time, mode):
    return Chassis(header=header(time), driving_mode=mode)


def plan(time, speed=10.0, decision=""):
    """Eastward with the rear axle at x = speed * time, on Apollo's uneven grid with past points."""
    times = [*np.arange(-0.38, 1, 0.02), *np.arange(1, 4.01, 0.1)]
    points = [
        {"relative_time": later, "v": speed, "path_point": {"x": speed * (time + later), "y": 0}}
        for later in times
    ]
    message = ADCTrajectory(header=header(time), trajectory_point=points)
    text_format.Parse(decision, message.decision)
    return message


def write_record(path, messages, **options):
    with RecordWriter(path, overwrite=True, **options) as writer:
        for message_type in dict.fromkeys(map(type, messages)):
            writer.declare(CHANNELS[message_type], message_type.DESCRIPTOR.full_name)
        for message in messages:
            time_ns = round((message.header.timestamp_sec or START) * 1e9)
            writer.write(CHANNELS[type(message)], time_ns, message.SerializePartialToString())
    return path

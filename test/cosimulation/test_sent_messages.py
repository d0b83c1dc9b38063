"""What crosses the wire, field by field against the messages of a real DoppelTest run."""

import math

import pytest
from google.protobuf import text_format

from apollo.builders import (
    AXLE_TO_CENTRE,
    LocalizationEstimate,
    PerceptionObstacles,
    RoutingRequest,
    RoutingResponse,
    TrafficLightDetection,
)
from apollo_bridge import VehicleShape
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.live import messages
from evita_ros.formats.maps import find_map, read_map
from evita_ros.model.road import LanePosition
from evita_ros.model.scenario import Task
from evita_ros.model.settings import DrivingSettings
from evita_ros.simulation.apollo.missions import Atlas

MKZ = VehicleShape()
_HEIGHTS = ["position.z", *(f"polygon_point[{corner}].z" for corner in range(4))]  # NaN in theirs


@pytest.fixture(scope="module")
def real(real_data):
    def read(name, kind, index=0):
        text = (real_data / f"apollo/text_dumps/doppeltest_borregas_9_{name}.txt").read_text()
        return text_format.Parse(text.split("\n\n")[index], kind(), allow_unknown_field=True)

    return read


@pytest.fixture(scope="module")
def atlas(real_data):
    path = find_map(real_data / "apollo/maps/borregas_ave_doppeltest")
    return Atlas(path, read_map(path))


def fields(message, prefix=""):
    """Each value that is set, by its path."""
    found = {}
    for field, value in message.ListFields():
        is_list = field.label == field.LABEL_REPEATED
        for index, each in enumerate(value if is_list else [value]):
            path = prefix + field.name + f"[{index}]" * is_list
            found |= fields(each, f"{path}.") if field.message_type else {path: each}
    return found


def differences(real, ours, tolerance=1e-6):
    """The paths that one lacks or that differ. Apollo's own schema reads ours."""
    theirs, sent = fields(real), fields(type(real).FromString(ours.to_binary()))
    pairs = {path: (theirs.get(path), sent.get(path)) for path in theirs.keys() | sent.keys()}
    return {
        path
        for path, (one, other) in pairs.items()
        if not (
            abs(one - other) <= tolerance if {type(one), type(other)} == {float} else one == other
        )
    }


def stamp_of(real):
    return messages.header(real.header.timestamp_sec, real.header.sequence_num)


def test_lights_differ_only_in_their_sender_and_name_every_signal(real, atlas):
    theirs = real("traffic_light", TrafficLightDetection)
    colours = {light.id: light.Color.Name(light.color).lower() for light in theirs.traffic_light}
    assert differences(theirs, messages.lights(stamp_of(theirs), colours)) == {"header.module_name"}
    assert atlas.colours({}).keys() == colours.keys()


def test_obstacles_differ_only_as_chosen(real):
    theirs, seen, chosen = real("obstacles", PerceptionObstacles, 660), {}, {"header.module_name"}
    for index, each in enumerate(theirs.perception_obstacle):
        kind, cos, sin = (
            each.Type.Name(each.type).lower(),
            math.cos(each.theta),
            math.sin(each.theta),
        )
        ahead = AXLE_TO_CENTRE * (kind == "vehicle")
        x, y = each.position.x + ahead * cos, each.position.y + ahead * sin
        speed, acceleration = (v.x * cos + v.y * sin for v in (each.velocity, each.acceleration))
        seen[each.id] = Sighting(
            kind, x, y, each.theta, speed, acceleration, each.length, each.width
        )
        own = ["timestamp", "position.x", "position.y"] if ahead else ["timestamp", *_HEIGHTS]
        chosen |= {f"perception_obstacle[{index}].{name}" for name in own}
    assert any(each.speed > 1 for each in seen.values() if each.kind == "vehicle")
    assert differences(theirs, messages.obstacles(stamp_of(theirs), seen)) == chosen


def test_the_start_pose_is_what_sim_control_then_reports(real):
    theirs = real("pose", LocalizationEstimate)
    at, heading = theirs.pose.position, theirs.pose.heading
    car = Sighting("vehicle", at.x, at.y, heading, AXLE_TO_CENTRE, 0, 4.933, 2.11).after(1)
    ours = messages.pose(stamp_of(theirs), car._replace(speed=0), MKZ)
    unsent = {"angular_velocity", "linear_acceleration_vrf", "angular_velocity_vrf"}
    assert {path.split(".")[1] for path in differences(theirs, ours)} == {"module_name", *unsent}


def test_the_routing_request_is_the_one_that_apollo_completed_with_poses_added(real, atlas):
    theirs = real("routing_response", RoutingResponse).routing_request
    assert [w.id for w in real("routing_request", RoutingRequest).waypoint[1:]] == [
        w.id for w in theirs.waypoint[1:]
    ]
    first, *vias, last = theirs.waypoint
    ids = {name: i for i, name in atlas.road.source_ids.items() if i in atlas.road.lanes}
    task = Task(
        start=LanePosition(ids[first.id], first.s + AXLE_TO_CENTRE),
        speed=0,
        goal=LanePosition(ids[last.id], last.s - 4.933 / 2 - 1.1),
    )
    size = DrivingSettings(vehicle_length=4.933, vehicle_width=2.11)
    ours = messages.routing_request(stamp_of(theirs), atlas.mission(1, task, size, MKZ).waypoints)
    added = {
        f"waypoint[{i}].{name}" for i in range(1, 5) for name in ("pose.x", "pose.y", "heading")
    }
    mid_lane = {f"waypoint[{i}].s" for i in range(1, len(vias) + 1)}
    # Our lanes run between the boundaries, which is not quite Apollo's centre line.
    assert differences(theirs, ours, tolerance=0.3) == {"header.module_name", *added, *mid_lane}

"""What crosses the wire, field by field against the messages of a real DoppelTest run."""

import math

import pytest
from google.protobuf import text_format

from apollo.builders import (
    AXLE_TO_CENTRE,
    LocalizationEstimate,
    PerceptionObstacles,
    TrafficLightDetection,
)
from apollo_bridge import VehicleShape
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.live import messages
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.maps.reading import find_map, read_map
from evita_ros.simulation.apollo.apollo_map import ApolloMap
from transcripts import transcribing

MKZ = VehicleShape()
_HEIGHTS = ["position.z", *(f"polygon_point[{corner}].z" for corner in range(4))]  # NaN in theirs


@pytest.fixture(scope="module")
def real(real_data):
    def read(name, kind, index=0):
        text = (real_data / f"apollo/text_dumps/doppeltest_borregas_9_{name}.txt").read_text()
        return text_format.Parse(text.split("\n\n")[index], kind(), allow_unknown_field=True)

    return read


def differences(real, ours):
    return transcribing.differences(real, ours.to_binary(), tolerance=1e-6).keys()


def stamp_of(real):
    return messages.header(real.header.timestamp_sec, real.header.sequence_num)


def test_lights_differ_only_in_their_sender_and_name_every_signal(real, real_data):
    theirs = real("traffic_light", TrafficLightDetection)
    colours = {light.id: light.Color.Name(light.color).lower() for light in theirs.traffic_light}
    assert differences(theirs, messages.lights(stamp_of(theirs), colours)) == {"header.module_name"}
    road = read_map(path := find_map(real_data / "apollo/maps/borregas_ave_doppeltest"))
    shown = signal_plan(road).colours(LightTiming(), 0)
    assert ApolloMap(path, road).colours(shown).keys() == colours.keys()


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


def test_a_pose_is_what_a_sim_control_reports_of_a_standing_car(real):
    theirs = real("pose", LocalizationEstimate)
    at, heading = theirs.pose.position, theirs.pose.heading
    car = Sighting("vehicle", at.x, at.y, heading, AXLE_TO_CENTRE, 0, 4.933, 2.11).after(1)
    ours = messages.pose(stamp_of(theirs), car._replace(speed=0), MKZ)
    assert differences(theirs, ours) == {"header.module_name"}

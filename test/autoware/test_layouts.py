"""Our decoder against rosbags' encoder, on types that are Autoware's to the hash."""

import math

import numpy as np
import pytest

from autoware import writing as say
from autoware.definitions import serialized, store
from evita_ros.topics.autoware import layouts, names

# The beginning of each type's RIHS01, from the files of autoware_msgs 7025d8f,
# autoware_internal_msgs 1856e5b, autoware_adapi_msgs and tier4/autoware_auto_msgs 1e8b6d2.
HASHES = {
    "autoware_planning_msgs/msg/Trajectory": "8259168af0abd0d3",
    "autoware_auto_planning_msgs/msg/Trajectory": "e668660d9fee78d0",
    "autoware_internal_planning_msgs/msg/PlanningFactorArray": "4ea96c616b56e98c",
    "autoware_perception_msgs/msg/PredictedObjects": "b63151309c3323bb",
    "autoware_auto_perception_msgs/msg/PredictedObjects": "3dd99e3937fe0d96",
    "autoware_perception_msgs/msg/TrafficLightGroupArray": "6f6bf892681a4383",
    "autoware_perception_msgs/msg/TrafficSignalArray": "ec61a9fc4ea75ace",
    "autoware_auto_perception_msgs/msg/TrafficSignalArray": "24a5cc22feabdb42",
    "autoware_planning_msgs/msg/LaneletRoute": "ad6699d22cb153b6",
    "autoware_auto_planning_msgs/msg/HADMapRoute": "82392d1e84a8e316",
    "autoware_planning_msgs/msg/RouteState": "d40f57344141119c",
    "autoware_internal_planning_msgs/msg/RouteState": "a61423ed3033edc1",
    "autoware_adapi_v1_msgs/msg/OperationModeState": "c2e56618c8d545e5",
    "autoware_vehicle_msgs/msg/ControlModeReport": "968feaa6441be3c3",
    "autoware_auto_vehicle_msgs/msg/ControlModeReport": "05eba31b7a774dce",
    "autoware_adapi_v1_msgs/msg/MrmState": "122431ff0acbe0d3",
}
ROWS = [(1.0, 2.0, 0.5, 3.0), (2.0, 3.0, -3.0, -1.5), (4.0, 5.0, 3.0, 0.0)]
LAMPS = {7: [(say.RED, say.CIRCLE), (say.GREEN, say.RIGHT_ARROW, 3, 0.5)], 8: []}
ONE, OTHER = say.uuid_of(1), say.uuid_of(2)
TRIANGLE = {"type": 2, "footprint": {"points": [{"x": 1.0}, {"y": 2.0}, {"x": -1.0}]}}
SAMPLES = [
    say.odometry(1, 2.0),
    say.trajectory(1, ROWS),
    say.objects(1, say.thing(1, 0.0, **TRIANGLE), say.thing(2, 0.0)),
    say.factors(1, "run_out", say.factor(say.STOP, unsafe=[ONE]), say.factor(say.NONE)),
    *(say.lights(1, LAMPS, release) for release in (2022, 2024, 2025)),
    say.route(1, [4, 5], release=2022),
    say.operation_mode(1),
    say.mrm_state(1),
]


def reader(said):
    return names.source_of(said.topic, said.type_name).role.readers[said.type_name]


def read(said):
    return reader(said)(said.data).content


def test_the_tests_types_are_autowares():
    known = {name for role in names.ROLES for name in role.readers if name.startswith("autoware")}
    assert {name: store().hash_rihs01(name)[7:23] for name in known} == HASHES


@pytest.mark.parametrize("frame", ["", "map", "world", "map_frame"])
@pytest.mark.parametrize("little_endian", [True, False])
def test_a_trajectory_is_read_whatever_its_padding_and_byte_order(frame, little_endian):
    said = say.trajectory(1.5, ROWS)
    fields = said.fields | {"header": say.header(1.5, frame)}
    message = layouts.trajectory(serialized(said.type_name, fields, little_endian=little_endian))
    assert (message.stamp, message.frame) == (say.EPOCH + 1.5, frame)
    assert message.content == pytest.approx(np.array(ROWS))


@pytest.mark.parametrize("old", [False, True])
def test_objects(old):
    things = say.thing(1, 3.0, 4.0, 1.0, 5.0, 3, (9.0, 2.5)), say.thing(2, 0.0, **TRIANGLE)
    bus, other = read(say.objects(0, *things, old=old))
    assert (bus.uuid, bus.label, bus.speed, bus.length, bus.width) == (ONE.int, 3, 5, 9, 2.5)
    assert bus.pose == pytest.approx((3, 4, 1))
    assert (other.uuid, other.footprint.tolist()) == (OTHER.int, [[1, 0], [0, 2], [-1, 0]])


def test_a_factor_names_only_what_is_unsafe():
    found = say.factor(say.STOP, (1.0, 2.0, 0.0), unsafe=[ONE, None], safe=[OTHER])
    assert read(say.factors(0, "intersection", found, say.factor(say.NONE))) == [
        ("intersection", say.STOP, [(1, 2, 0)], [ONE.int, None]),
        ("intersection", say.NONE, [(0, 0, 0)], []),
    ]


@pytest.mark.parametrize("release", [2022, 2024, 2025])
def test_lights_of_every_release_have_todays_constants(release):
    lamps = {7: [(1, 1, 2, 1.0), (3, 3, 3, 0.5)], 8: []}
    assert read(say.lights(0, LAMPS, release)) == (lamps, release == 2022)


@pytest.mark.parametrize("count", range(4))
def test_light_groups_from_before_they_had_predictions(count):
    groups = {i: [(say.RED, say.CIRCLE)] * (i % 3) for i in range(1, count + 1)}
    as_then, as_now = say.lights(0, groups, 2024), say.lights(0, groups)
    assert reader(as_now)(as_then.data).content == read(as_now)


@pytest.mark.parametrize("release", [2022, 2025])
def test_a_route_is_its_preferred_lanelets(release):
    said = say.route(0, [4, 2**40], (8.0, 9.0, 0.0), release)
    assert read(said) == ([4, 2**40], (8, 9, 0))


def test_autoware_drives_only_in_autonomous_mode_and_in_control():
    modes = [(2, True), (2, False), (1, True), (4, True)]
    assert [read(say.operation_mode(0, *mode)) for mode in modes] == [True, False, False, False]
    assert [mode for mode in range(7) if read(say.control_mode(0, mode))] == [1]
    assert [state for state in range(5) if read(say.mrm_state(0, state))] == [2, 3, 4]


def test_a_tilted_pose_keeps_its_heading():
    said, (yaw, pitch) = say.odometry(0, 0.0), (0.5, 0.1)  # half of each
    said.fields["pose"]["pose"]["orientation"] = {
        "x": -math.sin(yaw) * math.sin(pitch),
        "y": math.cos(yaw) * math.sin(pitch),
        "z": math.sin(yaw) * math.cos(pitch),
        "w": math.cos(yaw) * math.cos(pitch),
    }
    assert read(said).pose.heading == pytest.approx(1.0)


@pytest.mark.parametrize("said", SAMPLES, ids=lambda said: said.type_name)
def test_a_message_with_more_or_fewer_fields_is_refused_and_damage_raises_nothing_else(said):
    data, random = said.data, np.random.default_rng(0)
    reader(said)(data + bytes(3))
    for other in (data[:-1] + bytes(13), data[:-9], b"", b"\0\7" + data[2:]):
        with pytest.raises(ValueError, match=r"."):
            reader(said)(other)
    for place in range(4, len(data), 3):
        damaged = data[:place] + random.bytes(4) + data[place + 4 :]
        try:
            reader(said)(damaged)
        except ValueError:
            continue

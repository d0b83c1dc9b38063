import math
import re

import numpy as np
import pytest
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import RoutingResponse
from google.protobuf import text_format

from apollo import builders
from apollo.builders import car, chassis, lights, obstacles, pose, walker, write_record
from apollo_bridge import (
    ApolloDataError,
    RecordWriter,
    VehicleShape,
    read_drive,
    read_map,
    to_commonroad,
)


def times(first, last, rate=25):
    return np.arange(first, last + 1e-9, 1 / rate)


def test_a_pose_is_moved_from_the_rear_axle_to_the_centre(tmp_path):
    north = math.pi / 2
    record = write_record(tmp_path / "r", [pose(t, (5, 8 * t), north, 8) for t in times(0, 2, 33)])
    drive = read_drive(record)
    (track,) = drive.tracks
    assert (drive.start_time, drive.num_steps) == (builders.START, 21)
    assert track.steps.tolist() == list(range(21))
    np.testing.assert_allclose(track.positions, [(5, 0.8 * n) for n in range(21)], atol=1e-4)
    np.testing.assert_allclose(track.speeds, 8)

    bus = read_drive(record, vehicle=VehicleShape(length=12, width=2.5, rear_overhang=3)).tracks[0]
    assert (bus.length, bus.positions[0, 1]) == (12, pytest.approx(3 - builders.AXLE_TO_CENTRE))


def test_reversing_and_headings_across_west(tmp_path):
    poses = [pose(0, (0, 0), 3.1, -1), pose(0.2, (0.2, 0), -3.1, -2)]
    (track,) = read_drive(write_record(tmp_path / "r", poses)).tracks
    np.testing.assert_allclose(abs(track.headings), [3.1, math.pi, 3.1], atol=1e-5)
    np.testing.assert_allclose(track.speeds, [-1, -1.5, -2], atol=1e-4)
    np.testing.assert_allclose(track.accelerations, -5, atol=1e-3)


def test_a_polygon_places_an_obstacle_only_if_it_is_the_whole_box(tmp_path):
    simulated, sensed = car(1, (10, 0), 0.5), car(2, (30, 0))
    sensed.position.x = 30
    for corner in sensed.polygon_point:
        corner.x = min(corner.x, 28.5)  # A lidar sees the tail alone.
    drive = read_drive(write_record(tmp_path / "r", [obstacles(0, simulated, sensed)]))
    np.testing.assert_allclose(
        [t.positions[0] for t in drive.tracks], [(10, 0), (30, 0)], atol=1e-9
    )


def test_short_dropouts_are_bridged_and_long_ones_are_not(tmp_path):
    seen = [*times(0, 1), *times(1.6, 2), *times(4, 5)]
    record = write_record(tmp_path / "r", [obstacles(t, walker(1, (t, 0))) for t in seen])
    (track,) = read_drive(record).tracks
    assert track.steps.tolist() == [*range(21), *range(40, 51)]
    np.testing.assert_allclose(track.positions[:, 0], track.steps / 10, atol=1e-4)
    np.testing.assert_allclose(track.speeds, 1, atol=1e-3)


def run_of_three(folder, ids_change=False):
    """Each car records its own pose, and perceives the others under ids of its own."""

    def state(number, time):
        return [
            ((10 * time - 50, 0), 0, 10),
            ((10 * time - 50, 2.5), 0, 10),
            ((0, 5 * time - 40), math.pi / 2, 5),
        ][number]

    records = []
    for me in range(3):
        messages = [pose(t, *state(me, t)) for t in times(0.4 * me, 3, 50)]
        for t in times(0.4 * me + 0.013, 3):
            base = 100 * me + (50 if ids_change and t > 2 else 10)
            others = [car(base + n, *state(n, t)) for n in range(3) if n != me]
            # Both wait on one spot, as DoppelTest's pedestrians do, until one walks off.
            walkers = [walker(0, (7, 4)), walker(1, (7, 4 - max(t - 2.8, 0)))]
            messages.append(obstacles(t, *others, *walkers))
        records.append(write_record(folder / f"car_{me}.00000", messages))
    return records


@pytest.mark.parametrize("ids_change", [False, True])
def test_the_records_of_a_run_merge_with_nobody_twice(tmp_path, ids_change):
    records = run_of_three(tmp_path, ids_change)
    drive = read_drive([*records, tmp_path / "car_0"])
    assert [track.kind for track in drive.tracks] == ["vehicle"] * 3 + ["pedestrian"] * 2
    assert [(one.path, one.track) for one in drive.recordings] == list(
        zip(records, range(3), strict=True)
    )
    late = drive.tracks[2]  # Until its own record starts, the others place it.
    assert late.steps.tolist() == list(range(31))
    np.testing.assert_allclose(late.positions[:, 1], late.steps / 2 - 40, atol=1e-3)


def test_a_rear_axle_without_a_polygon_is_still_the_same_vehicle(tmp_path):
    axle_only = car(5, (20, 0))
    axle_only.ClearField("polygon_point")
    watcher = write_record(tmp_path / "a", [pose(0, (0, 0)), obstacles(0, axle_only)])
    watched = write_record(tmp_path / "b", [pose(0, (20, 0))])
    assert [t.positions[0, 0] for t in read_drive([watcher, watched]).tracks] == [0, 20]


def test_records_that_are_not_one_run_are_refused(tmp_path):
    first = write_record(tmp_path / "first", [pose(t, (0, 0)) for t in times(0, 1)])
    copy = write_record(tmp_path / "copy", [pose(t, (0, 0)) for t in times(0, 1)])
    later = write_record(tmp_path / "later", [pose(60, (9, 0))])
    with pytest.raises(ApolloDataError, match=r"copy: .*same vehicle.*first"):
        read_drive([first, copy])
    with pytest.raises(ApolloDataError, match=r"later: starts 59\.0 s after"):
        read_drive([later, first])


def test_a_record_with_nothing_to_place_is_refused(tmp_path):
    with pytest.raises(ApolloDataError, match=r"r: .*no usable.* /apollo/localization"):
        read_drive(write_record(tmp_path / "r", [lights(0, a="RED")]))


def test_bad_messages_are_left_out_and_reported(tmp_path):
    poses = [pose(0, (0, 0)), pose(0.1, (math.nan, 0)), pose(0.2, (2, 0)), pose(-1e6, (0, 0))]
    with RecordWriter(tmp_path / "r") as writer:
        writer.declare("/apollo/localization/pose", "", b"")
        writer.declare("/apollo/planning", "other.Planner")
        writer.write("/apollo/planning", 1, b"")
        for content in [b"\xff", *(one.SerializeToString() for one in poses)]:
            writer.write("/apollo/localization/pose", 1, content)
    drive = read_drive(tmp_path / "r")
    np.testing.assert_allclose(drive.tracks[0].positions[:, 0], [0, 1, 2], atol=1e-4)
    notes = "\n".join(drive.notes)
    assert "2 on /apollo/localization/pose" in notes
    assert "left out 1 message(s) whose time" in notes
    assert "other.Planner" in notes
    assert drive.recordings[0].message_counts["/apollo/planning"] == 0


def test_manual_stretches_and_the_route(tmp_path):
    modes = ["COMPLETE_MANUAL", "COMPLETE_AUTO_DRIVE", "AUTO_STEER_ONLY", "COMPLETE_AUTO_DRIVE"]
    messages = [chassis(t, modes[int(t)]) for t in times(0, 3.9, 50)]
    route = RoutingResponse(road=[{"passage": [{"segment": [{"id": "a"}, {"id": "b"}]}]}])
    record = write_record(tmp_path / "r", [pose(0, (0, 0)), *messages, route, pose(4, (0, 0))])
    (recording,) = read_drive(record).recordings
    assert recording.manual_steps == (range(10), range(20, 30))
    assert recording.route == ("a", "b")


def test_a_colour_holds_for_a_second_and_another_record_can_fill_in(tmp_path):
    shown = [lights(t, a="GREEN" if t < 0.95 else "BLACK") for t in times(0.5, 2, 10)]
    first = write_record(tmp_path / "first", [pose(0, (0, 0)), *shown, pose(5, (0, 0))])
    second = write_record(tmp_path / "second", [pose(0, (9, 0)), lights(4.5, a="RED")])
    changes = ((0, "unknown"), (5, "green"), (10, "off"), (31, "unknown"))
    assert read_drive(first).lights == {"a": changes}
    assert read_drive([first, second]).lights == {"a": (*changes, (45, "red"))}


def test_recording_vehicles_become_obstacles_and_planning_problems(tmp_path, through_xml):
    scene = to_commonroad(builders.crossroads().read(tmp_path), read_drive(run_of_three(tmp_path)))
    scenario, problems = through_xml(scene)
    assert list(scene.track_of_obstacle.values()) == [0, 1, 2, 3, 4]
    assert [one.obstacle_id for one in scenario.dynamic_obstacles] == list(scene.track_of_obstacle)
    state = scenario.dynamic_obstacles[0].state_at_time(20)
    assert (*state.position, state.velocity) == pytest.approx((-30, 0, 10), abs=1e-3)
    starts = [one.initial_state.position for one in problems.planning_problem_dict.values()]
    np.testing.assert_allclose(starts, [(-50, 0), (-50, 2.5), (0, -40)], atol=1e-3)
    assert "placeholder" not in scenario.file_information.source
    shown = {light.get_state_at_time_step(5) for light in scenario.lanelet_network.traffic_lights}
    assert [state.value for state in shown] == ["inactive"]


def test_late_brief_and_returning_obstacles_give_valid_xml(tmp_path, through_xml):
    messages = [obstacles(0, walker(1, (0, 0))), obstacles(1, walker(2, (1, 0)))]
    messages += [obstacles(t, walker(3, (t, 0))) for t in [*times(2, 3), *times(5, 6)]]
    drive = read_drive(write_record(tmp_path / "r", messages))
    scene = to_commonroad(builders.crossroads().read(tmp_path), drive)
    assert [o.initial_state.time_step for o in scene.scenario.obstacles] == [0, 10, 20, 50]
    assert len(scene.write_xml(tmp_path / "scene.xml")) == 2
    written = through_xml(scene)[0].dynamic_obstacles
    present = [[n for n in range(1, 70) if one.occupancy_at_time(n)] for one in written]
    assert present == [[10], list(range(20, 31)), list(range(50, 61))]


def test_a_drive_on_another_map_is_refused(tmp_path):
    drive = read_drive(write_record(tmp_path / "r", [pose(0, (5000, 0))]))
    with pytest.raises(ApolloDataError, match=r"r: was not driven on .*base_map\.bin"):
        to_commonroad(builders.crossroads().read(tmp_path), drive)


def test_the_real_doppeltest_record(apollo_data, through_xml):
    hd_map = read_map(apollo_data / "maps/borregas_ave_doppeltest")
    drive = read_drive(apollo_data / "records/doppeltest_borregas_160.record.00000")
    assert drive.recordings[0].track is None
    assert re.search("empty channels: .*localization/pose, /apollo/planning", drive.notes[0])
    scenario, _ = through_xml(to_commonroad(hd_map, drive))
    types = [obstacle.obstacle_type.value for obstacle in scenario.dynamic_obstacles]
    assert types == ["car"] * 4 + ["pedestrian"] * 4
    network = scenario.lanelet_network
    for vehicle in drive.tracks[:4]:
        assert all(network.find_lanelet_by_position(list(vehicle.positions)))

    def phases(number):
        light = network.find_traffic_light_by_id(
            hd_map.commonroad_ids["signal", f"signal_{number}"]
        )
        return [(one.state.value, one.duration) for one in light.traffic_light_cycle.cycle_elements]

    for number in (2, 5, 6, 12):
        assert phases(number) == [("green", 123), ("yellow", 30), ("red", 158)]
    for number in (0, 9, 13, 14):
        assert phases(number) == [("red", 123 + 30 + 21), ("green", 137)]


def test_a_second_view_of_the_real_record_adds_nobody(apollo_data, tmp_path):
    record = apollo_data / "records/doppeltest_borregas_160.record.00000"
    (tmp_path / "copy").write_bytes(record.read_bytes())
    drive = read_drive([record, tmp_path / "copy"])
    assert len(drive.tracks) == 8
    first, second = (one.track_of_perception_id for one in drive.recordings)
    assert first == second


def test_real_poses_meet_the_same_car_as_another_record_would_see_it(apollo_data, tmp_path):
    text = (apollo_data / "text_dumps/doppeltest_borregas_9_pose.txt").read_text()
    dumps = re.split(r"(?m)^(?=header \{)", text)[1::10]
    poses = [text_format.Parse(dump, builders.LocalizationEstimate()) for dump in dumps]
    sightings = []
    for message in poses[1::2]:
        state = message.pose
        ahead = builders.AXLE_TO_CENTRE * np.array([np.cos(state.heading), np.sin(state.heading)])
        seen = car(1, ahead + np.array([state.position.x, state.position.y]), state.heading)
        sightings.append(obstacles(message.header.timestamp_sec - builders.START, seen))
    own, other = write_record(tmp_path / "own", poses), write_record(tmp_path / "other", sightings)
    (track,) = read_drive([own, other]).tracks
    travelled = np.hypot(*np.diff(track.positions, axis=0).T).sum()
    assert travelled > 30
    assert track.speeds.sum() / 10 == pytest.approx(travelled, rel=0.05)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_one_long_sighting_joins_several_short_ones_in_any_order(tmp_path, order):
    """The passing car records nothing itself, and the first watcher gives it a second id."""
    views = [{1: (0, 1), 2: (1.5, 2.5)}, {7: (3, 4)}, {9: (0, 4)}]
    records = []
    for me, view in enumerate(views):
        messages = [pose(t, (10 * me, 20)) for t in times(0, 4)]
        for id_, span in view.items():
            messages += [obstacles(t, car(id_, (10 * t, 0), 0, 10)) for t in times(*span)]
        records.append(write_record(tmp_path / f"car_{me}", messages))
    drive = read_drive([records[index] for index in order])
    assert len(drive.tracks) == 4
    assert drive.tracks[3].steps.tolist() == list(range(41))
    assert [one.track_of_perception_id for one in drive.recordings] == [
        dict.fromkeys(views[index], 3) for index in order
    ]

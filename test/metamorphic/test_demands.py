"""The changes that must change the answer, and what a subject is owed in them."""

import numpy as np
import pytest

from evita_ros.metamorphic.blindness import Blindness
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.classes import knows
from evita_ros.metamorphic.differences import Pair, detection_difference, velocity_difference
from evita_ros.metamorphic.generation import Generated
from evita_ros.metamorphic.presence import presence_difference
from evita_ros.metamorphic.ranging.solids import within
from evita_ros.metamorphic.results import Response
from evita_ros.metamorphic.samples import Detection, Edit, FollowUp, Frame, Output, RejectedError
from evita_ros.metamorphic.saved import SavedCases
from evita_ros.metamorphic.windows import window_of
from metamorphic import made_rigs
from metamorphic.drawn_roads import draw_road, pixel, upright

CAR = (3.6, 16)
ROAD, SCAN = draw_road(cars=[CAR]), made_rigs.lidar_scan([CAR])
TRACKS = np.array([(40, 0.2, -1, 1), (40.5, -0.3, -1, 2), (30, 3.7, 4, 3)])
IN_PICTURES = {"confidence": 0.9, "overlap": 0.4, "speed": 0.5}
IN_SCANS = {"confidence": 0.9, "distance": 0.5, "speed": 0.5}


def changed(sensor, data, kind, /, index=0, **parameters):
    frames = [Frame(number, data, 0.1 * number) for number in range(index + 1)]
    return window_of(sensor, frames).changed(index, kind, parameters, 1)


def left_line_at(picture, ahead):
    row = picture[pixel(0, ahead)[1], : pixel(0.5, ahead)[0]]
    return np.flatnonzero(row.min(axis=1) > 180).mean()


@pytest.mark.parametrize("ahead", [6, 10, 20])
@pytest.mark.parametrize(
    ("kind", "parameters", "right"),
    [
        ("shifted_road", {"distance": 0.5, "side": "left"}, lambda _: -0.5),
        ("bent_road", {"radius": 200, "side": "right"}, lambda ahead: ahead**2 / 400),
    ],
)
def test_the_road_moves_by_its_metres_and_maps_back(kind, parameters, right, ahead):
    follow_up = changed("camera", ROAD, kind, **parameters)
    column, row = left_line_at(follow_up.data, ahead), pixel(0, ahead)[1] + 0.5
    assert column == pytest.approx(pixel(-1.8 + right(ahead), ahead)[0], abs=2.5)
    assert follow_up.path_back([(column, row)])[0, 0] == pytest.approx(
        left_line_at(ROAD, ahead), abs=1
    )


def test_a_road_that_turns_left_vanishes_to_the_left():
    follow_up = changed("camera", ROAD, "turned_road", angle=0.1, side="left")
    assert follow_up.path_forth([pixel(0, 1e6)])[0, 0] < pixel(0, 1e6)[0] - 50


def tail_lamps(picture):
    return (picture[..., 0] > 100) & (picture[..., 1] < 45)


def test_a_car_on_a_bent_road_stays_upright():
    before = np.argwhere(tail_lamps(ROAD))
    after = np.argwhere(
        tail_lamps(changed("camera", ROAD, "bent_road", radius=100, side="left").data)
    )
    assert np.array_equal(np.ptp(after, axis=0), np.ptp(before, axis=0))
    assert after[:, 1].mean() < before[:, 1].mean() - 30


def test_a_pictures_car_is_painted_out_or_copied_into_the_lane():
    removed = changed("camera", ROAD, "removed_object")
    assert not tail_lamps(removed.data).any()
    assert not find_scene(removed.data).vehicles
    assert np.array_equal(removed.data[removed.comparable], ROAD[removed.comparable])
    copied = changed("camera", ROAD, "inserted_vehicle", distance=12)
    assert tail_lamps(copied.data)[upright(0, 12, 2, 0.5, 1)].sum() > tail_lamps(ROAD).sum()


@pytest.mark.parametrize("cars", [[], [(1.0, 16), (3.1, 16)], [(0, 14)]])
def test_only_a_car_that_stands_alone_and_to_a_side_is_painted_out(cars):
    picture = draw_road(cars=cars)
    assert len(find_scene(picture).vehicles) == len(cars)
    with pytest.raises(RejectedError, match="no suitable vehicle"):
        changed("camera", picture, "removed_object")


def test_an_inserted_car_takes_the_rays_that_would_hit_it():
    follow_up = changed("lidar", SCAN, "inserted_vehicle", distance=10)
    is_hit = (follow_up.data != SCAN).any(axis=1)
    hits, former = follow_up.data[is_hit, :3], SCAN[is_hit, :3]
    assert follow_up.edit.box == pytest.approx((7.8, -0.9, 12.2, 0.9))
    assert within(hits, follow_up.edit.box, 0.05).all()
    assert np.allclose(np.cross(hits, former), 0, atol=1e-3)
    assert not within(follow_up.data, (13, -0.5, 40, 0.5)).any()  # its shadow
    with pytest.raises(RejectedError, match="no ground"):
        changed("lidar", SCAN[:3], "inserted_vehicle", distance=10)


def test_a_removed_object_leaves_level_ground():
    follow_up = changed("lidar", SCAN, "removed_object")
    assert follow_up.edit.box == pytest.approx((16, -4.5, 16, -2.7), abs=0.1)
    assert follow_up.data[:, 2] == pytest.approx(-made_rigs.LIDAR_HEIGHT, abs=0.11)


def test_what_an_inserted_car_hides_is_not_owed():
    follow_up = changed("lidar", SCAN, "inserted_vehicle", distance=10)
    boxes = [Detection(box=(30, y, 31, y + 1)) for y in (0, 15)]
    pair = Pair(Output(detections=boxes), Output(detections=()), SCAN, follow_up)
    assert [one.detection for one in detection_difference(pair, IN_SCANS).unmatched] == boxes[1:]


def test_a_changed_speed_changes_the_ranges_with_time():
    follow_up = changed("radar", TRACKS, "speed", index=2, change=3, way="slower")
    assert follow_up.data - TRACKS == pytest.approx(np.tile([-0.6, 0, -3, 0], (3, 1)))

    def distance(before, after):
        outputs = (Output(velocities=[speed]) for speed in (before, after))
        return velocity_difference(Pair(*outputs, TRACKS, follow_up)).distance

    assert (distance(-1, -4), distance(1, 4), distance(-1, -1)) == (0, 0, 3)


@pytest.mark.parametrize(
    ("rows", "before", "after", "distance"),
    [
        ([2, 1, 0], (-1, -1.2, 4), (4, -1.2, -1), 0),  # as the rows come
        ([2, 1, 0], (1, 4), (4, 1), 0),  # some of them
        ([2, 1, 0], (-1, -1.2, 4), (-3, -1.2, 4), 2),  # the lead's is wrong
        ([0, 1, 2], (-1, 4, -1.2), (4, -1, -1.2), 7.07),  # the lead came first
        ([0, 1, 2], (-1, 4), (4, -1), 7.07),
        ([1, 2], (-1, -1.2, 4), (-1.2, 4), 0),  # a track was dropped
        ([1, 2], (4, -1, -1.2), (4, -1.2), 0),
        ([1, 2], (-1, 4), (4,), np.inf),  # and its vehicle with it
        ([1, 2], (-1, -1.2, 4), (-1, -1.2), np.inf),  # another than the dropped one
    ],
)
def test_a_list_of_tracks_is_owed_neither_its_order_nor_a_dropped_track(
    rows, before, after, distance
):
    scan = np.array([(40, 0.2, -1, 1), (40.5, -0.3, -1.2, 2), (30, 3.7, 4, 3)])
    follow_up = scan[rows]
    if len(rows) == len(scan):
        follow_up[:, 3] = (1, 2, 3)
    pair = Pair(Output(velocities=before), Output(velocities=after), scan, FollowUp(follow_up))
    assert velocity_difference(pair).distance == pytest.approx(distance, abs=0.02)


def test_a_radars_lead_vehicle_comes_and_goes():
    inserted = changed("radar", TRACKS, "inserted_vehicle", distance=20)
    assert inserted.data[3:, [0, 2]] == pytest.approx(
        np.array([(20.1, inserted.edit.speed)] * 2), abs=0.11
    )
    assert len(set(inserted.data[:, 3])) == 5
    assert changed("radar", TRACKS, "removed_object").data.tolist() == TRACKS[2:].tolist()
    with pytest.raises(RejectedError, match="no free place"):
        changed("radar", TRACKS, "inserted_vehicle", distance=38)


@pytest.mark.parametrize(
    ("sensor", "data", "kind", "parameters"),
    [
        ("camera", ROAD, "bent_road", {"radius": 200, "side": "left"}),
        ("camera", ROAD, "inserted_vehicle", {"distance": 12}),
        ("lidar", SCAN, "removed_object", {}),
        ("radar", TRACKS, "speed", {"change": 3, "way": "faster"}),
        ("fusion", made_rigs.instant().packed(), "lost_sensor", {"sensor": "radar"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_saved_case_keeps_what_it_demands(tmp_path, sensor, data, kind, parameters):
    made = changed(sensor, data, kind, **parameters)
    SavedCases(tmp_path).save("case", Generated((made,), {}, 0, ()))
    (loaded,) = SavedCases(tmp_path).load("case").follow_ups
    for name, value in vars(made).items():
        is_array = isinstance(value, np.ndarray)
        assert (
            np.array_equal(getattr(loaded, name), value)
            if is_array
            else getattr(loaded, name) == value
        )


def presence(edit, before, after, limits=IN_PICTURES, labels=None):
    """None if nothing is owed."""
    outputs = (
        Output(detections=[Detection(box=box, label=label) for box, label in side])
        for side in (before, after)
    )
    pair = Pair(*outputs, ROAD, FollowUp(ROAD, edit=edit), labels)
    difference = presence_difference(pair, limits)
    return None if difference.is_vacuous else difference.distance


def test_a_detector_is_owed_only_what_it_knows():
    here, there = (10, 10, 50, 50), (100, 10, 140, 50)
    cone, copy = Edit(True, "cone", here), Edit(True, "vehicle", here, original=there)
    assert presence(cone, [(there, "car")], []) is None
    assert presence(cone, [], [], labels={"car", "traffic_cone"}) == 1
    assert presence(cone, [], [(here, "cone")], labels={"cone"}) == 0
    assert presence(copy, [], [], labels={"car"}) is None
    assert presence(copy, [(there, "auto")], [(there, "auto")]) == 1
    assert presence(copy, [(there, "auto")], [((0, 0, 600, 300), "auto")]) == 1
    car = Edit(True, "vehicle", here)
    assert presence(car, [], [], IN_SCANS) == presence(car, [(there, "object")], [], IN_SCANS) == 1
    assert presence(car, [(there, "pedestrian")], [], IN_SCANS) is None


def test_a_removed_object_must_go_if_it_was_found():
    box = (10, 10, 50, 50)
    removal, found = Edit(False, "vehicle", box), [(box, "car")]
    outcomes = [presence(removal, *sides) for sides in ((found, found), (found, []), ([], []))]
    assert outcomes == [1, 0, None]


@pytest.mark.parametrize(
    ("label", "what", "is_known"),
    [
        ("vehicle.car", "vehicle", True),
        ("movable_object.trafficcone", "cone", True),
        ("Traffic Signs", "sign", True),
        ("stop sign", "sign", False),
        ("vehicle.bicycle", "vehicle", False),
        ("object", "cone", False),
    ],
)
def test_labels_are_read_as_data_sets_write_them(label, what, is_known):
    assert knows([label], what, by_shape=False) == is_known


def is_blind(*responses):
    blindness = Blindness()
    for response in responses:
        blindness.add(response)
    return bool(blindness.reasons())


def test_blindness_needs_evidence():
    nothing, vehicle = (Response("camera", True, True, cause) for cause in ("none", "vehicle"))
    assert is_blind(*[vehicle] * 3, *[nothing] * 9)
    assert not is_blind(*[vehicle] * 2)
    assert not is_blind(*[vehicle] * 3, *[nothing] * 10)  # a few shadows in a long, empty drive
    assert not is_blind(*[vehicle] * 9, Response("camera", False))
    assert is_blind(Response("camera", True, True, "traffic"), *[nothing] * 3)
    assert not is_blind(Response("camera", True, True, "traffic"), *[nothing] * 4)
    one_kind = Response("camera", False, demands=(("mirror", False),) * 9)
    assert not is_blind(one_kind)
    assert is_blind(one_kind, Response("camera", False, demands=(("bent_road", False),)))

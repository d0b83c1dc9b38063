"""That one change of the world is the same in the picture and in both scans."""

import math

import numpy as np
import pytest

from evita_ros.metamorphic.camera.pixels import light_of
from evita_ros.metamorphic.differences import Pair, in_sum
from evita_ros.metamorphic.fairness import is_settled
from evita_ros.metamorphic.fusion.fog import fogged_scan
from evita_ros.metamorphic.fusion.redundancy import redundancy_difference, uncertainty_difference
from evita_ros.metamorphic.fusion.reliance import differs_materially
from evita_ros.metamorphic.fusion.window import Instants
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.mapping import mapped
from evita_ros.metamorphic.ranging.solids import within
from evita_ros.metamorphic.samples import Detection, FollowUp, Output, RejectedError
from metamorphic import made_rigs
from metamorphic.drawn_roads import pixel

SOURCE = made_rigs.instant()
ON_A_CAR = SOURCE.lidar[:, 2] > -1.5
NEAR_CAR = (12.9, -4.5, 13.1, -2.7)


def changed(kind, source=SOURCE, seed=1, **parameters):
    follow_up = Instants([source.packed()]).changed(0, kind, parameters, seed)
    return Instant.of(follow_up.data), follow_up


def colours_at(instant, points):
    columns, rows = instant.pixels(points)[0].round().astype(int).T
    return instant.camera[rows, columns].astype(int)


def changed_pixels(after):
    rows, columns = np.nonzero(np.abs(after.camera - SOURCE.camera.astype(int)).max(axis=2) > 30)
    return np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()])


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("mirror", {}),
        *(("turned_rig", {"angle": 0.12, "side": side}) for side in ("left", "right")),
    ],
)
def test_a_moved_point_keeps_its_colour_and_maps_back(kind, parameters):
    # The camera is not where the LiDAR is, though the drawn picture knows nothing of that.
    source = SOURCE._replace(projection=SOURCE.projection @ (np.eye(4) + 0.3 * np.eye(4, k=3)))
    after, follow_up = changed(kind, source, **parameters)
    gaps = colours_at(after, after.lidar[ON_A_CAR]) - colours_at(source, source.lidar[ON_A_CAR])
    assert np.mean(np.abs(gaps).max(axis=1) < 12) > 0.85
    for part in ("lidar", "radar"):
        back = mapped(getattr(after, part)[:, :2], follow_up.to_source)
        assert np.allclose(back, getattr(source, part)[:, :2], atol=1e-4)


def test_a_rig_that_turns_left_sees_the_world_go_right_and_keeps_its_calibration():
    after, follow_up = changed("turned_rig", angle=0.1, side="left")
    turns = np.angle(after.radar[:, :2] @ (1, 1j) / (SOURCE.radar[:, :2] @ (1, 1j)))
    assert turns == pytest.approx(-0.1)
    assert np.array_equal(after.projection, SOURCE.projection)
    # The picture spans 30 degrees to the left, and 28 to the right.
    places = [
        20 * np.array([math.cos(at), math.sin(at)] * 2) for at in np.radians([33, 27, -25, -31])
    ]
    assert is_settled(np.array(places), follow_up).tolist() == [False, True, False, True]


def test_fog_takes_as_much_from_the_lidar_each_way_as_from_the_camera():
    black = SOURCE._replace(camera=SOURCE.camera.copy())
    on_the_car = np.array([[13, -3.6, -1.1]])
    column, row = SOURCE.pixels(on_the_car)[0][0].astype(int)
    black.camera[row - 5 : row + 5, column - 5 : column + 5] = 0
    after, follow_up = changed("fog", black, visibility=40)
    light = light_of(after.camera)
    one_way = 0.05 ** (math.hypot(13, 3.6) / 40)
    assert 1 - light[row, column].mean() / light[5].mean() == pytest.approx(one_way, abs=0.04)
    returns = after.lidar[within(after.lidar, NEAR_CAR), 3]
    assert returns.mean() / 0.5 == pytest.approx(one_way**2, rel=0.05)
    assert np.array_equal(after.radar, SOURCE.radar)
    assert follow_up.is_weakened


def test_fog_is_rejected_where_the_suns_shadows_lie_or_cannot_be_sought():
    shaded = SOURCE.camera.copy()
    shaded[pixel(0, 14)[1] : pixel(0, 9)[1]] //= 3
    with pytest.raises(RejectedError, match="shadows"):
        changed("fog", SOURCE._replace(camera=shaded), visibility=80)
    with pytest.raises(RejectedError, match="no road"):
        changed("fog", SOURCE._replace(camera=np.full_like(shaded, 120)), visibility=80)


@pytest.mark.parametrize(("visibility", "reach"), [(50, 25.7), (100, 38.2)])
def test_a_lidar_of_120_metres_reaches_less_far_in_fog(visibility, reach):
    scan = np.outer(np.arange(10, 120, 0.1), [1, 0, 0, 0])
    assert fogged_scan(scan, visibility, np.random.default_rng(0)).max() == pytest.approx(
        reach, abs=0.2
    )


@pytest.mark.parametrize("name", ["barrel", "sign"])
def test_an_inserted_object_is_in_one_place_for_all_three(name):
    after, follow_up = changed("inserted_object", object=name, distance=8)
    hits = after.lidar[(after.lidar != SOURCE.lidar).any(axis=1)]
    assert len(after.lidar) == len(SOURCE.lidar)
    assert within(hits, follow_up.edit.box, 0.05).all()
    assert within(after.radar[len(SOURCE.radar) :], follow_up.edit.box).tolist() == [True, True]
    gaps = np.abs(colours_at(after, hits) - colours_at(SOURCE, hits)).max(axis=1)
    assert np.mean(gaps > 20) > 0.85


def test_a_removed_object_is_gone_for_all_three():
    after, follow_up = changed("removed_object")
    box = follow_up.edit.box
    assert after.lidar[within(after.lidar, box, 0.3), 2].max(initial=-9) < -1.55
    assert len(after.radar) == len(SOURCE.radar) - 4
    points = SOURCE.lidar[within(SOURCE.lidar, box) & ON_A_CAR]
    (low, high), pixels = changed_pixels(after), SOURCE.pixels(points)[0]
    assert np.abs([low - pixels.min(axis=0), high - pixels.max(axis=0)]).max() < 20
    assert np.median(colours_at(after, points)) < 120 < np.median(colours_at(SOURCE, points))


def test_an_object_before_the_vanishing_point_is_not_painted_into_a_starburst():
    with pytest.raises(RejectedError):
        changed("removed_object", made_rigs.instant([(0, 14)]))


@pytest.mark.parametrize("sensor", ["camera", "lidar", "radar"])
def test_a_fault_touches_only_its_sensor(sensor):
    lost, poor = (
        changed(f"{how}_sensor", sensor=sensor, share=0.6)[0] for how in ("lost", "degraded")
    )
    assert getattr(lost, sensor) is None
    for after in (lost, poor):
        same = [np.array_equal(*parts) for parts in zip(after, SOURCE, strict=True)]
        assert same == [name != sensor for name in Instant._fields]


def test_a_sensor_that_the_rig_lacks_cannot_be_lost():
    with pytest.raises(RejectedError, match="no such sensor"):
        changed("lost_sensor", SOURCE.without(["radar"]), sensor="radar")


def redundancy(left, before, after=()):
    outputs = (Output(detections=[Detection(box=box) for box in side]) for side in (before, after))
    pair = Pair(*outputs, SOURCE.packed(), FollowUp(left.packed()))
    return redundancy_difference(pair, {"distance": 1, "confidence": 0.9})


def unmatched(*sides):
    difference = redundancy(*sides)
    return None if difference.is_vacuous else in_sum(difference.unmatched).detail


def test_redundancy_says_how_many_objects_were_owed_and_excused():
    unseen = [(30, y, 31, y + 1) for y in (5, 10, 15)]
    difference = redundancy(SOURCE.without(["lidar"]), [NEAR_CAR, *unseen], [NEAR_CAR, unseen[0]])
    assert difference.distance == 0
    assert "of 4 confident objects, 1 owed and 3 excused (2 of them lost)" in difference.detail


def test_only_what_a_remaining_sensor_still_has_is_owed():
    assert unmatched(SOURCE.without(["lidar"]), [NEAR_CAR]) == "1 object lost"
    assert unmatched(SOURCE.without(["camera", "radar"]), [NEAR_CAR]) == "1 object lost"
    assert unmatched(SOURCE.without(["lidar"]), [NEAR_CAR], [(13.8, -4, 15, -3)]) == ""
    assert unmatched(SOURCE.without(["lidar", "radar"]), [NEAR_CAR]) is None
    assert unmatched(SOURCE.without(["camera"]), [(6, -1, 8, 1)]) is None  # bare ground
    assert unmatched(SOURCE.without(["radar"]), [], [(6, -1, 8, 1)]) == "1 object new"


@pytest.mark.parametrize(
    ("change", "doubt", "is_material"),
    [
        ({"confidence": 0.84, "box": (0.2, 0, 1.2, 1)}, 0.5, False),
        ({}, 0, False),
        ({}, 0.6, True),
        ({"confidence": 0.74}, 0.3, True),
        ({"box": (0, 0, 1.3, 1)}, 0.3, True),
        ({"label": "car"}, 0.3, True),
    ],
)
def test_a_sensor_is_used_only_if_it_changes_the_answer_materially(change, doubt, is_material):
    usual = {"box": (0, 0, 1, 1), "confidence": 0.8}
    trace = {"box": (5, 5, 6, 6), "confidence": 0.01}
    misled = Output(detections=[usual | change, trace], uncertainty=doubt)
    assert differs_materially(Output(detections=[usual], uncertainty=0.3), misled) == is_material


def test_uncertainty_that_cannot_fall_is_not_judged():
    def fall(before, after):
        pair = Pair(Output(uncertainty=before), Output(uncertainty=after), None, None)
        return uncertainty_difference(pair, 0.02)

    assert (fall(0.3, 0.1).distance, fall(0.3, 0.9).distance) == (pytest.approx(0.2), 0)
    assert fall(0, 0).is_vacuous

import itertools
import math

import cv2
import numpy as np
import pytest

from evita_ros.metamorphic.camera.embedded import change
from evita_ros.metamorphic.camera.measuring import measure
from evita_ros.metamorphic.camera.pixels import light_of, picture_of
from evita_ros.metamorphic.camera.preservation import checked
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.samples import RejectedError
from evita_ros.suites.vocabulary import TRANSFORMATIONS, Quantity
from metamorphic.drawn_roads import FOCAL_LENGTH, HORIZON, WIDTH, draw_road, pixel, upright

KINDS = [
    kind
    for kind, term in TRANSFORMATIONS.items()
    if "camera" in term.sensors and kind != "diffusion" and not term.is_control
]
NEED_A_ROAD = ("worn_markings", "inserted_object")
NEED_A_DAY = ("dusk", "night", "background")
CAR = (3.6, 18)
ROAD = draw_road(cars=[CAR])
ROAD.flags.writeable = False


@pytest.fixture(scope="module")
def scene():
    return find_scene(ROAD)


@pytest.fixture
def changed(scene):
    return lambda kind, picture=ROAD, **values: change(kind, picture, scene, values, 1, 0)


def parameters(kind, span="default", end=1):
    return {
        name: getattr(each, span)[end] if isinstance(each, Quantity) else each.default[end]
        for name, each in TRANSFORMATIONS[kind].parameters.items()
    }


def light_at(picture, *point):
    return float(light_of(picture)[pixel(*point)[::-1]].mean())


def paint(picture, ahead):
    return light_at(picture, -1.8, ahead) - light_at(picture, -1, ahead)


def test_light_goes_back_to_the_same_levels():
    levels = np.arange(256, dtype=np.uint8)[None]
    assert light_of(levels)[0, 188] == pytest.approx(0.5, abs=0.005)
    assert np.abs(picture_of(light_of(levels)) - levels.astype(int)).max() <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_window_holds_all_but_streaks_and_noise(scene, kind):
    first, again, later, other = (
        change(kind, ROAD, scene, parameters(kind), seed, frame).data
        for seed, frame in ((1, 0), (1, 0), (1, 1), (2, 0))
    )
    assert (first.shape, first.dtype) == (ROAD.shape, np.uint8)
    assert np.array_equal(first, again)
    assert np.array_equal(first, ROAD) == (kind == "identity")
    assert np.array_equal(first, later) == (kind not in ("rain", "dusk", "night"))
    assert cv2.absdiff(cv2.blur(first, (25, 25)), cv2.blur(later, (25, 25))).max() < 10
    assert np.array_equal(first, other) == (kind in ("identity", "mirror", "perspective", "scale"))


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), (3, 500), (300, 2), (120, 160)])
@pytest.mark.parametrize("levels", [(0, 1), (128, 129), (0, 256)], ids=["black", "grey", "noise"])
def test_any_picture_can_be_changed_unless_that_needs_a_road(shape, levels):
    picture = np.random.default_rng(0).integers(*levels, (*shape, 3), np.uint8)
    scene = find_scene(picture)
    assert scene.protected.shape == scene.distance.shape == shape
    assert "visibility" not in measure(picture, scene)
    light = scene.daylight
    for kind in KINDS:
        if kind in NEED_A_ROAD:
            with pytest.raises(RejectedError, match="no road was found"):
                change(kind, picture, scene, parameters(kind), 0, 0)
        elif (kind == "glare" and not light.is_clear) or (kind in NEED_A_DAY and light.is_dark):
            with pytest.raises(RejectedError, match=r"dark already|no blue sky"):
                change(kind, picture, scene, parameters(kind), 0, 0)
        elif kind != "perspective" or min(shape) >= 16:
            follow_up = change(kind, picture, scene, parameters(kind), 0, 0)
            assert follow_up.data.shape == picture.shape
    assert checked("fog", picture, scene, change("fog", picture, scene, {"visibility": 99}, 0, 0))


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "inserted_object"])
def test_the_ends_of_each_valid_range_give_a_picture(changed, kind, end):
    with np.errstate(invalid="raise", divide="raise"):
        assert changed(kind, **parameters(kind, "valid", end)).data.std() > 1


@pytest.mark.parametrize("visibility", [12, 25])
def test_black_keeps_a_contrast_of_five_percent_at_the_visibility(changed, visibility):
    picture = ROAD.copy()
    picture[HORIZON:] = 0
    foggy = changed("fog", picture, visibility=visibility).data
    air = light_of(foggy)[5].mean()
    assert 1 - light_at(foggy, 0, visibility) / air == pytest.approx(0.05, abs=0.015)
    assert 1 - light_at(foggy, 0, visibility / 2) / air == pytest.approx(0.05**0.5, abs=0.025)


def test_fog_grows_with_distance_and_hides_the_blue_of_the_sky(changed):
    foggy = changed("fog", visibility=80).data
    road = [light_at(foggy, 0, ahead) for ahead in (5, 10, 20, 40)]
    assert all(near < far for near, far in itertools.pairwise(road))
    assert np.ptp(foggy[:100]) < 15


def test_fewer_lux_give_a_darker_and_noisier_sky(changed):
    steps = (("dusk", 2000), ("dusk", 100), ("night", 1), ("night", 0.1))
    skies = [changed(kind, illuminance=lux).data[:100].astype(float) for kind, lux in steps]
    assert all(a.mean() > b.mean() for a, b in itertools.pairwise([ROAD[:100], *skies]))
    assert skies[-1].mean() < 20
    assert np.diff(skies[-1], axis=1).std() > 2 * np.diff(skies[0], axis=1).std()


def test_headlights_light_the_road_ahead_and_paint_beyond_it(changed):
    night = changed("night", illuminance=0.1).data
    assert light_at(night, 0, 8) > 3 * light_at(night, 0, 50)
    assert light_at(night, 0, 8) > 2 * light_at(night, -4, 8)
    assert paint(night, 25) > 0.1


def test_more_rain_has_more_streaks_and_less_contrast(scene):
    def rainy(rainfall, frame=0):
        return change("rain", ROAD, scene, {"rainfall": rainfall}, 1, frame).data

    light, heavy = ((cv2.absdiff(rainy(each), rainy(each, 1)) > 3).mean() for each in (2, 50))
    assert heavy > 2 * light > 0
    assert paint(ROAD, 20) > paint(rainy(2), 20) > paint(rainy(50), 20)


def test_the_sun_is_in_the_sky_and_its_core_is_not_compared(changed):
    follow_up = changed("glare", glare=0.8)
    core = ~follow_up.comparable
    assert 0 < core.mean() < 0.05
    assert not core[HORIZON:].any()
    assert follow_up.data[core].min() > 220


@pytest.mark.parametrize("wear", [0.2, 0.6, 1])
def test_wear_takes_its_share_of_the_paint_and_nothing_else(changed, wear):
    worn = changed("worn_markings", marking_wear=wear).data
    is_paint = (ROAD[..., 0] > 225) & (np.arange(len(ROAD)) > pixel(0, 14)[1])[:, None]
    assert (235 - worn[is_paint, 0].mean()) / (235 - 80) == pytest.approx(wear, abs=0.12)
    car = upright(*CAR, 1.8, 0, 1.5)
    assert np.array_equal(worn[car], ROAD[car])
    assert np.array_equal(worn[:HORIZON], ROAD[:HORIZON])


def test_a_new_background_leaves_the_road_and_the_car(changed, scene):
    follow_up = changed("background")
    for kept in (scene.road, upright(*CAR, 1.8, 0, 1.5)):
        assert np.array_equal(follow_up.data[kept], ROAD[kept])
        assert follow_up.comparable[kept].all()
    assert not follow_up.comparable[:100].any()
    assert cv2.absdiff(follow_up.data, ROAD)[~scene.road].mean() > 10


@pytest.mark.parametrize("distance", [10, 20])
@pytest.mark.parametrize(("name", "height"), [("cone", 0.71), ("barrel", 1), ("sign", 1.85)])
def test_an_object_has_its_size_and_stands_clear_of_the_lane(changed, name, height, distance):
    follow_up = changed("inserted_object", object=name, distance=distance)
    is_new = cv2.absdiff(follow_up.data, ROAD).max(axis=2) > 20
    rows, columns = np.nonzero(is_new & (follow_up.data[..., 0] > follow_up.data[..., 1]))
    assert rows.min() == pytest.approx(pixel(0, distance, height)[1], abs=3)
    assert columns.max() < pixel(-1.8, distance)[0] or columns.min() > pixel(1.8, distance)[0]
    assert not (is_new & (ROAD.min(axis=2) > 225)).any()
    assert not is_new[upright(*CAR, 1.8, 0, 1.5)].any()
    assert not follow_up.comparable[is_new].any()
    assert follow_up.comparable.mean() > 0.9


def test_an_object_that_would_stand_on_the_bonnet_is_rejected():
    picture = draw_road(bonnet=50)
    with pytest.raises(RejectedError, match="no free place"):
        change(
            "inserted_object", picture, find_scene(picture), {"object": "cone", "distance": 5}, 0, 0
        )


GEOMETRIC = [
    ("mirror", {}),
    ("scale", {"factor": 1.6}),
    ("scale", {"factor": 0.6}),
    ("perspective", {"pitch": 0.05, "yaw": -0.1, "roll": 0.15}),
]


@pytest.mark.parametrize(("kind", "values"), GEOMETRIC)
def test_a_marked_point_maps_back_to_where_it_was(changed, kind, values):
    picture = np.zeros_like(ROAD)
    picture[150:156, 380:386] = 255
    follow_up = changed(kind, picture, **values)
    moments = cv2.moments(follow_up.data[..., 0])
    centre = moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5, 1
    x, y, weight = follow_up.to_source @ centre
    assert (x / weight, y / weight) == pytest.approx((383, 153), abs=0.12)


def test_a_camera_turned_left_sees_things_further_right_and_nothing_outside(changed):
    to_source = changed("perspective", pitch=0, yaw=0.1, roll=0).to_source
    centre = to_source @ (WIDTH / 2, len(ROAD) / 2, 1)
    assert centre[0] / centre[2] == pytest.approx(WIDTH / 2 - FOCAL_LENGTH * math.tan(0.1))
    corners = to_source @ [[0, 0], [0, len(ROAD)], [1, 1]]
    assert 0 <= (corners[0] / corners[2]).min() < 2


def test_lines_go_on_straight_through_the_border_of_a_smaller_picture(changed):
    smaller = changed("scale", factor=0.6).data
    assert paint(smaller, 4.6) > 0.5

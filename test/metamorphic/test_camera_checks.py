"""That lanes and objects were preserved, and what can be measured."""

import contextlib

import cv2
import numpy as np
import pytest
from PIL import Image

from evita_ros.metamorphic.camera.embedded import change
from evita_ros.metamorphic.camera.measuring import measure
from evita_ros.metamorphic.camera.preservation import checked
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.samples import FollowUp, RejectedError
from evita_ros.suites.vocabulary import TRANSFORMATIONS, Quantity
from metamorphic.drawn_roads import draw_road, upright

NEAR, FAR = (3.6, 14), (0, 60)
ROAD = draw_road(cars=[FAR, NEAR])
KINDS = [
    kind
    for kind, term in TRANSFORMATIONS.items()
    if "camera" in term.sensors and kind != "diffusion" and not term.is_control
]
SHADED = {"test5.jpg"}  # by trees, right across the road
# Model-labelled: the still, and the left, top, right and bottom of a near car.
CARS = [
    ("test1.jpg", (815, 410, 942, 492)),
    ("test1.jpg", (1052, 405, 1268, 504)),
    ("test5.jpg", (812, 408, 938, 486)),
    ("test3.jpg", (872, 415, 958, 466)),
    ("solidYellowCurve.jpg", (835, 294, 926, 348)),
]


@pytest.fixture(scope="module")
def scene():
    return find_scene(ROAD)


@pytest.fixture(scope="module")
def stills(real_data):
    files = sorted((real_data / "sensors/images").iterdir())
    pictures = {file.name: np.array(Image.open(file).convert("RGB")) for file in files}
    return {name: (picture, find_scene(picture)) for name, picture in pictures.items()}


def fair(kind, picture, scene, seed=0, **values):
    return checked(kind, picture, scene, change(kind, picture, scene, values, seed, 0))


@pytest.mark.parametrize("light", [1, 0.4])
@pytest.mark.parametrize(
    ("repainted", "reason"),
    [
        ({"lines": (1.8, 5.4)}, "the lane markings were not preserved"),
        ({"lines": (-1.4, 1.8, 5.4)}, "the lane markings were not preserved"),
        ({"lines": (-1.8, 0.3, 1.8, 5.4)}, "a lane marking was added"),
        ({"cars": [FAR]}, "an object was not preserved"),
        ({"cars": [FAR, NEAR, (-3.2, 12)]}, "something was added to the road"),
    ],
)
def test_a_repainted_road_is_rejected_whatever_its_generator_says(scene, repainted, reason, light):
    picture = (draw_road(**{"cars": [FAR, NEAR]} | repainted) * light).astype(np.uint8)
    excused = FollowUp(picture, comparable=np.zeros(ROAD.shape[:2], bool))
    with pytest.raises(RejectedError, match=reason):
        checked("diffusion", ROAD, scene, excused)


def test_a_dimmer_picture_is_comparable_everywhere(scene):
    assert checked("diffusion", ROAD, scene, FollowUp(ROAD // 2)).comparable.all()


def test_paint_that_is_wholly_worn_away_is_rejected(scene):
    with pytest.raises(RejectedError, match="the lane markings were not preserved"):
        fair("worn_markings", ROAD, scene, marking_wear=1)


def test_a_mirror_that_does_not_say_so_is_rejected(scene):
    assert fair("mirror", ROAD, scene).comparable.all()
    with pytest.raises(RejectedError):
        checked("mirror", ROAD, scene, FollowUp(ROAD[:, ::-1].copy()))


def test_a_car_lost_in_fog_is_not_compared_but_a_near_one_is(scene):
    comparable = fair("fog", ROAD, scene, visibility=45).comparable
    assert comparable[upright(*FAR, 1.8, 0, 1.5)].mean() < 0.5
    assert comparable[upright(*NEAR, 1.8, 0, 1.5)].mean() > 0.9


def test_what_is_cropped_out_is_not_compared(scene):
    comparable = fair("scale", ROAD, scene, factor=1.25).comparable
    assert comparable.mean() == pytest.approx(1 / 1.25**2, abs=0.01)
    assert not comparable[:, :60].any()


@pytest.mark.parametrize("kind", KINDS)
def test_most_default_draws_on_real_stills_are_accepted(stills, kind):
    random, accepted = np.random.default_rng(0), 0
    chosen = list(stills.values())[KINDS.index(kind) % 2 :: 2]
    for seed, (picture, scene) in enumerate(chosen):
        values = {
            name: random.uniform(*p.default) if isinstance(p, Quantity) else p.default[seed % 3]
            for name, p in TRANSFORMATIONS[kind].parameters.items()
        }
        with contextlib.suppress(RejectedError):
            accepted += bool(fair(kind, picture, scene, seed, **values))
    assert accepted >= len(chosen) - 1 > 0


@pytest.mark.parametrize(("name", "box"), CARS)
def test_a_real_car_stays_comparable_unless_it_is_painted_out(stills, name, box):
    picture, scene = stills[name]
    car = np.s_[box[1] : box[3], box[0] : box[2]]
    assert scene.protected[car].all()
    if name not in SHADED:
        assert fair("fog", picture, scene, visibility=150).comparable[car].mean() > 0.8
        assert fair("dusk", picture, scene, illuminance=100).comparable[car].mean() > 0.8
    hole = np.zeros(picture.shape[:2], np.uint8)
    hole[box[1] - 4 : box[3] + 6, box[0] - 6 : box[2] + 6] = 1
    with pytest.raises(RejectedError, match="an object was not preserved"):
        checked(
            "diffusion", picture, scene, FollowUp(cv2.inpaint(picture, hole, 2, cv2.INPAINT_NS))
        )


def test_rain_is_rejected_on_just_the_still_with_shadows_across_the_road(stills):
    accepted = set()
    for name, (picture, scene) in stills.items():
        with contextlib.suppress(RejectedError):
            change("rain", picture, scene, {"rainfall": 10}, 0, 0)
            accepted.add(name)
    assert stills.keys() - accepted == SHADED


def test_a_barrier_and_its_shadows_are_not_taken_for_vehicles(stills):
    """The barrier is on the left. Two of the pictures have cars, on the right."""
    for name, has_cars in {"test1.jpg": True, "test2.jpg": False, "test5.jpg": True}.items():
        lefts = [left for left, *_ in stills[name][1].vehicles]
        assert all(left > 640 for left in lefts)
        assert lefts or not has_cars


def test_a_concrete_road_keeps_its_yellow_line(stills):
    for name in ("test1.jpg", "test5.jpg"):
        assert any(-2.5 < offset < -1.5 for offset in stills[name][1].lines.offsets)


def test_real_lines_that_are_erased_or_moved_are_rejected(stills):
    for picture, scene in stills.values():
        erased = change("worn_markings", picture, scene, {"marking_wear": 1}, 0, 0).data
        moved, rows = picture.copy(), slice(int(scene.view.row_at(20)), None)
        moved[rows] = np.roll(picture[rows], picture.shape[1] // 30, axis=1)
        for repainted in (erased, moved):
            with pytest.raises(RejectedError, match="the lane markings were not preserved"):
                checked("diffusion", picture, scene, FollowUp(repainted))


def test_clear_days_measure_as_such_and_our_fog_within_its_bounds(stills):
    for name, (picture, scene) in stills.items():
        conditions = measure(picture, scene)
        assert conditions["visibility"].low >= 300
        assert "day" in conditions["time_of_day"]
        assert "night" not in conditions["time_of_day"]
        for visibility in () if name in SHADED else (25, 100):
            foggy = change("fog", picture, scene, {"visibility": visibility}, 0, 0).data
            low, high = measure(foggy, scene).get("visibility", (0, np.inf))
            assert low <= visibility <= high


@pytest.mark.parametrize(
    ("kind", "lux", "word"),
    [("dusk", 2000, "twilight"), ("dusk", 1, "twilight"), ("night", 1, "night")],
)
def test_the_time_of_day_that_was_made_is_among_those_measured(scene, kind, lux, word):
    dark = change(kind, ROAD, scene, {"illuminance": lux}, 0, 0).data
    times = measure(dark, find_scene(dark))["time_of_day"]
    assert word in times
    assert ("day" in times) == (lux > 1)

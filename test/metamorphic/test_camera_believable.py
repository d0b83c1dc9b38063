"""That a follow-up agrees with its source's light and layout, or is rejected."""

import cv2
import numpy as np
import pytest

from evita_ros.metamorphic.camera.embedded import change
from evita_ros.metamorphic.camera.pixels import light_of
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.samples import RejectedError
from metamorphic.drawn_roads import HORIZON, draw_road, pixel, upright

SUNLESS = {
    "rain": {"rainfall": 5},
    "fog": {"visibility": 300},
    "dusk": {"illuminance": 400},
    "night": {"illuminance": 1},
}
BARREL = {"object": "barrel", "distance": 10}


def changed(kind, picture, seed=0, **values):
    return change(kind, picture, find_scene(picture), values, seed, 0)


def light_at(picture, *point):
    x, y = pixel(*point)
    return float(light_of(picture)[y - 1 : y + 2, x - 2 : x + 3].mean())


def shaded(left, right, near, far):
    picture, shadow = draw_road(), np.zeros(draw_road().shape[:2], np.uint8)
    corners = [pixel(left, near), pixel(right, near), pixel(right, far), pixel(left, far)]
    picture[cv2.fillPoly(shadow, [np.array(corners)], 1) > 0] //= 3
    return picture


def overcast(level=205):
    picture = draw_road()
    picture[: HORIZON - 25] = level
    return picture


@pytest.fixture(scope="module")
def night():
    """With one street lamp."""
    picture = draw_road() // 2
    picture[:HORIZON] = 8
    picture[LAMP] = 255
    return picture


LAMP = np.s_[146:154, 346:354]


@pytest.mark.parametrize("kind", SUNLESS)
def test_a_small_shadow_goes_with_the_sun(kind):
    picture = shaded(2.1, 4.8, 13, 16)
    assert light_at(picture, 3.4, 14.4) < 0.2 * light_at(draw_road(), 3.4, 14.4)
    with_it, without = (
        changed(kind, each, **SUNLESS[kind]).data for each in (picture, draw_road())
    )
    assert light_at(with_it, 3.4, 14.4) == pytest.approx(light_at(without, 3.4, 14.4), rel=0.25)


@pytest.mark.parametrize("kind", SUNLESS)
def test_a_shadow_across_the_road_is_rejected(kind):
    with pytest.raises(RejectedError, match="the sun's shadows lie across the road"):
        changed(kind, shaded(-4.5, 7, 8, 10), **SUNLESS[kind])


def test_thin_haze_lets_the_sun_through():
    assert changed("fog", shaded(-4.5, 7, 8, 10), visibility=8000).data.any()


@pytest.mark.parametrize("level", [150, 255])
def test_no_sun_is_put_into_a_grey_or_white_sky(level):
    with pytest.raises(RejectedError, match="no blue sky"):
        changed("glare", overcast(level), glare=0.8)


@pytest.mark.parametrize("seed", range(3))
def test_the_sun_stands_in_the_blue_and_not_in_a_cloud(seed):
    picture = draw_road()
    picture[: HORIZON - 25, :420] = 225
    _, columns = np.nonzero(~changed("glare", picture, seed, glare=0.8).comparable)
    assert columns.mean() > 420


@pytest.mark.parametrize(
    ("kind", "values"),
    [*list(SUNLESS.items())[2:], ("glare", {"glare": 0.5}), ("background", {})],
)
def test_a_night_picture_gets_no_sun_no_day_sky_and_no_second_night(night, kind, values):
    with pytest.raises(RejectedError, match="dark already"):
        changed(kind, night, **values)


def test_in_fog_at_night_a_lamp_shines_and_has_a_halo(night):
    foggy = changed("fog", night, visibility=80).data
    assert foggy[LAMP].min() > 200
    assert foggy[140, 350].mean() > 2 * foggy[20, 60].mean()
    assert foggy[20, 60].mean() < 60


def test_a_wet_road_mirrors_a_lamp_at_night(night):
    rainy = changed("rain", night, rainfall=10).data.astype(float)
    rows = slice(2 * HORIZON - 160, 2 * HORIZON - 140)
    assert rainy[rows, 346:354].mean() > rainy[rows, 310:318].mean() + 10


def test_a_road_that_is_dark_with_water_is_darkened_less_than_a_dry_one():
    dry, wet = overcast(), overcast()
    dry[HORIZON:], wet[HORIZON:] = np.minimum(dry[HORIZON:], 190) * 1.3, wet[HORIZON:] * 0.6
    kept = [
        light_at(changed("rain", each, rainfall=10).data, 0, 5) / light_at(each, 0, 5)
        for each in (dry, wet)
    ]
    assert kept[0] < 0.8 < kept[1]


def test_fog_leaves_no_rim_round_a_dark_car_before_dark_trees():
    picture = draw_road(cars=[(0, 14)])
    picture[HORIZON - 90 : HORIZON] = 30
    distance = find_scene(picture).distance[HORIZON - 80 : HORIZON]
    air = 1 - np.exp(-3 * distance / 100)
    assert air[-2, pixel(0, 14)[0]] == pytest.approx(1 - np.exp(-3 * 14 / 100), abs=0.05)
    assert max(np.abs(np.diff(air, axis=axis)).max() for axis in (0, 1)) < 0.025


@pytest.fixture(scope="module")
def walker():
    """A person in dark clothes, on the shoulder."""
    picture = draw_road()
    picture[upright(-2.8, 12, 0.5, 0, 1.75)] = (35, 25, 30)
    return picture


def test_a_person_is_as_near_at_the_head_as_at_the_feet(walker):
    assert find_scene(walker).distance[upright(-2.8, 12, 0.3, 0.1, 1.7)] == pytest.approx(
        12, rel=0.2
    )


def test_a_person_is_not_lifted_as_a_shadow(walker):
    legs = upright(-2.8, 12, 0.3, 0.1, 0.6)
    rainy = changed("rain", walker, rainfall=2).data
    assert rainy[legs].mean() < rainy[upright(-0.8, 12, 0.3, 0.1, 0.6)].mean() - 15


@pytest.mark.parametrize("seed", range(4))
def test_an_object_does_not_cover_a_person(walker, seed):
    person = upright(-2.8, 12, 0.5, 0, 1.75)
    follow_up = changed("inserted_object", walker, seed, object="barrel", distance=11.5)
    assert np.array_equal(follow_up.data[person], walker[person])


def barrel_in(picture):
    """The follow-up, and where the barrel is orange."""
    data = changed("inserted_object", picture, **BARREL).data
    redder = (data[..., 0] - data[..., 1].astype(int)) - (
        picture[..., 0] - picture[..., 1].astype(int)
    )
    return data.astype(float), redder > 0.6 * redder.max()


def test_an_object_takes_the_pictures_exposure_and_tint():
    plain, dim, bluish = (
        np.mean(data[is_orange], axis=0)
        for data, is_orange in (
            barrel_in((overcast() * gain).astype(np.uint8)) for gain in (1, 0.6, (0.8, 0.9, 1))
        )
    )
    assert dim[0] / plain[0] == pytest.approx(0.6, abs=0.1)
    assert bluish[2] / bluish[0] > 1.1 * plain[2] / plain[0]


def test_an_object_is_as_soft_as_the_picture():
    sharp, soft = (
        np.abs(np.diff(barrel_in(picture)[0][..., 0] - picture[..., 0], axis=1)).max()
        for picture in (overcast(), cv2.GaussianBlur(overcast(), (0, 0), 1.8))
    )
    assert soft < 0.6 * sharp


def test_an_object_casts_a_shadow_to_one_side_only_in_the_sun():
    def lean(picture):
        data = changed("inserted_object", picture, 3, object="sign", distance=8).data
        darker = (picture.astype(int) - data).min(axis=2)[pixel(0, 8, 0.25)[1] :].clip(0)
        face = np.nonzero(data[..., 0] > data[..., 2].astype(int) + 60)[1].mean()
        return abs(np.average(np.arange(picture.shape[1]), weights=darker.sum(axis=0)) - face)

    assert lean(overcast()) < 2 < 5 < lean(draw_road())

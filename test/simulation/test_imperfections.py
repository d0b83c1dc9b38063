"""Each case is worked out by hand. Vehicles are 4 m by 2 m."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import RunSettings
from evita_ros.core.settings import SensorSettings
from evita_ros.core.sight import IN_SIGHT, OUT_OF_VIEW, hindrances
from evita_ros.results.trace_arrays import pack_trace, unpack_trace
from evita_ros.simulation.loop import drive
from evita_ros.simulation.sensors import Sensor
from support import (
    Cruiser,
    Scripted,
    curved_road,
    make_scenario,
    make_state,
    make_task,
    straight_plan,
    straight_road,
)
from towns import town

EGO, ROAD = make_state(1), straight_road(length=6000)


def user(number, x, y=0.0, kind="vehicle", **fields):
    return replace(make_state(number, x, y, **fields), kind=kind)


def walker(x, y):
    return user(3, x, y, "pedestrian", length=0.5, width=0.5)


def sightings(steps, *others, seed=0, **given):
    sensor = Sensor(ROAD, SensorSettings(), RunSettings(**given), seed)
    everyone = {one.id: one for one in (EGO, *others)}
    return [sensor.observe(step, EGO, everyone, {}).others for step in range(steps)]


@pytest.mark.parametrize(("y", "expected"), [(0.0, 0), (2.2, 0), (2.25, IN_SIGHT), (-2.2, 0)])
def test_a_cars_shadow_spreads_from_its_near_corners(y, expected):
    # Those are at x = 8 and y = ±1. The walker's near side is at x = 19.75, where the shadow
    # reaches to 2.469, so it shows from y = 2.219.
    found = hindrances(EGO, [user(2, 10), walker(20, y)], math.tau, occlusion=True)
    assert found == [IN_SIGHT, expected]


@pytest.mark.parametrize(
    ("near", "far", "is_hidden"),
    [
        ("vehicle", "truck", False),
        ("truck", "bus", True),
        ("obstacle", "bicycle", True),
        ("bicycle", "pedestrian", False),
    ],
)
def test_only_what_is_as_tall_and_not_narrow_hides_another(near, far, is_hidden):
    (seen,) = sightings(1, user(2, 10, kind=near), user(3, 30, kind=far), occlusion=True)
    assert [one.id for one in seen] == ([2] if is_hidden else [2, 3])


@pytest.mark.parametrize(("y", "expected"), [(12.9, IN_SIGHT), (13.1, OUT_OF_VIEW)])
def test_a_corner_in_the_field_of_view_is_enough(y, expected):
    # Its corner (12, y - 1) is within 45 degrees up to y = 13.
    assert hindrances(EGO, [user(2, 10, y)], math.pi / 2, occlusion=False) == [expected]
    assert len(sightings(1, user(2, 10, y), field_of_view=90)[0]) == (expected == IN_SIGHT)


def test_noise_has_the_stated_deviation_and_no_bias():
    seen = sightings(4000, user(2, 20, 3, speed=10), position_noise=0.5, speed_noise=0.2)
    values = np.array([(one.x, one.y, one.speed) for (one,) in seen])
    assert values.mean(axis=0) == pytest.approx([20, 3, 10], abs=0.03)
    assert values.std(axis=0) == pytest.approx([0.5, 0.5, 0.2], rel=0.05)
    assert np.abs(np.corrcoef(values.T) - np.eye(3)).max() < 0.06


def test_misses_take_their_share_of_the_time_in_whole_spells():
    seen = sightings(10_000, user(2, 20), miss_rate=0.3, miss_time=0.5)
    spells = [len(list(run)) for is_seen, run in groupby(map(bool, seen)) if not is_seen]
    assert sum(spells) / len(seen) == pytest.approx(0.3, abs=0.03)
    assert {spell % 5 for spell in spells[1:-1]} == {0}


def test_misses_by_distance_follow_their_curve_and_do_not_flicker():
    curve = {"miss_rate_by_distance": [[10, 0], [30, 0.8]]}

    def seen_at(x):
        first, later = sightings(2, *(user(i, x) for i in range(2, 1002)), **curve)
        assert first == later
        return {one.id for one in first}

    near, middle, far = map(seen_at, (8, 20, 60))
    assert near > middle > far
    assert [len(near), len(middle), len(far)] == pytest.approx([1000, 600, 200], abs=40)


def test_an_error_of_distance_lies_along_the_line_of_sight():
    (seen,) = sightings(1, *(user(i, 40, 30) for i in range(2, 1002)), distance_error=0.05)
    assert all(one.y == pytest.approx(0.75 * one.x) for one in seen)
    assert np.std([math.hypot(one.x, one.y) for one in seen]) == pytest.approx(2.5, abs=0.2)


def test_a_curve_whose_distances_fall_is_refused():
    with pytest.raises(ValueError, match="must rise"):
        RunSettings(miss_rate_by_distance=[[30, 0], [10, 1]])


def test_errors_go_by_the_seed_and_not_by_who_else_is_there():
    given = {"sensing_profile": "realistic", "occlusion": False}
    alone, company = sightings(200, user(3, 20), **given), [user(2, 30, 4), user(3, 20)]
    among = [tuple(s for s in seen if s.id == 3) for seen in sightings(200, *company, **given)]
    assert alone == among != sightings(200, user(3, 20), seed=1, **given)


def test_a_setting_goes_before_the_profile():
    errors = RunSettings(sensing_profile="realistic", miss_rate=0).imperfections
    assert (errors.miss_rate, errors.occlusion) == (0, True)


def test_a_late_vehicle_expects_a_braking_one_to_have_driven_on():
    sensor = Sensor(ROAD, SensorSettings(reaction_delay=0.2), RunSettings(sensing_delay=0.3), 0)
    for step in range(6):
        ahead = user(2, 20, speed=10 if step == 0 else 0)
        seen = sensor.observe(step, EGO, {1: EGO, 2: ahead}, {7: "red" if step else "green"})
    assert (seen.others[0].x, seen.others[0].speed, seen.lights) == (25, 10, {7: "green"})


def test_the_trace_keeps_what_was_seen():
    road, settings = (
        town(),
        RunSettings(sensing_profile="realistic", sensing_delay=1, max_steps=110),
    )
    lane = max(road.lanes.values(), key=lambda lane: lane.length).id
    scenario = make_scenario(*(make_task(lane, s, 0, goal=(lane, 60)) for s in (5, 15)))
    trace = drive(road, scenario, Cruiser, settings)
    stored = unpack_trace(pack_trace(trace), trace.drives)
    assert [frame.seen for frame in stored.frames] == [frame.seen for frame in trace.frames]
    colours = [frame.lights for frame in trace.frames]
    assert colours[0] != colours[-1]
    assert [frame.lights_seen_by(1) for frame in stored.frames] == [colours[0]] * 10 + colours[:-10]


def stopping_distance(**given):
    planner = Scripted(lambda seen: straight_plan(seen.ego, seen.step, -5.0))
    scenario = make_scenario(make_task(speed=20))
    trace = drive(ROAD, scenario, lambda: planner, RunSettings(max_steps=80, **given))
    assert trace.frames[-1].vehicles[1].speed < 0.01
    return trace.drives[0].distance


def test_lag_lengthens_a_sudden_stop_by_the_way_driven_in_that_time():
    # The deceleration comes late by 0.1 k / (1 - k) = 0.353 s, with k = exp(-0.1 / 0.4).
    assert stopping_distance() == pytest.approx(20**2 / (2 * 5))
    assert stopping_distance(control_lag=0.4) == pytest.approx(40 + 20 * 0.353, abs=0.3)


def test_with_lag_a_planner_still_takes_a_bend():
    road, settings = curved_road(), RunSettings(control_lag=0.3)
    trace = drive(road, make_scenario(make_task(s=70, goal=(3, 40))), Cruiser, settings)
    assert (trace.drives[0].ending, analyse(road, trace, settings).findings) == ("arrived", ())


def test_a_vehicle_weaves_by_the_tracking_error_and_its_planner_does_not_know():
    planner = Scripted(lambda seen: straight_plan(seen.ego, seen.step))
    scenario = make_scenario(make_task(speed=25, goal=(1, 5000)))
    trace = drive(ROAD, scenario, lambda: planner, RunSettings(max_steps=2000, tracking_error=0.2))
    offsets = np.array([state.y for state in trace.states_of(1)])
    assert offsets[0] == 0
    assert offsets.std() == pytest.approx(0.2, rel=0.05)
    assert max(abs(seen.ego.y) for seen in planner.observations) < 1e-9

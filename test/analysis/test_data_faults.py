import math
import random
from dataclasses import replace

import pytest

from evita_ros.analysis.data_faults import MotionCheck
from evita_ros.analysis.monitor import NEEDS, analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Need
from support import make_frame, make_state, make_trace


def judged(states, others=lambda step: (), vehicles=lambda step: ()):
    """The faults and the outcome. None is a step at which the vehicle is missing."""
    frames = [
        replace(make_frame(k, state, *vehicles(k)), others={one.id: one for one in others(k)})
        for k, state in enumerate(states)
        if state
    ]
    check = MotionCheck()
    outcome = analyse(None, make_trace(*frames), AnalysisSettings(), check)
    return [(f.kind, f.first_step, f.last_step) for f in check.faults], outcome


def cruising(steps=100, speed=10.0, ratio=1.0, shift=lambda step: 0.0):
    return [make_state(x=ratio * speed * k / 10 + shift(k), speed=speed) for k in range(steps)]


def follower(step):
    return [make_state(2, x=step - 8, speed=10)]


@pytest.mark.parametrize("role", ["others", "vehicles"])
def test_a_jump_into_another_car_is_reported_and_is_no_collision(role):
    states = cruising(shift=lambda step: -6 * (30 <= step < 33))
    faults, outcome = judged(states, **{role: follower})
    assert (faults, outcome.findings) == ([("pose_jump", 30, 53)], ())
    assert "collision" not in outcome.not_judged


def test_a_false_pose_that_stays_inside_another_car_never_becomes_a_collision():
    faults, outcome = judged(cruising(200, shift=lambda step: -6 * (step >= 150)), follower)
    assert (faults, outcome.findings) == ([("pose_jump", 150, 199)], ())


def test_a_collision_well_after_a_jump_is_found():
    faults, outcome = judged(
        cruising(shift=lambda k: 3 * (k >= 10)), lambda _: [make_state(2, 90.5)]
    )
    assert faults == [("pose_jump", 10, 30)]
    assert [(found.kind, found.step) for found in outcome.findings] == [("collision", 84)]


def test_a_jump_is_seen_across_a_short_gap_and_when_split_in_two():
    hidden = cruising(shift=lambda step: 9 * (step >= 32))
    hidden[30:32] = None, None
    assert judged(hidden)[0] == [("pose_jump", 32, 52)]
    split = cruising(shift=lambda step: 3 * min(max(step - 29, 0), 2))
    assert judged(split)[0] == [("pose_jump", 30, 51)]


def test_a_heading_that_flips_is_a_jump():
    states = [make_state(heading=3.0 * (step >= 5)) for step in range(50)]
    assert judged(states)[0] == [("pose_jump", 5, 25)]


@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.12, 1.7, 3.7])
def test_nothing_is_judged_of_motion_that_the_speed_contradicts(ratio):
    ((kind, _, last),), outcome = judged(cruising(speed=20, ratio=ratio))
    assert (kind, last, set(outcome.not_judged)) == ("false_speed", 99, set(NEEDS))
    assert outcome.not_judged["collision"].need is Need.TRUE_MOTION


def test_true_driving_has_no_fault():
    noise = random.Random(1)
    radius, offset = 5.0, 1.4  # the speed is the rear axle's, as Apollo's is
    drives = {
        "reversing": cruising(speed=-3),
        "stamps that are 20 ms off": cruising(speed=25, shift=lambda _: noise.uniform(-1, 1) / 2),
        "standing in noise": cruising(speed=0, shift=lambda _: noise.gauss(0, 0.05)),
        "stopping dead": [*cruising(20, speed=30), *[make_state(x=57)] * 40],
        "one wrong speed": [
            replace(state, speed=90.0) if k == 9 else state for k, state in enumerate(cruising())
        ],
        "a tight turn": [
            make_state(
                x=radius * math.sin(turn) + offset * math.cos(turn),
                y=-radius * math.cos(turn) + offset * math.sin(turn),
                heading=math.remainder(turn, math.tau),
                speed=4,
            )
            for turn in (0.4 * step / radius for step in range(100))
        ],
    }
    assert [name for name, states in drives.items() if judged(states)[0]] == []


@pytest.mark.parametrize("first_part", [0.9, 5.1])
def test_a_jump_that_resampling_has_split_unevenly_is_still_a_jump(first_part):
    states = cruising(speed=1, shift=lambda k: 0 if k < 30 else first_part if k == 30 else 6)
    assert [kind for kind, _, _ in judged(states)[0]] == ["pose_jump"]

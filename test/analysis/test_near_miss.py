"""Vehicles are 4 m by 2 m."""

import math
from dataclasses import replace

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.trace import Frame
from support import make_frame, make_state, make_trace


def findings(frames, **given):
    return analyse(None, make_trace(*frames), AnalysisSettings(**given)).findings


def passing(gap, speed, first=1, second=2):
    """One drives past the other, which stands."""
    steps = range(round(400 / speed))
    moving = (make_state(first, -20 + speed * step / 10, speed=speed) for step in steps)
    return [make_frame(k, one, make_state(second, 0, 2 + gap)) for k, one in enumerate(moving)]


@pytest.mark.parametrize(
    ("gap", "speed", "kinds"),
    [(0.2, 13, ["near_miss"]), (0.49, 3, ["near_miss"]), (0.51, 13, []), (0.2, 2.9, [])],
)
def test_a_pass_must_be_both_close_and_fast(gap, speed, kinds):
    assert [found.kind for found in findings(passing(gap, speed))] == kinds


def test_it_names_the_least_gap_and_has_one_signature_whoever_passes():
    (one,), (other,) = findings(passing(0.2, 13)), findings(passing(0.2, 13, 2, 1))
    assert one.detail.startswith("Vehicle 1 at 13.0 m/s and vehicle 2 at 0.0 m/s came within 0.20")
    assert one.signature == other.signature == "near_miss:standing+straight"


@pytest.mark.parametrize("gaps", [[0.2] * 60, [0.2, 0.2, 1.0, 1.0] * 15], ids=["steady", "jitter"])
def test_two_that_never_part_for_long_make_one_finding(gaps):
    frames = [
        make_frame(k, make_state(1, k, speed=10), make_state(2, k, 2 + gap, speed=10))
        for k, gap in enumerate(gaps)
    ]
    assert [found.kind for found in findings(frames)] == ["near_miss"]


def test_the_setting_turns_it_off():
    assert findings(passing(0.01, 13), near_miss_gap=0) == ()


def test_the_approach_to_a_collision_is_none():
    frames = [
        make_frame(step, make_state(1, min(-8.2 + step * 0.4, -3.8), speed=4), make_state(2))
        for step in range(30)
    ]
    assert [found.kind for found in findings(frames)] == ["collision"]


@pytest.mark.parametrize(("lead", "words"), [(5.5, "grazed"), (6.5, "within 0.35 m")])
def test_corners_that_are_nearest_between_two_steps_count(lead, words):
    # At right angles and equal speeds, the corners touch up to a lead of 6 m, and beyond it pass
    # at (lead - 6) / sqrt(2). That is half-way through a step.
    def frame(step):
        driven = 3.0 * (step - 10.5)
        east = make_state(1, driven + lead / 2, speed=30)
        return make_frame(step, east, make_state(2, 0, driven - lead / 2, math.pi / 2, 30))

    (found,) = findings(map(frame, range(20)))
    assert (found.kind, words in found.detail) == ("near_miss", True)


def test_the_vehicle_under_test_comes_first():
    frames = [
        Frame(
            step=f.step,
            vehicles={2: f.vehicles[2]},
            plans={},
            others={1: replace(f.vehicles[1], kind="bicycle")},
        )
        for f in passing(0.3, 6)
    ]
    assert [found.vehicles for found in findings(frames)] == [(2, 1)]

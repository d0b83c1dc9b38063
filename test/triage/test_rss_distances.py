"""The published formulas, against sums done by hand."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from evita_ros.core.geometry import boxes_overlap
from evita_ros.triage.rss.closeness import time_to_collision
from evita_ros.triage.rss.distances import (
    earliest_arrival,
    emergency_distance,
    following_distance,
    latest_arrival,
    oncoming_distance,
    sideways_distance,
    stopping_distance,
)
from evita_ros.triage.rss.settings import RssSettings
from support import make_state

DEFAULTS = RssSettings()
INTEL = RssSettings(rss_response_time=1.0, rss_max_braking=8.0)
"""The starting point that ad-rss-lib suggests for an automated vehicle."""


@pytest.mark.parametrize(
    ("rear", "front", "rss", "metres"),
    [
        # v t + a t² / 2 + (v + t a)² / (2 b_min) - u² / (2 b_max)
        (20, 20, INTEL, 65.78125),  # 20 + 1.75 + 23.5² / 8 - 400 / 16 = 21.75 + 69.03125 - 25
        (10, 0, INTEL, 34.53125),  # 10 + 1.75 + 13.5² / 8 = 11.75 + 22.78125
        (0, 0, INTEL, 3.28125),  # 1.75 + 3.5² / 8 = 1.75 + 1.53125
        (5, 30, INTEL, 0.0),  # 5 + 1.75 + 8.5² / 8 - 900 / 16 = 15.78125 - 56.25, under 0
        (20, 18, DEFAULTS, 51.5703125),  # 10 + 0.4375 + 21.75² / 8 - 324 / 18 = 69.5703125 - 18
    ],
)
def test_same_direction(rear, front, rss, metres):
    assert following_distance(rear, front, rss) == pytest.approx(metres)


@pytest.mark.parametrize(
    ("arrival", "way", "time"),
    [
        (earliest_arrival, -1.0, 0.0),
        (earliest_arrival, 5.4375, 0.5),  # 10 t + 3.5 t² / 2
        (earliest_arrival, 15.1875, 1.5),  # and then 11.75 t - 4 t² / 2
        (earliest_arrival, 22.8, math.inf),
        (latest_arrival, 3.875, 0.5),  # 10 t - 9 t² / 2
        (latest_arrival, 5.6, math.inf),  # it stands after 100 / 18 m
    ],
)
def test_times_of_arrival_at_10_metres_a_second(arrival, way, time):
    assert arrival(10, way, DEFAULTS) == pytest.approx(time)


def test_opposite_directions():
    # (v1 + v1') t / 2 + v1'² / (2 b_correct) + (v2 + v2') t / 2 + v2'² / (2 b_min), v' = v + t a
    # 11.75 + 13.5² / 6 + 21.75 + 23.5² / 8 = 11.75 + 30.375 + 21.75 + 69.03125
    assert oncoming_distance(10, 20, INTEL) == pytest.approx(132.90625)
    # 21.75 + 23.5² / 6 + 11.75 + 13.5² / 8 = 21.75 + 92.041667 + 11.75 + 22.78125
    assert oncoming_distance(20, 10, INTEL) == pytest.approx(148.322917)


@pytest.mark.parametrize(
    ("first", "second", "rss", "metres"),
    [
        # margin + for each (v + v') t / 2 + v'² / (2 b), v' = v + t a
        (0, 0, INTEL, 0.35),  # 0.1 + 2 (0.1 + 0.04 / 1.6) = 0.1 + 0.25
        (1, 0, INTEL, 2.225),  # 0.1 + (1.1 + 1.44 / 1.6) + 0.125
        (1, 0.6, INTEL, 3.2),  # 0.1 + 2.0 + (0.7 + 0.64 / 1.6)
        (1, 0, DEFAULTS, 1.4125),  # 0.1 + (0.525 + 1.21 / 1.6) + (0.025 + 0.01 / 1.6)
        # One that still moves away after t has no braking distance, as in ad-rss-lib.
        (1, -0.6, INTEL, 1.6),  # 0.1 + 2.0 - 0.5
        (-1, -1, INTEL, 0.1),  # -0.9 - 0.9 is under 0, which leaves the margin
    ],
)
def test_sideways(first, second, rss, metres):
    assert sideways_distance(first, second, rss) == pytest.approx(metres)
    assert sideways_distance(second, first, rss) == pytest.approx(metres)


def test_stopping():
    assert stopping_distance(10, DEFAULTS) == pytest.approx(22.6953125)  # 5.4375 + 11.75² / 8
    assert emergency_distance(18, DEFAULTS) == pytest.approx(27.0)  # 9 + 324 / 18


def test_a_follower_cannot_be_asked_to_brake_harder_than_a_leader_can():
    with pytest.raises(ValidationError, match="rss_min_braking must not exceed"):
        RssSettings(rss_min_braking=9.5)


@pytest.mark.parametrize(
    ("other", "time"),
    [
        (make_state(2, x=24, speed=5), 4.0),  # 20 m at 5 m/s
        (make_state(2, x=34, heading=math.pi, speed=5), 2.0),  # 30 m at 15 m/s
        (make_state(2, x=23, y=-23, heading=math.pi / 2, speed=10), 2.0),  # 23 - 2 - 1 m each
        (make_state(2, x=23, y=-43, heading=math.pi / 2, speed=10), math.inf),  # passes behind
        (make_state(2, x=24, y=2.1), math.inf),
        (make_state(2, x=24, speed=10), math.inf),
        (make_state(2, x=-24), math.inf),
        (make_state(2, x=3, speed=20), 0.0),
    ],
)
def test_time_to_collision(other, time):
    assert time_to_collision(make_state(1, speed=10), other) == pytest.approx(time)


_PLACE, _HEADING, _SPEED = st.floats(-15, 15), st.floats(-3.2, 3.2), st.floats(0, 15)


@given(_HEADING, _SPEED, _PLACE, _PLACE, _HEADING, _SPEED)
def test_outlines_do_not_meet_before_their_time_to_collision(heading, speed, x, y, turned, pace):
    pair = make_state(1, heading=heading, speed=speed), make_state(2, x, y, turned, pace)

    def overlap(time, grown):
        boxes = (
            (
                s.x + s.velocity[0] * time,
                s.y + s.velocity[1] * time,
                s.heading,
                4 + grown,
                2 + grown,
            )
            for s in pair
        )
        return boxes_overlap(*boxes)

    time = time_to_collision(*pair)
    assert not any(overlap(k / 20, -1e-4) for k in range(200) if k / 20 < time)
    assert time > 100 or overlap(time, 1e-4)

from dataclasses import replace

import pytest

from analysis.faulty import PAST_LIGHT, TO_LIGHT, TO_STOP, TO_YIELD, town
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import APOLLO_DEFAULTS, AnalysisSettings
from evita_ros.core.plan import CRUISE, Decision
from support import make_frame, make_state, make_trace, straight_plan

BEFORE_FORK, FORK_TO_SIGN, FORK_AWAY = 13, 27, 26
FOLLOW = Decision("follow", "vehicle", 7)
STATED = {**APOLLO_DEFAULTS, "cause_source": "decisions"}


def on(lane, s, **fields):
    lane = town().lanes[lane]
    return make_state(1, *lane.point_at(s), lane.heading_at(s), **fields)


def causes(state, *others, decisions=((), ()), pedal=3.0, route=(), road=town, **settings):
    """Of one vehicle that plans to stand, and then to pull away."""
    frames = [
        replace(
            make_frame(step, state),
            plans={1: replace(straight_plan(state, step, pedal * step), decisions=stated)},
            others={other.id: other for other in others},
        )
        for step, stated in enumerate(decisions)
    ]
    trace = replace(make_trace(*frames), routes={1: route})
    found = analyse(road(), trace, AnalysisSettings(**settings)).interactions
    return [(each.cause.kind, each.cause.id, each.cause.distance) for each in found]


@pytest.mark.parametrize(
    ("lane", "s", "expected"),
    [
        (TO_LIGHT, 2.5, [("light", 66, pytest.approx(75.5))]),
        (TO_STOP, 4, [("stop_sign", 70, pytest.approx(74))]),
        (TO_STOP, 2.5, []),
        (TO_YIELD, 79, [("yield_sign", 72, 0)]),
        (PAST_LIGHT, 5, []),
    ],
)
def test_a_light_or_sign_ahead_is_a_cause(lane, s, expected):
    assert causes(on(lane, s)) == expected


def test_a_road_user_comes_before_a_light():
    state = on(TO_LIGHT, 70)
    walker = replace(make_state(9, state.x + 9, state.y), kind="pedestrian")
    assert causes(state, walker) == [("pedestrian", 9, pytest.approx(5))]


@pytest.mark.parametrize(("route", "count"), [((), 1), ((FORK_TO_SIGN,), 1), ((FORK_AWAY,), 0)])
def test_a_sign_off_the_route_is_no_cause(route, count):
    settings = {"light_cause_range": 0, "sign_cause_range": 200}
    assert len(causes(on(BEFORE_FORK, 50), route=route, **settings)) == count


def test_a_stated_cause_is_the_nearest_that_a_decision_names():
    state = on(TO_LIGHT, 38)
    named, unnamed = make_state(7, state.x + 34, state.y), make_state(8, state.x - 6, state.y)
    light = Decision("stop", "light", 66)

    def stated(*decisions, **more):
        return causes(state, named, unnamed, decisions=[decisions] * 2, **STATED, **more)

    assert stated() == stated(CRUISE) == []
    assert stated(light) == [("light", 66, pytest.approx(40))]
    assert stated(light, FOLLOW) == [("vehicle", 7, pytest.approx(30))]
    assert stated(FOLLOW, pedal=0.3) == []  # 1.3 m


def test_a_decision_needs_no_map():
    decisions = [(Decision("stop", "light", "signal_3"),)] * 2
    found = causes(make_state(), decisions=decisions, road=lambda: None, **STATED)
    assert found == [("light", "signal_3", None)]


def test_new_and_changed_decisions_count_without_a_replanning():
    stop = FOLLOW._replace(action="stop")
    decisions = [(FOLLOW,), (FOLLOW,), (stop,), (), (FOLLOW,), (FOLLOW,)]
    found = causes(make_state(), decisions=decisions, pedal=0.0, cause_source="new_decisions")
    assert found == [("vehicle", 7, None)] * 2

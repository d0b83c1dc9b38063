"""`changed_decisions`, on one standing vehicle whose plans end at given distances ahead."""

from dataclasses import replace

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import APOLLO_DEFAULTS, AnalysisSettings
from evita_ros.core.plan import CRUISE, Decision
from support import make_frame, make_plan, make_state, make_trace

SETTINGS = AnalysisSettings(**APOLLO_DEFAULTS)
FREE = (CRUISE,)
RED, FOLLOW = (Decision("stop", "light", "a"),), (Decision("follow", "vehicle", 7),)
LEADER = make_state(7, x=12)


def planned(end, decisions, aside=0.0):
    return replace(make_plan([0, 5, 20], [0, end, end], [0, aside, aside]), decisions=decisions)


def reactions(*stretches):
    """Each stretch is its decisions, and where the plan ends at each of its steps."""
    plans = [(end, stated) for stated, ends in stretches for end in ends]
    frames = [
        replace(make_frame(k, make_state(), plans={1: planned(*plan)}), others={7: LEADER})
        for k, plan in enumerate(plans)
    ]
    found = analyse(None, make_trace(*frames), SETTINGS).interactions
    return [(one.step, one.cause.id, round(one.forward, 1)) for one in found]


def test_a_stop_and_its_release_are_one_reaction_each():
    found = reactions((FREE, [40] * 10), (RED, [20] * 10), (FREE, [40] * 10))
    assert found == [(10, "a", -20), (20, "a", 20)]


@pytest.mark.parametrize("decisions", [FREE, RED, FOLLOW])
def test_a_plan_that_moves_under_the_same_decisions_is_no_reaction(decisions):
    assert reactions((decisions, [40, 40, 43, 40, 47, 43, 20, 20])) == []


def test_a_decision_that_moves_nothing_is_no_reaction():
    assert reactions((FREE, [40] * 10), (RED, [39] * 10), (FREE, [40] * 10)) == []


def test_a_decision_that_changes_amid_jitter_needs_more_than_the_jitter():
    jitter = [40, 43] * 5
    assert reactions((FREE, jitter), (RED, jitter)) == []
    assert reactions((FREE, jitter), (RED, [36, 39, 36])) == []
    assert reactions((FREE, jitter), (RED, [30, 33, 30])) == [(10, "a", -13)]


def test_a_steady_drift_is_no_reaction():
    drift = [40 - 0.9 * step for step in range(20)]
    assert reactions((FREE, drift[:10]), (RED, drift[10:])) == []


def test_the_plan_may_move_a_few_steps_after_the_decision_or_before_it():
    assert reactions((FREE, [40] * 10), (RED, [40, 39.2, 38.4, 37, 30])) == [(12, "a", -1.6)]
    assert reactions((FREE, [40] * 10 + [20] * 2), (RED, [20] * 9)) == [(12, "a", -20)]
    assert reactions((FREE, [40] * 10), (RED, [40] * 4 + [20] * 9)) == []
    assert reactions((FREE, [40] * 10 + [20] * 4), (RED, [20] * 9)) == []


def test_a_flicker_is_one_reaction():
    flicker = [(RED, [20]), (FREE, [40]), (RED, [20]), (FREE, [40]), (RED, [20] * 9)]
    assert reactions((FREE, [40] * 10), *flicker) == [(10, "a", -20)]


def test_the_cause_is_what_changed_and_not_what_is_nearest():
    assert reactions((FOLLOW, [40] * 5), (FOLLOW + RED, [20])) == [(5, "a", -20)]
    assert reactions((FOLLOW + RED, [40] * 5), (RED + FOLLOW, [20])) == []


def test_the_cause_can_have_moved_the_plan_that_way():
    assert reactions((FOLLOW, [40] * 5), (RED, [20])) == [(5, "a", -20)]
    assert reactions((FOLLOW, [40] * 5), (RED, [60])) == [(5, 7, 20)]
    assert reactions((FREE, [40] * 5), (RED, [60])) == []
    assert reactions((FREE, [40] * 5), ((Decision("overtake", "vehicle", 7),), [60])) != []


def test_any_changed_decision_can_move_the_plan_sideways():
    nudge = (Decision("nudge", "vehicle", 7),)
    plans = [planned(40, FREE), planned(41, nudge, aside=2.0)]
    frames = (make_frame(k, make_state(), plans={1: plan}) for k, plan in enumerate(plans))
    (found,) = analyse(None, make_trace(*frames), SETTINGS).interactions
    assert (found.cause.id, found.left) == (7, 2.0)


def test_a_planner_that_states_no_decisions_is_judged_by_what_is_near():
    assert reactions(((), [40, 40, 20, 20])) == [(2, 7, -20)]


def test_a_planner_that_states_its_first_decision_is_judged_by_decisions_from_then_on():
    assert reactions(((), [40] * 5), (RED, [20] * 9), ((), [20] * 9 + [50])) == [(5, "a", -20)]

"""The chain, the time to collision, and that every finding gets an explanation."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.faulty import PAST_LIGHT, RED, TO_LIGHT, driven, town
from evita_ros.analysis.monitor import NEEDS, analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Cause, Finding, Outcome
from evita_ros.core.plan import Decision
from evita_ros.core.trace import Frame
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from planners.test_example import IdmPlanner
from support import (
    make_frame,
    make_interaction,
    make_state,
    make_task,
    make_trace,
    straight_plan,
    straight_road,
)
from triage.planted import Planted
from triage.rss_scenes import blame, during, explained, mover, played

ROAD, RSS = straight_road(length=600), RssSettings()


def found(kind, step, *vehicles, **fields):
    return Finding(kind=kind, step=step, vehicles=vehicles, x=0.0, y=0.0, lane=None, **fields)


def replan(vehicle, step, cause, forward=-2.0, left=0.0, kind="vehicle"):
    cause = Cause(kind=kind, id=cause, distance=5.0)
    return make_interaction(vehicle=vehicle, step=step, cause=cause, forward=forward, left=left)


def chain(*interactions, frames=(), tested=lambda replanning: replanning.hint):
    """Unless `tested` says otherwise, an experiment confirms each nearest element."""
    outcome, finding = Outcome(interactions=interactions), found("off_road", 100, 1)
    return explain(None, make_trace(*frames), outcome, finding, RSS, tested).chain


def planners_in(sentences):
    return [int(re.search(r"vehicle (\d+) replanned", sentence)[1]) for sentence in sentences]


def test_a_burst_with_one_cause_is_one_link():
    burst = [replan(1, step, 2, left=0.5) for step in (40, 41, 45)]
    assert chain(*burst, replan(1, 52, 7, 3.0, -1.0, "stop_sign")) == (
        (
            "From 4.0 s to 4.5 s, vehicle 1 replanned 3 times for vehicle 2 (at first 5.0 m away): "
            "its plan's end moved 6.0 m back and 1.5 m left."
        ),
        (
            "At 5.2 s, vehicle 1 replanned for stop sign 7 (5.0 m away): "
            "its plan's end moved 3.0 m forward and 1.0 m right."
        ),
    )


def test_what_is_merely_near_is_not_named_and_leads_nowhere():
    links = replan(2, 60, 3), replan(1, 70, 2), replan(1, 90, 7, kind="light")
    assert chain(*links, tested=lambda _: None) == (
        "At 7.0 s, vehicle 1 replanned: its plan's end moved 2.0 m back.",
        "At 9.0 s, vehicle 1 replanned: its plan's end moved 2.0 m back.",
    )


def test_an_experiment_may_name_another_than_the_nearest():
    far = Cause(kind="vehicle", id=5, distance=30.0)
    (sentence,) = chain(replan(1, 70, 7, kind="light"), tested=lambda _: far)
    assert "replanned for vehicle 5 (30.0 m away):" in sentence


def test_a_decision_names_the_reason_with_no_experiment():
    state = make_state(speed=12)
    plan = replace(straight_plan(state, 70), decisions=(Decision("stop", "light", 7),))
    frames = [make_frame(70, state, plans={1: plan})]
    (sentence,) = chain(replan(1, 70, 7, kind="light"), frames=frames, tested=pytest.fail)
    assert "replanned for light 7 (5.0 m away):" in sentence


def test_the_distance_to_what_a_decision_names_is_that_at_the_first_change():
    def frame(step, gap, *decisions):
        own, other = make_state(speed=12), make_state(2, gap + make_state().length)
        plan = replace(straight_plan(own, step), decisions=decisions)
        return make_frame(step, own, other, plans={1: plan})

    follow = Decision("follow", "vehicle", 2)
    frames = [frame(69, 21), frame(70, 20, follow), frame(75, 14, follow)]
    (sentence,) = chain(*(replan(1, step, 7, kind="light") for step in (70, 75)), frames=frames)
    assert "twice for vehicle 2 (at first 20.0 m away):" in sentence


@pytest.mark.parametrize(("reason", "blamed"), [(None, (2,)), (2, (2,)), (3, ())])
def test_a_cut_in_has_not_forced_a_braking_that_was_for_another(reason, blamed):
    road = straight_road(lanes=2, length=600)
    braking = mover(road, (1,), 10, 20, during(2, 4, -7))
    cutting = mover(road, (2,), 44, 10, drift=during(1, 4.5, -1.0))
    trace = played(braking, cutting, mover(road, (1,), 110, 5), steps=30)
    outcome = replace(analyse(road, trace, AnalysisSettings()), interactions=(replan(1, 20, 2),))
    (finding,) = (one for one in outcome.findings if one.kind == "harsh_braking")
    cause = reason and Cause(kind="vehicle", id=reason, distance=None)
    assert explain(road, trace, outcome, finding, RSS, lambda _: cause).blamed == blamed


def test_a_pause_ends_a_burst():
    assert len(chain(replan(1, 40, 2), replan(1, 70, 2))) == 2


def test_changes_that_cancel_are_told_as_wavering():
    (sentence,) = chain(replan(1, 40, 2, 0.0, 3.0), replan(1, 41, 2, 0.0, -3.0))
    assert sentence.endswith("swung to and fro by up to 3.0 m.")


def test_the_plans_give_the_change_of_speed():
    state = make_state(speed=12)
    plans = {39: straight_plan(state, 39), 40: straight_plan(state, 40, -5.0)}
    frames = [make_frame(step, state, plans={1: plan}) for step, plan in plans.items()]
    (sentence,) = chain(replan(1, 40, 2), frames=frames)
    assert sentence.endswith("the speed there went from 12.0 m/s to a stop.")


def test_only_links_that_lead_to_the_finding_are_told():
    leading = [replan(3, 50, 4, kind="light"), replan(2, 60, 3), replan(1, 70, 2)]
    same_id_as_the_light, bystander = replan(4, 45, 5), replan(6, 65, 1)
    too_late, afterwards = replan(2, 80, 6), replan(1, 101, 6)
    left_behind = replan(1, 20, 9, kind="stop_sign")
    others = same_id_as_the_light, bystander, too_late, afterwards, left_behind
    assert planners_in(chain(*others, *leading)) == [3, 2, 1]


def test_of_many_links_the_five_weightiest_are_told_in_order():
    small = [replan(1, 90 + i, 10 + i, -0.4) for i in range(8)]
    sentences = chain(replan(1, 80, 2, -9.0), *small)
    assert [sentence[:8] for sentence in sentences] == [
        f"At {time} s" for time in (8.0, 9.4, 9.5, 9.6, 9.7)
    ]


def test_a_collision_says_when_the_time_to_collision_became_short():
    trace = played(mover(ROAD, (1,), 10, 10), mover(ROAD, (1,), 64.5, 0))
    explanation = explained(ROAD, trace)
    assert explanation.least_time_to_collision == 0
    assert explanation.closeness[0] == "It was dangerous for 2.0 s before the impact."
    assert "under 1.5 s at 3.6 s, 1.5 s before the impact" in explanation.closeness[1]
    assert "14.5 m apart at a relative 10.0 m/s" in explanation.closeness[1]


def test_a_near_miss_has_its_least_time_to_collision():
    # At 4.0 s the gap is 10 m at 10 m/s. Then it brakes so hard that the time only grows.
    trace = played(mover(ROAD, (1,), 10, 10, during(4, 9, -20)), mover(ROAD, (1,), 64, 0))
    explanation = explained(ROAD, trace, "harsh_braking")
    assert explanation.least_time_to_collision == pytest.approx(1.0)
    assert explanation.closeness[0].startswith("The least time to collision was 1.0 s, at 4.0 s")


@pytest.mark.parametrize(("s", "words"), [(10, "came within 1.5 m"), (200, None)])
def test_with_no_collision_course_only_nearness_is_told(s, words):
    trace = played(mover(ROAD, (1,), 10, 10), mover(ROAD, (2,), s, 10))
    explanation = explain(ROAD, trace, Outcome(), found("speeding", 50, 1), RSS)
    assert explanation.least_time_to_collision is None
    assert words in explanation.closeness[0] if words else explanation.closeness == ()


@pytest.mark.parametrize(
    ("kind", "vehicles", "expected"),
    [
        ("red_light", (2,), ((2,), "own")),
        ("planner_failure", (1,), ((1,), "own")),
        ("deadlock", (1, 2), ((), None)),
        ("jerk", (2,), ((2,), "own")),
        ("tailgating", (1, 2), ((1,), "lengthwise")),
        ("rudeness", (3, 1), ((3,), "own")),
    ],
)
def test_other_kinds(kind, vehicles, expected):
    trace = played(*(mover(ROAD, (1,), s, 10) for s in (10, 18, 300)))
    explanation = explain(ROAD, trace, Outcome(), found(kind, 50, *vehicles), RSS)
    assert blame(explanation) == expected


def test_a_planted_fault_is_blamed_in_the_simulator():
    tasks = (make_task(TO_LIGHT, s, 8, goal=(PAST_LIGHT, 20.0)) for s in (62, 20))
    planners = Planted(), Planted(blind_to_standing=True)
    trace = driven(town(), *zip(tasks, planners, strict=True), lights=RED)
    assert blame(explained(town(), trace)) == ((2,), "lengthwise")


_USERS = st.builds(
    lambda kind, *numbers: replace(make_state(0, *numbers), kind=kind),
    st.sampled_from(["vehicle", "vehicle", "pedestrian", "bicycle", "obstacle"]),
    st.floats(-25, 25),
    st.floats(-25, 25),
    st.floats(-4, 4),
    st.sampled_from([0.0, -2.0, 1.0, 15.0]),
)
_SCENES = st.dictionaries(st.integers(1, 3), _USERS, min_size=2)


@given(
    scenes=st.dictionaries(st.integers(0, 25), _SCENES, max_size=8),
    kind=st.sampled_from([*NEEDS, "unheard_of", *["collision", "harsh_braking"] * 8]),
    vehicles=st.lists(st.integers(1, 3), min_size=1, max_size=3, unique=True),
    has_map=st.booleans(),
    data=st.data(),
)
def test_any_finding_in_any_trace_is_explained(scenes, kind, vehicles, has_map, data):
    frames = []
    for step, scene in sorted(scenes.items()):
        users = {i: replace(state, id=i) for i, state in scene.items()}
        judged = {i: state for i, state in users.items() if state.kind == "vehicle"}
        others = {i: state for i, state in users.items() if i not in judged}
        frames.append(Frame(step=step, vehicles=judged, plans={}, others=others))
    steps = st.sampled_from([*scenes, 26])
    finding, earlier = found(kind, data.draw(steps), *vehicles), found("collision", 0, 2, 9)
    outcome = Outcome(findings=data.draw(st.sampled_from([(), (earlier,)])))
    told = explain(town() if has_map else None, make_trace(*frames), outcome, finding, RSS)
    assert bool(told.blamed) == (told.rule is not None) == ("unclear" not in told.responsibility[0])
    for sentence in (*told.responsibility, *told.closeness):
        assert re.fullmatch(r"[A-Z].*\.", sentence)
        assert not re.search(r"\b(nan|inf|None)\b|-0\.0", sentence)


def example_collision(*tasks):
    trace = driven(town(), *((task, IdmPlanner()) for task in tasks))
    outcome = analyse(town(), trace, AnalysisSettings())
    collision = next(each for each in outcome.findings if each.impact)
    return collision, explain(town(), trace, outcome, collision, RSS)


def test_a_left_turner_that_seems_clear_at_the_last_moment_is_still_blamed():
    collision, told = example_collision(
        make_task(45, 58.58, 8.0, goal=(14, 70.0)), make_task(4, 70.83, 6.25, goal=(48, 70.0))
    )
    assert (told.blamed, told.rule) == ((2,), "right_of_way")
    assert told.dangerous_step < collision.step - 20


def test_stop_signs_that_both_ran_are_told():
    _, told = example_collision(
        make_task(29, 14.28, 6.98, goal=(14, 70.0)), make_task(31, 27.34, 7.71, goal=(30, 70.0))
    )
    assert sum("did not stop at a stop sign" in each for each in told.responsibility) == 2
    assert "neither stopped first at its sign" in " ".join(told.responsibility)

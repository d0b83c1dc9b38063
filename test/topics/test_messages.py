import re
from dataclasses import replace

import numpy as np
import pytest

from evita_ros.analysis.monitor import NEEDS, analyse
from evita_ros.core.needs import in_words
from evita_ros.core.outcome import Cause
from evita_ros.core.road import LanePosition, StopLine
from evita_ros.core.trace import Drive
from evita_ros.share import share_folder
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.topics import decoding, encoding, planner_node, table
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.facts import MapData, ScenarioInfo
from evita_ros.topics.health import Health
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import new_message, typestore
from support import (
    Scripted,
    make_frame,
    make_interaction,
    make_road,
    make_scenario,
    make_state,
    make_task,
    make_trace,
    straight_plan,
    straight_road,
)
from telling import ROAD, SETTINGS, contents, foreign, pile_up, told


def through_bytes(topic, message):
    return typestore().deserialize_cdr(typestore().serialize_cdr(message, topic.type), topic.type)


def events_of(posts):
    assembler = Assembler()
    events = [e for p in posts for e in assembler.add(p.name, through_bytes(p.topic, p.message))]
    return events + assembler.finish()


def judged(posts, overrides=None, road=ROAD):
    """The messages by topic, and the warnings."""
    warnings = []
    judge = Judge(new_message, warnings.append, overrides or {}, road)
    answers = {table.INTERACTIONS: [], table.FINDINGS: [], table.VERDICTS: []}
    for post in (post for event in events_of(posts) for post in judge.take(event)):
        answers[post.topic].append(through_bytes(post.topic, post.message))
    return answers, warnings


def test_what_is_judged_from_messages_is_what_is_judged_from_the_trace():
    outcome = analyse(ROAD, pile_up(), SETTINGS)
    answers, warnings = judged(told(pile_up()))
    assert outcome.interactions
    assert any(finding.impact for finding in outcome.findings)
    assert tuple(map(decoding.interaction_of, answers[table.INTERACTIONS])) == outcome.interactions
    assert tuple(map(decoding.finding_of, answers[table.FINDINGS])) == outcome.findings
    (verdict,) = answers[table.VERDICTS]
    assert dict(zip(verdict.not_judged, verdict.reasons, strict=True)) == in_words(
        outcome.not_judged
    )
    assert (verdict.judged_steps, verdict.findings, warnings) == (31, len(outcome.findings), [])


def test_other_thresholds_override_the_scenarios():
    answers, _ = judged(told(pile_up()), {"cumulative_threshold": 1e6})
    assert answers[table.INTERACTIONS] == []


def test_with_no_scenario_and_no_map_it_says_what_it_cannot_judge():
    answers, warnings = judged(foreign(told(pile_up())), road=None)
    (verdict,) = answers[table.VERDICTS]
    assert dict(zip(verdict.not_judged, verdict.reasons, strict=True))["off_road"] == "no map"
    assert "collision" in {finding.kind for finding in answers[table.FINDINGS]}
    assert "not announced" in warnings[0]


def driven(place):
    """One vehicle that reports 10 m/s, and is at `place(step)`, with a second 8 m behind."""
    frames = [
        make_frame(k, make_state(1, x=place(k), speed=10), make_state(2, x=12 + k, speed=10))
        for k in range(60)
    ]
    drives = (
        Drive(vehicle=i, ending="timed_out", last_step=59, distance=59.0, clamped_steps=0)
        for i in (1, 2)
    )
    return judged(told(make_trace(*frames, drives=drives)))


def test_the_monitor_warns_of_a_jump_and_finds_no_collision_in_it():
    answers, (warning,) = driven(lambda step: 20 + step - 6 * (step == 30))
    assert "at 3.0 s, the pose of vehicle 1 jumps by 6.0 m" in warning
    assert (answers[table.FINDINGS], answers[table.VERDICTS][0].incomplete_steps) == ([], 22)


def test_the_monitor_warns_of_motion_that_the_speed_contradicts():
    answers, (warning,) = driven(lambda step: 20 + 1.7 * step)
    assert "vehicle 1 moves at 17.0 m/s while its reported speed is 10.0 m/s" in warning
    assert answers[table.VERDICTS][0].incomplete_steps == 58


def test_a_map_that_is_no_map_is_a_warning():
    file = MapData(name="notes", suffix="/../.txt", data=b"\xff hello")
    answers, warnings = judged(told(pile_up(), map_file=file), road=None)
    assert answers[table.INTERACTIONS]
    assert "the map notes" in warnings[0]


def test_a_scenario_with_invalid_thresholds_is_not_judged_and_the_next_is():
    posts = told(pile_up(), pile_up())
    posts[0].message.settings_json = '{"cumulative_threshold": -1}'
    answers, warnings = judged(posts)
    first, second = answers[table.VERDICTS]
    assert (first.not_judged, first.judged_steps, second.judged_steps) == (list(NEEDS), 0, 31)
    assert "cumulative_threshold" in warnings[0]


def test_a_cause_may_have_a_name_and_no_distance():
    found = make_interaction(cause=Cause(kind="light", id="signal_3", distance=None))
    message = encoding.interaction_message(new_message, ScenarioInfo(number=1, start=0), found)
    assert decoding.interaction_of(through_bytes(table.INTERACTIONS, message)) == found


def test_frames_survive_the_wire():
    frames = [event.frame for event in events_of(told(pile_up())) if hasattr(event, "frame")]
    assert list(map(contents, frames)) == list(map(contents, pile_up().frames))


def test_the_clock_rises_across_scenarios():
    late = replace(pile_up(), frames=pile_up().frames[5:])
    posts = told(pile_up(), late, pile_up())
    times = [decoding.nanoseconds(p.message.clock) for p in posts if p.topic is table.CLOCK]
    assert times == sorted(set(times))


@pytest.mark.parametrize("name", ["/av/planning", "/av01/planning", "/av1/x", "/av{}/planning"])
def test_other_topics_are_not_taken_for_ours(name):
    assert table.find_topic(name) is None


def test_every_measure_in_a_message_has_a_comment():
    files = sorted((share_folder() / "msg").glob("*.msg"))
    lines = [line for file in files for line in file.read_text().splitlines()]
    measures = [line for line in lines if re.match(r"float", line)]
    assert measures
    assert [line for line in measures if "#" not in line] == []


def test_a_planners_failure_is_worded_from_messages_as_from_the_trace():
    planner = Scripted(lambda _observation: 1 / 0)
    trace = drive(ROAD, make_scenario(make_task()), lambda: planner, SimulationSettings())
    (finding,) = map(decoding.finding_of, judged(told(trace))[0][table.FINDINGS])
    assert "ZeroDivisionError" in finding.detail
    assert (finding,) == analyse(ROAD, trace, SETTINGS).findings


def test_a_mission_has_its_route_and_the_map_its_lanes_as_geometry():
    light = StopLine(kind="light", id=9, position=LanePosition(12, 30.0))
    lanes = straight_road(sections=2, speed_limit=12.0).lanes
    road = make_road(*{**lanes, 12: replace(lanes[12], stop_lines=(light,))}.values())
    planner = Scripted(lambda seen: straight_plan(seen.ego))
    scenario = make_scenario(make_task(1, 20, goal=(12, 100)))
    drive(road, scenario, lambda: planner, SimulationSettings(max_steps=1))
    info = ScenarioInfo(number=3, start=0)
    message = planner_node.mission_message(new_message, info, planner.mission, 1)
    mission = through_bytes(table.MISSION, message)
    first, last = mission.route

    def place(leg, s):
        return pytest.approx((np.interp(s, leg.s, leg.x), np.interp(s, leg.s, leg.y)), abs=0.01)

    assert (first.side, last.side, set(last.speed_limit)) == (1, 0, {12.0})
    assert place(first, first.start) == (mission.start.x, mission.start.y) == (20, 0)
    assert first.change_from <= first.start < first.end
    assert place(last, last.end) == (mission.goal_x, mission.goal_y) == (250, 3.5)
    assert [(line.id, place(last, line.s)) for line in last.stop_lines] == [(9, (180, 3.5))]

    sent = through_bytes(table.LANES, planner_node.lanes_message(new_message, road, 1))
    lane = next(lane for lane in sent.lanes if lane.id == 2)
    assert (list(lane.left), list(lane.right), list(lane.successors)) == ([], [1], [12])
    assert (lane.right_y[0], lane.y[0], lane.left_y[0], lane.x[-1]) == (1.75, 3.5, 5.25, 150)


def test_diagnostics_give_rates_and_name_a_silent_vehicle_but_not_one_that_left():
    health = Health(0.0)
    health.hear("/av2/planning", 0.0)
    health.hear("/av3/planning", 0.0)
    health.hear("/av3/perception/obstacles", 0.0, is_last=True)
    for tenth in range(40):
        health.hear("/av1/planning", tenth / 10)
    monitor, first, second = health.reports(4.0, {}, "", {"off_road": "no map"})
    assert (monitor.problem, monitor.values["not judged: off_road"]) == ("", "no map")
    assert (first.problem, first.values["/av1/planning (Hz)"]) == ("", "10.0")
    assert (second.name, second.problem) == ("av2", "silent for 4 s")


def test_diagnostics_warn_of_a_loss_once_and_keep_its_count():
    health = Health(0.0)
    for event in events_of([p for p in told(pile_up()) if getattr(p.message, "step", 0) != 4]):
        health.take(event, 0.25)
    (first,), (second,) = (health.reports(now, {}, "", {}) for now in (1.0, 2.0))
    assert (bool(first.problem), first.values["longest lag (ms)"]) == (True, "250.0")
    assert (second.problem, second.values["incomplete steps"]) == ("", "1")

"""What logs lack: a map, plans, colours, and whole stretches of time."""

from dataclasses import replace

import pytest

from analysis.faulty import edited, findings, town
from evita_ros.analysis.monitor import NEEDS, analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Lack, Need, in_words
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.results.record import Record
from evita_ros.results.summary import Tally
from evita_ros.search.contract import Attempts
from support import (
    crossing_road,
    make_frame,
    make_interaction,
    make_scenario,
    make_state,
    make_trace,
    straight_plan,
    straight_road,
)

SETTINGS = AnalysisSettings()


def wavering(steps=range(8)):
    states = make_state(1, x=50), make_state(2, x=60)
    frames = (
        make_frame(k, *states, plans={1: straight_plan(states[0], k, float(k))}) for k in steps
    )
    return make_trace(*(replace(frame, lights={66: "red"}) for frame in frames))


def not_judged(road, trace):
    return in_words(analyse(road, trace, SETTINGS).not_judged)


def test_a_town_with_plans_and_colours_allows_every_check():
    assert not_judged(town(), wavering()) == {}


def test_without_a_map_interactions_collisions_comfort_and_status_remain():
    lacking = not_judged(None, wavering())
    assert set(lacking.values()) == {"no map"}
    assert NEEDS.keys() - lacking.keys() == {
        "near_miss",
        *("interactions", "collision", "harsh_acceleration", "harsh_braking"),
        *("emergency_stop", "no_route"),
    }


def test_a_bare_map_says_what_it_lacks():
    assert not_judged(straight_road(lanes=1), wavering()) == {
        "red_light": "the map has no lights",
        "stop_sign": "the map has no stop signs",
        "speeding": "the map posts no speed limits",
        "unsafe_lane_change": "the map has no lanes side by side",
        "junction_lane_change": "the map has no junctions",
    }


def test_a_bare_log_says_what_it_lacks():
    trace = edited(wavering(), lambda frame: make_frame(frame.step, frame.vehicles[1]))
    assert not_judged(town(), trace) == {
        "red_light": "no light's colour is known",
        "deadlock": "never two judged vehicles at once",
        **dict.fromkeys(
            ("interactions", "emergency_stop", "no_route", "needless_standstill", "no_progress"),
            "no plans",
        ),
    }


def test_snapshots_allow_no_check_of_motion():
    assert {"harsh_braking", "red_light"} <= not_judged(town(), wavering(range(0, 40, 2))).keys()


def test_an_empty_log_is_not_judged_at_all():
    assert not_judged(town(), make_trace()) == dict.fromkeys(NEEDS, "no vehicle to judge")


def test_a_log_of_another_map_is_not_taken_for_clean():
    lacking = not_judged(crossing_road(), edited(wavering(), moved_away))
    assert NEEDS.keys() - lacking.keys() == {"collision", "off_road"}
    assert lacking["interactions"] == "no vehicle was whole and on the road"


def moved_away(frame):
    return replace(frame, vehicles={i: replace(s, y=500.0) for i, s in frame.vehicles.items()})


def interacting_steps(trace):
    return [found.step for found in analyse(None, trace, SETTINGS).interactions]


def test_plans_are_not_compared_across_a_gap():
    assert interacting_steps(wavering([0, 1, 3, 4])) == [1, 4]
    vanishing = edited(wavering(range(5)), lambda f: make_frame(2) if f.step == 2 else f)
    assert interacting_steps(vanishing) == [1, 4]


def test_a_plan_stands_for_half_a_second():
    trace = edited(
        wavering(range(14)), lambda f: f if f.step in (0, 5, 11) else replace(f, plans={})
    )
    assert interacting_steps(trace) == [5]


def perceiving(*others_by_step):
    frames = (
        replace(make_frame(step, make_state(5, x=50)), others={o.id: o for o in others})
        for step, others in enumerate(others_by_step)
    )
    return make_trace(*frames)


def test_a_collision_with_a_perceived_road_user_counts_once_under_any_id():
    def walker(number):
        return replace(make_state(number, x=52.1, length=0.5, width=0.5), kind="pedestrian")

    trace = perceiving([walker(2)], [walker(2)], [], [walker(9)], [walker(9)])
    (found,) = findings(None, trace)
    assert (found.kind, found.vehicles, found.lane) == ("collision", (2, 5), None)


def test_perceived_road_users_are_not_judged():
    trace = perceiving([make_state(2, y=90), make_state(3, y=90)])
    assert findings(straight_road(), trace) == []


@pytest.mark.parametrize(("tolerance", "kinds"), [(0.0, ["collision", "off_road"]), (0.2, [])])
def test_the_tolerance_forgives_shallow_contacts(tolerance, kinds):
    frame = replace(make_frame(0, make_state(x=50, y=-1.05)), others={2: make_state(2, 53.9)})
    found = findings(straight_road(), make_trace(frame), position_tolerance=tolerance)
    assert [each.kind for each in found] == kinds


def test_a_vehicle_is_not_judged_off_the_road_but_is_when_back_on_it():
    frames = (make_frame(k, make_state(x=20 + 2 * k, y=-9 * (k < 20), speed=20)) for k in range(40))
    found = findings(straight_road(speed_limit=10.0), make_trace(*frames))
    assert [(each.kind, each.step) for each in found] == [("off_road", 0), ("speeding", 25)]


def summary_of(*outcomes):
    tally = Tally(folder="", map_name="", planner="")
    for number, outcome in enumerate(outcomes):
        fields = {"scenario": make_scenario(), "attempts": Attempts(), "fitness": None}
        tally.add(Record(id=number, outcome=outcome, **fields))
    return tally.summary("finished", 0.0)


def test_a_summary_counts_what_any_scenario_judged():
    ran_red = Finding(kind="red_light", step=1, vehicles=(1,), x=0, y=0, lane=1)
    summary = summary_of(
        Outcome(error="crashed"),
        Outcome(not_judged={"red_light": Lack(Need.LIGHT_COLOURS), "speeding": Lack(Need.MAP)}),
        Outcome(
            interactions=(make_interaction(),),
            findings=(ran_red,),
            not_judged={"speeding": Lack(Need.MAP)},
        ),
    )
    assert (summary.traffic_light_violations, summary.stop_sign_violations) == (1, 0)
    assert (summary.speeding_violations, summary.not_judged) == (None, {"speeding": "no map"})
    assert summary.interactions_by_cause == {"vehicle": 1}


def test_a_summary_of_errors_alone_has_no_zeros():
    assert summary_of(Outcome(error="crashed")).stop_sign_violations is None

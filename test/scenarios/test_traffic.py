"""The road users beside the AVs in a YAML file."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.road import LanePosition
from evita_ros.core.settings import DrivingSettings, SensorSettings
from evita_ros.core.signals import LightTiming, recorded_colours, signal_plan
from evita_ros.errors import InputError
from evita_ros.scenarios.starts import check_lanes, check_room
from evita_ros.scenarios.stored import stored_form
from evita_ros.scenarios.traffic import MOST_OTHERS
from evita_ros.scenarios.yaml_file import read_yaml_scenario, yaml_files
from maps.samples import written
from support import line, make_lane, make_road, make_scenario, make_state, make_task

TRAFFIC = Path(__file__).with_name("traffic.yaml")
EAST, SOUTH = 64, 67


@pytest.fixture(scope="module")
def source():
    return read_yaml_scenario(TRAFFIC)


@pytest.fixture
def edited(tmp_path):
    def read(old, new):
        text = TRAFFIC.read_text()
        return read_yaml_scenario(written(tmp_path / "a.yaml", text.replace(old, new)))

    return read


def written_and_read(source, agents, folder):
    scenario = replace(source.scenario, agents=source.scenario.agents | agents)
    for name, content in yaml_files("1", replace(source, scenario=scenario)).items():
        (folder / name).write_bytes(content)
    return scenario, read_yaml_scenario(folder / "1.yaml").scenario


def test_each_kind_is_read(source):
    agents, (x, y) = source.scenario.agents, source.road.lanes[13].point_at(30)  # northwards
    assert (agents[2].type, agents[2].size) == ("truck", (6.5, 2.2))
    assert agents[102].behaviour.points == (pytest.approx((x + 4, y + 20)), (8, -40))
    assert agents[103] == AgentSpec(
        behaviour=Human(start=LanePosition(13, 45), speed=3), type="bus"
    )
    truck = agents[105].behaviour
    assert (truck.x, truck.y, truck.heading) == pytest.approx((x + 3.5, y, math.pi / 2))
    assert agents[106].behaviour.heading == pytest.approx(math.pi / 2 + 0.1)
    replay = agents[108].behaviour
    assert (replay.first_step, len(replay.states)) == (5, 6)
    assert replay.states[1] == replace(
        make_state(108, -11.9, -70, speed=1, length=2.2, width=0.9), kind="motorcycle"
    )


def test_a_round_trip_keeps_every_bit(source, tmp_path):
    odd = make_state(7, 1 / 3, 1e-7, -3.1, 0.1 + 0.2, curvature=1e-20, z=4.5, length=0.0)
    states = odd, replace(odd, acceleration=-2 / 3, length=4.0)
    more = {7: AgentSpec(behaviour=RecordedTrajectory(states, 99))}
    scenario, again = written_and_read(source, more, tmp_path)
    assert again == scenario


def test_a_file_holds_as_many_as_the_limit(source, tmp_path):
    room = MOST_OTHERS - len(source.scenario.agents) + 2
    cars = {200 + k: AgentSpec(behaviour=Parked(x=k, y=500, heading=0)) for k in range(room + 1)}
    with pytest.raises(InputError, match="2,001 road users"):
        written_and_read(source, cars, tmp_path)
    del cars[200]
    scenario, again = written_and_read(source, cars, tmp_path)
    assert again == scenario


def test_a_file_does_not_lose_a_vehicles_own_sensor_in_silence(source, tmp_path):
    blind = replace(source.scenario.agents[1], sensor=SensorSettings(sensing_range=0))
    with pytest.raises(InputError, match="no place"):
        written_and_read(source, {1: blind}, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("type: bus", "type: buss", r"humans\.1\.type .*did you mean bus"),
        ("type: bus", "type: pedestrian", r"humans\.1\.type"),
        ("[6.5, 2.2]", "[6,5, 2,2]", r"vehicles\.2\.size has 4"),
        ("{x: -6, y: -70}", "{x: -6, s: 3}", "either x and y, or lane"),
        ("heading: 0.1", "heading: 90", r"parked\.2\.heading"),
        ("s: 45}", "s: 450}", "start of human 103 is at s = 450"),
        ("{crosswalk: 58}", "{speed: 1}", "either a crosswalk or a path"),
        ("- type: motorcycle", "- id: 2", "have the id 2"),
        ("-11.9, -70", "-11,9, -70", "108, state 2: it has 5 values"),
        ("-11.9, -70", "nan, -70", "108, state 2: x is 'nan'"),
        ("heading, speed", "heading, sped", "did you mean speed"),
        ("heading, speed", "heading, z", "column speed is missing"),
        ("states: |", "states: >", "write `states: |`"),
        ("0: red, ", "", "no colour at step 0"),
        ("signal_south", "signal_up", "light signal_up, but"),
    ],
)
def test_a_fault_is_named(edited, old, new, cause):
    with pytest.raises(InputError, match=rf"a\.yaml.*{cause}"):
        edited(old, new)


@pytest.mark.parametrize(
    ("old", "new", "pair"),
    [
        ("s: 20, offset: -3}", "s: 13, offset: -1}", "car 1 .* and car 106"),
        ("s: 45}", "s: 18}", "car 1 .* and bus 103"),
        ("s: 50, offset: -4}", "s: 50}", "pedestrian 102 .* and bus 103"),
    ],
)
def test_an_overlap_at_the_start_is_refused(edited, old, new, pair):
    found = edited(old, new)
    with pytest.raises(InputError, match=pair):
        check_room(found.road, found.scenario, DrivingSettings(), "a")


def test_what_stands_may_overlap(edited):
    found = edited("s: 20, offset: -3}", "s: 30, offset: -3}")
    check_room(found.road, found.scenario, DrivingSettings(), "a")


def test_a_human_keeps_to_the_lanes_of_its_type():
    cycle_lane = make_lane(2, line((0, 5), (99, 5)), users=frozenset({"bicycle"}))
    road = replace(make_road(make_lane(1, line((0, 0), (99, 0)))), other_lanes={2: cycle_lane})
    human, alone = Human(start=LanePosition(2, 9), speed=1), make_scenario(make_task())

    def check(kind):
        agents = alone.agents | {5: AgentSpec(behaviour=human, type=kind)}
        check_lanes(road, replace(alone, agents=agents), "a")

    check("bicycle")
    with pytest.raises(InputError, match="lane 2, which no truck may use"):
        check("truck")


def test_a_recorded_light_keeps_its_last_colour_and_holds_those_that_cross_it(source):
    plan, timing = signal_plan(source.road), source.scenario.lights
    assert plan.colours(LightTiming(), 20)[EAST] == "green"
    shown = [plan.colours(timing, step) for step in (19, 20, 9999)]
    assert [one[SOUTH] for one in shown] == ["red", "green", "green"]
    assert [one[EAST] for one in shown] == ["green", "red", "red"]
    assert plan.sequences(timing, 30)[SOUTH] == [("red", 20), ("green", 10)]


def test_recorded_colours_can_begin_later():
    timing = LightTiming(recorded=recorded_colours({1: {3: "red", 4: "red", 9: "green"}, 2: {}}))
    assert timing.recorded == ((1, ((0, "red"), (9, "green"))),)
    assert timing.recorded_since(5) == ((1, ((0, "red"), (4, "green"))),)
    assert timing.recorded_since(9) == ((1, ((0, "green"),)),)


def test_usual_lights_are_stored_as_the_first_release_did():
    assert stored_form(make_scenario(make_task()))["lights"].keys() == {
        "green_steps",
        "first_phase",
    }

"""On the bundled town: lights at (0, 0), an all-way stop at (0, 120), a T at (120, 120)."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.road import LEFT, LanePosition, StopLine
from evita_ros.core.signals import LightTiming
from evita_ros.core.traffic.starts import Unfair, draw_humans, human_state, unfair_humans
from evita_ros.errors import InputError
from evita_ros.maps.reading import find_map, read_map
from evita_ros.simulation.loop import drive
from humans import among, human, least_gap, order_through, parked, path_of, street
from support import (
    LANE_WIDTH,
    Cruiser,
    crossing_road,
    curved_road,
    line,
    make_lane,
    make_road,
    make_state,
    make_task,
    straight_road,
)

SURVEY = runpy.run_path(Path(__file__).parents[2] / "benchmarks/human_drivers.py")
SETTINGS = Settings(max_steps=300)


@pytest.fixture(scope="module")
def town():
    return read_map(find_map("town"))


def driven(road, scenario, **changes):
    return drive(road, scenario, Cruiser, SETTINGS.model_copy(update=changes))


def lawfully(road, scenario, **changes):
    trace = driven(road, scenario, **changes)
    assert SURVEY["judged"](road, scenario, trace) == list(SURVEY["jumps"](trace)) == []
    return trace


def assert_traffic_flows(road, seeds):
    fates = []
    for seed in seeds:
        scenario = SURVEY["scenario_on"](road, seed, SETTINGS)
        trace = driven(road, scenario)
        assert {f.kind for f in SURVEY["judged"](road, scenario, trace)} <= {"near_miss"}
        assert not list(SURVEY["jumps"](trace))
        fates += SURVEY["fates"](road, scenario, trace).values()
    assert len(fates) > 5 * len(seeds)
    assert sum(fate.startswith("stood") for fate in fates) < len(fates) / 2


@pytest.mark.parametrize("name", ["town", "merge", "weave"])
def test_drawn_traffic_flows_and_breaks_no_rule(name):
    assert_traffic_flows(read_map(find_map(name)), range(2))


@pytest.mark.parametrize(
    "name", ["apollo/maps/borregas_ave/base_map.bin", "autoware/left_hand_lanelet2_map.osm"]
)
def test_so_it_does_on_real_maps(real_data, name):
    assert_traffic_flows(read_map(real_data / name), range(2))


def test_it_starts_as_told_keeps_its_share_of_the_limit_and_leaves_at_its_goal():
    road, spec = straight_road(speed_limit=15.0), human(goal=(1, 250), eagerness=0.8, offset=0.4)
    states = path_of(lawfully(road, among(spec)), 1)
    assert states[0] == human_state(road, 1, spec)
    assert (states[0].x, states[0].y) == pytest.approx((20, 0.4))
    assert (states[-1].x, states[-1].y, states[-1].speed) == pytest.approx((249, 0, 12), abs=1)
    assert max(state.speed for state in states) <= 12


def test_it_follows_at_its_time_gap():
    scenario = among(human(s=10, time_gap=2.0), human(s=50, eagerness=0.5))
    behind, ahead = (
        lawfully(straight_road(1, 500, speed_limit=20.0), scenario).frames[-1].others.values()
    )
    assert ahead.x - behind.x - 5 == pytest.approx(2.0 * 10 + 2, abs=1)


def test_it_slows_for_a_bend():
    states = path_of(lawfully(curved_road(radius=20.0), among(human(speed=15.0))), 1)
    assert 1.5 < max(state.speed**2 * abs(state.curvature) for state in states) < 2.6


def test_whenever_the_light_turns_yellow_it_stops_or_is_over_the_line_in_time(town):
    stopped = []
    for green in range(20, 70, 4):
        lights = LightTiming(green_steps=green, first_phase=2)
        trace = lawfully(town, among(human(9, 8, 11.0, (7, 30)), lights=lights), max_steps=130)
        stopped.append(path_of(trace, 1)[-1].speed == 0)
    assert stopped[0]
    assert not stopped[-1]


@pytest.mark.parametrize("order", [[1, 2, 3], [3, 1, 2]])
def test_an_all_way_stop_is_taken_in_order_of_arrival(town, order):
    ways = enumerate([(31, 4), (2, 32), (29, 1)], 1)
    users = [
        human(lane, town.lanes[lane].length - 25 - 9 * order.index(i), 7.0, (goal, 30))
        for i, (lane, goal) in ways
    ]
    trace = lawfully(town, among(*users), max_steps=400)
    assert order_through(trace, 0, 120) == order
    assert not trace.frames[-1].others


def test_four_that_arrive_at_once_all_get_through(town):
    ways = {31: 4, 2: 30, 3: 32, 29: 1}
    users = [human(a, town.lanes[a].length - 30, 7.0, (b, 30)) for a, b in ways.items()]
    assert not lawfully(town, among(*users), max_steps=450).frames[-1].others


@pytest.mark.parametrize("own", [human(47, 40, 9.0, (46, 40)), human(4, 50, 9.0, (48, 40))])
@pytest.mark.parametrize("other", [make_task(45, 10, 11, (3, 40)), human(45, 10, 11.0, (3, 40))])
def test_it_gives_way_at_a_yield_sign_and_in_a_left_turn(town, own, other):
    trace = lawfully(town, among(own, other))
    assert order_through(trace, 120, 120) == [2, 1]
    assert min(state.speed for state in path_of(trace, 2) if state.x > 115) > 10


@pytest.mark.parametrize(("side", "order"), [(-LEFT, [2, 1]), (LEFT, [1, 2])])
def test_with_no_signs_the_one_from_the_nearside_goes_first(side, order):
    road = replace(crossing_road(), side=side)
    trace = lawfully(road, among(human(1, 40, eagerness=0.4), human(2, 40, eagerness=0.4)))
    crossed = (i for f in trace.frames for i, s in f.others.items() if min(s.x, s.y) > -1e-3)
    assert list(dict.fromkeys(crossed)) == order


def test_on_two_levels_nobody_gives_way():
    lanes = crossing_road().lanes
    road = make_road(lanes[1], replace(lanes[2], heights=np.full(len(lanes[2].left_bound), 6.0)))
    trace = lawfully(road, among(human(1, 40), human(2, 40)))
    assert min(state.acceleration for i in (1, 2) for state in path_of(trace, i)) >= 0
    assert path_of(trace, 2)[-1].z == 6


def test_it_keeps_out_of_a_junction_that_it_could_not_leave(town):
    trace = lawfully(town, among(human(4, 30, 9.0, (46, 60)), parked(141, 118.25)))
    assert path_of(trace, 1)[-1].x + 2.5 < 105


def test_it_lets_pedestrians_cross_on_a_crosswalk_and_off_one(town):
    walk = Pedestrian(crosswalk=63, start_step=50, speed=0.9)
    trace = lawfully(town, among(human(45, 10, 11.0, (48, 40)), walk))
    assert min(state.speed for state in path_of(trace, 1)) < 2
    jaywalker = Walker(points=((80, -4), (80, 8)), speed=1.2, start_step=20)
    trace = lawfully(street(), among(human(), jaywalker))
    assert least_gap(trace, 1, 2) > 1
    assert path_of(trace, 1)[-1].x > 200


def test_it_brakes_for_a_recorded_car_that_cuts_in():
    states = tuple(
        make_state(2, 45 + 0.6 * k, max(LANE_WIDTH - 0.12 * k, 0), -0.2 * (k < 29), 6.0)
        for k in range(300)
    )
    trace = driven(
        straight_road(speed_limit=14.0), among(human(speed=13.0), RecordedTrajectory(states))
    )
    assert least_gap(trace, 1, 2) > 0.8


def test_a_longer_lane_change_right_after_a_short_one_begins_where_that_ended():
    driver = human(speed=0.0, goal=(3, 130))
    assert path_of(lawfully(straight_road(3), among(driver)), 1)[-1].y > 1.9 * LANE_WIDTH


@pytest.mark.parametrize(
    ("x", "heading", "waits"),
    [(20, 0.0, True), (32, 0.0, False), (32, -0.1, True), (80, -0.1, False)],
)
def test_it_leaves_a_gap_to_a_stranger_who_may_take_it_from_the_other_side(x, heading, waits):
    speed = 10.0 if x == 20 else 6.0
    states = (make_state(2, x + speed * k / 10, 2 * LANE_WIDTH, heading, speed) for k in range(11))
    scenario = among(human(goal=(2, 120), eagerness=0.7), RecordedTrajectory(tuple(states)))
    trace = driven(straight_road(3, speed_limit=14.0), scenario, max_steps=10)
    assert (path_of(trace, 1)[-1].y < 0.01) == waits


def test_it_changes_lanes_for_its_goal_and_where_its_lane_ends():
    trace = lawfully(straight_road(3), among(human(goal=(3, 250)), human(2, 20), human(3, 40)))
    assert path_of(trace, 1)[-1].y == pytest.approx(2 * LANE_WIDTH, abs=0.1)
    lanes = straight_road(2, sections=2).lanes
    road = make_road(
        replace(lanes[1], successors=()), lanes[2], replace(lanes[12], right=None, alongside=())
    )
    assert path_of(lawfully(road, among(human(), human(2, 20))), 1)[-1].x > 280


@pytest.mark.parametrize(
    "road", [street(), straight_road(speed_limit=13.9)], ids=["two-way", "two lanes"]
)
@pytest.mark.parametrize(
    "slow", [parked(90, -1.2, "truck"), human(s=70, speed=4.0, kind="bicycle")]
)
def test_it_passes_what_is_parked_and_a_cyclist(road, slow):
    trace = lawfully(road, among(human(), slow))
    assert path_of(trace, 1)[-1].x > 280
    assert least_gap(trace, 1, 2) > 0.7


def test_it_passes_only_after_oncoming_traffic_and_where_there_is_room():
    trace = lawfully(street(), among(human(), parked(90, -0.5), human(2, 130, 13.0)))
    met = next(f.others for f in trace.frames if f.others[1].x > f.others[3].x)
    assert abs(met[1].y) < 0.1
    assert path_of(trace, 1)[-1].x > 200
    assert path_of(driven(straight_road(1), among(human(), parked(90, 0))), 1)[-1].x < 85


def test_a_cyclist_rides_near_the_kerb_or_in_the_middle_of_a_cycle_lane():
    cycle_lane = make_lane(9, line((0, -2.5), (300, -2.5)), 1.5, users=frozenset({"bicycle"}))
    road = replace(street(), other_lanes={9: cycle_lane})
    scenario = among(human(speed=4.0, kind="bicycle"), human(9, 90, 4.0, kind="bicycle"))
    on_road, in_lane = driven(road, scenario).frames[-1].others.values()
    assert (on_road.y, in_lane.y, in_lane.speed) == pytest.approx((-0.9, -2.5, 5.6), abs=0.1)
    assert unfair_humans(road, among(human(9)), SETTINGS) == {1: Unfair.LANE_CLOSED}
    with pytest.raises(InputError):
        driven(road, among(human(9)))


def test_its_way_depends_on_the_seed_and_its_id_alone(town):
    def end(seed, *others):
        state = path_of(driven(town, among(human(31, 50, 5.0), *others, seed=seed)), 1)[-1]
        return round(state.x), round(state.y)

    ends = [end(seed) for seed in range(6)]
    assert len(set(ends)) > 1
    assert [end(seed, human(7, 20)) for seed in range(6)] == ends


def test_one_that_an_av_hits_stands_and_is_driven_round():
    scenario = among(make_task(1, 60, 20, (1, 280)), human(s=90, speed=2.0, eagerness=0.1), human())
    trace = driven(street(), among(*scenario.agents.values(), make_task(2, 5, 1, (2, 280))))
    assert trace.drives[0].ending == "collided"
    assert path_of(trace, 2)[-1].speed == 0
    assert least_gap(trace, 3, 1) > 0.5
    assert path_of(trace, 3)[-1].x > 150


def test_humans_far_away_do_not_keep_a_standstill_from_ending_the_run():
    scenario = among(make_task(1, 20, 0), human(s=100, speed=2.0, eagerness=0.2))
    assert len(driven(street(), scenario, max_standstill=3.0).frames) < 40


def test_an_av_in_a_queue_of_humans_waits_at_their_light(town):
    scenario = among(make_task(9, 62, 0, (7, 40)), human(9, 75, 0.0), human(9, 68, 0.0))
    assert driven(town, scenario, max_steps=50).drives[0].is_waiting_at_light


@pytest.mark.parametrize(
    ("users", "unfair"),
    [
        ([human(9, 20, 8.0), human(9, 45, 3.0), human(10, 20, 8.0)], {}),
        ([human(9, 20, 8.0), human(9, 23, 8.0)], {2: "gap_too_short"}),
        ([human(9, 20, 10.0), parked(-60, -1.75)], {1: "gap_too_short"}),
        ([human(9, 35, 0.0), make_task(9, 20, 11, (7, 40))], {1: "gap_too_short"}),
        ([human(9, 65, 10.0)], {1: "too_fast_for_road"}),
        ([human(22, 15, 0.0)], {1: "start_in_junction"}),
        ([human(9, 20, 5.0, offset=-6.0)], {1: "start_off_road"}),
        ([human(7, 20, 5.0, (9, 20))], {1: "no_route"}),
    ],
)
def test_fair_starts(town, users, unfair):
    assert unfair_humans(town, among(*users), SETTINGS) == unfair


def test_drawn_humans_are_fair_and_as_many_as_there_is_room_for(town):
    scenario, types = among(make_task(9, 20, 8, (7, 40))), dict.fromkeys(range(2, 30), "truck")
    drawn = draw_humans(town, scenario, SETTINGS, np.random.default_rng(0), types, [(9, 0, 80)])
    assert 0 < len(drawn) < 8
    assert {(one.type, one.behaviour.start.lane) for one in drawn.values()} == {("truck", 9)}
    assert not unfair_humans(town, replace(scenario, agents=scenario.agents | drawn), SETTINGS)


def test_a_bus_that_halts_at_two_signs_in_a_row_is_not_blamed_for_the_second():
    lines = [
        StopLine(kind="stop_sign", id=i, position=LanePosition(1, s))
        for i, s in ((7, 60.0), (8, 65.0))
    ]
    road = straight_road(1, stop_lines=tuple(lines), users=frozenset({"car", "bus"}))
    states = path_of(lawfully(road, among(human(speed=7.0, kind="bus"))), 1)
    assert len({round(state.x) for state in states if state.speed == 0}) == 2
    assert states[-1].x > 100

"""The model of a planner, held against sums by hand and against simulated drives."""

import math

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.analysis.approaches import sketch_of
from evita_ros.core.sketch import STRIDE
from evita_ros.run.execution import run_scenario
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Genome
from evita_ros.search.guided import meetings
from evita_ros.search.guided.cast import Cast
from evita_ros.search.guided.crossings import timed_pedestrians
from evita_ros.search.guided.driving import SPEED, Habits, X, Y
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.guided.trimming import trimmed
from evita_ros.search.guided.ways import SIGN
from evita_ros.search.placement import Placer
from evita_ros.search.settings import SearchSettings
from evita_ros.share import share_folder
from support import crossing_road, make_task, straight_road
from towns import town

AT_TEN = SearchSettings(default_speed_limit=10)
EXAMPLE = f"{share_folder()}/examples/idm_planner.py:IdmPlanner"


def met(road, *avs, settings=AT_TEN):
    rehearsal = Rehearsal(Placer(road, settings))
    return [found for _, _, found in rehearsal.meetings(rehearsal.of(Genome(avs=avs)))]


def test_two_that_reach_a_crossing_together_meet_there_and_two_seconds_apart_they_do_not():
    (meeting,) = met(crossing_road(), make_task(1, 50), make_task(2, 50))
    assert math.hypot(*meeting[[meetings.PLACE_X, meetings.PLACE_Y]]) < 4
    traits = meeting[[meetings.CLOSING, meetings.ANGLE, meetings.SLOWER, meetings.MISS]]
    assert traits == pytest.approx((10 * math.sqrt(2), math.pi / 2, 10, 0), abs=0.01)
    assert met(crossing_road(), make_task(1, 50), make_task(2, 30)) == []


def test_one_that_waits_long_is_run_into_and_one_that_sets_off_at_once_is_not():
    rear = make_task(1, 20)
    (meeting,) = met(straight_road(), rear, make_task(1, 60, 0, start_step=50))
    assert (meeting[meetings.CLOSING], meeting[meetings.SLOWER]) == (10, 0)
    assert met(straight_road(), rear, make_task(1, 60, 0)) == []


def test_two_meet_in_the_lane_that_both_change_to():
    road, right = straight_road(lanes=3), make_task(1, goal=(2, 200))
    (meeting,) = met(road, right, make_task(3, goal=(2, 200)))
    assert meeting[meetings.CHANGERS] == 2
    assert met(road, right, make_task(3)) == []


def through_a_stop_sign(rehearsal, placer, count):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        av = placer.new_av((), rng)
        stops = rehearsal.role(av).course.way.stops
        found += [av] * bool(len(stops) and stops[0, 1] == SIGN and 15 < stops[0, 0] < 60)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(("planner", "stops"), [("reference", True), (EXAMPLE, False)])
def test_from_three_drives_it_learns_whether_a_planner_stops_and_times_a_fourth(planner, stops):
    settings = Settings(planner=planner, region="junction:stops,70", max_steps=200).for_map(town())
    placer = Placer(town(), settings)
    rehearsal = Rehearsal(placer)
    # It begins with the wrong idea.
    rehearsal.learners[""].habits = Habits(sign_wait=-1.0 if stops else 1.0)
    *known, new = (Genome(avs=(av,)) for av in through_a_stop_sign(rehearsal, placer, 4))

    def driven(genome):
        return sketch_of(run_scenario(town(), genome.scenario(0), settings)[0])

    def error():
        rows = rehearsal.of(new).of(0)[::STRIDE, [X, Y]]
        pairs = zip(rows, track, strict=False)
        return max(math.dist(one, other) for one, other in pairs)

    track = driven(new).tracks[1]
    before = error()
    for genome in known:
        rehearsal.learn(genome, driven(genome))
    assert (rehearsal.of(new).of(0)[:, SPEED].min() < 0.5) == stops
    assert error() < before / 4


@pytest.mark.parametrize("arrival_time", [0.0, 10.0])
def test_a_drive_ends_soon_after_its_meeting_and_the_meeting_stays(arrival_time):
    road = straight_road(lanes=3)
    placer = Placer(road, AT_TEN)
    rehearsal = Rehearsal(placer)
    rehearsal.learners[""].habits = Habits(arrival_time=arrival_time)
    whole = Genome(avs=(make_task(1, goal=(2, 200)), make_task(3, goal=(2, 200))))
    short = trimmed(whole, [0, 0], Cast(placer, rehearsal), Prospects())
    (*_, before), (*_, after) = (next(rehearsal.meetings(rehearsal.of(g))) for g in (whole, short))
    assert after[meetings.STEP_OF] == before[meetings.STEP_OF]
    if arrival_time:  # a nearer goal would slow it down
        assert (short.avs, short.max_steps) == (whole.avs, before[meetings.STEP_OF] + 40)
    else:
        assert (short.max_steps, {av.goal.s < 90 for av in short.avs}) == (None, {True})


def test_a_timed_pedestrian_is_in_the_way_far_more_often_than_a_drawn_one():
    settings = Settings(planner="support:Cruiser", max_pedestrians=1, max_steps=80).for_map(town())
    breeder, rng = Breeder(town(), settings), np.random.default_rng(0)
    rehearsal, hits = Rehearsal(breeder.placer), {"timed": [], "drawn": []}
    rehearsal.learners[""].habits = Habits(
        acceleration=0.0, bend=99.0, sign_wait=-1.0, heeds_red=0.0
    )
    while len(hits["timed"]) < 8:
        genome = Genome(avs=(breeder.placer.new_av((), rng),))
        for walk, _, step in timed_pedestrians(breeder, rehearsal.of(genome), rng):
            drawn = breeder.pedestrians.new_pedestrian([walk.crosswalk], rng)
            for name, one in {"timed": walk, "drawn": drawn}.items() if 40 < step < 75 else ():
                scenario = Genome(avs=genome.avs, pedestrians=(one,)).scenario(0)
                gap = run_scenario(town(), scenario, settings)[1].rides[0].gap
                hits[name].append(math.inf if gap is None else gap)
    timed, drawn = (sum(gap < 2 for gap in gaps) for gaps in hits.values())
    assert timed >= 6 >= 3 * drawn

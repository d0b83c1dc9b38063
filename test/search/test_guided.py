import itertools
import math
from collections import Counter

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.core.outcome import Finding, Impact
from evita_ros.run.execution import run_scenario
from evita_ros.search import ALGORITHMS
from evita_ros.search.contract import Genome
from evita_ros.search.guided.archive import Archive
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Meeting, Rehearsal
from evita_ros.search.guided.search import GuidedSearch
from evita_ros.search.settings import SearchSettings
from support import crossing_road, make_outcome, make_task, straight_road

AT_TEN = SearchSettings(default_speed_limit=10)
HEAD_ON = Meeting(x=0, y=0, speed=20, angle=math.pi, slower=10, lane_changers=0)
CUT_IN = Meeting(x=100, y=0, speed=5, angle=0.1, slower=3, lane_changers=1)


def finding(kind="harsh_braking", vehicles=(1, 2), point=None):
    impact = point and Impact(struck=1, point=point, speed=1, angle=0, speed_bin=0, angle_bin=0)
    return Finding(kind=kind, step=9, vehicles=vehicles, x=0, y=0, lane=1, impact=impact)


def genome_of(count, s=20):
    return Genome(avs=tuple(make_task(1, s + 40 * i) for i in range(count)))


def asked(search, generations, judge=lambda _: make_outcome()):
    found = []
    for _ in range(generations):
        for genome, _ in search.ask():
            found.append(genome)
            search.tell(judge(genome))
    return found


def test_two_that_reach_a_crossing_together_meet_there_and_a_second_apart_they_do_not():
    rehearsal, east = Rehearsal(crossing_road(), AT_TEN), make_task(1, 50)
    (meeting,) = rehearsal.meetings(east, [make_task(2, 50), make_task(2, 40)])
    assert math.hypot(meeting.x, meeting.y) < 4
    assert meeting[2:] == pytest.approx((10 * math.sqrt(2), math.pi / 2, 10, 0))


def test_a_meeting_is_the_same_for_both_and_none_is_after_the_time_out():
    road, pair = crossing_road(), [make_task(1, 50), make_task(2, 50)]
    meetings = Rehearsal(road, AT_TEN).meetings_among
    assert meetings(pair) == meetings(pair[::-1]) != []
    assert Rehearsal(road, AT_TEN.model_copy(update={"max_steps": 40})).meetings_among(pair) == []


def test_one_that_waits_long_is_run_into_and_one_that_sets_off_at_once_is_not():
    rehearsal, rear = Rehearsal(straight_road(), AT_TEN), make_task(1, 20)
    (meeting,) = rehearsal.meetings(rear, [make_task(1, 60, 0, start_step=50)])
    assert (meeting.speed, meeting.slower) == (10, 0)
    # At 2 m/s² it loses 25 m before it is as fast.
    assert rehearsal.meetings(rear, [make_task(1, 60, 0)]) == []


def test_two_meet_in_the_lane_that_both_change_to():
    rehearsal = Rehearsal(straight_road(lanes=3), AT_TEN)
    right, left = make_task(1, goal=(2, 200)), make_task(3, goal=(2, 200))
    assert [met.lane_changers for met in rehearsal.meetings_among([right, left])] == [2]
    assert rehearsal.meetings_among([right, make_task(3)]) == []


def test_a_meeting_loses_promise_with_each_try_and_wins_it_with_a_gain():
    prospects = Prospects()
    assert (prospects.of([]), prospects.of([HEAD_ON]), prospects.of([HEAD_ON, CUT_IN])) == (0, 3, 6)
    prospects.tried([HEAD_ON] * 3)
    assert (prospects.of([HEAD_ON]), prospects.of([CUT_IN])) == (3 / 4, 3)
    assert prospects.of([HEAD_ON._replace(x=500)]) == 1 + 2 / 4
    prospects.gained([HEAD_ON], 4)
    assert prospects.of([HEAD_ON]) == 3 * 5 / 4


def test_a_group_and_a_collision_class_are_each_new_once():
    archive = Archive()

    def news(point):
        outcome = make_outcome(findings=(finding("collision", point=point),))
        return [failure.niche for failure in archive.add(genome_of(2), outcome)]

    assert news("FL") == ["collision:", ("FL", 0, 0)]
    assert news("FL") == []
    assert news("BC") == [("BC", 0, 0)]


def test_a_niche_keeps_its_smallest_scenario():
    archive = Archive()
    for count in (4, 2, 3):
        archive.add(genome_of(count), make_outcome(findings=(finding(),)))
    assert archive.parent(np.random.default_rng(0))[0] == genome_of(2)


def test_a_rare_failure_has_the_children_until_it_has_caught_up():
    archive, rng = Archive(), np.random.default_rng(0)
    for kind in ["common"] * 50 + ["rare"]:
        archive.add(genome_of(2), make_outcome(findings=(finding(kind),)))
    first, later = (Counter(archive.parent(rng)[1].niche for _ in range(n)) for n in (10, 300))
    assert first["rare:"] >= 9
    assert later["common:"] > 100


def test_children_of_a_failure_keep_one_of_its_parties_and_change_the_other():
    search = GuidedSearch(straight_road(lanes=3, length=600), SearchSettings(population_size=20))
    failing = genome_of(4)
    search.include(failing)

    def judge(genome):
        return make_outcome(findings=(finding(vehicles=(2, 4)),) * (genome == failing))

    asked(search, 1, judge)
    parties = {failing.avs[1], failing.avs[3]}
    kept = Counter(len(parties & set(genome.avs)) for genome in asked(search, 2))
    assert kept.keys() == {0, 1}
    assert 12 <= kept[1] <= 28


def test_nearly_every_new_scenario_has_a_meeting_though_half_the_road_lies_past_the_crossing():
    road, settings = crossing_road(), AT_TEN.model_copy(update={"max_vehicles": 2})
    found, rehearsal = asked(GuidedSearch(road, settings), 4), Rehearsal(road, settings)
    assert sum(bool(rehearsal.meetings_among(genome.avs)) for genome in found) >= 38


def test_it_stages_more_of_the_meetings_that_have_led_to_new_failures():
    road, settings = straight_road(lanes=3), AT_TEN.model_copy(update={"max_vehicles": 2})
    rehearsal, numbers = Rehearsal(road, settings), itertools.count()

    def changers(genome):
        return sum(met.lane_changers for met in rehearsal.meetings_among(genome.avs))

    def new_scenarios_with(rewarded):
        def judge(genome):
            new = finding(f"kind_{next(numbers)}")
            return make_outcome(findings=(new,) * (changers(genome) == rewarded))

        search = GuidedSearch(road, settings)
        asked(search, 3, judge)
        search._archive = Archive()  # so that no children follow
        return Counter(map(changers, asked(search, 2)))

    # With nothing learnt, it is 3 and 8 of 20.
    assert new_scenarios_with(0)[0] >= 9
    assert new_scenarios_with(2)[2] >= 14


def test_with_no_failure_it_moves_on_to_other_kinds_of_meeting():
    road, settings = straight_road(lanes=3), SearchSettings(max_vehicles=2)
    found, rehearsal = asked(GuidedSearch(road, settings), 3), Rehearsal(road, settings)
    met = [each for genome in found for each in rehearsal.meetings_among(genome.avs)]
    kinds = Counter((each.speed // (10 / 3.6), each.lane_changers) for each in met)
    assert len(kinds) >= 23  # 19 if tries were not counted


def test_at_rest_the_first_sets_off_at_once_and_others_wait():
    settings = SearchSettings(min_start_speed=0, max_start_speed=0, max_speed=0)
    found = asked(GuidedSearch(straight_road(lanes=3), settings), 1)
    waits = [sorted(av.start_step for av in genome.avs) for genome in found]
    assert all(first == 0 < last for first, *_, last in waits)


def test_scenarios_are_small_and_some_vehicles_wait():
    found = asked(GuidedSearch(straight_road(lanes=3), SearchSettings()), 4)
    assert {len(genome.avs) for genome in found} == {4}
    waits = [av.start_step for genome in found for av in genome.avs if av.start_step]
    assert 0 < max(waits) <= 60


def test_it_makes_drivers_who_heed_nobody_crash_far_more_often_than_chance():
    def crashes(algorithm):
        road = crossing_road()
        settings = Settings(
            default_speed_limit=12, max_vehicles=2, max_steps=90, planner="support:Cruiser"
        )
        search = ALGORITHMS[algorithm](road, settings)
        outcomes = []

        def judge(genome):
            outcomes.append(run_scenario(road, genome.scenario(0), settings)[1])
            return outcomes[-1]

        asked(search, 4, judge)
        return sum(found.kind == "collision" for one in outcomes for found in one.findings)

    assert crashes("guided") >= 3 * max(crashes("random"), 2)

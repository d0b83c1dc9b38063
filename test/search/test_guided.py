import numpy as np
import pytest

from evita_ros import Settings, run_campaign
from evita_ros.core.outcome import Finding, Impact
from evita_ros.core.sketch import NO_SKETCH, Approach, Sketch
from evita_ros.search.contract import Genome
from evita_ros.search.guided import meetings
from evita_ros.search.guided.driving import DISTANCE, GREEN, LEG, RED
from evita_ros.search.guided.focus import DUELS
from evita_ros.search.guided.leads import Leads
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.guided.search import GuidedSearch
from evita_ros.search.guided.situations import Situation, queues, situations
from evita_ros.search.placement import Placer
from evita_ros.search.settings import SearchSettings
from support import crossing_road, make_outcome, make_task, straight_road

PAIR = Genome(avs=(make_task(1), make_task(2)))


def finding(kind="harsh_braking", vehicles=(1, 2), point=None):
    impact = point and Impact(struck=1, point=point, speed=1, angle=0, speed_bin=0, angle_bin=0)
    return Finding(kind=kind, step=30, vehicles=vehicles, x=0, y=0, lane=1, impact=impact)


def meeting(**traits):
    row = np.zeros(meetings.TRAITS)
    for name, value in ({"STEP_OF": 40} | traits).items():
        row[getattr(meetings, name)] = value
    return row


def asked(search, count, judge=lambda _: make_outcome()):
    found = []
    while len(found) < count:
        (candidate,) = search.ask()
        found.append(candidate.genome)
        search.tell(judge(candidate.genome))
    return found


def test_a_meeting_loses_value_with_each_try_and_wins_it_with_a_failure_of_a_like_one():
    prospects, head_on, cut_in = Prospects(), meeting(ANGLE=3, CLOSING=20), meeting(CHANGERS=1)

    def values():
        return prospects.values(np.array([[head_on, cut_in]]), DUELS)

    fresh = values()
    prospects.trying([head_on] * 3)
    tried = values()
    assert np.allclose(tried / fresh, [4**-DUELS.boldness, 1])
    prospects.judged(meeting(ANGLE=3, CLOSING=22), 1.0)
    assert (values() / tried > [2, 0.99]).all()


def test_a_meeting_that_no_fair_start_allows_rules_a_candidate_out():
    found = np.array([[meeting(), meeting(STEP_OF=3)], [meeting(STEP_OF=-1), meeting()]])
    fair, unfair = Prospects().values(found, DUELS)
    assert fair > 0 > unfair


def test_a_known_failure_is_worth_ever_less_and_a_new_class_as_much_as_before():
    leads = Leads()

    def worth(*arguments, **fields):
        outcome = make_outcome(findings=(finding(*arguments, **fields),))
        (lead,) = leads.of(PAIR, outcome, NO_SKETCH, None)
        return lead.worth

    first, again, other = (worth("collision", point=point) for point in ("FL", "FL", "BC"))
    assert first == 1 > other > 0.9 > 0.2 > again
    brakings = [worth() for _ in range(10)]
    assert brakings == sorted(brakings, reverse=True)
    assert brakings[-1] < brakings[0] / 30


def test_a_closer_call_is_a_better_lead_unless_it_is_usual_or_does_not_count():
    leads = Leads()

    def worth(gap, **fields):
        sketch = Sketch(approaches=((1, 2, Approach(30, gap, 9.0, 0.0)),))
        return sum(lead.worth for lead in leads.of(PAIR, make_outcome(**fields), sketch, None))

    wide, close = worth(1.0), worth(0.1)
    assert close > 3 * wide > 0
    assert [worth(0.1) for _ in range(20)][-1] < close / 5
    assert worth(0.0, excused=(finding("collision", point="FL"),)) == 0


def test_children_of_a_collision_keep_a_party_until_its_promise_is_spent():
    search = GuidedSearch(straight_road(lanes=3, length=600), SearchSettings(max_vehicles=4))
    failing = Genome(avs=tuple(make_task(1, 20 + 60 * i) for i in range(4)))
    search.include(failing)

    def judge(genome):
        crash = finding("collision", (2, 4), "FL")
        return make_outcome(findings=(crash,) * (genome == failing))

    _, *later = asked(search, 31, judge)
    starts = {failing.avs[1].start, failing.avs[3].start}
    is_child = [any(av.start in starts for av in genome.avs) for genome in later]
    assert sum(is_child[:10]) >= 4 >= 2 * sum(is_child[20:])


def test_nearly_every_new_scenario_has_a_meeting_though_half_the_road_lies_past_the_crossing():
    road, settings = crossing_road(), SearchSettings(default_speed_limit=10, max_vehicles=2)
    found, rehearsal = asked(GuidedSearch(road, settings), 20), Rehearsal(Placer(road, settings))
    assert sum(any(True for _ in rehearsal.meetings(rehearsal.of(one))) for one in found) >= 19


def test_scenarios_are_full_until_a_collision_and_small_from_then_on():
    search = GuidedSearch(straight_road(lanes=3, length=400), SearchSettings())
    assert {len(genome.avs) for genome in asked(search, 2)} == {8}
    asked(search, 1, lambda _: make_outcome(findings=(finding("collision", point="FL"),)))
    assert np.median([len(genome.avs) for genome in asked(search, 12)]) <= 4


def test_at_rest_the_first_sets_off_at_once_and_others_wait():
    found = asked(GuidedSearch(straight_road(lanes=3), SearchSettings(max_speed=0)), 4)
    waits = [sorted(av.start_step for av in genome.avs) for genome in found]
    assert all(first == 0 < last for first, *_, last in waits)


def test_several_given_scenarios_come_first_and_the_search_goes_on():
    search = GuidedSearch(straight_road(lanes=3, length=600), SearchSettings(max_vehicles=2))
    given = [Genome(avs=(make_task(1, s), make_task(2, s))) for s in (20, 40, 60)]
    assert [search.include(one) for one in given] == [None] * 3
    assert [one.genome for one in search.ask()] == given
    for _ in given:
        search.tell(make_outcome())
    assert not set(asked(search, 2)) & set(given)


def test_a_given_scenario_that_ran_well_is_still_searched_around():
    search = GuidedSearch(straight_road(lanes=3, length=600), SearchSettings(max_vehicles=2))
    given = Genome(avs=(make_task(1, 20), make_task(2, 90)))
    search.include(given)
    _, *later = asked(search, 9)
    assert sum(any(av in given.avs for av in genome.avs) for genome in later) >= 2


def test_a_queue_at_a_line_is_a_situation_but_crossing_traffic_there_is_not():
    start, line = Situation("start", 0.05, 0), Situation("sign", 0.5, 45, is_at_line=True)

    def names(**traits):
        return [one.name for one in queues([start, line], [meeting(**traits)])]

    assert names() == [("sign", "queue")]
    assert names(ANGLE=1.5) == names(STEP_OF=10) == names(STEP_OF=-1) == []


@pytest.mark.parametrize(
    ("steps", "age"), [(1, 0), (14, 0), (15, 1), (34, 1), (35, 2), (59, 2), (60, 3), (81, 3)]
)
def test_a_light_is_known_by_its_colour_and_by_how_long_it_has_shown_that(steps, age):
    role = Rehearsal(Placer(straight_road(), SearchSettings())).role(make_task(1))
    way = role.course.way._replace(stops=np.array([[85.0, 0]]))
    rows, colours = np.zeros((100, LEG + 1)), np.full((1, 100), GREEN, float)
    rows[:, DISTANCE], colours[0, 81 - steps : 81] = np.arange(100), RED
    *_, line = situations(role._replace(course=role.course._replace(way=way)), rows, colours)
    assert (line.step, line.name[-1]) == (80, (RED, age))


def test_an_outcome_weighs_each_survivor_a_few_times_and_not_each_pair_of_them(monkeypatch):
    search, weighed = GuidedSearch(straight_road(lanes=3), SearchSettings(max_vehicles=2)), []
    asked(search, 10)
    search.ask()
    monkeypatch.setattr(search, "_promise", lambda genome: weighed.append(genome) or 0.0)
    search.tell(make_outcome())
    assert 11 <= len(weighed) <= 3 * 11


def test_in_a_drought_half_are_drawn_at_random_until_something_new_fails(monkeypatch):
    monkeypatch.setattr("evita_ros.search.guided.search._DROUGHT", 2)
    search, drawn = GuidedSearch(straight_road(lanes=3), SearchSettings(max_vehicles=2)), []
    draw = search._new
    monkeypatch.setattr(search, "_new", lambda rng: drawn.append(1) or draw(rng))
    asked(search, 2)
    assert not drawn
    asked(search, 20)
    assert 5 <= len(drawn) <= 15
    kinds = map(str, range(9))
    asked(search, 1, lambda _: make_outcome(findings=(finding(next(kinds)),)))
    drawn.clear()
    asked(search, 8, lambda _: make_outcome(findings=(finding(next(kinds)),)))
    assert not drawn


def test_it_is_the_default_and_says_which_given_settings_it_does_not_read(tmp_path, caplog):
    def warnings(name, **given):
        caplog.clear()
        run_campaign("merge", Settings(scenarios=1, max_steps=5, **given), tmp_path / name)
        return [text for text in caplog.messages if "does not read" in text]

    (told,) = warnings("unread", max_start_speed=8, position_mutation=5)
    assert "guided, does not read max_start_speed, position_mutation." in told
    assert warnings("at rest", max_speed=0) == []
    assert warnings("chosen", algorithm="evita", max_start_speed=8) == []


def test_only_its_own_lights_are_permissive_unless_that_is_set():
    def has_them(**given):
        return Settings(max_steps=300, **given).for_search(straight_road()).permissive_turns

    assert (has_them(), has_them(algorithm="evita", permissive_turns=True)) == (True, True)
    assert (has_them(algorithm="evita"), has_them(permissive_turns=False)) == (False, False)


def test_more_scenarios_run_at_once_as_outcomes_come_in():
    search = GuidedSearch(straight_road(), SearchSettings(max_vehicles=2, parallel_scenarios=20))
    widths = []
    for _ in range(5):
        widths.append(len(list(iter(search.ask, []))))
        for _ in range(widths[-1]):
            search.tell(make_outcome())
    assert widths == [2, 3, 4, 5, 7]


@pytest.mark.slow
def test_a_driver_who_heeds_nobody_crashes_in_far_more_ways_for_its_steps(tmp_path):
    def classes(algorithm):
        given = {"planner": "support:Cruiser", "planned_steps": 6000, "explain_time": 0}
        settings = Settings(algorithm=algorithm, max_steps=100, max_vehicles=3, **given)
        return run_campaign("town", settings, tmp_path / algorithm, workers=1).unique_collisions

    assert classes("guided") >= 2 * max(classes("random"), 2)

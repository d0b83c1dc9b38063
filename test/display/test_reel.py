"""Which failures are played beside a running search."""

import random
from types import SimpleNamespace

import evita_ros
from evita_ros.analysis.monitor import analyse
from evita_ros.display.reel import Reel, next_to_play
from evita_ros.results.campaign_store import open_campaign
from evita_ros.share import share_folder


def found(kind, step=10, place="a"):
    return SimpleNamespace(kind=kind, step=step, signature=f"{kind}@{place}")


def test_a_new_kind_goes_first_and_is_played_to_its_first_case():
    waiting = {
        3: [found("collision", place="b")],
        5: [found("red_light", 20), found("speeding", 70), found("red_light", 300)],
    }
    assert next_to_play(waiting, [found("collision")], is_over=True) == (5, 70)


def test_then_the_most_severe_new_failure_and_then_the_newest():
    played = [found("collision"), found("speeding")]
    waiting = {1: [found("speeding", 5, "b")], 2: [found("collision", 9, "b")], 3: played}
    assert next_to_play(waiting, played, is_over=False) == (2, 9)
    assert next_to_play({1: played, 3: played}, played, is_over=False) == (3, 10)
    assert next_to_play(waiting, played, is_over=True) is None
    assert next_to_play({}, played, is_over=False) is None


def test_no_kind_is_passed_over_however_far_the_search_is_ahead():
    rng, kinds = random.Random(1), ["collision", "speeding", "red_light", "deadlock", "mine"]
    for _ in range(200):
        drawn = rng.choices(kinds, [20, 40, 10, 1, 1], k=60)
        all_found = {n: [found(kind, place=rng.randrange(9))] for n, kind in enumerate(drawn, 1)}
        played, last, stored = [], 0, 0
        while True:
            stored += rng.randrange(1, 30)
            waiting = {n: its for n, its in all_found.items() if last < n <= stored}
            if not (chosen := next_to_play(waiting, played, is_over=stored >= 60)):
                break
            last = chosen[0]
            played += waiting[last]
        assert {one.kind for one in played} == set(drawn)


def test_a_shortened_scenario_has_the_findings_of_its_steps_and_no_others(tmp_path):
    planner = f"{share_folder()}/examples/idm_planner.py:IdmPlanner"
    settings = evita_ros.Settings(
        planner=planner, scenarios=3, max_vehicles=3, max_steps=200, explain_time=0
    )
    evita_ros.run_campaign("town", settings, tmp_path / "run", workers=1)
    shortened = 0
    with open_campaign(tmp_path / "run") as store:
        reel = Reel(store)
        while piece := reel.next_piece(3, is_over=False):
            stored, last = store.record(piece.number).outcome, piece.trace.frames[-1].step
            again = analyse(store.road, piece.trace, piece.thresholds)
            expected = [(one.step, one.signature) for one in stored.findings if one.step <= last]
            assert [(one.step, one.signature) for one in again.findings] == expected != []
            shortened += last < max(drive.last_step for drive in stored.drives)
    assert shortened

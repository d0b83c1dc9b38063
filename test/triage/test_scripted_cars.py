from pathlib import Path

import pytest

import evita_ros
from campaign.drivers import CRASHING
from evita_ros.planners import PLANNERS
from evita_ros.results.store import open_store
from evita_ros.triage.evidence import evidence_of
from evita_ros.triage.groups import groups_of
from triage.commanding import CHASE, car, stored


def explained(evita, words="run 1"):
    return evita(f"explain {words} --json").json[0]


def test_a_blind_driver_hits_a_scripted_car_too(evita):
    stored(evita)
    row = explained(evita)
    assert (row["blamed"], row["scripted_test"]["verdict"]) == ([2], "remains")
    assert "at 6.7 s" in row["scripted_test"]["sentence"]
    assert row["step"] == 67


def test_a_collision_that_needs_the_others_reaction_emerges_from_interaction(evita):
    """Alone, the one ahead keeps its speed, and the one behind never reaches it."""
    pair = [car(1, 2, 10, 10), car(2, 2, 38, 10)]
    assert not stored(evita, pair, out="steady")["findings"]
    stored(evita, pair, planner="startled")
    assert explained(evita)["scripted_test"]["verdict"] == "emergent"
    assert "single-vehicle testing misses it" in " ".join(evita("explain run").out.split())


def test_a_scripted_bystander_that_crashes_first_is_left_out(evita):
    """Vehicle 3 brakes for nothing when it is chased; as a script it runs into vehicle 1."""
    vehicles = [car(1, 2, 50, 10), car(2, 2, 78, 10), car(3, 2, 28, 10), car(4, 2, 3, 10)]
    stored(evita, vehicles, planner="startled")
    verdicts = {row["scripted_test"]["verdict"] for row in evita("explain run 1 --json").json}
    assert "inconclusive" not in verdicts


def test_the_result_is_kept_so_the_planner_is_not_needed_again(evita, monkeypatch):
    stored(evita)
    first = explained(evita)
    monkeypatch.delitem(PLANNERS, "cruiser")
    assert explained(evita) == first
    assert "single-vehicle testing can find this" in Path("run/report.html").read_text()


def test_a_planner_that_was_mended_since_does_not_make_a_failure_emergent(
    evita, monkeypatch, caplog
):
    stored(evita)
    monkeypatch.setitem(PLANNERS, "cruiser", PLANNERS["careful"])
    assert explained(evita)["scripted_test"] is None
    assert "did not come again" in caplog.text


def test_without_the_planner_the_rest_is_still_explained(evita, monkeypatch, caplog):
    stored(evita)
    monkeypatch.delitem(PLANNERS, "cruiser")
    row = explained(evita)
    assert (row["blamed"], row["scripted_test"]) == ([2], None)
    assert "cruiser is not installed" in caplog.text


@pytest.mark.parametrize(("seconds", "is_tested"), [("10m", True), (0, False)])
def test_a_campaign_ends_with_the_tests_and_its_report(evita, seconds, is_tested):
    settings = evita_ros.Settings(**CRASHING | {"explain_time": seconds}, max_stored_traces=1)
    evita_ros.run_campaign("merge", settings, "night", workers=1)
    assert Path("night/report.html").is_file()
    with open_store(Path("night")) as store:
        evidence = [(group, evidence_of(store, *group.members)) for group in groups_of(store)]
    assert len(evidence) > 1
    for group, found in evidence:
        assert bool(found and found.member == group.first and found.scripted) == is_tested


def test_the_rss_settings_can_be_changed_and_no_others(evita):
    stored(evita)
    usual, slow = explained(evita), explained(evita, "run 1 --set rss_response_time=1.5")
    assert slow["dangerous_step"] < usual["dangerous_step"]
    evita("explain run --set rss_response=1").assert_refused("did you mean rss_response_time")
    evita("explain run --set max_steps=1").assert_refused("max_steps")


def test_a_bags_failure_is_explained_after_the_bag_is_gone(evita):
    stored(evita, CHASE)
    evita("export run --format bag --to bags")
    evita("analyze bags --workers 1 --out logs")
    Path("bags").rename("gone")
    ours, theirs = explained(evita), explained(evita, "logs")
    assert theirs == {**ours, "scripted_test": None}
    assert Path("logs/report.html").is_file()
    evita("shrink logs").assert_refused("holds analysed logs")

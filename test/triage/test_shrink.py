import contextlib
import json
import signal
import sqlite3
from operator import itemgetter
from pathlib import Path

import pytest
import yaml

from evita_ros.export.formats import EXPORTERS
from evita_ros.planners import PLANNERS
from evita_ros.results.store import open_store
from towns import town
from triage.commanding import CHASE, REAR_END, car, stored


def exported(evita, folder, scenario):
    (file,) = evita(f"export {folder} --scenario {scenario} --format yaml --to x --json").json
    return Path(file), yaml.safe_load(Path(file).read_text())


def test_the_result_is_small_short_round_and_fair_and_fails_alike(evita):
    stored(evita)
    result = evita("shrink run 1 --json").json[0]
    assert (result["vehicles_before"], result["vehicles_after"]) == (4, 2)
    assert (result["scenario"], result["is_minimal"]) == (10_000_001, True)
    assert result["seconds_after"] < result["seconds_before"] - 1

    file, content = exported(evita, "run", result["scenario"])
    assert [one["id"] for one in content["vehicles"]] == [2, 4]
    numbers = [(one["speed"], one["start"]["s"], one["goal"]["s"]) for one in content["vehicles"]]
    assert all(number == round(number) for own in numbers for number in own)
    assert content["settings"]["max_steps"] == round(10 * result["seconds_after"]) + 10
    again = evita(f"simulate {file} --json").json
    assert [found["signature"] for found in again["findings"]] == [REAR_END]
    assert again["valid_scenarios"] == 1


def test_the_result_is_a_scenario_of_its_own_and_no_part_of_the_counts(evita):
    before = stored(evita)
    assert "vehicles_before  vehicles_after" in evita("shrink run").out
    assert evita("replay run 10000001 --json").json["reproduced"]
    (group,) = evita("groups run --json").json
    assert (group["scenario"], group["vehicle_count"], group["finding_count"]) == (10_000_001, 2, 1)
    assert [member["shrunk_from"] for member in group["members"]] == [1, None]
    assert len(evita("findings run --json").json) == 1
    assert evita("show run --json").json["digest"] == before["digest"]
    report = Path("run/report.html").read_text()
    assert "10000001" in report
    assert "single-vehicle testing can find this" in report
    for file_format in EXPORTERS:
        assert evita(f"export run --groups --format {file_format} --to {file_format}").status == 0
    assert evita("shrink run 1 --json").json[0]["scenario"] == 10_000_001
    evita("replay run 10000002").assert_refused("has no scenario 10000002; it has 1,")


def test_a_vehicle_that_the_failure_needs_stays_though_it_is_not_in_it(evita):
    pile = [car(1, 2, 85, 5), car(2, 2, 50, 15), car(3, 2, 5, 15), car(4, 1, 30, 7)]
    stored(evita, pile, out="pile")
    later = next(one for one in evita("groups pile --json").json if one["later_impact"])
    result = evita(f"shrink pile 1 --signature {later['signature']} --json").json[0]
    assert (result["vehicles_before"], result["vehicles_after"]) == (4, 3)

    _, content = exported(evita, "pile", result["scenario"])
    for gone in content["vehicles"]:
        rest = [one for one in content["vehicles"] if one is not gone]
        kept = stored(evita, rest, out=f"without{gone['id']}")["findings"]
        assert later["signature"] not in [found["signature"] for found in kept]


def test_pedestrians_go_too_and_one_vehicle_is_enough_to_run_a_light(evita):
    vehicles = [
        {"start": {"lane": lane, "s": 20}, "speed": 8, "goal": {"lane": goal, "s": 30}}
        for lane, goal in ((9, 7), (10, 8))
    ]
    crosswalk = max(town().crosswalks)
    content = {
        "map": "town",
        "settings": {"planner": "cruiser"},
        "vehicles": vehicles,
        "pedestrians": [{"crosswalk": crosswalk, "start_step": 3, "speed": 1.2}],
    }
    Path("town.yaml").write_text(json.dumps(content))
    evita("simulate town.yaml --out town_run")
    result = evita("shrink town_run 1 --json").json[0]
    assert result["signature"] == "red_light@junction-lights:straight"
    assert [result[f"{who}_after"] for who in ("vehicles", "pedestrians")] == [1, 0]
    assert result["pedestrians_before"] == 1
    with open_store(Path("town_run")) as store:
        assert store.record(result["scenario"]).scenario.lights.green_steps >= 50


def test_a_campaign_goes_on_after_shrinking_as_if_there_had_been_none(evita):
    line = "campaign merge --config blind.yaml --workers 1 --set explain_time=0 --json"
    whole = evita(f"{line} --scenarios 4 --out whole").json
    evita(f"{line} --scenarios 2 --out part")
    shrunk = evita("shrink part --workers 1 --json").json
    assert len(shrunk) == evita("show part --json").json["total_groups"] > 0
    assert evita(f"{line} --scenarios 4 --out part --resume").json["digest"] == whole["digest"]


def test_a_planner_that_does_not_repeat_gets_k_of_n(evita):
    for attempt in range(20):
        if stored(evita, planner="moody", out=f"run{attempt}", keep_traces="all")["findings"]:
            break
    result = evita(f"shrink run{attempt} 1 --repeats 6 --json").json[0]
    assert (result["vehicles_after"], result["runs"]) == (2, 6)
    assert 0 < result["failed_runs"] < 6


def test_a_spent_budget_stores_nothing_and_says_so(evita):
    stored(evita)
    result = evita("shrink run 1 --budget 0.000001 --json").json[0]
    assert (result["scenario"], result["is_minimal"]) == (None, False)
    assert result["note"] == "stopped before it was tried"


def test_ctrl_c_keeps_what_was_gained_and_is_no_success(evita, monkeypatch):
    class Interrupting(PLANNERS["cruiser"]):
        def reset(self, mission):
            super().reset(mission)
            if mission.start.speed == 19:
                signal.raise_signal(signal.SIGINT)

    stored(evita)
    monkeypatch.setitem(PLANNERS, "cruiser", Interrupting)
    monkeypatch.setattr("evita_ros.triage.shrink.with_later_start", lambda *_: ())
    answer = evita("shrink run 1 --json")
    (result,) = json.loads(answer.out)
    assert (answer.status, result["vehicles_after"], result["is_minimal"]) == (130, 2, False)
    assert evita("groups run --json").json[0]["scenario"] == result["scenario"]


def test_a_full_disk_is_not_taken_for_damage(evita, monkeypatch):
    stored(evita)
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    evita("shrink run").assert_refused("cannot be used now", "disk is full", status=3)
    assert evita("groups run --json").json[0]["scenario"] == 1


def test_bad_input_is_named(evita):
    stored(evita)
    stored(evita, CHASE[:1], out="clean")
    evita("shrink clean 1").assert_refused("scenario 1 has no finding")
    assert evita("shrink clean").out == "No findings.\n"
    evita("shrink run 1 --signature x").assert_refused("no failure with the signature or kind x")
    evita("shrink run --budget soon").assert_refused("--budget", "such as 90s")
    evita("shrink run --set planner=careful").assert_refused("evita check")
    evita("shrink run --workers 0").assert_refused("at least 1")


@pytest.mark.parametrize("is_marked", [True, False], ids=["today", "release"])
def test_shrinking_again_stores_nothing_again(evita, is_marked):
    evita("campaign merge --config blind.yaml --workers 1 --set explain_time=20 --out night")
    first = evita("shrink night --workers 1 --json").json
    if not is_marked:
        with contextlib.closing(sqlite3.connect("night/campaign.sqlite")) as database, database:
            database.execute("DELETE FROM campaign WHERE key LIKE 'minimal %'")
    again = evita("shrink night --workers 1 --json").json
    size = itemgetter("vehicles_after", "seconds_after")
    for before, after in zip(first, again, strict=True):
        is_smaller = not is_marked and size(after) < size(before)
        assert after["scenario"] == before["scenario"] or is_smaller
    assert ({one["simulations"] for one in again} == {1}) == is_marked

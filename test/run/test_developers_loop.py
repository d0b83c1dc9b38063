"""`--from`, and judging a campaign again."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.results.store import open_store
from evita_ros.run.single import SCENARIO_READERS, read_scenario
from run.running import FILE, PAIR, SETS, STRAIGHT
from support import make_state

BLIND = "campaign merge --config blind.yaml --workers 1"


def scenarios(folder):
    with open_store(Path(folder)) as store:
        return [record.scenario for record in store.records(only_findings=False)]


@pytest.fixture
def night(evita):
    return evita(f"{BLIND} --out night --json").json


@pytest.mark.slow
def test_a_campaign_begins_with_stored_and_edited_scenarios(evita, night):
    evita("export night --scenario 4 --format yaml --to edit")
    second = evita(f"{BLIND} --seed 9 --from night:2 --from edit --out second --json").json
    old, new = scenarios("night"), scenarios("second")
    assert (new[:2], second["warnings"]) == ([old[1], old[3]], [])
    assert not any(scenario in old for scenario in new[2:])

    evita(f"{BLIND} --seed 9 --from night:2 --from edit --out halves --scenarios 1")
    shutil.rmtree("edit")
    evita("campaign halves --resume --from night:1 --scenarios 4").assert_refused("--from")
    rest = evita("campaign halves --resume --scenarios 4 --workers 1 --json").json
    assert rest["digest"] == second["digest"]


def test_of_a_whole_campaign_come_those_with_findings(evita, night):
    evita(f"{BLIND} --seed 9 --from night --out second")
    failing = {row["scenario"] for row in evita("findings night --json").json}
    first = scenarios("second")[: len(failing)]
    assert {scenarios("night").index(scenario) + 1 for scenario in first} == failing


def test_those_that_cannot_be_used_are_named(evita):
    Path("files").mkdir()
    for name, text in {
        "a": PAIR,
        "b": PAIR,
        "c": PAIR.replace("lane: 2, s: 10", "lane: 1, s: 16").replace("lane: 22", "lane: 21"),
        "d": "vehicles: [",
        "e": "map: two_way\nvehicles: [{start: {lane: 1, s: 9}, speed: 5, goal: {lane: 1, s: 40}}]",
        "f": PAIR.rpartition("  - ")[0],
    }.items():
        Path(f"files/{name}.yaml").write_text(text)
    line = "campaign highway --planner cruiser --scenarios 1 --set max_steps=5 --from"
    b, c, d, e, f, a = evita(f"{line} files --json").json["warnings"]
    assert "a.yaml: The campaign's settings replace the file's: max_steps." in a
    assert "b.yaml: it repeats" in b
    assert "c.yaml: it breaks the rule" in c
    assert "d.yaml, line" in d
    assert "e.yaml: it is on another map" in e
    assert "f.yaml: it has 1 vehicles" in f
    evita(f"{line} files/c.yaml").assert_refused("no scenario that can be used", "c.yaml")
    evita(f"{line} nowhere").assert_refused("nowhere: no such file")


def test_a_search_goes_around_a_files_traffic_also_when_resumed(evita, monkeypatch):
    Path("pair.yaml").write_text(PAIR)
    source = read_scenario(Path("pair.yaml"))
    recorded = source.scenario.with_behaviours({2: RecordedTrajectory((make_state(2, y=50),))})
    monkeypatch.setitem(SCENARIO_READERS, ".yaml", lambda _: replace(source, scenario=recorded))
    line = "campaign highway --planner cruiser --set max_steps=10 --workers 1 --from pair.yaml"
    evita(f"{line} --scenarios 2 --out around")
    summary = evita("campaign --resume --out around --scenarios 4 --workers 1 --json").json
    assert (summary["total_vehicles"], list(summary["traffic"])) == (4, ["recorded"])
    assert scenarios("around")[0].agents == recorded.agents


def test_a_campaign_is_judged_alike_by_its_own_settings_and_stays_as_it_is(evita, night):
    before = Path("night/campaign.sqlite").read_bytes()
    same = evita("analyze night --config night/settings.yaml --workers 1 --json").json
    assert (same["digest"], same["findings"]) == (
        night["digest"],
        [row | {"replay": None} for row in evita("findings night --json").json],
    )
    evita("analyze night --set max_steps=5").assert_refused("max_steps", "driving")
    evita("analyze night --map merge").assert_refused("--map")
    assert Path("night/campaign.sqlite").read_bytes() == before


@pytest.mark.slow
def test_other_thresholds_and_an_oracle_give_what_a_run_with_them_gives(evita):
    line = (
        f"campaign highway --planner {STRAIGHT} --set planner_options.speed=2 {SETS} --scenarios 4"
    )
    stricter = f"--set harsh_braking=2.5 --oracle {FILE}:Second"
    lenient = evita(f"{line} --out night --json").json
    direct = evita(f"{line} {stricter} --json").json
    again = evita(f"analyze night {stricter} --out again --json").json
    assert again["digest"] == direct["digest"] != lenient["digest"]
    assert again["findings_by_kind"].keys() - lenient["findings_by_kind"] == {
        "harsh_braking",
        "second",
    }
    assert evita("findings again --json").json == again["findings"]
    evita("campaign again --resume").assert_refused("holds no search")


@pytest.mark.slow
def test_a_planner_that_never_repeats_needs_its_traces(evita):
    line = (
        f"campaign --planner {FILE}:Moody --set planner_options.is_seeded=no {SETS} --scenarios 2"
    )
    line += " --algorithm evita"  # so that none has a finding, which would keep its trace
    evita(f"{line} --workers 1 --out few")
    answer = evita("analyze few --workers 1 --json")
    assert (answer.status, "keep_traces" in answer.err) == (3, True)
    kept = evita(f"{line} --workers 1 --set keep_traces=all --out all --json").json
    again = evita("analyze all --set harsh_braking=0.1 --json").json
    assert again["findings_by_kind"]["harsh_braking"] == kept["total_vehicles"]

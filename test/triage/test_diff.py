import json
import shutil
import sqlite3
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree, html

from evita_ros.core.outcome import Finding
from evita_ros.planners import PLANNERS
from evita_ros.triage.diff.change import Change, weighed
from evita_ros.triage.diff.failures import Matching, matched
from evita_ros.triage.diff.lights import is_worse_by_measures, with_lights_heeded
from evita_ros.triage.diff.measures import OF_RIDES, TRAVEL_TIME, Reading, measure_changes
from evita_ros.triage.diff.pair import Pair, agreed
from evita_ros.triage.diff.settings import DiffSettings
from evita_ros.triage.diff.totals import CauseChange
from support import Cruiser
from triage.commanding import CHASE, REAR_END, ahead_of, car, stored

ALONE = [{**car(1, 1, 5.0, 18.0), "goal": {"lane": 11, "s": 91.0}}]
"""It arrives after about 10 s, of the 12 s that it has."""
MINE = """from support import Cruiser
class Mine(Cruiser):
    def acceleration(self, seen):
        return {} * (seen.step < 20)
"""


@pytest.fixture
def tuned(monkeypatch):
    """Registers a cruiser that slows down at first, surges, or brakes for a slower car in reach."""

    def register(name="new", drag=0.0, surge=0.0, reach=0.0):
        class Tuned(Cruiser):
            def acceleration(self, seen):
                if any(other.speed < seen.ego.speed for other in ahead_of(seen, reach)):
                    return -2.0
                return -drag * (seen.ego.id < 3 and seen.step < 20) + surge * (-1) ** (
                    seen.step // 5
                )

        monkeypatch.setitem(PLANNERS, name, Tuned)
        return name

    return register


def diff(evita, words="", folder="run"):
    """The exit status, the JSON, and its first scenario."""
    answer = evita(f"diff {folder} --workers 1 --json {words}")
    found = json.loads(answer.out)
    assert sum(found[key] for key in ("better", "worse", "same", "not_judged")) == len(
        found["scenarios"]
    )
    return answer.status, found, found["scenarios"][0]


def without_rides(folder):
    """As release 0.1.0 stored it."""
    with sqlite3.connect(f"{folder}/campaign.sqlite") as database:
        ((packed,),) = database.execute("SELECT record FROM scenarios")
        record = json.loads(zlib.decompress(packed))
        del record["outcome"]["rides"]
        database.execute(
            "UPDATE scenarios SET record = ?", [zlib.compress(json.dumps(record).encode())]
        )
    database.close()


def test_a_planner_is_the_same_as_itself_and_the_results_stay(evita):
    stored(evita)
    before = Path("run/campaign.sqlite").read_bytes()
    status, found, pair = diff(evita)
    assert (status, found["same"], pair["is_identical"], pair["changes"]) == (0, 1, True, [])
    assert [cause["state"] for cause in found["causes"]] == ["remains"]
    assert Path("run/campaign.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("option", "what"),
    [({"drag": 0.5}, "travel_time"), ({"drag": 3}, "travel_time"), ({"surge": 1}, "jerk")],
)
def test_a_regression_that_no_oracle_names_is_worse(evita, tuned, option, what):
    stored(evita, ALONE)
    status, found, pair = diff(evita, f"--planner {tuned(**option)} --junit j.xml")
    assert (status, found["worse"], found["causes"]) == (1, 1, [])
    assert what in [change["what"] for change in pair["changes"] if change["is_worse"]]
    assert (found["arrivals"]["after"], found["arrivals"]["worse"]) == (1, 0)  # given more time
    assert etree.parse("j.xml").find(".//testcase[@name='scenario 1']/failure") is not None


def test_an_arrival_that_is_lost_is_counted(evita):
    stored(evita, ALONE)
    status, found, _ = diff(evita, "--planner idler")
    assert found["arrivals"] == {"vehicles": 1, "before": 1, "after": 0, "better": 0, "worse": 1}
    assert status == 1


def test_the_report_opens_where_the_new_run_rides_worse(evita, tuned):
    stored(evita, CHASE[1::2], tuned("old", reach=55))
    diff(evita, f"--planner {tuned(reach=35)}")
    slots = html.parse("run/diff.html").findall(".//div[@class='player-slot']/script")
    old, new = (json.loads(slot.text) for slot in slots)
    assert old["failure"]["step"] < new["failure"]["step"] == new["opening"] == old["opening"]


def test_to_follow_more_closely_is_worse_though_it_is_faster(evita, tuned):
    stored(evita, CHASE[1::2], tuned("old", reach=55))
    status, _, pair = diff(evita, f"--planner {tuned(reach=35)}")
    losses = [change["what"] for change in pair["changes"] if change["is_worse"]]
    assert (status, losses) == (1, ["headway"])


def test_tolerances_are_the_users(evita, tuned):
    stored(evita, ALONE)
    slower = f"--planner {tuned(drag=0.5)}"
    wide = "--set diff_time_tolerance=0.5 --set diff_comfort_tolerance=5"
    assert diff(evita, f"{slower} {wide}")[2]["verdict"] == "same"
    assert diff(evita, slower)[2]["verdict"] == "worse"


def test_a_fix_is_better_though_it_arrives_later(evita):
    stored(evita, [*ALONE, *CHASE[1::2]])
    status, found, pair = diff(evita, "--planner hesitant")
    assert ("travel_time", True) in [(one["what"], one["is_worse"]) for one in pair["changes"]]
    assert pair["changes"][0]["signature"] == REAR_END
    assert (status, pair["verdict"], found["causes"][0]["state"]) == (0, "better", "fixed")
    assert (found["causes"][0]["fewer_in"], found["causes"][0]["more_in"]) == (1, 0)


@pytest.mark.parametrize("planner", ["idler", "crawler", "raising"])
def test_a_planner_that_does_not_drive_has_fixed_nothing(evita, planner):
    stored(evita, CHASE[1::2], max_steps=70)
    status, found, pair = diff(evita, f"--planner {planner}")
    assert (status, pair["verdict"], "is gone" in pair["doubts"][-1]) == (1, "worse", True)
    assert [cause["state"] for cause in found["causes"]] == ["new", "not_reproduced"]


def test_a_crash_that_only_comes_after_the_time_limit_is_not_fixed(evita, tuned):
    stored(evita, CHASE[1::2], max_steps=70)
    _, found, pair = diff(evita, f"--planner {tuned(drag=0.4)}")
    assert "max_steps=1270" in pair["replay"]
    assert (found["better"], found["causes"][0]["kept"]) == (0, 1)


def test_errors_and_what_was_not_run_are_not_the_same(evita):
    stored(evita, ALONE)
    for words in ("--planner broken", "--budget 0.000001"):
        status, found, _ = diff(evita, words)
        assert (status, found["same"], found["not_judged"]) == (3, 0, 1)
    evita("campaign merge --config blind.yaml --planner broken --workers 1 --out bad")
    assert diff(evita, "--planner cruiser", "bad")[1]["not_judged"] == 4


def test_an_older_folder_has_its_comfort_measured_by_its_own_planner(evita, tuned):
    stored(evita, ALONE, tuned("old"))
    without_rides("run")
    with sqlite3.connect("run/campaign.sqlite") as database:
        database.execute("DELETE FROM traces")
    database.close()
    assert diff(evita, f"--planner {tuned(surge=1)}")[0] == 1
    tuned("old", drag=0.01)
    status, found, _ = diff(evita)
    assert (status, "differently" in found["warnings"][0]) == (3, True)


@pytest.mark.slow
def test_a_file_that_is_edited_in_place_is_set_against_the_folders_copy(evita, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    Path("mine.py").write_text(MINE.format(0.0))
    line = "campaign highway --planner mine.py:Mine --scenarios 1 --set max_vehicles=2"
    evita(f"{line} --workers 1 --set explain_time=0 --out run")
    Path("mine.py").write_text(MINE.format(-1.0))
    status, found, _ = diff(evita)
    assert (status, found["new_planner"], found["warnings"]) == (1, "Mine as edited", [])
    assert len(html.parse("run/diff.html").findall(".//div[@class='player-slot']")) == 2

    monkeypatch.setenv("XDG_STATE_HOME", str(Path("a colleague").absolute()))
    answer = evita("diff run")
    assert (answer.status, "--trust" in answer.err) == (2, True)


def test_bad_input_is_refused_before_any_run(evita):
    stored(evita, ALONE, max_steps=5)
    Path("notes.html").write_text("mine")
    shutil.copy("notes.html", "run/diff.html")
    for words, hint in {
        "2": "no scenario 2",
        "": "never overwritten",
        "--report notes.html": "never overwritten",
        "--report run/report.html": "own report",
        "--report run": ".html",
        "--set max_steps=9": "judged alike",
        "--set harsh_braking=9": "harsh_braking",
        "--set diff_time_tolerance=-1": "diff_time_tolerance",
    }.items():
        evita(f"diff run --planner broken {words}").assert_refused(hint)


def change(is_worse, weight, what="failure"):
    return Change(what=what, is_worse=is_worse, weight=weight, vehicles=(1,), text="")


@pytest.mark.parametrize(
    ("losses", "gains", "verdict"),
    [
        ([], [], "same"),
        ([0, 15], [80], "better"),
        ([100], [80, 80, 0], "worse"),
        ([80], [80], "worse"),
        ([80], [80, 80], "better"),
        ([0], [0, 0, 0], "worse"),
    ],
)
def test_the_gravest_change_decides(losses, gains, verdict):
    changes = [change(False, w) for w in gains] + [change(True, w) for w in losses]
    found, ranked = weighed(changes)
    assert found == verdict
    assert all(first.is_worse == (verdict == "worse") for first in ranked[:1])


def test_two_vehicles_that_swap_their_turns_are_no_change():
    swapped = [Reading(TRAVEL_TIME, 1, 10.0, 14.0), Reading(TRAVEL_TIME, 2, 14.0, 10.1)]
    assert measure_changes(swapped, DiffSettings()) == []
    assert [one.is_worse for one in measure_changes(swapped[:1], DiffSettings())] == [True]


def test_the_reason_is_the_measure_that_is_furthest_beyond_its_tolerance():
    readings = [Reading(TRAVEL_TIME, 1, 10.0, 10.3), Reading(OF_RIDES[1], 1, 0.5, 2.0)]
    _, changes = weighed(measure_changes(readings, DiffSettings()))
    assert [one.what for one in changes] == ["jerk", "travel_time"]


RED = Finding(kind="red_light", step=10, vehicles=(1,), x=0.0, y=0.0, lane=None)


def test_of_two_like_failures_the_one_whose_place_is_clear_is_gone():
    far, later = replace(RED, x=200.0, step=90), replace(RED, x=201.0, step=20)
    assert matched([RED, far], [later]) == ([(far, later)], [RED], [])


@pytest.mark.parametrize(("gap", "may_be"), [(2.0, True), (0.1, False)])
def test_lights_excuse_a_queue_but_no_brush(gap, may_be):
    closer = replace(change(True, 0, "gap"), before=3.0, after=gap)
    assert is_worse_by_measures(Pair(scenario=1, verdict="worse", changes=[closer])) == may_be


@pytest.mark.parametrize(("drag", "verdict"), [(-1.5, "worse"), (1.5, "better")])
def test_to_speed_more_is_worse_though_it_arrives_sooner(evita, tuned, drag, verdict):
    route = {"start": {"lane": 9, "s": 5}, "speed": 22, "goal": {"lane": 9, "s": 70}}
    Path("fast.yaml").write_text(json.dumps({"map": "town", "vehicles": [route]}))
    evita(f"simulate fast.yaml --planner {tuned('old', drag=-1.5 * (drag > 0))} --out run")
    first = diff(evita, f"--planner {tuned(drag=min(drag, 0))}")[2]
    assert (first["verdict"], first["changes"][0]["what"]) == (verdict, "speed")


def test_options_are_not_lost_in_silence_when_the_planner_has_another_name(evita, tuned):
    stored(evita, ALONE, "reference", max_steps=5, planner_options={"reaction_delay": 0.2})
    answer = evita(f"diff run --planner {tuned()}")
    assert (answer.status, "planner_options (reaction_delay)" in answer.err) == (2, True)
    assert diff(evita, f"--planner {tuned()} --set planner_options=")[0] != 2


def test_slowing_for_a_light_is_excused_only_if_red_lights_were_fixed():
    slower = Pair(scenario=1, verdict="worse", changes=[change(True, 0, "travel_time")])
    fix = Pair(scenario=2, verdict="better", findings=Matching([], [RED], []))
    luck = Pair(scenario=3, verdict="worse", findings=Matching([], [], [RED]))
    assert with_lights_heeded([slower, fix], {1})[0].verdict == "same"
    assert with_lights_heeded([slower, fix], set())[0].verdict == "worse"
    assert with_lights_heeded([slower, fix, luck], {1})[0].verdict == "worse"


@pytest.mark.parametrize(
    ("more_in", "fewer_in", "state"),
    [
        (1, 0, "remains"),
        (0, 4, "remains"),
        (5, 0, "commoner"),
        (0, 5, "rarer"),
        (12, 8, "remains"),
        (1000, 1200, "rarer"),
    ],
)
def test_a_cause_is_commoner_or_rarer_only_beyond_chance(more_in, fewer_in, state):
    cause = CauseChange(
        "", "", before=2000, kept=1, new=more_in, more_in=more_in, fewer_in=fewer_in
    )
    assert cause.state == state


def test_runs_that_disagree_give_no_verdict():
    worse, same = (Pair(scenario=1, verdict=verdict) for verdict in ("worse", "same"))
    assert [agreed(runs).verdict for runs in ([worse] * 2, [same, worse])] == [
        "worse",
        "not_judged",
    ]

import shlex
from pathlib import Path

import pytest
from lxml import etree

from evita_ros.results.writing import reopen_store
from triage.commanding import CHASE, REAR_END, Leaky, car, stored

TESTS = Path(__file__).parents[1]


def checked(evita, words):
    """The exit status, each signature's row, and its JUnit case."""
    answer = evita(f"check run --workers 1 --junit ci/check.xml --json {words}")
    rows = {row["signature"]: row for row in answer._replace(status=0).json["groups"]}
    suite = etree.parse("ci/check.xml").find("testsuite")
    for kind, total in {"failure": "failures", "error": "errors", "skipped": "skipped"}.items():
        assert int(suite.get(total)) == len(suite.findall(f"testcase/{kind}"))
    return answer.status, rows, {case.get("name"): case[0] for case in suite}


def replayed(evita, row):
    findings = evita(shlex.join([*shlex.split(row["replay"])[1:], "--json"])).json["findings"]
    return [found["signature"] for found in findings]


def test_the_same_planner_still_fails_and_the_folder_is_left_alone(evita):
    stored(evita)
    before = {file: file.read_bytes() for file in Path("run").iterdir()}
    status, rows, cases = checked(evita, "")
    assert (status, rows[REAR_END]["state"], cases[REAR_END].tag) == (1, "still_failing", "failure")
    assert cases[REAR_END].text.endswith("evita replay run 1")
    (cause, case), _ = cases.items()
    assert (cause.startswith("cause: "), case.tag, REAR_END in case.text) == (True, "failure", True)
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before


def test_a_mended_planner_passes_the_member_and_its_variants(evita):
    stored(evita)
    status, rows, cases = checked(evita, "--planner careful --variants 4")
    row = rows[REAR_END]
    assert (status, row["state"], cases[REAR_END].tag) == (0, "fixed", "system-out")
    assert (row["members_run"], row["variants_run"], row["failed_runs"], row["runs"]) == (
        1,
        4,
        0,
        5,
    )


def test_a_mend_for_the_one_scenario_is_caught_by_a_variant_that_can_be_replayed(evita):
    stored(evita)
    status, rows, _ = checked(evita, "--planner overfitted")
    assert (status, rows[REAR_END]["state"]) == (1, "still_failing")
    assert rows[REAR_END]["variant"]
    assert replayed(evita, rows[REAR_END]) == [REAR_END]
    assert checked(evita, "--planner overfitted")[1] == rows


def test_a_failure_that_comes_after_a_shrunk_runs_end_is_not_fixed(evita):
    stored(evita)
    evita("shrink run 1")
    _, rows, _ = checked(evita, "--planner late")
    assert (rows[REAR_END]["scenario"], rows[REAR_END]["variant"]) == (10_000_001, None)
    assert replayed(evita, rows[REAR_END]) == [REAR_END]


def test_a_near_miss_that_is_only_excused_is_not_fixed(evita, monkeypatch):
    cars = [car(1, 2, 5, 18), car(2, 3, 50, 8)]
    assert stored(evita, cars, near_miss_gap=2, untested_vehicles=[2])["findings"]
    monkeypatch.setattr("evita_ros.analysis.excuses.could_avoid", lambda *_: False)
    status, rows, _ = checked(evita, "--variants 1")
    assert (status, [row["state"] for row in rows.values()]) == (3, ["not_reproduced"])


def test_a_planner_that_crashes_has_fixed_nothing(evita):
    stored(evita)
    status, rows, cases = checked(evita, "--planner raising")
    crash = "planner_failure:raised-ValueError-no-plan-in-commanding.py-plan"
    assert {name: row["state"] for name, row in rows.items()} == {
        crash: "new",
        REAR_END: "not_reproduced",
    }
    assert (status, cases[crash].tag, cases[REAR_END].tag) == (1, "failure", "error")
    assert "<no>" in cases[crash].text


@pytest.mark.parametrize(
    ("planner", "kind"), [("brittle", "planner_failure"), ("parker", "needless_standstill")]
)
def test_neither_crashing_on_the_variants_nor_parking_is_a_fix(evita, planner, kind):
    stored(evita, standstill_time=2)
    status, rows, _ = checked(evita, f"--planner {planner} --variants 2")
    assert (status, rows.pop(REAR_END)["state"]) == (1, "not_reproduced")
    assert {(name[: len(kind)], row["state"]) for name, row in rows.items()} == {(kind, "new")}


def test_the_same_planner_has_no_new_failure_whichever_group_is_checked(evita):
    stored(evita, [car(1, 2, 85, 5), car(2, 2, 50, 15), car(3, 2, 5, 15)])
    evita("shrink run --workers 1")
    first, _ = evita("groups run --json").json
    assert list(checked(evita, f"--signature {first['signature']}")[1]) == [first["signature"]]


def test_a_planner_that_has_moved_is_not_replaced_by_its_old_copy(evita):
    Path("old").mkdir()
    source = "from support import Cruiser\nclass Mine(Cruiser): ...\n"
    Path("old/mine.py").write_text(f"import sys; sys.path.append({str(TESTS)!r})\n{source}")
    stored(evita, planner="old/mine.py:Mine")
    Path("old").rename("new")
    evita("check run").assert_refused("mine.py is no longer there", "--planner")


def test_a_fault_of_the_set_up_is_an_error_and_no_failure(evita):
    stored(evita)
    status, rows, cases = checked(evita, "--planner broken")
    assert (status, rows[REAR_END]["state"], cases[REAR_END].tag) == (3, "not_reproduced", "error")
    assert "no licence" in cases[REAR_END].get("message")


def test_what_the_budget_left_untried_is_not_fixed(evita):
    stored(evita)
    status, rows, cases = checked(evita, "--planner careful --budget 0.000001")
    assert (status, rows[REAR_END]["state"], cases[REAR_END].tag) == (3, "not_reproduced", "error")
    assert "the time ran out" in rows[REAR_END]["reason"]


def test_repeats_give_k_of_n(evita):
    stored(evita)
    status, rows, _ = checked(evita, "--planner moody --repeats 6")
    assert (status, rows[REAR_END]["runs"]) == (1, 6)
    assert 0 < rows[REAR_END]["failed_runs"] < 6
    assert " of 6 runs fail" in evita("check run --planner moody --repeats 6 --workers 1").out


def test_a_campaign_without_findings_passes(evita):
    stored(evita, CHASE[:1])
    status, rows, cases = checked(evita, "")
    assert (status, rows, len(cases)) == (0, {}, 1)


def test_bad_input_is_named_before_any_run(evita):
    stored(evita)
    evita("check run --junit run").assert_refused("is a folder")
    evita("check run --junit run/campaign.sqlite").assert_refused("must end in .xml")
    evita("check run --planner nobody").assert_refused("the choices are")
    evita("check nowhere").assert_refused("no such folder")


@pytest.mark.parametrize("planner", ["idler", "crawler"])
def test_a_planner_that_does_not_drive_has_fixed_nothing(evita, planner):
    stored(evita)
    status, rows, _ = checked(evita, f"--planner {planner} --variants 1")
    assert (status, rows.pop(REAR_END)["state"]) == (1, "not_reproduced")
    kind = {"idler": "needless_standstill", "crawler": "no_progress"}[planner]
    assert kind in {name.partition("@")[0] for name in rows}

    Path("accepted.txt").write_text("\n".join(rows))
    status, _, cases = checked(evita, f"--planner {planner} --variants 1 --baseline accepted.txt")
    assert (status, cases[REAR_END].tag) == (3, "error")


def test_vehicles_that_now_wait_are_given_the_time_to_come_through(evita):
    stored(evita, CHASE[1::2], max_steps=70)
    status, rows, _ = checked(evita, "--planner hesitant --variants 1")
    assert (status, rows[REAR_END]["state"]) == (0, "fixed")


def test_a_failure_that_comes_after_the_campaigns_max_steps_can_be_replayed(evita):
    stored(evita, CHASE[1::2], max_steps=70)
    _, rows, _ = checked(evita, "--planner late --variants 1")
    (row,) = [row for name, row in rows.items() if name.startswith("collision") and row["replay"]]
    assert "max_steps" in row["replay"]
    assert row["signature"] in replayed(evita, row)


def test_any_failure_that_the_stored_run_lacked_is_new_until_it_is_accepted(evita):
    stored(evita)
    status, rows, _ = checked(evita, "--planner jumpy --variants 1")
    assert (status, rows.pop(REAR_END)["state"]) == (1, "fixed")
    assert {(name.partition("@")[0], row["state"]) for name, row in rows.items()} == {
        ("harsh_braking", "new")
    }
    Path("accepted.txt").write_text("\n".join(rows))
    status, _, cases = checked(evita, "--planner jumpy --variants 1 --baseline accepted.txt")
    assert (status, {cases[name].tag for name in rows}) == (0, {"skipped"})


@pytest.mark.parametrize(("old", "is_new"), [("cruiser", True), ("twitchy", False)])
def test_a_variants_failure_is_new_only_if_the_campaigns_planner_lacks_it(evita, old, is_new):
    stored(evita, planner=old)
    status, rows, _ = checked(evita, "--planner restless --variants 2")
    assert rows.pop(REAR_END)["state"] == "fixed"
    assert (status, {row["state"] for row in rows.values()}) == (
        (1, {"new"}) if is_new else (0, set())
    )


def test_a_group_that_is_not_shown_to_be_fixed_can_be_accepted_by_name(evita):
    stored(evita)
    Path("accepted.txt").write_text(f"not_judged:{REAR_END}")
    status, _, cases = checked(evita, "--planner careful --budget 0.000001 --baseline accepted.txt")
    assert (status, cases[REAR_END].tag) == (0, "skipped")


def test_a_planner_that_leaks_is_not_fixed_by_a_fresh_process(evita):
    alone = "--set min_vehicles=2 --set max_vehicles=2 --set max_steps=3 --set explain_time=0"
    evita(f"campaign highway --planner leaky {alone} --scenarios 21 --workers 1 --out run")
    Leaky.held = 0
    status, rows, _ = checked(evita, "--variants 1 --set max_steps=200")
    (row,) = [row for name, row in rows.items() if name.startswith("planner_failure")]
    assert (status, row["state"]) == (1, "still_failing")
    assert "as with a leak" in row["reason"]
    _, rows, _ = checked(evita, "--variants 1 --planner cruiser")
    assert rows[row["signature"]]["state"] == "fixed"


@pytest.mark.slow
def test_a_users_check_cannot_be_left_out_to_fix_its_failures(evita):
    Path("fussy.py").write_text("class Fussy:\n    def judge(self, seen): return {1: 'always'}\n")
    stored(evita, CHASE[:1], "reference", max_steps=5)
    evita("simulate scenario.yaml --oracle fussy.py:Fussy --out fussed")
    evita("check fussed --set oracle=").assert_refused("no oracle has the kind fussy")
    Path("fussy.py").write_text(Path("fussy.py").read_text() + "    kind = 'picky'\n")
    evita("check fussed").assert_refused("no oracle has the kind fussy")


def test_a_campaign_that_was_stopped_before_any_finding_is_no_pass(evita):
    stored(evita, CHASE[:1], max_steps=5)
    with reopen_store(Path("run")) as store:
        store.mark("stopped")
    evita("check run").assert_refused("not run to its end", status=3)

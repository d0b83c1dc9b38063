"""A gate runs its new groups on the planner of a baseline campaign."""

import json
from pathlib import Path

import pytest
from lxml import etree

from evita_ros import Settings
from evita_ros.config.imports import import_hashes
from evita_ros.planners import PLANNERS
from triage.commanding import CHASE, REAR_END, Careful, Late, stored

GATE = "groups run --fail-on new --workers 1 --json --junit j.xml"


def gate(evita, words):
    answer = evita(f"{GATE} {words}")
    (group,) = json.loads(answer.out)
    assert group["is_new"]
    return answer.status, group["ruling"], answer.err


def baseline(evita, planner, out="old"):
    """With too few steps for the crash, so that the limit must be today's."""
    stored(evita, CHASE[1:2], planner, out, max_steps=20)


@pytest.mark.parametrize(
    ("planner", "status", "ruling", "result"),
    [("cruiser", 0, "old", "skipped"), ("careful", 1, "regression", "failure")],
)
def test_only_a_regression_fails(evita, planner, status, ruling, result):
    stored(evita)
    baseline(evita, planner)
    assert gate(evita, "--baseline old")[:2] == (status, ruling)
    cause, group, _ = etree.parse("j.xml").iter("testcase")
    assert (cause.get("name").startswith("cause: "), cause[0].tag) == (True, result)
    assert (group.get("name"), group[0].tag) == (REAR_END, result)
    assert evita("groups run --baseline old --fail-on any").status == 1


def test_a_failure_of_any_baselines_planner_is_old(evita):
    stored(evita)
    baseline(evita, "careful", "careful")
    baseline(evita, "cruiser")
    assert gate(evita, "--baseline careful --baseline old")[:2] == (0, "old")


def test_under_a_new_seed_neither_the_gate_nor_the_report_has_anything_new(evita):
    line = "campaign merge --config blind.yaml --workers 1 --set explain_time=0"
    evita(f"{line} --seed 7 --scenarios 1 --set max_steps=5 --out old")
    answer = evita(f"{line} --baseline old --fail-on new --out run")
    assert (answer.status, "  old: " in answer.err) == (0, True)
    assert ", no new group</h1>" in Path("run/report.html").read_text("utf-8")


def test_a_file_of_signatures_has_no_planner_to_ask(evita):
    stored(evita)
    Path("accepted.txt").write_text("red_light:straight")
    assert gate(evita, "--baseline accepted.txt")[:2] == (1, None)


def test_todays_code_in_the_baselines_place_excuses_nothing(evita, monkeypatch):
    monkeypatch.setitem(PLANNERS, "ours", Late)
    baseline(evita, "ours")
    monkeypatch.setitem(PLANNERS, "ours", PLANNERS["cruiser"])
    stored(evita, planner="ours")
    status, ruling, said = gate(evita, "--baseline old")
    assert (status, ruling, "differently" in said) == (1, "undecided", True)


def test_a_baseline_whose_planner_does_not_run_excuses_nothing(evita, monkeypatch):
    monkeypatch.setitem(PLANNERS, "ours", Careful)
    baseline(evita, "ours")
    stored(evita)
    monkeypatch.setitem(PLANNERS, "ours", PLANNERS["broken"])
    assert gate(evita, "--baseline old")[:2] == (1, "undecided")


MINE = """from support import Cruiser
import tuning
class Mine(Cruiser):
    pass
"""


@pytest.mark.slow
def test_a_baselines_copy_runs_only_if_it_is_trusted_and_its_imports_are_unchanged(
    evita, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    Path("mine.py").write_text(MINE)
    Path("tuning.py").write_text("GAP = 1")
    line = "campaign highway --planner mine.py:Mine --scenarios 1 --workers 1 --set max_steps=5"
    evita(f"{line} --set explain_time=0 --out old")
    stored(evita)
    Path("mine.py").write_text("raise SystemExit")
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("a colleague").absolute()))
    status, ruling, said = gate(evita, "--baseline old")
    assert (status, ruling, "--trust" in said) == (1, "undecided", True)
    assert gate(evita, "--baseline old --trust")[:2] == (0, "old")
    Path("tuning.py").write_text("GAP = 2")
    status, ruling, said = gate(evita, "--baseline old --trust")
    assert (status, ruling, "imports tuning" in said) == (1, "undecided", True)


def test_a_package_is_hashed_whole_and_not_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("their_stack").mkdir()
    Path("their_stack/__init__.py").write_text("raise SystemExit")
    settings = Settings(planner="their_stack.planning:Planner")
    before = import_hashes(settings, {})
    Path("their_stack/costs.py").write_text("GAP = 2")
    after = import_hashes(settings, {})
    assert (list(before), before != after) == (["their_stack"], True)

"""`evita analyze --oracle`, against the campaign that the bags come from."""

import json
from pathlib import Path

import pytest

from bags.rewriting import messages_in, write
from bags.test_analysis import assert_as_campaign

EXAMPLE = Path(__file__).parents[2] / "examples/headway_oracle.py"
CAMPAIGN = "campaign merge --config blind.yaml --planner support:Cruiser --workers 1 --json"
CHATTY = """print("loading")
class Late:
    def judge(self, snapshot):
        print("judging")
        return {i: "Still here." for i in snapshot.vehicles if snapshot.step >= 3}
"""
FAILING = """import os
class Failing:
    def judge(self, snapshot):
        if os.path.exists("fuse"):
            os.remove("fuse")
            raise RuntimeError("blown")
"""


@pytest.fixture
def late(tmp_path):
    (tmp_path / "late.py").write_text(CHATTY)
    return tmp_path / "late.py"


@pytest.mark.slow
def test_a_campaign_and_its_bags_agree_only_if_the_oracles_are_named_again(evita, late):
    flags = f"--oracle {EXAMPLE}:Tailgating --oracle late.py:Late"
    kinds = evita(f"{CAMPAIGN} {flags} --scenarios 2 --out own").json["findings_by_kind"]
    assert {"tailgating", "late", "collision"} <= kinds.keys()
    assert "tailgating" in evita("show own").out
    assert "s behind." in evita("findings own").out
    evita("export own --format bag --to bags --all")
    announced = [m for topic, _, m, _ in messages_in("bags/1") if topic == "/evita/scenario"]
    assert {"late.py" in each.settings_json for each in announced} == {False}

    assert_as_campaign(evita, evita(f"analyze bags {flags} --workers 2 --json").json, "own")
    assert "tailgating" in evita(f"analyze bags {flags} --workers 1").out
    plain = evita("analyze bags --workers 1 --json").json["findings_by_kind"]
    assert plain.keys() == kinds.keys() - {"tailgating", "late"}

    replayed = evita("replay own 1 --picture run.svg")
    assert (replayed.status, "Still here." in replayed.out) == (0, True)
    assert "collision of" in Path("run.svg").read_text()  # the most severe, and not the first


@pytest.mark.slow
def test_an_oracle_that_a_bag_names_is_not_loaded(evita, bags, late):
    messages = list(messages_in("bags/1"))
    for topic, _, message, _ in messages:
        if topic == "/evita/scenario":
            message.settings_json = json.dumps({"oracle": f"{late}:Late"})
    write("theirs", messages)
    answer = evita("analyze theirs --json")
    assert answer.json["valid_scenarios"] == 1
    assert "late" not in answer.json["findings_by_kind"]
    assert "loading" not in answer.err


@pytest.mark.slow
def test_an_edited_oracle_beside_the_config_judges_again(evita, bags, tmp_path):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/mine.yaml").write_text("oracle: [late.py:Late]")

    def analysed(text):
        (tmp_path / "checks/late.py").write_text(text)
        summary = evita("analyze bags/1 --config checks/mine.yaml --out results --json").json
        steps = {row["step"] for row in summary["findings"] if row["kind"] == "late"}
        return summary["skipped_scenarios"], steps

    assert analysed(CHATTY) == (0, {3})
    assert analysed(CHATTY) == (1, {3})
    assert analysed(CHATTY.replace("3", "4")) == (0, {4})


@pytest.mark.slow
def test_an_oracle_that_raises_costs_one_drive_which_is_tried_again(evita, bags, tmp_path):
    write("all", messages_in("bags/1", "bags/2"))
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "fuse").touch()
    line = "analyze all --oracle failing.py:Failing --out results --json"
    first, second = evita(line).json["drives"]
    assert first["error"].endswith(
        "scenario 1: the oracle Failing, at step 0, raised RuntimeError: blown (failing.py, line 6)"
    )
    assert (second["error"], evita(line).json["errors"]) == (None, 0)


def test_an_oracle_that_fails_on_every_drive_is_a_fault_of_the_set_up(evita, bags, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "fuse").touch()
    evita("analyze bags/1 --oracle failing.py:Failing").assert_refused("blown", status=3)


def test_an_oracle_that_raises_is_an_error_of_a_campaign_and_no_finding(evita, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "fuse").touch()
    summary = evita(f"{CAMPAIGN} --set max_steps=5 --oracle failing.py:Failing").json
    assert summary["errors"] == 1
    assert "planner_failure" not in summary["findings_by_kind"]
    assert "(failing.py, line 6)" in summary["warnings"][-1]


@pytest.mark.parametrize(
    ("source", "words"),
    [("gone.py:A", "No such file"), ("failing.py:A", "it has Failing"), ("a.py", "file.py:Class")],
)
def test_a_bad_oracle_is_refused_before_anything_is_read(evita, tmp_path, source, words):
    (tmp_path / "failing.py").write_text(FAILING)
    evita(f"analyze nothing --oracle {source} --out results").assert_refused(words)
    assert not (tmp_path / "results").exists()

"""The manual's examples run, and its tables that are written by hand agree with the code."""

import json
import re
from pathlib import Path

import pytest

import evita_ros
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.analysis import monitor
from evita_ros.analysis.oracles import ORACLES
from evita_ros.errors import InputError
from evita_ros.maps.reading import bundled_maps
from evita_ros.run.single import simulate
from evita_ros.search import ALGORITHMS
from evita_ros.share import share_folder
from evita_ros.suites import reading
from evita_ros.suites.statements import DRAWS
from evita_ros.suites.wording import worded


def page(name):
    return (share_folder() / "docs" / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize(
    ("name", "heading", "expected"),
    [
        ("oracles.md", "# Oracles", ORACLES),
        ("scenarios.md", "### Bundled maps", bundled_maps()),
        ("campaigns.md", "## Choosing a search", ALGORITHMS),
        ("campaigns.md", "## From Python", evita_ros.__all__),
    ],
)
def test_a_table_lists_exactly_what_the_code_has(name, heading, expected):
    section = page(name).split(heading, 1)[1].split("\n#")[0]
    first_column = " ".join(re.findall(r"(?m)^\| (.*?) \|", section))
    assert sorted(re.findall(r"`(\w+)`", first_column)) == sorted(expected)


def test_the_campaign_in_python_runs(evita, capfd):
    (example,) = examples("campaigns.md", "python")
    exec(example, {"__name__": "__main__"})
    capfd.readouterr()
    summary = evita("show first --json").json
    assert (summary["state"], summary["errors"]) == ("finished", 0)


def test_the_first_scenario_is_a_fair_one(tmp_path):
    (tmp_path / "a.yaml").write_text(examples("scenarios.md", "yaml")[0])
    _, summary = simulate(tmp_path / "a.yaml", {}, None)
    assert (summary.valid_scenarios, summary.total_vehicles) == (1, 2)


def test_the_town_scenario_is_a_fair_one_with_a_pedestrian(tmp_path):
    (tmp_path / "a.yaml").write_text(examples("scenarios.md", "yaml")[1])
    run, summary = simulate(tmp_path / "a.yaml", {}, None)
    assert summary.valid_scenarios == 1
    assert any(frame.others for frame in run.trace.frames)


def test_the_scenario_with_traffic_has_five_others(tmp_path):
    (tmp_path / "a.yaml").write_text(examples("scenarios.md", "yaml")[2])
    run, _ = simulate(tmp_path / "a.yaml", {"max_steps": 20}, None)
    assert len(run.trace.frames[20].others) == 5


def cruise_round_a_corner(evita, options=""):
    Path("cruise.py").write_text(*examples("planners.md", "python"), encoding="utf-8")
    right_turn = "{start: {lane: 13, s: 30}, speed: 8, goal: {lane: 8, s: 30}}"
    Path("a.yaml").write_text(f"map: town\nvehicles: [{right_turn}]")
    return evita(f"simulate a.yaml --planner cruise.py:Cruise {options} --debug --json").json


def test_the_planner_takes_a_turn_and_the_oracle_finds_it_too_fast(evita):
    Path("checks.py").write_text(*examples("oracles.md", "python"), encoding="utf-8")
    summary = cruise_round_a_corner(evita, "--oracle checks.py:HardCornering")
    assert summary["endings"] == {"arrived": 1}
    assert "hard_cornering" in summary["findings_by_kind"]


def test_the_suites_are_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        Path(text.split("\n")[0].removeprefix("# ")): text
        for text in examples("metamorphic.md", "text")
    }
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")

    mistake = Path("mistake.suite")
    with pytest.raises(InputError) as refusal:
        reading.read_suite(mistake)
    assert f"\n{refusal.value}\n" in page("metamorphic.md")
    for path in files.keys() - {mistake}:
        (reading.read_suite if path.suffix == ".suite" else reading.read_conditions)(path)


def test_the_limits_of_suites_are_those_of_the_code():
    manual = " ".join(page("metamorphic.md").split())
    assert f"at most {reading.MAX_BYTES // 1000} kB" in manual
    assert f"at most {reading.MAX_FILES} files, nested {reading.MAX_NESTING} deep" in manual
    assert f"({worded(DRAWS.valid, '')}, default {worded(DRAWS.default, '')})" in manual


def test_the_contributors_oracle_finds_a_fast_turn(evita, monkeypatch):
    module = {}
    exec(examples("contributing.md", "python")[0], module)
    monkeypatch.setattr(monitor, "_OF_DRIVING", [module["HardCorneringOracle"]])
    assert "hard_cornering" in cruise_round_a_corner(evita)["findings_by_kind"]


def test_the_contributors_map_reader_reads_linked_lanes(tmp_path):
    module, path = {}, tmp_path / "road.json"
    exec(examples("contributing.md", "python")[1], module)
    lanes = {
        "a": {"left": [[0, 2], [50, 2]], "right": [[0, -2], [50, -2]], "next": ["b"]},
        "b": {"left": [[50, 2], [99, 2]], "right": [[50, -2], [99, -2]]},
    }
    path.write_text(json.dumps(lanes))
    model = module["read_model"](path, Remarks())
    assert (model.source_ids, model.lanes["a"].successors) == ({1: "a", 2: "b"}, ("b",))

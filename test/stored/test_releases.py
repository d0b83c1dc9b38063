"""What each release stored must open in every later one.

A release's folder is never made again: add another beside it. Each has a campaign of the example
planner on `town` with one shrunk scenario, its scenario 3 as a bag and as YAML, and in `printed`
what the commands printed of the campaign with `--json`.

0.1.0-apollo has only a campaign and `printed`. It was driven in real time, by a stand-in.
0.1.0-shoulders has a campaign whose cars drove on lanes that are now closed to them.
0.1.0-comparison has a comparison, which the tests of its page open.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import pytest
from PIL import Image

from apollo_bridge.instances.contract import UPGRADE_STEP
from evita_ros.share import share_folder

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/campaign"))


@pytest.fixture(autouse=True, params=RELEASES, ids=attrgetter("name"))
def _release(request, evita, monkeypatch):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(share_folder() / "examples")


def of_the_example(test):
    """It needs the planner, or the files beside the campaign."""
    releases = [folder for folder in RELEASES if (folder / "scenario.yaml").exists()]
    return pytest.mark.parametrize("_release", releases, ids=attrgetter("name"), indirect=True)(
        test
    )


def printed(command):
    return json.loads(Path(f"printed/{command}.json").read_text())


def limited_to(old, new):
    """A later release may print more keys."""
    if isinstance(old, dict):
        return {key: limited_to(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [limited_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def outline(findings):
    return sorted((one["kind"], one["step"], one["vehicles"]) for one in findings)


def findings_of_the_exported():
    return outline(one for one in printed("findings") if one["scenario"] == 3)


@pytest.mark.parametrize("command", ["show", "findings", "groups", "interactions"])
def test_a_campaign_is_read_whole(evita, command):
    old = printed(command)
    assert old or command == "interactions"
    assert limited_to(old, evita(f"{command} campaign --json").json) == old


def test_its_traces_are_exported_and_reported(evita):
    assert evita("export campaign --format csv --to tables").status == 0
    with Path("tables/findings.csv").open(encoding="utf-8-sig") as table:
        signatures = [row["signature"] for row in csv.DictReader(table)]
    assert signatures == [one["signature"] for one in printed("findings")]
    page = Path(evita("report campaign --json").json["report"]).read_text(encoding="utf-8")
    assert [signature for signature in signatures if signature not in page] == []


@pytest.mark.parametrize("_release", [HERE / "0.1.0-apollo"], ids=["apollo"], indirect=True)
def test_real_time_runs_are_exported_from_their_traces_and_not_driven_again_as_then(evita):
    for file_format in ("record", "bag"):
        assert evita(f"export campaign --format {file_format} --to {file_format}").status == 0
    judged = evita("analyze bag --workers 1 --json").json["findings"]
    assert outline(judged) == outline(printed("findings"))
    evita("replay campaign 1 --trust").assert_refused(UPGRADE_STEP)


@pytest.mark.slow
@of_the_example
def test_it_is_resumed(evita):
    more = printed("show")["executed_scenarios"] + 1
    resume = f"campaign --resume campaign --planner idm_planner:IdmPlanner --scenarios {more}"
    summary = evita(f"{resume} --workers 1 --json").json
    assert (summary["executed_scenarios"], summary["errors"]) == (more, 0)


@of_the_example
def test_its_bag_and_its_scenario_file_give_its_findings(evita):
    for line in ("analyze bag --json", "simulate scenario.yaml --trust --json"):
        assert outline(evita(line).json["findings"]) == findings_of_the_exported() != []


@of_the_example
def test_what_a_later_release_stored_is_refused_as_that(evita):
    with closing(sqlite3.connect("campaign/campaign.sqlite")) as database:
        assert evita("export campaign --scenario 3 --to .").status == 0
        database.execute("PRAGMA user_version = 99")
    later = json.dumps({"format": 99, "wind": 3})
    for name in ("3.evita.json", "scenario.yaml", "printed/metamorphic.json"):
        Path(name).write_text(later)
    Path("stills").mkdir()
    Image.new("RGB", (320, 180)).save("stills/dark.png")
    for line in (
        "show campaign",
        "simulate 3.xml",
        "simulate scenario.yaml",
        "metamorphic stills --out printed",
    ):
        evita(line).assert_refused("has format 99, and needs a newer evita_ros")

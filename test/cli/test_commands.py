import re
import shutil
from pathlib import Path

import pytest
from matplotlib.image import imread

from campaign.drivers import braker
from evita_ros import Settings, SetupError, run_campaign
from evita_ros.cli.main import app
from evita_ros.planners import PLANNERS
from evita_ros.share import share_folder


def suggested(answer):
    return re.findall(r"(?m)  evita (.*)$", answer.out)


@pytest.mark.parametrize(
    "name", [command.name or command.callback.__name__ for command in app.registered_commands]
)
def test_help_has_an_example_and_json(evita, name):
    text = " ".join(evita(f"{name} --help").out.split())
    assert f"Example: evita {name}" in text
    assert "--json" in text
    assert not re.search(r"\[\[|\.\.\.[]}]", text.partition("Example")[0])


def test_the_list_of_commands_cuts_no_sentence_short(evita):
    assert "..." not in evita("-h").out.partition("Commands:")[2] != ""


def test_a_flag_that_would_do_nothing_is_refused(evita, night):
    evita("replay night 1 --repeats 3").assert_refused("--repeats is for Apollo")


def test_json_is_one_value_and_nothing_else(evita, night):
    assert evita("show night --json").json == night
    rows = evita("findings night --json").json
    assert len(rows) == night["total_findings"] > 0
    assert {"scenario", "kind", "step", "vehicles", "signature"} <= rows[0].keys()
    assert [row["seconds"] for row in rows] == [row["step"] / 10 for row in rows]
    first = rows[0]["scenario"]
    assert evita(f"replay night {first} --json").json == {
        "scenario": first,
        "reproduced": True,
        "first_differing_step": None,
        "findings": [row for row in rows if row["scenario"] == first],
    }
    for _ in range(2):  # commonroad-io prints when it overwrites
        assert evita("export night --scenario 2 --to files --json").json == ["files/2.xml"]
    assert evita("simulate files/2.xml --json").json["total_vehicles"] == 8


def test_the_suggested_commands_work_in_a_moved_folder(evita, night):
    shutil.move("night", "last night (é)")
    answer = evita("show 'last night (é)'")
    assert f"Findings      {night['total_findings']} (collision" in answer.out
    causes, *commands, coverage = suggested(answer)
    assert causes.startswith("causes ")
    assert "Never reached" in evita(coverage).out
    listed, replayed, exported = map(evita, commands[:1] + commands[2:])
    assert listed.out.count("@road-") == night["total_groups"]
    assert "vehicles_before" in evita(f"{commands[1]} --budget 0.001 --workers 1").out
    assert replayed.out.endswith("\nreproduced\n")
    assert imread("run.png").std() > 0.01
    assert "collision at" in evita(*suggested(exported)).out


def test_a_folder_outlives_its_map_and_suggests_the_same_search_for_longer(evita, night):
    shutil.copy("night/map.xml", "mine.xml")
    options = "--planner cruiser --set max_steps=20 --set max_vehicles=2 --seed 5"
    answer = evita(f"campaign mine.xml --scenarios 1 {options} --out calm")
    Path("mine.xml").unlink()
    look, longer, coverage = suggested(answer)
    assert "too few scenarios" in evita(coverage).out
    assert evita(look).out.endswith("\nreproduced\n")
    assert evita(f"{longer} --scenarios 1 --seed 5 --json").json["digest"][:16] in answer.out
    assert evita("findings calm").out == "No findings.\n"
    assert evita("export calm --to files").out.startswith("Nothing was written")


def test_replay_names_the_first_step_at_which_a_changed_planner_differs(evita, night, monkeypatch):
    monkeypatch.setitem(PLANNERS, "cruiser", braker(1.0, from_step=7))
    verdict = evita("replay night 1 --json").json
    assert (verdict["reproduced"], verdict["first_differing_step"]) == (False, 7)
    assert evita("replay night 1").out.endswith("differs from the stored run at step 7\n")


def test_vehicles_that_do_not_move_are_announced_in_text_and_json(evita):
    answer = evita("campaign --planner parker --scenarios 2 --set max_steps=60 --workers 1 --out p")
    assert "Warning: VEHICLES DID NOT MOVE" in answer.err
    assert "VEHICLES DID NOT MOVE" in evita("show p --json").json["warnings"][0]


def test_an_unfair_scenario_runs_with_a_warning_and_can_be_stored(evita):
    answer = evita("simulate crash.yaml --out one")
    assert re.search(
        r"collision at step 2 \(0.2 s\): Vehicle 7 at .* hit the back.* of vehicle 3 ", answer.out
    )
    assert "may not be the planner's fault" in answer.err
    assert evita("replay one 1 --json").json["reproduced"]
    (path,) = evita("export one --to files --json").json
    stored = [row | {"replay": None} for row in evita("findings one --json").json]
    assert evita(f"simulate {path} --json").json["findings"] == stored


def test_a_run_of_one_frame_and_one_vehicle_can_be_drawn(evita):
    vehicle = "{start: {lane: 1, s: 0}, speed: 0, goal: {lane: 1, s: 50}}"
    Path("edge.yaml").write_text(f"map: merge\nvehicles: [{vehicle}]")
    assert evita("simulate edge.yaml --picture edge.SVG --json").json["endings"] == {"off_road": 1}
    assert "off_road of 1" in Path("edge.SVG").read_text()


def test_a_planner_that_raises_is_a_failed_set_up(evita):
    evita("simulate crash.yaml --set planner=broken").assert_refused("no licence", status=3)
    answer = evita("campaign --planner broken --scenarios 2 --workers 1 --out none")
    assert answer.status == 3
    assert answer.err.endswith("evita: every scenario ended in an error\n")
    with pytest.raises(SetupError, match="every scenario ended in an error"):
        run_campaign("merge", Settings(planner="broken", scenarios=2), "also none", workers=1)
    groups = evita("groups none")
    assert (groups.out, "no licence" in groups.err) == ("Nothing was judged.\n", True)


def test_resuming_within_a_spent_budget_says_that_nothing_was_run(evita, night, caplog):
    again = evita("campaign night --resume --budget 0.001 --json").json
    assert again["digest"] == night["digest"]
    assert "limits count the whole campaign" in caplog.text


def test_a_file_of_settings_overrides_a_scenarios_and_yields_to_set(evita):
    Path("short.yaml").write_text("max_steps: 1")
    line = "simulate crash.yaml --config short.yaml --json"
    short, longer = evita(line).json, evita(f"{line} --set max_steps=2").json
    assert (short["vehicle_steps"], longer["vehicle_steps"], short["folder"]) == (2, 4, None)


def test_a_time_given_for_steps_is_not_taken_for_a_stray_unit(evita):
    evita("campaign --set max_steps=5s").assert_refused("steps, each of which is 0.1 s")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["explain night", "shrink night --budget 0.001 --workers 1"])
def test_triage_says_that_it_does_not_run_an_edited_planner(evita, command):
    mine = Path(shutil.copy(share_folder() / "examples/idm_planner.py", "mine.py"))
    evita("simulate crash.yaml --planner mine.py:IdmPlanner --set max_steps=2 --out night")
    assert "edited" not in evita(command).err
    mine.write_text("raise RuntimeError")
    assert "mine.py has been edited" in evita(command).err


def test_help_and_usage_errors_are_text(evita):
    assert evita("check --help").out.startswith("Usage: evita check")
    assert evita("campaign --bogus").err.startswith("Usage: evita campaign")

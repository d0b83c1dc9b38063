from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.core.settings import SensorSettings
from evita_ros.maps.reading import find_map, read_map
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.results.store import open_store
from evita_ros.search.placement import Placer
from evita_ros.search.variation import mutate_av
from evita_ros.simulation.drivers import Drivers
from evita_ros.simulation.loop import simulate
from evita_ros.simulation.settings import SimulationSettings
from run.running import PAIR
from support import Scripted, make_scenario, make_task, straight_plan, straight_road


def seen_by_the_first(**senses):
    """The second is 30 m ahead at the same speed, and brakes from step 5 on."""
    first = Scripted(lambda seen: straight_plan(seen.ego, seen.step, 0.0))
    second = Scripted(lambda seen: straight_plan(seen.ego, seen.step, -4.0 * (seen.step >= 5)))
    planners = {
        1: LoadedPlanner("a", lambda: first, SensorSettings(**senses)),
        2: LoadedPlanner("b", lambda: second),
    }
    scenario = make_scenario(make_task(s=10, speed=10), make_task(s=40, speed=10))
    simulate(straight_road(), scenario, Drivers(planners), SimulationSettings(max_steps=15))
    assert all(seen.others for seen in second.observations)
    return first.observations


def test_a_sensing_range_is_one_planners_own():
    assert not any(seen.others for seen in seen_by_the_first(sensing_range=20))


def test_who_reacts_late_sees_others_drive_on_as_they_did():
    prompt, late = seen_by_the_first(), seen_by_the_first(reaction_delay=0.4)
    assert [seen.ego for seen in late] == [seen.ego for seen in prompt]
    speeds = [seen.others[0].speed for seen in prompt]
    assert [seen.others[0].speed for seen in late] == [10.0] * 4 + speeds[:-4] != speeds
    assert [seen.others[0].x - seen.ego.x for seen in late[:10]] == pytest.approx([30.0] * 10)


def test_the_planner_is_a_gene_only_in_a_mix():
    road, rng = read_map(find_map("highway")), np.random.default_rng(0)
    placer = Placer(road, Settings(planner="a=reference,b=reference,c=reference"))
    tasks = [placer.new_av([], rng) for _ in range(150)]
    assert min(Counter(task.planner for task in tasks)[name] for name in "abc") > 30
    assert 30 < sum(mutate_av(task, placer, rng).planner != task.planner for task in tasks) < 70
    assert Placer(road, Settings()).new_av([], rng).planner == ""


def test_results_say_whose_vehicle_did_what(evita):
    line = "campaign merge --config blind.yaml --planner cruiser --planner slow=parker"
    summary = evita(f"{line} --workers 1 --out night --json").json
    cruiser, slow = summary["by_planner"]["cruiser"], summary["by_planner"]["slow"]
    assert summary["planner"] == "cruiser + slow"
    assert cruiser["total_vehicles"] + slow["total_vehicles"] == summary["total_vehicles"]
    assert "arrived" not in slow["endings"]
    rows = evita("findings night --json").json
    for name, counts in summary["by_planner"].items():
        assert counts["findings_by_kind"] == Counter(
            row["kind"] for row in rows if name in row["planners"]
        )
    with open_store(Path("night")) as store:
        for row in rows:
            tasks = store.record(row["scenario"]).scenario.avs
            assert row["planners"] == [tasks[i].planner for i in row["vehicles"]]
    assert "(slow)" in evita("findings night").out

    number = rows[0]["scenario"]
    for file_format in ("yaml", "commonroad"):
        (file,) = evita(
            f"export night --scenario {number} --format {file_format} --to x --json"
        ).json
        again = evita(f"simulate {file} --json").json["findings"]
        assert [(row["step"], row["planners"]) for row in again] == [
            (row["step"], row["planners"]) for row in rows if row["scenario"] == number
        ]
    assert not evita(f"replay night {number} --planner cruiser --json").json["reproduced"]


def test_a_scenario_file_names_no_unknown_planner_and_no_command(evita):
    Path("a.yaml").write_text(PAIR.replace("id: 2,", "id: 2, planner: bold,"))
    evita("simulate a.yaml").assert_refused("vehicle 2 has the planner bold")
    Path("b.yaml").write_text(PAIR.replace("max_steps: 10", "planner_options: {command: rm}"))
    evita("simulate b.yaml").assert_refused("planner_options.command cannot be set")


def test_an_export_leaves_commands_out():
    options = {"command": "a", "gain": 2, "other": {"command": "b"}}
    settings = Settings(planner="ros,other=ros", planner_options=options)
    assert settings.essentials()["planner_options"] == {"gain": 2, "other": {}}
    assert settings.commands == {
        "planner_options.command": "a",
        "planner_options.other.command": "b",
    }

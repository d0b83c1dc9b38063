import math
import subprocess
import sys

import pytest
import yaml

from evita_ros import InputError, Settings, run_campaign
from evita_ros.campaign.loop import new_search, suited_to_map
from evita_ros.comparison.conditions import check_unchanged
from evita_ros.comparison.plan import make_plan
from evita_ros.config.settings import RunSettings, load_settings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.export.formats import export
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.results.store import open_store
from evita_ros.run.odd import membership_of
from evita_ros.run.replay import Replayer
from evita_ros.run.single import simulate
from evita_ros.search import ALGORITHMS
from evita_ros.search.fairness import fairness_of
from evita_ros.search.narrowing import check_odd, odd_notes
from evita_ros.search.road_facts import route_facts
from evita_ros.search.validity import Rule
from evita_ros.share import share_folder
from support import arc, line, make_lane, make_road, make_scenario, make_task, straight_road
from towns import town

EXAMPLE = share_folder() / "config/motorway_fog.suite"


def odd(infrastructure="", environment="", constraints="", source=""):
    return (
        f"odd {{ infrastructure {{ {infrastructure} }}; environment {{ {environment} }}; "
        f"constraints {{ {constraints} }} }}; source {{ {source} }}"
    )


def bred(road, generations=3, **given):
    """What a search would have run."""
    settings = Settings(population_size=5, **given).for_map(road)
    search, genomes = ALGORITHMS[settings.algorithm](road, settings), []
    for _ in range(5 * generations // search.batch_size):
        for genome, *_ in search.ask():
            genomes.append(genome)
            search.tell(Outcome())
    assert len(genomes) == 5 * generations
    return genomes


def lanes_of(road, genomes):
    routes = (find_route(road, t.start, t.goal, 25.0) for genome in genomes for t in genome.avs)
    return [road.lanes[lane] for route in routes for lane in route.lanes]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_search_keeps_to_the_counts_speeds_and_roads_with_their_gaps(algorithm):
    inside = odd(
        "exclude traffic_lights present",
        constraints="include vehicles 2 to 5; exclude vehicles 3; include pedestrians 0; "
        "include speed 2 m/s to 9 m/s; exclude speed 4 m/s to 7 m/s",
    )
    genomes = bred(town(), algorithm=algorithm, odd=inside, max_pedestrians=3)
    speeds = [task.speed for genome in genomes for task in genome.avs]
    assert {len(genome.avs) for genome in genomes} <= {2, 4, 5}
    assert not any(genome.pedestrians for genome in genomes)
    assert all(2 <= speed < 4 or 7 < speed <= 9 for speed in speeds)
    kinds = {stop.kind for lane in lanes_of(town(), genomes) for stop in lane.stop_lines}
    assert kinds
    assert "light" not in kinds


@pytest.mark.parametrize("algorithm", ["evita", "doppeltest"])
def test_an_odd_can_ask_for_pedestrians_and_for_a_junction_on_every_route(algorithm):
    inside = odd("include junction intersection", constraints="include pedestrians 2 to 3")
    genomes = bred(town(), 2, algorithm=algorithm, odd=inside, max_vehicles=3)
    assert {len(genome.pedestrians) for genome in genomes} <= {2, 3}
    for task in (task for genome in genomes for task in genome.avs):
        lanes = find_route(town(), task.start, task.goal, 25.0).lanes
        assert any(town().lanes[lane].is_in_junction for lane in lanes)


def changing_road():
    """Its first third is slow, and its last is narrow and has no posted limit."""
    return make_road(
        make_lane(1, line((0, 0), (200, 0)), speed_limit=10.0, successors=(2,)),
        make_lane(2, line((200, 0), (400, 0)), speed_limit=20.0, successors=(3,)),
        make_lane(3, line((400, 0), (600, 0)), width=2.8),
    )


def test_routes_end_where_the_odd_does():
    inside = odd("include speed_limit at least 15 m/s; include lane_width at least 3 m")
    genomes = bred(changing_road(), odd=inside, max_vehicles=3)
    assert {lane.id for lane in lanes_of(changing_road(), genomes)} == {2}
    assert max(task.goal.s for genome in genomes for task in genome.avs) == 190


def test_a_round_loop_with_a_way_out_is_a_roundabout():
    def loop(first, second):
        return make_road(
            make_lane(1, first, successors=(2, 3)),
            make_lane(2, second, successors=(1,)),
            make_lane(3, line((-20, 0), (-20, -90))),
        )

    ring = loop(arc((0, 0), 20, 0, math.pi), arc((0, 0), 20, math.pi, 2 * math.pi))
    there_and_back = loop(line((20, 2), (-20, 2)), line((-20, -2), (20, -2)))
    assert route_facts(ring, [1, 3], "junction") == {"roundabout"}
    assert route_facts(ring, [3], "junction") == {"none"}
    assert route_facts(there_and_back, [1, 3], "junction") == {"none"}


def test_membership_judges_each_vehicle_by_itself():
    scenario = make_scenario(make_task(s=20, speed=4), make_task(lane=2, s=60, speed=12))
    road, settings = straight_road(lanes=2), RunSettings(visibility=60)

    def status(**parts):
        suite = Settings(odd=odd(**parts)).suite
        return membership_of(road, scenario, settings, suite.odd, suite.source).status

    assert status(constraints="exclude speed 5 m/s to 11 m/s") == "inside"
    assert status(constraints="include speed up to 11 m/s") == "outside"
    assert status(infrastructure="include number_of_lanes 2; include junction none") == "inside"
    assert status(environment="include visibility at least 61 m") == "outside"
    limit = "include speed_limit up to 30 m/s"
    assert status(infrastructure=limit) == "unknown"
    assert status(infrastructure=limit, source="speed_limit 25 m/s") == "inside"


@pytest.mark.parametrize(
    ("rule", "given", "expected"),
    [
        ("include vehicles 1 to 4", {"max_vehicles": 6}, {"min_vehicles": 2, "max_vehicles": 4}),
        ("include vehicles at least 10", {}, {"min_vehicles": 10, "max_vehicles": 16}),
        ("include pedestrians up to 3", {}, {"max_pedestrians": 0}),
        ("include speed up to 30 km/h", {}, {"min_start_speed": 5, "max_start_speed": 8.33}),
        ("include speed 100 km/h to 30 m/s", {}, {"min_start_speed": 27.78, "max_speed": 30}),
    ],
)
def test_the_settings_are_narrowed_once_and_for_all(rule, given, expected):
    settings = Settings(odd=odd(constraints=rule), **given).for_map(town())
    assert settings.model_dump(include=set(expected)) == expected
    assert Settings(**settings.model_dump()).for_map(town()).model_dump() == settings.model_dump()


@pytest.mark.parametrize(
    ("rule", "given", "visibility"),
    [
        ("include visibility 40 m to 80 m", None, 40),
        ("include visibility 40 m to 80 m", 60, 60),
        ("exclude visibility up to 50 m", None, 50.01),
        ("include visibility up to 80 m", None, 80),
    ],
)
def test_a_campaign_runs_at_the_least_visibility(rule, given, visibility):
    settings = Settings(odd=odd(environment=rule), visibility=given)
    assert settings.for_map(town()).visibility == visibility


@pytest.mark.parametrize(
    ("parts", "given", "words"),
    [
        (("", "", "include vehicles 2 to 4"), {"min_vehicles": 5}, "vehicles 2 to 4, but min_veh"),
        (("", "", "include vehicles 100"), {}, "vehicles 100, but a scenario can only have 1 to"),
        (("", "", "include speed up to 4 m/s"), {"max_start_speed": 9}, "max_start_speed is 9"),
        (("", "include visibility 40 m"), {"visibility": 90}, "40 m, but visibility is 90"),
        (("include lane_width at least 9 m",), {}, "lane_width at least 9 m, but the map's lanes"),
        (("include traffic_lights present",), {}, "traffic_lights present, but the map has none"),
        (("", "", "include pedestrians 1"), {}, "pedestrians 1, but the map has no crosswalk"),
        (("", "", "include speed at least 49 m/s"), {}, "speed at least 49 m/s, but no lane's"),
        (("", "include visibility 20 m", "include speed 20 m/s"), {}, "can stop in sight"),
        (("", "include rainfall 0 mm/h", "", "rainfall 9 mm/h"), {}, "declares rainfall 9 mm/h"),
        ((), {}, "it has no ODD"),
    ],
)
def test_an_odd_that_leaves_nothing_is_refused_by_its_attribute(parts, given, words):
    path = find_map("highway")
    with pytest.raises(InputError, match=words):  # noqa: PT012 - each step refuses some
        settings = load_settings(None, {"odd": odd(*parts), **given})
        new_search(read_map_file(path).road, suited_to_map(settings, path, read_map_file(path)))


def test_a_refusal_says_when_the_odd_falls_between_the_maps_values():
    lanes = [make_lane(i, line((0, 9 * i), (99, 9 * i)), speed_limit=10.0 * i) for i in (1, 3)]
    road = RoadMap(name="two", lanes={lane.id: lane for lane in lanes})
    settings = Settings(odd=odd(infrastructure="include speed_limit 15 m/s to 25 m/s"))
    with pytest.raises(InputError, match="and none of them is in that range"):
        check_odd(road, settings)


def test_what_is_neither_simulated_measured_nor_declared_is_named():
    text = odd(
        "include speed_limit up to 30 m/s; include lane_width at least 2 m",
        "include rainfall up to 2 mm/h; include illuminance at least 9 lx; include glare 0 %",
        source="rainfall 1 mm/h; illuminance 1 lx to 20 lx",
    )
    (note,) = odd_notes(changing_road(), Settings(odd=text))
    assert "ODD's speed_limit, illuminance, glare:" in note
    assert not odd_notes(changing_road(), Settings(odd=EXAMPLE))


def test_shrinking_and_variants_may_not_leave_the_odd_and_fog_slows_fair_starts():
    def broken(*speeds, **given):
        tasks = (make_task(s=20 + 90 * i, speed=speed) for i, speed in enumerate(speeds))
        return fairness_of(straight_road(), Settings(**given))(make_scenario(*tasks))

    inside = odd(constraints="include vehicles 2 to 3; include speed up to 15 m/s")
    assert not broken(15, 15, odd=inside)
    assert broken(15, odd=inside) == {1: Rule.OUTSIDE_ODD}
    assert broken(15, 16, odd=inside)
    # 13.2 m/s for 0.3 s and then 6 m/s² take 18.48 m, of 25 less a car and 2 m.
    assert not broken(13.2, visibility=25)
    assert broken(13.3, visibility=25) == {1: Rule.TOO_FAST_FOR_ROAD}


def test_a_config_file_finds_the_odd_beside_it_and_names_a_bad_ones_line(tmp_path):
    (tmp_path / "night.yaml").write_text("odd: Fog.suite\n")
    (tmp_path / "Fog.suite").write_text(EXAMPLE.read_text())
    assert load_settings(tmp_path / "night.yaml", {}) == Settings(odd=EXAMPLE)
    (tmp_path / "Fog.suite").write_text("odd {\n  weather\n}")
    with pytest.raises(InputError, match=r"Fog\.suite\D+2\D+3"):
        load_settings(tmp_path / "night.yaml", {})


def test_the_folder_keeps_the_odd_itself(tmp_path):
    file = tmp_path / "fog.suite"
    file.write_text(EXAMPLE.read_text().replace("rainfall 0 mm/h", ""))
    small = {"max_steps": 20, "population_size": 2, "odd": file}
    whole = run_campaign("merge", Settings(scenarios=4, **small), tmp_path / "whole", workers=1)
    run_campaign("merge", Settings(scenarios=2, **small), tmp_path / "half", workers=1)
    moved = (tmp_path / "half").rename(tmp_path / "moved")
    file.write_text(odd(constraints="include vehicles 7"))
    with pytest.raises(InputError, match="another ODD"):
        run_campaign("merge", Settings(odd=file), moved, resume=True)
    resumed = run_campaign("merge", Settings(scenarios=4), moved, workers=1, resume=True)
    assert resumed.digest == whole.digest
    assert sum("ODD's rainfall:" in text for text in resumed.warnings) == 1
    with open_store(moved) as store:
        assert Replayer(store).replay(store.record(3))[1] is None
        checksums = store.record(3).outcome.checksums
        written = export(store, "yaml", tmp_path / "out", [3], everything=False)
    (path,) = (path for path in written if path.suffix == ".yaml")
    assert yaml.safe_load(path.read_text())["settings"]["visibility"] == 40
    assert simulate(path, {}, None)[0].outcome.checksums == checksums
    with pytest.raises(InputError, match=r"vehicles \(\d\) is outside the ODD"):
        simulate(path, {"odd": str(file)}, None)


def test_a_comparison_from_before_odds_is_extended_only_without_one():
    then = {"max_vehicles": 8}
    plain, foggy = (make_plan(["merge"], ["evita"], 1, None, o) for o in ({}, {"odd": EXAMPLE}))
    check_unchanged(then, plain.conditions(plain.settings), "study")
    with pytest.raises(InputError, match="odd was None"):
        check_unchanged(then, foggy.conditions(foggy.settings), "study")
    with pytest.raises(InputError, match="and is now None"):
        check_unchanged(foggy.conditions(foggy.settings), plain.conditions(plain.settings), "study")


_CAMPAIGNS = """
import sys
from evita_ros.cli.main import app

for number, more in enumerate([[], ["--odd", sys.argv[1]]]):
    small = ["--scenarios=1", "--workers=1", "--set=max_steps=5", "--set=explain_time=0"]
    app(["campaign", "merge", f"--out={number}", *small, *more], standalone_mode=False)
    heavy = {"lark", "cv2", "torch", "trimesh", "transformers", "diffusers"}
    print("loaded", *heavy & sys.modules.keys())
"""


@pytest.mark.slow
def test_a_campaign_loads_the_parser_only_for_an_odd_and_never_a_heavy_library(tmp_path):
    command = [sys.executable, "-c", _CAMPAIGNS, EXAMPLE]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    lines = [text for text in printed.stdout.splitlines() if text.startswith("loaded")]
    assert lines == ["loaded", "loaded lark"]

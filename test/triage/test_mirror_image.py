"""Left-hand traffic is the mirror image of right-hand traffic, from the search to the blame."""

import pytest

from evita_ros import Settings
from evita_ros.campaign.loop import new_search
from evita_ros.core.signals import signal_plan
from evita_ros.maps.reading import bundled_maps
from evita_ros.run.execution import run_scenario
from evita_ros.triage.rss.blame import blame
from evita_ros.triage.rss.settings import RssSettings
from mirrors import road_and_mirror
from towns import AACHEN, BORREGAS, PEACH

CARELESS = "support:Cruiser"  # runs lights and signs, and collides
MAPS = [
    "town",
    "weave",
    PEACH,  # lights with arrows
    BORREGAS,  # lights and stop signs
    AACHEN,  # yield signs
    "commonroad/paper/DEU_Cologne-79_2_I-1.cr.xml",  # neither
    "commonroad/other/ZAM_Tjunction-1_42_T-1.xml",
    "autoware/left_hand_lanelet2_map.osm",
]
SWAPPED = {"left_turn": "right_turn", "right_turn": "left_turn"}


def result(road, scenario, settings, sign):
    """With `sign` -1, as seen in the mirror."""
    trace, outcome = run_scenario(road, scenario, settings)
    names, letters = (SWAPPED, str.maketrans("LR", "RL")) if sign < 0 else ({}, {})
    found = []
    for one in outcome.findings:
        verdict = blame(road, trace, outcome, one, RssSettings())
        manoeuvres = [names.get(name, name) for name in one.manoeuvres]
        impact = one.impact and (one.impact.struck, one.impact.point.translate(letters))
        what = one.kind, one.step, one.parties, one.place, manoeuvres, impact
        found.append((*what, verdict.blamed, verdict.rule, verdict.dangerous_step))
    return {
        "drives": [(drive.ending, drive.last_step) for drive in outcome.drives],
        "findings": found,
        "interactions": [
            (one.step, one.vehicle, one.cause.id, one.cell[0], sign * (one.cell[1] - 5))
            for one in outcome.interactions
        ],
    }


@pytest.mark.parametrize("planner", ["reference", CARELESS])
@pytest.mark.parametrize("name", MAPS)
def test_a_mirrored_map_gives_the_mirrored_result(request, name, planner):
    path = bundled_maps().get(name) or request.getfixturevalue("real_data") / name
    road, mirror = road_and_mirror(path)
    assert mirror.side == -road.side
    assert signal_plan(mirror).cycles == signal_plan(road).cycles

    crowded = {"min_vehicles": 5, "max_pedestrians": 2, "population_size": 2}
    settings = Settings(planner=planner, right_on_red="after_stop", max_steps=200, **crowded)
    drawn = [[one.genome for one in new_search(each, settings).ask()] for each in (road, mirror)]
    assert drawn[0] == drawn[1]
    for scenario in (genome.scenario(0) for genome in drawn[0]):
        assert result(mirror, scenario, settings, -1) == result(road, scenario, settings, 1)

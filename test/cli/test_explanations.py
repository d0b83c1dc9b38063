"""What the commands say of lights, pedestrians and the next step."""

import re
from pathlib import Path

import pytest

AT_THE_LIGHT = """\
map: town
lights: {{first_phase: {phase}}}
settings: {{max_steps: 140, planner: {planner}}}
vehicles:
  - {{start: {{lane: 13, s: {s}}}, speed: 0, goal: {{lane: 2, s: 60}}}}
  - {{start: {{lane: 13, s: {behind}}}, speed: 0, goal: {{lane: 2, s: 60}}}}
"""
WALKERS = """\
map: town
settings: {planner: cruiser, max_steps: 200}
vehicles: [{start: {lane: 13, s: 20}, speed: 8, goal: {lane: 2, s: 60}}]
pedestrians: [{crosswalk: 58, speed: 0.9}, {crosswalk: 56, start_step: 900}]
"""


@pytest.mark.parametrize(
    ("planner", "phase", "s", "waiting"),
    [("reference", 0, 74, 2), ("parker", 0, 30, 0), ("parker", 3, 74, 0)],
    ids=["at red", "far from the light", "through green"],
)
def test_only_a_light_excuses_standing(evita, planner, phase, s, waiting):
    Path("a.yaml").write_text(AT_THE_LIGHT.format(planner=planner, phase=phase, s=s, behind=s - 8))
    summary = evita("simulate a.yaml --out a --json").json
    assert (summary["endings"], summary["waiting_at_lights"]) == ({"timed_out": 2}, waiting)
    shown = evita("show a")
    assert ("DID NOT MOVE" in shown.err) == (not waiting)
    assert ("max_steps" in shown.out) == bool(waiting)


def test_pedestrians_are_listed_and_named(evita):
    Path("a.yaml").write_text(WALKERS)
    answer = evita("simulate a.yaml")
    assert re.search(r"101 +collided +58 .*\n102 +never set out +56", answer.out)
    assert re.search(r"Vehicle 1 at \S+ m/s hit pedestrian 101 at", answer.out)
    assert "Pedestrian 102 never set out: its start_step is 900" in answer.err


def test_the_longer_search_extends_the_campaign(evita):
    first = evita("campaign merge --scenarios 1 --set max_steps=3 --workers 1 --out a")
    line = re.search(r"search for longer +evita (.*)", first.out)[1]
    second = evita(f"{line} --scenarios 2 --workers 1 --json").json
    assert (second["map"], second["folder"], second["executed_scenarios"]) == ("merge.xml", "a", 2)

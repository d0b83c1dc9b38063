"""On whom does blame fall when a faulty and a sound vehicle collide?

PYTHONPATH=test python -m triage.rss_survey CAMPAIGN...     # its planners: good and bad
PYTHONPATH=test python -m triage.rss_survey MAP SEED COUNT  # staged meetings in junctions
"""

import math
import random
import sys
from collections import Counter
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.junctions import conflict_between, junctions_of
from evita_ros.core.signals import LightTiming
from evita_ros.core.vehicle import STEP
from evita_ros.maps.reading import find_map, read_map
from evita_ros.results.store import open_store
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from support import Cruiser, make_scenario, make_task
from triage.planted import Planted

_CORNER = SimulationSettings(max_steps=100, sensing_range=15)
"""With a full view, the reference planner dodges nearly all of these."""


def meetings(road, seed, count):
    """Runs in which vehicle 1 heeds nothing, and is timed to hit the sound 2 in a junction."""
    chance = random.Random(seed)
    ways = [way for way in junctions_of(road).movements if way.approach is not None]
    pairs = [(a, b, found) for a, b in permutations(ways, 2) if (found := conflict_between(a, b))]
    for _ in range(count):
        one, two, conflict = chance.choice(pairs)
        lights = LightTiming(green_steps=100, first_phase=chance.randrange(12))
        if not (sound := _task(road, two, chance.uniform(20, 30), chance.uniform(5, 8))):
            continue
        alone = drive(road, replace(make_scenario(sound), lights=lights), Planted, _CORNER)
        place = two.points[round(conflict.other_start / 0.5)]
        near = (f.step for f in alone.frames if math.dist(f.vehicles[1].box[:2], place) < 1.5)
        if (step := next(near, None)) is None:
            continue
        speed, time = chance.uniform(6, 9), step * STEP + chance.uniform(-0.4, 0.4)
        faulty = _task(road, one, speed * time - conflict.start, speed)
        if faulty and math.dist(*(road.point_at(task.start) for task in (faulty, sound))) > 20:
            scenario = replace(make_scenario(faulty, sound), lights=lights)
            trace = drive(road, scenario, iter((Cruiser(), Planted())).__next__, _CORNER)
            yield trace, analyse(road, trace, AnalysisSettings()), {1}


def _task(road, way, run_up, speed):
    """None if the map has no room for it."""
    lane = road.lanes[way.approach]
    s = lane.length - max(run_up, 5.0)
    while s < 3 and road.predecessors[lane.id]:
        lane = road.lanes[road.predecessors[lane.id][0]]
        s += lane.length
    onward = road.lanes[way.lanes[-1]].successors
    if s < 3 or not onward:
        return None
    goal = onward[0], min(road.lanes[onward[0]].length, 10.0)
    return make_task(lane.id, min(s, lane.length), speed, goal=goal)


def stored_runs(store):
    for record in store.records(only_findings=True):
        faulty = {each.vehicle for each in record.outcome.drives if each.planner == "bad"}
        if trace := store.stored_trace(record):
            yield trace, record.outcome, faulty


def tally(road, runs):
    """Of each collision between a faulty and a sound vehicle in which neither was a wreck."""
    counts = Counter()
    for trace, outcome, faulty in runs:
        vehicles = {each.vehicle for each in outcome.drives}
        for finding in outcome.findings:
            pair = set(finding.vehicles)
            is_mixed = pair & faulty and pair & (vehicles - faulty)
            if finding.impact and not finding.is_later_impact and is_mixed:
                blamed = explain(road, trace, outcome, finding, RssSettings()).blamed
                who = ["faulty" if vehicle in faulty else "sound" for vehicle in blamed]
                counts["both" if who[1:] else who[0] if who else "unclear"] += 1
                mapless = explain(None, trace, outcome, finding, RssSettings()).blamed
                counts["otherwise with no map"] += mapless != blamed
    return dict(counts)


def main(*arguments):
    if arguments[1:] and arguments[1].isdigit():
        name, seed, count = arguments
        road = read_map(find_map(name))
        print(*arguments, tally(road, meetings(road, int(seed), int(count))))
        return
    for folder in arguments:
        with open_store(Path(folder)) as store:
            print(folder, tally(store.road, stored_runs(store)))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Are the causes of Apollo's interactions true? Take each away, and see whether it vanishes.

    scripts/loopback-only.sh python benchmarks/apollo_causes.py CAMPAIGN [--most N] [--until STEP]

It needs the instances of the campaign, which must repeat. The vehicle drives again among recorded
copies of the others. From one second before the interaction, it is not shown the named road user,
or is shown every light green. A sign cannot be hidden, and nor can a light that is green already,
at which Apollo creeps before it turns. Those are taken out of the map for the whole run instead.
The interaction persists if the vehicle has one in the same cell within 0.3 s, by whatever cause.
As a control, in a third of the cases the nearest road user that was not named is hidden.
"""

import argparse
import contextlib
import math
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map

from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.results.campaign_store import open_campaign
from evita_ros.run.execution import InProcess
from evita_ros.run.fleet_plan import plan_fleet, with_fleet
from evita_ros.run.pool import Pool
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.drivers import Drivers

BEFORE, AROUND = 10, 3  # steps


class Hiding(Simulator):
    """`hidden` is a road user's id, "light" or None, from the step `since` on."""

    hidden, since = None, 0

    def drivers(self, planners):
        simulator = self

        def hiding(seen):
            hidden = simulator.hidden if seen.step >= simulator.since else None
            others = sorted((o for o in seen.others if o.id != hidden), key=lambda o: o.id)
            lights = dict.fromkeys(seen.lights, "green") if hidden == "light" else seen.lights
            return replace(seen, others=tuple(others), lights=lights)

        class HidingDrivers(Drivers):
            def plans(self, step, missions, seen):
                return super().plans(step, missions, {i: hiding(one) for i, one in seen.items()})

        return HidingDrivers(planners)


def without_controls(files):
    """Planning knows of a light or a sign by its overlap with a lane."""
    hd_map = Map.FromString(files["base_map.bin"])
    kinds = ("signal", "stop_sign", "yield")
    controls = [each for kind in kinds for each in getattr(hd_map, kind)]
    overlaps = {overlap.id for each in controls for overlap in each.overlap_id}
    for lane in hd_map.lane:
        kept = [each for each in lane.overlap_id if each.id not in overlaps]
        lane.ClearField("overlap_id")
        lane.overlap_id.extend(kept)
    return {**files, "base_map.bin": hd_map.SerializeToString()}


def persists(pool, simulator, record, trace, found, hidden):
    own = found.vehicle
    others = record.scenario.avs.keys() - {own}
    scripts = {i: RecordedTrajectory(tuple(trace.states_of(i))) for i in others}
    scenario = replace(
        record.scenario.with_behaviours(scripts),
        max_steps=found.step + AROUND + 1,
    )
    simulator.hidden, simulator.since = hidden, max(found.step - BEFORE, 0)
    again, outcome = pool.run(scenario)
    if hidden is not None:
        then, now = (each.frames[simulator.since].vehicles[own] for each in (trace, again))
        assert then == now, f"scenario {record.id} does not repeat"
    near = (each for each in outcome.interactions if abs(each.step - found.step) <= AROUND)
    return any(each.cell == found.cell for each in near)


def bystander(trace, found, reach):
    everyone = trace.frames[found.step].everyone
    own = everyone[found.vehicle]
    named = found.cause.id if found.cause.kind in ("vehicle", "pedestrian") else None
    gaps = {
        i: math.hypot(other.x - own.x, other.y - own.y)
        for i, other in everyone.items()
        if i not in (found.vehicle, named)
    }
    return min((i for i in gaps if gaps[i] < reach), key=gaps.get, default=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("campaign", type=Path)
    parser.add_argument("--most", type=int, default=60, help="interactions, drawn at random")
    parser.add_argument("--until", type=float, default=math.inf, help="of those up to this step")
    arguments = parser.parse_args()
    tried, gone = Counter(), Counter()
    with open_campaign(arguments.campaign) as store, contextlib.ExitStack() as stack:
        settings = store.settings.model_copy(update={"instances": 2})
        simulator, fleet = Hiding(store.road, settings), plan_fleet(settings, store.map_path)
        usual, unruled = (
            Pool(stack.enter_context(with_fleet(InProcess(simulator), each)))
            for each in (fleet, fleet._replace(map_files=without_controls(fleet.map_files)))
        )
        records = store.records(only_findings=False)
        every = [(record, found) for record in records for found in record.outcome.interactions]
        every = [(record, found) for record, found in every if found.step <= arguments.until]
        for record, found in random.Random(0).sample(every, min(arguments.most, len(every))):
            trace, kind = store.stored_trace(record), found.cause.kind
            window = trace.frames[max(found.step - BEFORE, 0) : found.step + 1]
            if kind == "light" and all(f.lights[found.cause.id] == "green" for f in window):
                kind = "green light"
            is_mapped = kind.endswith("_sign") or kind == "green light"
            hidden = None if is_mapped else "light" if kind == "light" else found.cause.id
            trials = {kind: (unruled if is_mapped else usual, hidden)}
            other = bystander(trace, found, settings.sensing_range)
            if other and tried["control"] < arguments.most / 3:
                trials["control"] = usual, other
            for name, (pool, what) in trials.items():
                is_gone = not persists(pool, simulator, record, trace, found, what)
                tried[name] += 1
                gone[name] += is_gone
                verdict = "vanishes or changes" if is_gone else "persists"
                where = f"scenario {record.id}, vehicle {found.vehicle}, step {found.step}"
                print(f"{where}, {name}: {verdict}", flush=True)
    for name in sorted(tried):
        print(f"{name}: {gone[name]} of {tried[name]} vanish or change")
    named = [name for name in tried if name != "control"]
    print(f"all named causes: {sum(gone[n] for n in named)} of {sum(tried[n] for n in named)}")


if __name__ == "__main__":
    main()

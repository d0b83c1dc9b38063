"""When does each of five instances get a change of colour?

    scripts/loopback-only.sh python benchmarks/light_timing.py APOLLO_MAP

The instances are the stand-ins of test/, not Apollo. They note when the kernel got each message.
A scenario of 31 s runs once as `evita campaign` and once as `evita live`, with all its nodes. The
peer sends the same messages, but counts its iterations and waits 0.1 s after each, as DoppelTest
does. The exit status is 1 if a target is missed.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

from apollo_bridge import VehicleShape
from apollo_bridge.instances.contract import Address
from apollo_bridge.instances.presets import load_preset
from apollo_bridge.live.connection import exchange
from apollo_bridge.live.driver import Driver
from apollo_bridge.schema.channels import TRAFFIC_LIGHTS
from apollo_bridge.schema.perception_pb import TrafficLightDetection
from evita_ros.formats.maps import find_map, read_map
from evita_ros.model.signals import LightTiming, signal_plan
from evita_ros.model.vehicle import STEP
from evita_ros.simulation.apollo.missions import Atlas

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from stand_in.fleet import RESET_COMMAND, fleet

COUNT, STEPS, GREEN = 5, 310, 50
CHANGES = [cycle + step for cycle in (0, 100, 200) for step in (GREEN, GREEN + 30, GREEN + 50)]
TARGET = 0.020  # s, for the spread and for the drift


def campaign(command, road, stand_ins):
    settings = {
        "apollo": ",".join(each.address for each in stand_ins),
        "apollo_reset": shlex.join(RESET_COMMAND) + " {port}",
        "scenarios": 1,
        "min_vehicles": COUNT,
        "max_steps": STEPS,
        "min_green_steps": GREEN,
        "max_green_steps": GREEN,
    }
    words = {
        "campaign": ["campaign", road, "--config", "settings.yaml"],
        "live": ["live", f"map:={road}", "config:=settings.yaml", "record:=true"],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "settings.yaml").write_text(json.dumps(settings))
        evita = [sys.executable, "-m", "evita_ros.cli", *words[command]]
        subprocess.run(evita, cwd=folder, check=True, capture_output=True)


def counting_loop(road, stand_ins):
    atlas = Atlas(road, read_map(road))
    drivers = [
        Driver(each.address, Address.parse(each.address), load_preset("7"), VehicleShape())
        for each in stand_ins
    ]
    for step in range(STEPS):
        lights = signal_plan(atlas.road).colours(LightTiming(green_steps=GREEN), step)
        for driver in drivers:
            driver.show_lights(atlas.colours(lights))
        exchange((driver.connection for driver in drivers), time.monotonic() + STEP)
    for driver in drivers:
        driver.connection.close()


def change_times(stand_in, since):
    frames = [frame for frame in stand_in.frames(TRAFFIC_LIGHTS, since) if frame.op == 4]
    shown = [(f.time, TrafficLightDetection.from_binary(f.content).traffic_light) for f in frames]
    return [when for (_, before), (when, now) in pairwise(shown) if now != before]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", help="an Apollo map with lights")
    road = find_map(parser.parse_args().map).absolute()
    runs = {
        "evita campaign": lambda stand_ins: campaign("campaign", road, stand_ins),
        "evita live": lambda stand_ins: campaign("live", road, stand_ins),
        "peer": lambda stand_ins: counting_loop(road, stand_ins),
    }
    is_met = True
    with fleet(road, COUNT) as stand_ins:
        for name, run in runs.items():
            since = time.monotonic()
            run(stand_ins)
            times = np.array([change_times(each, since) for each in stand_ins])
            spread = np.ptp(times, axis=0).max()
            lateness = times.min(axis=0) - np.array(CHANGES) * STEP
            drift = lateness[-1] - lateness[0]
            print(
                f"{name}: {times.shape[1]} changes, at most {1000 * spread:.1f} ms apart; "
                f"the one at 30 s drifted {1000 * drift:+.1f} ms from the one at 5 s, "
                f"and all lie within {1000 * np.ptp(lateness):.1f} ms of their schedule"
            )
            is_met &= name == "peer" or max(spread, abs(drift)) <= TARGET
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

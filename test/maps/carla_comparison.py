"""Holds our OpenDRIVE reader against CARLA's, on the maps in some folders:

    PYTHONPATH=test .venv/bin/python -m maps.carla_comparison FOLDER...

A map agrees if no difference of these kinds is found:

lane       Cars may use the same lanes.
place      At three stations of each, CARLA's middle is within 0.2 m of ours,
direction  traffic runs the same way,
height     and the heights are within 0.2 m.
link       Lanes of the type driving lead to the same lanes for cars.
limit      Just past a limit sign, the limit is the sign's. CARLA tells of no other limits.
signal     Each light for cars, stop sign and yield sign holds the same lanes of the same roads.

A difference is counted apart if the file uses, just there, a part of the standard from which CARLA
departs. `carla_departures` decides that from the file alone.
"""

import argparse
import math
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import arc_lengths, nearest_on_polyline
from evita_ros.errors import InputError
from evita_ros.maps.opendrive.signs import signal_id
from evita_ros.maps.reading import read_model
from evita_ros.maps.road import road_of
from maps.carla_answers import answers
from maps.carla_departures import Departures

TOLERANCE = 0.2  # m
FOR_CARS = {"Driving", "Bidirectional", "Entry", "Exit", "OnRamp", "OffRamp"}
HOLDING = {"205", "206", "1000001", *(f"10000{k:02}" for k in (8, 9, 10, 11, 12, 20))}


class Difference(NamedTuple):
    kind: str
    lane: str
    other: str = ""  # a link's second lane, or a signal
    only: str = ""  # who alone has it


def _in_file(name):
    """Without what we add to the name of a part of a lane, or of its reverse."""
    road, section, lane = name.rsplit(".", 2)
    return f"{road}.{section}.{re.match('-?[0-9]+', lane)[0]}"


def _unmatched(kind, ours, theirs):
    for only, found in (("ours", ours - theirs), ("CARLA's", theirs - ours)):
        yield from (Difference(kind, *one, only=only) for one in sorted(found))


class Comparison:
    def __init__(self, path, carla, departures):
        self.departures = departures
        self.carla, self.model = carla, read_model(path, Remarks())
        self.road = road_of(self.model, path.name, Remarks())
        self.types = dict.fromkeys(carla["driving"], "Driving")
        self.types |= {one["lane"]: one["type"] for one in carla["lanes"]}
        self.theirs = {name for name, kind in self.types.items() if kind in FOR_CARS}
        self.parts = defaultdict(list)
        for name, lane in self.model.lanes.items():
            if "car" in lane.users:
                self.parts[_in_file(name)].append(lane)

    def differences(self):
        lanes = ({(name,) for name in names} for names in (self.parts, self.theirs))
        found = [*_unmatched("lane", *lanes), *self._shapes(), *self._links()]
        return list(dict.fromkeys([*found, *self._limits(), *self._signals()]))

    def _fits(self, sample):
        """Each of our parts of the sample's lane, the nearest first."""
        x, y, _, _ = sample["at"]
        fits = []
        for lane in self.parts.get(sample["lane"], ()):
            s, heading, _ = nearest_on_polyline(lane.middle, x, y)
            along = arc_lengths(lane.middle)
            gap = math.dist((x, y), [np.interp(s, along, axis) for axis in lane.middle.T])
            z = 0.0 if lane.heights is None else np.interp(s, along, lane.heights)
            fits.append((gap, math.cos(heading - sample["at"][3]), z, lane))
        return sorted(fits, key=lambda fit: (round(fit[0], 3), -fit[1]))

    def _shapes(self):
        for sample in self.carla["lanes"]:
            for gap, alignment, z, lane in self._fits(sample)[:1]:
                if gap > TOLERANCE:
                    yield Difference("place", sample["lane"])
                if alignment < 0 and arc_lengths(lane.middle)[-1] > TOLERANCE:
                    yield Difference("direction", sample["lane"])
                if abs(z - sample["at"][2]) > TOLERANCE:
                    yield Difference("height", sample["lane"])

    def _links(self):
        names = {i: _in_file(self.road.source_ids[i]) for i in self.road.lanes}
        ours = {(names[i], names[k]) for i, one in self.road.lanes.items() for k in one.successors}
        both = self.theirs & self.parts.keys()

        def compared(links):
            driving = ((a, b) for a, b in links if a != b and self.types.get(a) == "Driving")
            return {link for link in driving if both.issuperset(link)}

        return _unmatched("link", compared(ours), compared(self.carla["links"]))

    def _limits(self):
        for sign in self.carla["signals"]:
            limit = sign["value"] * {"mph": 0.44704, "m/s": 1.0}.get(sign["unit"], 1 / 3.6)
            for sample in sign["past"] if limit > 0 and sign["lane"] in self.theirs else ():
                for *_, lane in self._fits(sample)[:1]:
                    if abs((lane.speed_limit or 0) - limit) > 0.01:
                        yield Difference("limit", sign["lane"], sign["id"])

    def _signals(self):
        def held(lane, signal):
            road, _, number = lane.rsplit(".", 2)
            return f"{road}.*.{number}", signal

        ours = {
            held(_in_file(stop.lane), signal_id(name))
            for (_, name), control in self.model.controls.items()
            for stop in control.stops
            if _in_file(stop.lane) in self.parts
        }
        signs = (one for one in self.carla["signals"] if one["type"] in HOLDING)
        theirs = {held(one["lane"], one["id"]) for one in signs if one["lane"] in self.theirs}
        yield from _unmatched("signal", ours, theirs)
        # Where CARLA is excused, the standard decides.
        for lane, signal in self.departures.faced_lanes(HOLDING):
            if lane in self.theirs and held(lane, signal) not in ours:
                yield Difference("signal", *held(lane, signal), only="the standard's")


def compare(path, cache):
    """The differences by CARLA's departure from the standard, or None for no excuse.

    None in place of them if CARLA cannot read the map.
    """
    if (carla := answers(path, cache)) is None:
        return None
    departures, found = Departures(path), defaultdict(list)
    try:
        for difference in Comparison(path, carla, departures).differences():
            found[departures.behind(difference)].append(difference)
    except InputError as error:
        found[None].append(Difference("refused", str(error)))
    return dict(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition(":")[0])
    parser.add_argument("paths", nargs="+", type=Path, metavar="FOLDER_OR_MAP")
    parser.add_argument("--cache", type=Path, help="a folder that keeps CARLA's answers")
    options, verdicts = parser.parse_args(), Counter()
    maps = [
        one for at in options.paths for one in (sorted(at.glob("*.xodr")) if at.is_dir() else [at])
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for path in maps:
            found = compare(path, options.cache or Path(scratch))
            if found is None:
                verdict = "CARLA cannot read it"
            elif None in found:
                verdict = "differs"
            else:
                verdict = "agrees but for CARLA's departures" if found else "agrees"
            verdicts[verdict] += 1
            print(f"{path.name}: {verdict}", flush=True)
            for cause, differences in (found or {}).items():
                for kind, count in Counter(one.kind for one in differences).items():
                    some = [" ".join(filter(None, d[1:])) for d in differences if d.kind == kind]
                    print(f"    {count} {kind} ({cause or 'unexplained'}): {'; '.join(some[:4])}")
    print("", *(f"{count} of {len(maps)}: {one}" for one, count in verdicts.items()), sep="\n")


if __name__ == "__main__":
    main()

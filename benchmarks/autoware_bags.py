"""Whether a campaign's scenarios, rewritten as Autoware's bags, give the campaign's findings.

PYTHONPATH=test .venv/bin/python benchmarks/autoware_bags.py CAMPAIGN

Each vehicle gets a bag of its own, with rear-axle poses and its own UUIDs for all others. Odd
scenarios are in today's types and MCAP, even ones in 2024's and sqlite3. The map must keep its ids
as Lanelet2 does. A finding is the same if its kind, its step and its vehicles under test are.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from autoware.writing import REAR_OVERHANG, write_run
from evita_ros.analysis.settings import THRESHOLDS
from evita_ros.logs.judging import judge
from evita_ros.logs.settings import load_log_settings
from evita_ros.logs.sources import find_drives
from evita_ros.maps.reading import read_map
from evita_ros.results.campaign_store import open_campaign
from evita_ros.run.replay import Replayer


def judged(trace, road, settings, release):
    """The findings, by the trace's steps and vehicles; and the CPU time for a vehicle's second."""
    starts = {}
    for frame in trace.frames:
        starts = dict.fromkeys(frame.vehicles, frame.step) | starts
    found = Counter()
    with tempfile.TemporaryDirectory() as folder:
        bags = write_run(Path(folder), trace, road, release)
        began = time.process_time()
        for source in find_drives(bags, merge=False)[0]:
            ids = [int(parts[0].parent.name.removeprefix("car_")) for parts in source.recordings]
            (result,) = judge(source, road, settings).drives
            if result.outcome.error:
                print(result.outcome.error)
            for one in result.outcome.findings:
                vehicles = tuple(ids[i - 1] for i in one.vehicles if i <= len(ids))
                found[one.kind, one.step + min(starts[i] for i in ids), vehicles] += 1
        return found, time.process_time() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("campaign", type=Path)
    total, same, extra, seconds, driven = Counter(), Counter(), Counter(), 0.0, 0.0
    with open_campaign(parser.parse_args().campaign) as store, Replayer(store) as replayer:
        road = read_map(store.map_path)
        given = store.settings.model_dump(include={*THRESHOLDS, "vehicle_length", "vehicle_width"})
        settings = load_log_settings(None, given | {"rear_overhang": REAR_OVERHANG})
        for record in store.records(only_findings=False):
            trace = replayer.trace_of(record, exact=True)
            tested = {drive.vehicle for drive in trace.drives}
            expected = Counter(
                (one.kind, one.step, tuple(i for i in one.vehicles if i in tested))
                for one in record.outcome.findings
            )
            found, took = judged(trace, road, settings, 2024 + record.id % 2)
            seconds += took
            driven += sum(len(frame.vehicles) for frame in trace.frames) / 10
            for counter, findings in ((total, expected), (same, expected & found)):
                counter.update(kind for kind, _, _ in findings.elements())
            extra.update(kind for kind, _, _ in (found - expected).elements())
            if found != expected:
                lost, new = sorted(expected - found), sorted(found - expected)
                print(f"scenario {record.id}: only in the campaign {lost}, only in the bags {new}")
    for kind in sorted(total | extra):
        print(f"{kind}: {same[kind]} of {total[kind]}, and {extra[kind]} more")
    print(f"In all: {same.total()} of {total.total()}, and {extra.total()} more")
    print(f"{driven:,.0f} s of driving were read and judged in {seconds:.1f} CPU s")
    return same != total or bool(extra)


if __name__ == "__main__":
    sys.exit(main())

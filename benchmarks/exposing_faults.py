"""How many scenarios each search needs to expose each fault of test/triage/planted.py.

.venv/bin/python benchmarks/exposing_faults.py DATA_FOLDER --results exposures.jsonl

The faulty planner drives every vehicle. A scenario exposes its fault if it has a finding that is
the fault's symptom, and has none of that kind between the same vehicles when the reference planner
drives. That control run does not count, and the search does not hear of it.

A run is the start of a campaign, up to the first exposure. Those in the results file are not run
again, and several processes may share the file. After a change to a search, use a new file.
"""

import argparse
import contextlib
import functools
import itertools
import json
import runpy
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from evita_ros.campaign.evolution import evolve
from evita_ros.campaign.loop import new_search, suited_to_map
from evita_ros.config.settings import Settings, load_settings
from evita_ros.core.outcome import PLANNER_FAILURE, Outcome
from evita_ros.errors import EvitaError, InputError, SetupError
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.results.record import Record
from evita_ros.results.trace_quota import TraceQuota
from evita_ros.run.execution import run_scenario
from evita_ros.run.pool import open_pool
from evita_ros.search import ALGORITHMS

PLANTED = Path(__file__).resolve().parents[1] / "test" / "triage" / "planted.py"
FAULTS = runpy.run_path(str(PLANTED))["FAULTS"]
VERSION = 1  # of a line of results
_NO_STORE = SimpleNamespace(
    summary=SimpleNamespace(executed_scenarios=0), trace_quota=TraceQuota(is_full=True)
)
_map_file = functools.cache(read_map_file)


class Run(NamedTuple):
    fault: str
    algorithm: str
    seed: int
    scenarios: int
    at_rest: bool = False

    @property
    def settings(self) -> Settings:
        search = {"algorithm": self.algorithm, "seed": self.seed, "scenarios": self.scenarios}
        search |= {"max_speed": 0} if self.at_rest else {}
        planner = {"planner": f"{PLANTED}:Planted", "planner_options": {self.fault: True}}
        return load_settings(None, search | planner | FAULTS[self.fault].settings)


def campaign(map_path: Path, settings: Settings) -> Iterator[Record]:
    """In this process, and with nothing stored. `settings` are already suited to the map."""
    road = _map_file(map_path).road
    with open_pool(road, settings, map_path, debug=True) as pool:
        for record, _ in evolve(new_search(road, settings), pool, settings, _NO_STORE, ()):
            yield record


def scenarios_needed(run: Run, data: Path) -> int | None:
    """None if the budget, or the search, ends first."""
    fault = FAULTS[run.fault]
    map_path = find_map(data / fault.map)
    map_file = _map_file(map_path)
    settings = suited_to_map(run.settings, map_path, map_file)
    sound = settings.model_copy(update={"planner": "reference", "planner_options": {}})
    with contextlib.closing(campaign(map_path, settings)) as records:
        for record in records:
            name = f"{run}, scenario {record.id}"
            if symptoms := fault.symptoms_in(_whole(record.outcome, name)):
                _, control = run_scenario(map_file.road, record.scenario, sound)
                if symptoms - fault.symptoms_in(_whole(control, f"the control of {name}")):
                    return record.id
    return None


def _whole(outcome: Outcome, name: str) -> Outcome:
    """A run that was cut short would pass for one with no symptom."""
    failures = (one.detail for one in outcome.findings if one.kind == PLANNER_FAILURE)
    if problem := outcome.error or next(failures, None):
        raise SetupError(f"{name}: {problem}")
    return outcome


def read_results(file: Path) -> dict[Run, int | None]:
    results = {}
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        try:
            row = json.loads(line)
            if row["version"] != VERSION:
                raise InputError(f"{file}, line {number}: its version is not {VERSION}")
            results[Run(**{name: row[name] for name in Run._fields if name in row})] = row["needed"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file}, line {number}: not a result of this benchmark") from None
    return results


def measure(runs: Sequence[Run], data: Path, file: Path | None) -> dict[Run, int | None]:
    results: dict[Run, int | None] = {}
    if file:
        file.touch()
    for run in runs:
        results |= read_results(file) if file else {}  # another process may have added some
        if run in results:
            continue
        results[run] = needed = scenarios_needed(run, data)
        line = json.dumps({"version": VERSION, **run._asdict(), "needed": needed})
        print(line, file=sys.stderr)
        if file:
            with file.open("a") as lines:
                lines.write(line + "\n")
    return {run: results[run] for run in runs}


def median_cell(needed: Sequence[int | None], budget: int) -> str:
    """A bound if a run with no exposure is in the middle."""
    median = statistics.median(count or budget for count in needed)
    is_bound = 2 * needed.count(None) >= len(needed)
    return f"{'> ' * is_bound}{median:g} {_exposed(needed)}"


def mean_cell(needed: Sequence[int | None], budget: int) -> str:
    """Geometric, so that halving the scenarios counts alike for a common fault and a rare one."""
    mean = statistics.geometric_mean(count or budget for count in needed)
    return f"{'> ' * (None in needed)}{mean:.1f} {_exposed(needed)}"


def _exposed(needed: Sequence[int | None]) -> str:
    return f"({len(needed) - needed.count(None)} of {len(needed)})"


def table(results: Mapping[Run, int | None], budget: int) -> str:
    faults = list(dict.fromkeys(run.fault for run in results))
    algorithms = list(dict.fromkeys(run.algorithm for run in results))

    def needed(algorithm: str, *names: str) -> list[int | None]:
        return [
            n for run, n in results.items() if run.algorithm == algorithm and run.fault in names
        ]

    rows = [
        ["fault", *(f"`{algorithm}`" for algorithm in algorithms)],
        ["---"] * (1 + len(algorithms)),
        *([f"`{f}`", *(median_cell(needed(a, f), budget) for a in algorithms)] for f in faults),
        ["all, geometric mean", *(mean_cell(needed(a, *faults), budget) for a in algorithms)],
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that the tests know as EVITA_TEST_DATA")
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=list(ALGORITHMS))
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--repetitions", type=int, default=10)
    parser.add_argument("--scenarios", type=int, default=200, help="the budget of a run")
    parser.add_argument("--seed", type=int, default=0, help="of the first repetition")
    parser.add_argument("--at-rest", action="store_true", help="all vehicles start at rest")
    parser.add_argument("--results", type=Path, help="keep each run in this file, and resume it")
    options = parser.parse_args(words)
    if options.repetitions < 1:
        parser.error("--repetitions must be at least 1")
    seeds = range(options.seed, options.seed + options.repetitions)
    runs = [
        Run(fault, algorithm, seed, options.scenarios, options.at_rest)
        for seed, fault, algorithm in itertools.product(seeds, options.faults, options.algorithms)
    ]
    try:
        results = measure(runs, options.data, options.results)
    except (EvitaError, OSError) as error:
        parser.exit(2, f"{error}\n")
    print("The median of the scenarios needed, and the runs that exposed the fault.")
    print(f"A run that did not counts as above {options.scenarios}.\n")
    print(table(results, options.scenarios))


if __name__ == "__main__":
    main()

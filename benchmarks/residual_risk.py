"""Whether the chance of a new cause agrees with what long campaigns go on to find.

.venv/bin/python benchmarks/residual_risk.py OUT [--map town] [--planner example]

After 50, 100, 200... scenarios, the causes are found as a campaign's stopping rule finds them, from
those scenarios alone. The chance, times as many scenarios again, is set against the causes that are
listed then and were not before. The same is done with groups, of which there are many more.
Campaigns are kept in OUT, and are examined in copies; the same command goes on with them.
"""

import argparse
import math
import os
import shutil
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import pairwise, product
from pathlib import Path

from evita_ros import Settings
from evita_ros.campaign.loop import run_search
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.triage.causes.investigation import investigate
from evita_ros.triage.causes.listing import Diagnoses, chains_of, root_causes
from evita_ros.triage.coverage.measure import coverage_of
from evita_ros.triage.coverage.risk import risk_from
from evita_ros.triage.coverage.stopping import RiskRule
from evita_ros.triage.runner import Runner, open_runner

ROOT = Path(__file__).resolve().parents[1]
FAULTS = ("blind_spot", "blind_to_pedestrians", "follows_through_stops", "drops_fast_approaches")
SHORT = {"max_vehicles": 4, "max_steps": 150, "max_pedestrians": 2}
PLANNERS = {
    "example": {"planner": f"{ROOT}/examples/idm_planner.py:IdmPlanner"},
    "planted": {
        "planner": f"{ROOT}/test/triage/planted.py:Planted",
        "planner_options": dict.fromkeys(FAULTS, True),
        "region": "junction:stops,60",
    },
}
_FIRST_LOOK, _BOUND = 50, 0.02
Sightings = Mapping[Hashable, Collection[int]]


def cpu_seconds() -> float:
    """Workers count once they have ended."""
    return sum(os.times()[:4])


def looks(store: CampaignStore, runner: Runner) -> Iterator[tuple[int, Sightings, Sightings]]:
    every, diagnoses, count = chains_of(store), Diagnoses(), _FIRST_LOOK
    while count <= store.summary.executed_scenarios:
        chains = [chain for chain in every if chain.origin.scenario <= count]
        diagnoses = investigate(store, runner, chains, heeded=diagnoses)
        causes = {cause.id: cause.scenarios for cause in root_causes(chains, diagnoses)}
        groups = defaultdict(set)
        for member in (member for chain in chains for member in chain.members):
            groups[member.finding.signature].add(member.scenario)
        yield count, causes, groups
        count *= 2


def forecast(count: int, now: Sightings, later: Sightings) -> Counter[str]:
    risk = risk_from(list(now.values()), count)
    came = len({min(later[name]) for name in later.keys() - now.keys()})
    return Counter(
        looks=1,
        known=len(now),
        plain=len({min(seen) for seen in now.values() if len(seen) == 1}),
        expected=risk.estimate * count,
        bound=risk.upper_bound * count,
        came=came,
        broken=came > risk.upper_bound * count,
    )


def in_words(counts: Counter[str]) -> str:
    return (
        f"plain Good-Turing {counts['plain']}, estimate {counts['expected']:.1f}, "
        f"bound {counts['bound']:.1f}, came {counts['came']}"
    )


def end_of(store: CampaignStore, runner: Runner) -> int | None:
    rule, summary = RiskRule(store, runner.pool, _BOUND, threading.Event()), store.summary
    for count in filter(rule.is_due, range(summary.executed_scenarios + 1)):
        risk = rule.look(summary.model_copy(update={"executed_scenarios": count}), math.inf)
        if risk.upper_bound <= _BOUND:
            return count
    return None


def study(folder: Path, totals: Mapping[str, Counter[str]]) -> None:
    started, copy = cpu_seconds(), folder.with_name(f"{folder.name}-examined")
    if not copy.exists():
        shutil.copytree(folder, copy)
    with open_campaign(copy) as store:
        with open_runner(store, store.settings) as runner:
            end = end_of(store, runner)
        print(f"  a residual_risk of {_BOUND:.0%} ends it at {end}; its looks took ", end="")
        print(f"{cpu_seconds() - started:.0f} s of CPU")
        with open_runner(store, store.settings) as runner:
            seen = list(looks(store, runner))
        started = cpu_seconds()
        print(f"  {coverage_of(store).counts}, counted in {cpu_seconds() - started:.2f} s")
    for (count, *now), (_, *later) in pairwise(seen):
        for species, *sightings in zip(totals, now, later, strict=True):
            totals[species].update(counts := forecast(count, *sightings))
            print(f"  at {count}, {counts['known']} {species}: {in_words(counts)}")
    for name, scenarios in sorted(seen[-1][1].items(), key=lambda cause: min(cause[1])):
        print(f"    {name}: first in {min(scenarios)}, and in {len(scenarios)} in all", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--map", nargs="+", default=["town"], help="`planted` needs the town")
    parser.add_argument("--planner", nargs="+", choices=PLANNERS, default=list(PLANNERS))
    parser.add_argument("--algorithm", nargs="+", default=["evita", "random", "guided"])
    parser.add_argument("--scenarios", type=int, default=800)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    totals = {"causes": Counter[str](), "groups": Counter[str]()}
    for road, planner, algorithm in product(options.map, options.planner, options.algorithm):
        name, started = f"{Path(road).stem}-{planner}-{algorithm}-{options.seed}", cpu_seconds()
        given = {"algorithm": algorithm, "scenarios": options.scenarios, "seed": options.seed}
        settings = Settings(**SHORT, **PLANNERS[planner], **given)
        summary = run_search(road, settings, options.out / name, workers=1, resume=True)
        print(f"{name}: {summary.total_findings} findings, {summary.errors} errors; ", end="")
        print(f"{cpu_seconds() - started:.0f} s of CPU", flush=True)
        study(options.out / name, totals)
    for species, counts in totals.items():
        print(f"All {counts['looks']} looks at {species}: {in_words(counts)}; ", end="")
        print(f"above the bound at {counts['broken']}")


if __name__ == "__main__":
    main()

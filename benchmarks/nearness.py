"""How often is the nearest element the reason for a change of plan? Withhold each, and see.

    python benchmarks/nearness.py PLANNER MAP... [--scenarios N] [--sample N] [--seed N]

On each map it runs a campaign, and draws interactions that were found by nearness (the paper's
C2). The vehicle's planner is then shown the same run without one element: one of the four nearest
road users, the lights' colours, or the signs. The reason is the element that takes most of the
change away, of those that move the plan at all. The nearest is tried first, and is taken if it
takes half of the change away, so a doubt counts in its favour.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from evita_ros import Settings, run_campaign
from evita_ros.core.outcome import Interaction
from evita_ros.errors import SetupError
from evita_ros.results.campaign_store import open_campaign
from evita_ros.triage.reasons import Reasons, Replanning, is_road_user
from evita_ros.triage.runner import open_runner

VERDICTS = RIGHT, ANOTHER, NONE, UNTESTED = "right", "another element", "no element", "not tested"


def verdict(reasons: Reasons, found: Interaction) -> str:
    nearest = found.cause
    try:
        reason = reasons.of(Replanning(found.vehicle, found.step, found.step, nearest))
    except SetupError:
        return UNTESTED
    if reason is None:
        return NONE
    return RIGHT if (reason.kind, reason.id) == (nearest.kind, nearest.id) else ANOTHER


def verdicts(folder: Path, sample: int, seed: int) -> Iterator[tuple[str, str]]:
    """Each with the kind of the nearest element."""
    with open_campaign(folder) as store, open_runner(store, store.settings) as runner:
        records = store.records(only_findings=False)
        every = [(record, found) for record in records for found in record.outcome.interactions]
        drawn = sorted(random.Random(seed).sample(range(len(every)), min(sample, len(every))))
        for record, its in groupby((every[k] for k in drawn), key=lambda pair: pair[0]):
            reasons = Reasons(runner, record.scenario, runner.trace_of(record))
            for _, found in its:
                kind = "road user" if is_road_user(found.cause) else found.cause.kind
                yield kind.replace("_", " "), verdict(reasons, found)


def row(name: str, counts: Counter[str]) -> str:
    cells = (f"{counts[each]} ({counts[each] / counts.total():.0%})" for each in VERDICTS)
    return f"| {name} | {counts.total()} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("planner")
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--scenarios", type=int, default=10)
    parser.add_argument("--max-steps", type=int, default=200)
    parser.add_argument("--sample", type=int, default=50, help="interactions on each map")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = Settings(
        algorithm="evita",
        planner=options.planner,
        scenarios=options.scenarios,
        max_steps=options.max_steps,
        seed=options.seed,
        cause_source="ground_truth",
        explain_time=0,
    )
    by_kind = defaultdict[str, Counter[str]](Counter)
    print(f"| | interactions | {' | '.join(VERDICTS)} |\n{'|---' * (len(VERDICTS) + 2)}|")
    for road in options.maps:
        counts = Counter[str]()
        with tempfile.TemporaryDirectory() as folder:
            summary = run_campaign(road, settings, Path(folder, "campaign"), workers=1)
            for kind, found in verdicts(Path(folder, "campaign"), options.sample, options.seed):
                counts[found] += 1
                by_kind[kind][found] += 1
        print(row(summary.map, counts) if counts else f"| {summary.map} | 0 |", flush=True)
    if not by_kind:
        raise SystemExit("the campaigns had no interaction")
    for kind, counts in sorted(by_kind.items()):
        print(row(kind, counts))
    print(row("all", sum(by_kind.values(), Counter())))


if __name__ == "__main__":
    main()

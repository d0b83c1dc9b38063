"""Whether a default campaign tests something: how many vehicles arrive, and how often they meet.

.venv/bin/python benchmarks/default_campaigns.py MAP... [--scenarios 100]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from evita_ros import Settings
from evita_ros.campaign.loop import run_search
from evita_ros.errors import InputError
from evita_ros.results.store import open_store


def measured(name: str, settings: Settings) -> str:
    with tempfile.TemporaryDirectory() as folder:
        summary = run_search(name, settings, Path(folder, "campaign"), workers=1)
        with open_store(Path(summary.folder)) as store:
            outcomes = [record.outcome for record in store.records(only_findings=False)]
            used = store.settings
    endings = Counter(drive.ending for one in outcomes for drive in one.drives)
    causes = [{found.cause.kind for found in one.interactions} for one in outcomes]
    return (
        f"{endings['arrived'] / endings.total():.0%} of {endings.total()} vehicles arrived; "
        f"of {len(outcomes)} scenarios, {sum(map(bool, causes))} had an interaction, "
        f"{sum('vehicle' in kinds for kinds in causes)} with a vehicle\n"
        f"  {used.max_steps} steps, {used.max_route_length:g} m, region {used.region}; "
        f"findings {summary.findings_by_kind}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--scenarios", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = Settings(scenarios=options.scenarios, seed=options.seed)
    for name in options.maps:
        try:
            print(f"{name}: {measured(name, settings)}", flush=True)
        except InputError as error:
            print(f"{name}: refused: {error}", flush=True)


if __name__ == "__main__":
    main()

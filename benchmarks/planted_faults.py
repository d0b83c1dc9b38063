"""Whether triage tells planted faults apart: groups, shrinking, blame, and the check after a mend.

.venv/bin/python benchmarks/planted_faults.py MAP FAULT FAULT FAULT

Half of the fleet is the reference planner, and half has all the faults of test/triage/planted.py
that are named. A group belongs to a fault if its shrunk scenario passes once that fault alone is
mended.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

PLANTED = Path(__file__).resolve().parents[1] / "test" / "triage" / "planted.py"


def evita(*words: object) -> Any:
    command = [sys.executable, "-m", "evita_ros.cli", *map(str, words), "--json"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if not answer.stdout:  # `check` tells its verdict by its exit status too
        sys.exit(answer.stderr)
    return json.loads(answer.stdout)


def switched(**faults: bool) -> list[str]:
    sets = (f"planner_options.faulty.{name}={is_on}".lower() for name, is_on in faults.items())
    return [word for assignment in sets for word in ("--set", assignment)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("faults", nargs="+")
    parser.add_argument("--scenarios", type=int, default=150)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--set", action="append", default=[], help="a setting of the campaign")
    parser.add_argument("--out", help="keep the campaign in this folder")
    options = parser.parse_args()
    faults, workers = options.faults, ("--workers", options.workers)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or scratch
        summary = evita(
            *("campaign", options.map, "--out", folder, "--scenarios", options.scenarios, *workers),
            *("--planner", f"sound=reference,faulty={PLANTED}:Planted", "--set", "explain_time=0"),
            *("--algorithm", "evita", *switched(**dict.fromkeys(faults, True))),
            *(word for assignment in options.set for word in ("--set", assignment)),
        )
        print(f"{summary['total_findings']} findings in {summary['total_groups']} groups")
        shrunk = {one["signature"]: one for one in evita("shrink", folder, *workers)}
        explained = {one["signature"]: one for one in evita("explain", folder)}
        states = {}
        for fault in faults:
            checked = evita("check", folder, *switched(**{fault: False}), *workers)["groups"]
            states[fault] = {one["signature"]: one["state"] for one in checked}
        for group in evita("groups", folder):
            signature = group["signature"]
            small, why = shrunk[signature], explained[signature]
            print(f"\n{signature}: {group['finding_count']} findings")
            print(f"  vehicles {small['vehicles_before']} to {small['vehicles_after']}", end="")
            print(f", fails after {small['seconds_before']} to {small['seconds_after']} s", end="")
            print(f", in {small['simulations']} simulations")
            print(f"  blamed: {blamed(folder, why)}; {why['scripted_test']['verdict']}")
            print(f"  needs: {', '.join(needed(folder, small, faults)) or 'no one fault'}")
            for fault in faults:
                print(f"  {fault} mended: {states[fault][signature]}")
        for fault in faults:
            print(f"\n{fault} mended: {dict(Counter(states[fault].values()))}", end="")
        print()


def needed(folder: str, shrunk: dict[str, Any], faults: list[str]) -> list[str]:
    def fails(**switches: bool) -> bool:
        findings = evita("replay", folder, shrunk["scenario"], *switched(**switches))["findings"]
        return shrunk["signature"] in {found["signature"] for found in findings}

    return [fault for fault in faults if not fails(**{fault: False})]


def blamed(folder: str, explained: dict[str, Any]) -> str:
    with tempfile.TemporaryDirectory() as to:
        words = "export", folder, "--scenario", explained["scenario"], "--format", "yaml"
        (file,) = evita(*words, "--to", to)
        vehicles = yaml.safe_load(Path(file).read_text())["vehicles"]
    names = [one["planner"] for one in vehicles if one["id"] in explained["blamed"]]
    return " and ".join(names) or "unclear"


if __name__ == "__main__":
    main()

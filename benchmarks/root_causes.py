"""Whether `evita causes` tells planted faults apart, when three or four are mixed.

.venv/bin/python benchmarks/root_causes.py DATA [--held-out] [--mend] [--out DIR]

A finding is due to a fault if that fault alone gives it and the sound planner does not, or else if
mending the fault removes it. A cause belongs to the fault that most of its findings are due to.
With --mend, the campaign is run again with each fault mended in turn.
"""

import argparse
import functools
import importlib
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from evita_ros import Settings, run_campaign
from evita_ros.analysis.monitor import analyse
from evita_ros.core.outcome import Finding
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.record import Record
from evita_ros.simulation.loop import drive
from evita_ros.triage.causes.investigation import settle
from evita_ros.triage.causes.listing import RootCause

FAULTS = Path(__file__).resolve().parents[1] / "test" / "triage"
OWN = "the sound planner's own"
_SAME_TIME = 30  # steps


def causes_with(
    planner: type, road: str, faults: Collection[str], settings: dict[str, Any], folder: Path
) -> list[RootCause]:
    if not folder.exists():
        source = f"{sys.modules[planner.__module__].__file__}:{planner.__name__}"
        given = {"planner": source, "planner_options": dict.fromkeys(faults, True)}
        run_campaign(road, Settings(**given, **settings, explain_time=0), folder, workers=1)
    with open_campaign(folder) as store:
        return settle(store, store.settings, workers=1, shrinks=False)


def key_of(scenario: int, finding: Finding) -> str:
    return f"{scenario} {finding.step} {finding.kind} {finding.vehicles}"


def truth_of(
    store: CampaignStore, record: Record, planner: type, faults: frozenset[str]
) -> dict[str, list[str]]:
    @functools.cache
    def findings(on: frozenset[str]) -> Sequence[Finding]:
        new = functools.partial(planner, **dict.fromkeys(on, True))
        trace = drive(store.road, record.scenario, new, store.settings)
        return analyse(store.road, trace, store.settings).findings

    def due_to(found: Finding) -> list[str]:
        def recurs(on: Collection[str]) -> bool:
            return any(
                (again.kind, again.vehicles) == (found.kind, found.vehicles)
                and abs(again.step - found.step) <= _SAME_TIME
                for again in findings(frozenset(on))
            )

        if recurs(()):
            return [OWN]
        alone = [fault for fault in faults if recurs({fault})]
        return alone or [f for f in faults if not recurs(faults - {f})] or list(faults)

    return {key_of(record.id, found): due_to(found) for found in record.outcome.findings}


def truth_in(folder: Path, planner: type, faults: Collection[str]) -> dict[str, list[str]]:
    kept = folder / "truth.json"
    if not kept.exists():
        with open_campaign(folder) as store:
            records = store.records(only_findings=True)
            parts = (truth_of(store, record, planner, frozenset(faults)) for record in records)
            kept.write_text(json.dumps({key: due for part in parts for key, due in part.items()}))
    truth: dict[str, list[str]] = json.loads(kept.read_text())
    return truth


def scored(
    found: Sequence[RootCause], truth: dict[str, list[str]], totals: Counter[str]
) -> dict[str, str]:
    """The fault of each cause, by its id."""
    owners = {}
    for cause in found:
        dues = [truth[key_of(member.scenario, member.finding)] for member in cause.found]
        votes = Counter[str]()
        for due in dues:
            votes.update(dict.fromkeys(due, 12 // len(due)))
        owner = owners[cause.id] = max(sorted(votes), key=votes.__getitem__)
        planted = [due for due in dues if due != [OWN]]
        right = sum(owner in due for due in planted)
        totals.update(causes=1, own_causes=owner == OWN, findings=len(planted), right=right)
        totals.update(own_findings=len(dues) - len(planted))
        totals.update(
            clear=sum(len(due) == 1 for due in planted), clear_right=planted.count([owner])
        )
        wrong = Counter("+".join(sorted(due)) for due in dues if owner not in due)
        print(f"  {cause.id:32} {len(dues):4} findings  {owner}  {dict(wrong) or ''}")
    totals["faults"] += len({due[0] for due in truth.values() if len(due) == 1} - {OWN})
    return owners


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true", help="the faults of held_out.py")
    parser.add_argument("--mend", action="store_true")
    parser.add_argument("--mix", type=int, action="append", help="only this one, from 0")
    parser.add_argument("--scenarios", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the campaigns there, and use them again")
    options = parser.parse_args()
    sys.path.insert(0, str(FAULTS))
    module = importlib.import_module("held_out" if options.held_out else "planted")
    planner, totals = module.HeldOut if options.held_out else module.Planted, Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for number in options.mix or range(len(module.MIXES)):
            name, faults, own = module.MIXES[number]
            road = str(options.data / name) if "/" in name else name
            settings = own | {"scenarios": options.scenarios, "seed": options.seed}
            folder = (options.out or Path(scratch)) / str(number)
            print(f"{Path(name).name}: {', '.join(faults)}", flush=True)
            found = causes_with(planner, road, faults, settings, folder)
            totals["groups"] += len({group.signature for cause in found for group in cause.groups})
            owners = scored(found, truth_in(folder, planner, faults), totals)
            for fault in sorted(set(owners.values()) - {OWN}) if options.mend else ():
                rest = [other for other in faults if other != fault]
                left = causes_with(planner, road, rest, settings, Path(f"{folder}-{fault}"))
                ids = {cause.id for cause in left}
                stay = [i for i, owner in owners.items() if owner == fault and i in ids]
                lost = set(rest) & set(owners.values()) - {owners.get(i) for i in ids}
                totals.update(mended=1, gone=not stay, kept=not lost)
                print(f"  {fault} mended: {stay} stay; with no cause now: {sorted(lost)}")
    planted = totals["causes"] - totals["own_causes"]
    print(
        f"\n{totals['faults']} faults showed, in {totals['groups']} groups and {planted} causes: "
        f"{planted / totals['faults']:.2f} for each. {totals['own_causes']} more causes and "
        f"{totals['own_findings']} findings are {OWN}.\n"
        f"{totals['right']} of {totals['findings']} findings are under the right cause "
        f"({totals['right'] / totals['findings']:.1%}); of those due to just one fault, "
        f"{totals['clear_right']} of {totals['clear']}."
    )
    if options.mend:
        print(
            f"Of {totals['mended']} faults mended, {totals['gone']} left none of their causes, and "
            f"after {totals['kept']} every other fault still had one."
        )


if __name__ == "__main__":
    main()

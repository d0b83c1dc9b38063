"""How promptly and from how far each planner of a campaign answers a car on its way."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence

from pydantic import TypeAdapter

from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.triage.causes.blindness import Decoys, Vigilance
from evita_ros.triage.causes.listing import DIAGNOSES_KEY, Chain
from evita_ros.triage.runner import Runner
from evita_ros.triage.withholding import Experiments

_KEY, _JSON = f"vigilance_for_{DIAGNOSES_KEY}", TypeAdapter(dict[str, Vigilance])
_TRIALS, _MOST_RUNS = 4, 12
_ALONE = ("red_light", "stop_sign")


def vigilance_of(
    store: CampaignStore, runner: Runner, chains: Sequence[Chain]
) -> dict[str, Vigilance]:
    """Of the planners that met someone in `chains`. It is stored once enough runs have told it."""
    stored = _JSON.validate_json(store.find(_KEY) or "{}")
    origins = [chain.origin for chain in chains if chain.origin.finding.kind not in _ALONE]
    missing = {name for origin in origins for name in origin.planners} - stored.keys()
    trials = defaultdict[str, list[Vigilance]](list)
    for number in sorted({origin.scenario for origin in origins})[:_MOST_RUNS]:
        lacking = {name for name in missing if len(trials[name]) < _TRIALS}
        if not lacking or not runner.can_experiment:
            break
        with contextlib.suppress(SetupError, StoppedError):  # which the examination will tell
            record = store.record(number)
            trace = store.stored_trace(record) or runner.trace_of(record)
            # The fastest, since it needs to see the furthest.
            for drive in sorted(trace.drives, key=lambda d: -d.distance / max(d.last_step, 1)):
                if drive.planner in lacking and drive.distance:
                    tried = Experiments(runner, record.scenario, trace, drive.vehicle)
                    if (trial := Decoys(tried, trace, drive.vehicle).vigilance()) is not None:
                        trials[drive.planner].append(trial)
                        lacking -= {drive.planner} if len(trials[drive.planner]) % 2 == 0 else set()
    found = {name: Vigilance.agreed(its) for name, its in trials.items()}
    if (
        sure := {name: found[name] for name in found if len(trials[name]) >= _TRIALS}
    ) and store.is_writable:
        store.put(**{_KEY: _JSON.dump_json(stored | sure).decode()})
    return stored | found

"""What a comparison keeps of a campaign's folder."""

from collections import Counter
from collections.abc import Hashable

from evita_ros.comparison.conditions import check_unchanged, conditions_of
from evita_ros.comparison.plan import Plan, Trial
from evita_ros.comparison.record import RunSummary
from evita_ros.errors import InputError, SetupError
from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.search.narrowing import odd_notes
from evita_ros.search.region import find_region
from evita_ros.triage.causes.investigation import causes_of

_LONGEST_WARNING = 300


def check_belongs(store: CampaignStore, trial: Trial, plan: Plan) -> None:
    """Raises InputError unless it is the campaign that `trial` would run."""
    if not store.beginning.is_search or store.beginning.scenarios:
        raise InputError(f"{store.folder} holds no search from scratch; move it away")
    if store.map_path.read_bytes() != trial.site.path.read_bytes():
        raise InputError(f"{store.folder} was run on another map than {trial.site.path}")
    stored, wanted = store.settings, trial.settings
    then = conditions_of(stored, store.beginning.files)
    then |= {"algorithm": stored.algorithm, "seed": stored.seed}
    now = plan.conditions(wanted) | {"algorithm": wanted.algorithm, "seed": wanted.seed}
    now["region"] = str(find_region(trial.site.road, wanted))
    check_unchanged(then, now, store.folder)


def run_of(store: CampaignStore, *, has_causes: bool = False) -> RunSummary:
    """It `has_causes` if its findings have been examined."""
    summary = store.summary
    if summary.errors == summary.executed_scenarios:
        raise SetupError(
            f"{store.folder}: no scenario ran without an error; `evita show` says why. "
            "Delete that folder to try again"
        )
    sizes, classes, parties = Counter[int](), Counter[str](), Counter[str]()
    first_seen: dict[str, int] = {}
    steps = [0]  # planned by the end of each scenario
    any_class, between_vehicles = dict[Hashable, int](), dict[Hashable, int]()
    for record in store.records(only_findings=False):
        steps.append(steps[-1] + record.planned_steps)
        if record.outcome.drives:
            sizes[len(record.outcome.drives)] += 1
        for finding in record.outcome.findings:
            first_seen.setdefault(finding.signature, record.id)
            if not finding.impact:
                continue
            classes[" ".join(map(str, finding.impact.collision_class))] += 1
            any_class.setdefault(finding.impact.collision_class, steps[-1])
            if record.scenario.pedestrians.keys() & finding.vehicles:
                parties["pedestrian"] += 1
            elif finding.is_later_impact:
                parties["wreck"] += 1
            else:
                between_vehicles.setdefault(finding.impact.collision_class, steps[-1])
    causes = None
    if has_causes:
        causes = {one.id: steps[min(one.scenarios)] for one in causes_of(store) if one.is_settled}
    # What a campaign began with is about its map, and is the same for all runs on it.
    warnings = odd_notes(store.road, store.settings) if store.settings.odd else []
    warnings += [str(note) for note in summary.notes if note not in store.beginning.notes]
    return RunSummary(
        **summary.model_dump(include=RunSummary.model_fields.keys() - {"digest", "warnings"}),
        seed=store.settings.seed,
        version=store.version,
        digest=summary.digest[:16],
        pedestrian_collisions=parties["pedestrian"],
        wreck_collisions=parties["wreck"],
        unique_vehicle_collisions=len(between_vehicles),
        vehicle_counts=dict(sorted(sizes.items())),
        collision_classes=dict(sorted(classes.items())),
        groups_found_at=list(first_seen.values()),
        groups_after=[steps[scenario] for scenario in first_seen.values()],
        classes_after=list(any_class.values()),
        vehicle_classes_after=list(between_vehicles.values()),
        causes_after=causes,
        warnings=[without_folders(text)[:_LONGEST_WARNING] for text in warnings],
    )

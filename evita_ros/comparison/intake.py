"""What a comparison keeps of a campaign's folder."""

from collections import Counter

from evita_ros.comparison.conditions import check_unchanged, conditions_of
from evita_ros.comparison.plan import Plan, Trial
from evita_ros.comparison.record import RunSummary
from evita_ros.errors import InputError, SetupError
from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.search.narrowing import odd_notes
from evita_ros.search.region import find_region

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


def run_of(store: CampaignStore) -> RunSummary:
    summary = store.summary
    if summary.errors == summary.executed_scenarios:
        raise SetupError(
            f"{store.folder}: no scenario ran without an error; `evita show` says why. "
            "Delete that folder to try again"
        )
    sizes, classes, parties = Counter[int](), Counter[str](), Counter[str]()
    between_vehicles: set[tuple[str, int, int]] = set()
    first_seen: dict[str, int] = {}
    for record in store.records(only_findings=False):
        if record.outcome.drives:
            sizes[len(record.outcome.drives)] += 1
        for finding in record.outcome.findings:
            first_seen.setdefault(finding.signature, record.id)
            if not finding.impact:
                continue
            classes[" ".join(map(str, finding.impact.collision_class))] += 1
            if record.scenario.pedestrians.keys() & finding.vehicles:
                parties["pedestrian"] += 1
            elif finding.is_later_impact:
                parties["wreck"] += 1
            else:
                between_vehicles.add(finding.impact.collision_class)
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
        warnings=[without_folders(text)[:_LONGEST_WARNING] for text in warnings],
    )

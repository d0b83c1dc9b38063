"""The film of a ticket's failure."""

from dataclasses import replace

from evita_ros.core.road import RoadMap
from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import Store
from evita_ros.run.single import Run
from evita_ros.triage.evidence import Evidence


def film_of(store: Store, evidence: Evidence, source: str) -> bytes:
    """It is headed by the finding, and has `source` in its corner."""
    # Imported here because it takes a second.
    from evita_ros.pictures.animation import run_gif
    from evita_ros.pictures.traffic import Recording

    member, trace, outcome = evidence.member, evidence.trace, evidence.outcome
    finding = replace(member.finding, detail=without_folders(member.finding.detail))
    if isinstance(store, CampaignStore):
        scenario = store.record(member.scenario).scenario
        run = Run(road=store.road, scenario=scenario, trace=trace, outcome=outcome)
        return run_gif(run, finding, source)
    road = evidence.road or RoadMap(name="", lanes={})
    return run_gif(Recording(road, trace, outcome), finding, source)

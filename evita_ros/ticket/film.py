"""The film of a ticket's failure."""

from dataclasses import replace

from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import Store
from evita_ros.run.single import Run
from evita_ros.ticket.contents import Contents
from evita_ros.triage.evidence import Evidence


def film_of(store: Store, contents: Contents, evidence: Evidence) -> bytes:
    from evita_ros.pictures.animation import run_gif  # takes a second

    member = evidence.member
    finding = replace(member.finding, detail=without_folders(member.finding.detail))
    assert isinstance(store, CampaignStore)
    scenario = store.record(member.scenario).scenario
    run = Run(road=store.road, scenario=scenario, trace=evidence.trace, outcome=evidence.outcome)
    return run_gif(run, finding, contents.cause.title)

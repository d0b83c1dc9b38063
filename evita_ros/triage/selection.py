"""From a user's ID and --signature to the failures that are meant."""

from collections.abc import Iterator, Sequence

from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import Entry, Store
from evita_ros.triage.evidence import evidence_of
from evita_ros.triage.examination import Examined, examined
from evita_ros.triage.groups import Group, Member, grouped, groups_of, members_of
from evita_ros.triage.rss.settings import RssSettings


def chosen_members(
    store: CampaignStore, scenario: int | None, signature: str | None
) -> list[Member]:
    """One for each signature of the scenario or of the campaign, the most severe first."""
    if scenario is None:
        return [group.first for group in with_signature(groups_of(store), signature, store.folder)]
    if not (groups := grouped(members_of(Entry.of_record(store.record(scenario))))):
        raise InputError(f"scenario {scenario} has no finding; `evita groups` lists those that do")
    return [group.first for group in with_signature(groups, signature, f"scenario {scenario}")]


def examined_logs(
    store: Store, scenario: int | None, signature: str | None, rss: RssSettings
) -> Iterator[Examined]:
    groups = with_signature(groups_of(store), signature, store.folder)
    if scenario is not None and not (groups := [g for g in groups if g.first.scenario == scenario]):
        raise InputError(
            f"of logs, only each group's first member is kept, and drive {scenario} is none; "
            "analyse that log alone"
        )
    stored = (evidence_of(store, *group.members) for group in groups)
    return (examined(evidence, rss) for evidence in stored if evidence)


def with_signature(groups: Sequence[Group], signature: str | None, owner: object) -> list[Group]:
    kept = [
        group for group in groups if signature in (None, group.signature, group.first.finding.kind)
    ]
    if signature is not None and not kept:
        known = (name for group in groups for name in (group.signature, group.first.finding.kind))
        raise InputError(
            f"{owner} has no failure with the signature or kind {signature}"
            f"{did_you_mean(signature, known)}; see `evita groups`"
        )
    return kept

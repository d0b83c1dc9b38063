"""What is stored of a group's member: its run, and the experiments on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from evita_ros.core.outcome import Cause, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import Store, StoredRun
from evita_ros.triage.groups import Member
from evita_ros.triage.scripted import ScriptedTest

_TEST_JSON = TypeAdapter(ScriptedTest)
_REASONS_JSON = TypeAdapter(Mapping[str, Cause | None])


@dataclass(frozen=True, slots=True)
class Evidence:
    """`scripted` and the `reasons` of its replannings are None until they have been tested."""

    member: Member
    road: RoadMap | None
    trace: Trace
    outcome: Outcome
    scripted: ScriptedTest | None
    reasons: Mapping[str, Cause | None] | None = None


def evidence_of(store: Store, *members: Member) -> Evidence | None:
    """Of the first whose run is stored."""
    for member in members:
        if run := store.stored_run(member.scenario, member.finding, member.source):
            return evidence_with(store, member, run)
    return None


def evidence_with(store: Store, member: Member, run: StoredRun) -> Evidence:
    stored = store.find(_key_of("reasons", member))
    reasons = _REASONS_JSON.validate_json(stored) if stored else None
    return Evidence(member, *run, stored_test(store, member), reasons)


def stored_test(store: Store, member: Member) -> ScriptedTest | None:
    stored = store.find(_key_of("scripted", member))
    return _TEST_JSON.validate_json(stored) if stored else None


def keep_test(store: CampaignStore, member: Member, test: ScriptedTest) -> None:
    store.put(**{_key_of("scripted", member): _TEST_JSON.dump_json(test).decode()})


def keep_reasons(store: CampaignStore, member: Member, reasons: Mapping[str, Cause | None]) -> None:
    store.put(**{_key_of("reasons", member): _REASONS_JSON.dump_json(reasons).decode()})


def _key_of(test: str, member: Member) -> str:
    finding = member.finding
    return f"{test} {member.scenario} {finding.step} {finding.kind} {list(finding.vehicles)}"

"""What is stored of a group's member: its run, and its test among scripted cars."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import Store
from evita_ros.triage.groups import Member
from evita_ros.triage.scripted import ScriptedTest

_TEST_JSON = TypeAdapter(ScriptedTest)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`scripted` is None until that test has been run."""

    member: Member
    road: RoadMap | None
    trace: Trace
    outcome: Outcome
    scripted: ScriptedTest | None


def evidence_of(store: Store, *members: Member) -> Evidence | None:
    """Of the first whose run is stored."""
    for member in members:
        if run := store.stored_run(member.scenario, member.finding, member.source):
            return Evidence(member, *run, stored_test(store, member))
    return None


def stored_test(store: Store, member: Member) -> ScriptedTest | None:
    stored = store.find(_key_of(member))
    return _TEST_JSON.validate_json(stored) if stored else None


def keep_test(store: CampaignStore, member: Member, test: ScriptedTest) -> None:
    store.put(**{_key_of(member): _TEST_JSON.dump_json(test).decode()})


def _key_of(member: Member) -> str:
    finding = member.finding
    return f"scripted {member.scenario} {finding.step} {finding.kind} {list(finding.vehicles)}"

"""The members of groups and their evidence: a campaign has whole runs, and logs have clips."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import TypeAdapter

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.logs.store import LogStore, is_log_folder, open_log_store
from evita_ros.logs.summary import LogSummary
from evita_ros.results.store import Store, open_store
from evita_ros.results.summary import Summary
from evita_ros.search.contract import Fitness
from evita_ros.triage.groups import Group, Member, grouped, members_of, record_members
from evita_ros.triage.scripted import ScriptedTest

_TEST_JSON = TypeAdapter(ScriptedTest)


class Entry(NamedTuple):
    """A scenario or a drive. A shrunk one is no part of the campaign's counts."""

    scenario: int
    outcome: Outcome
    members: list[Member]
    fitness: Fitness | None = None
    is_shrunk: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """A member's run. Of a log, the trace has only the seconds around the finding.

    `scripted` is None until that test has been run, and `file` names a log.
    """

    member: Member
    road: RoadMap | None
    trace: Trace
    outcome: Outcome
    scripted: ScriptedTest | None = None
    file: str | None = None


class Results(Protocol):
    """A store's findings as members of groups. Reading them runs no code of a user's."""

    @property
    def store(self) -> Store | LogStore: ...

    @property
    def summary(self) -> Summary | LogSummary:
        """As it was at the first asking, though its command may still be running."""

    def entries(self, *, only_findings: bool) -> Iterator[Entry]: ...

    def evidence(self, group: Group) -> Evidence | None:
        """Of its simplest member whose trace is stored."""


def groups_of(results: Results) -> list[Group]:
    return grouped(one for entry in results.entries(only_findings=True) for one in entry.members)


@contextlib.contextmanager
def open_results(folder: Path) -> Iterator[Results]:
    if is_log_folder(folder):
        with open_log_store(folder) as logs:
            yield _LogResults(logs)
    else:
        with open_store(folder) as store:
            yield CampaignResults(store)


class CampaignResults:
    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def summary(self) -> Summary:
        return self.store.summary

    def entries(self, *, only_findings: bool) -> Iterator[Entry]:
        store = self.store
        for one in chain(store.records(only_findings=only_findings), store.shrunk_records()):
            members = list(record_members(one))
            yield Entry(one.id, one.outcome, members, one.fitness, is_shrunk=bool(one.origin))

    def evidence(self, group: Group) -> Evidence | None:
        return next(filter(None, map(self.evidence_of, group.members)), None)

    def evidence_of(self, member: Member) -> Evidence | None:
        if not self.store.has_trace(member.scenario):
            return None
        record = self.store.record(member.scenario)
        trace = self.store.stored_trace(record)
        assert trace
        test = self.scripted(member)
        return Evidence(
            member=member, road=self.store.road, trace=trace, outcome=record.outcome, scripted=test
        )

    def scripted(self, member: Member) -> ScriptedTest | None:
        stored = self.store.find(_key_of(member))
        return _TEST_JSON.validate_json(stored) if stored else None

    def keep_scripted(self, member: Member, test: ScriptedTest) -> None:
        self.store.put(**{_key_of(member): _TEST_JSON.dump_json(test).decode()})


def _key_of(member: Member) -> str:
    finding = member.finding
    return f"scripted {member.scenario} {finding.step} {finding.kind} {list(finding.vehicles)}"


class _LogResults:
    def __init__(self, store: LogStore) -> None:
        self.store = store

    @cached_property
    def summary(self) -> LogSummary:
        return self.store.summary()

    def entries(self, *, only_findings: bool) -> Iterator[Entry]:
        for source, scenario, drive in self.store.drives:
            if drive.outcome.findings or not only_findings:
                members = members_of(scenario, drive.outcome, source=source)
                yield Entry(scenario, drive.outcome, list(members))

    def evidence(self, group: Group) -> Evidence | None:
        member, finding = group.first, group.first.finding
        if not (clip := self.store.clip(member.source or 0, member.scenario, finding)):
            return None
        drive, trace, road = clip
        file = drive.file_at(min(finding.vehicles), finding.step)
        return Evidence(member=member, road=road, trace=trace, outcome=drive.outcome, file=file)

"""A folder of results, read alike whether it is a campaign's or has analysed logs."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import TypeAdapter

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.files.yaml_text import read_yaml
from evita_ros.logs.judging import DriveResult
from evita_ros.logs.store import LogStore, is_log_folder, open_log_store
from evita_ros.logs.summary import LogSummary
from evita_ros.maps.reading import read_map
from evita_ros.results.folder import SETTINGS_FILE, map_copy
from evita_ros.results.store import Store, open_store
from evita_ros.results.summary import Summary
from evita_ros.results.trace_arrays import unpack_trace
from evita_ros.search.contract import Fitness
from evita_ros.topics.facts import MapData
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
    """Reading them runs no planner and no other code of a user's."""

    @property
    def summary(self) -> Summary | LogSummary: ...

    @property
    def settings(self) -> Mapping[str, object]: ...

    @property
    def road(self) -> RoadMap | None:
        """The map that all were driven on, if there is one."""

    def roads(self) -> list[RoadMap]:
        """The maps whose places its signatures may name. Bags bring their own."""

    def entries(self, *, only_findings: bool) -> Iterator[Entry]: ...

    def evidence(self, group: Group) -> Evidence | None:
        """Of its simplest member whose trace is stored."""


def groups_of(results: Results) -> list[Group]:
    return grouped(one for entry in results.entries(only_findings=True) for one in entry.members)


@contextlib.contextmanager
def open_results(folder: Path) -> Iterator[Results]:
    if is_log_folder(folder):
        with open_log_store(folder) as logs:
            yield _LogResults(folder, logs)
    else:
        with open_store(folder) as store:
            yield CampaignResults(store)


class CampaignResults:
    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def summary(self) -> Summary:
        return self.store.summary

    @property
    def settings(self) -> Mapping[str, object]:
        return self.store.settings.model_dump(exclude_none=True)

    @property
    def road(self) -> RoadMap:
        return self.store.road

    def roads(self) -> list[RoadMap]:
        return [self.road]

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
            member=member, road=self.road, trace=trace, outcome=record.outcome, scripted=test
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
    def __init__(self, folder: Path, store: LogStore) -> None:
        self._folder, self._store = folder, store

    @cached_property
    def summary(self) -> LogSummary:
        return self._store.summary()

    @property
    def settings(self) -> Mapping[str, object]:
        return read_yaml(self._folder / SETTINGS_FILE)

    @cached_property
    def road(self) -> RoadMap | None:
        if (given := map_copy(self._folder)).is_file():
            return read_map(given)
        own = self._store.own_maps()
        return _road_of(own[0]) if len(own) == 1 else None

    def roads(self) -> list[RoadMap]:
        return [self.road] if self.road else list(map(_road_of, self._store.own_maps()))

    @cached_property
    def _drives(self) -> list[tuple[int, int, DriveResult]]:
        stored = self._store.results()
        return [(source, one.scenario or source, one) for source, its in stored for one in its]

    def entries(self, *, only_findings: bool) -> Iterator[Entry]:
        for source, scenario, drive in self._drives:
            if drive.outcome.findings or not only_findings:
                members = members_of(scenario, drive.outcome, source=source)
                yield Entry(scenario, drive.outcome, list(members))

    def evidence(self, group: Group) -> Evidence | None:
        member = group.first
        if not (clip := self._store.clip(member.source or 0, group.signature)):
            return None
        packed, own_map = clip
        finding = member.finding
        drive = next(
            one
            for source, scenario, one in self._drives
            if (source, scenario) == (member.source, member.scenario)
            and finding in one.outcome.findings
        )
        return Evidence(
            member=member,
            road=_road_of(own_map) if own_map else self.road if finding.place else None,
            trace=unpack_trace(packed, drive.outcome.drives),
            outcome=drive.outcome,
            file=drive.file_at(min(finding.vehicles), finding.step),
        )


def _road_of(own_map: tuple[str, bytes]) -> RoadMap:
    return MapData(name="of a bag", suffix=own_map[0], data=own_map[1]).road()

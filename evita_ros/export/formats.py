"""Write a campaign's scenarios in formats that other tools and people read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evita_ros.analysis.oracles import most_severe
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.trace import Frame, Trace
from evita_ros.errors import InputError
from evita_ros.export.bag import bag_files
from evita_ros.export.commonroad import commonroad_files
from evita_ros.export.csv_tables import findings_table, interactions_table, states_table
from evita_ros.export.openscenario import openscenario_files
from evita_ros.files.whole_file import write_whole, writing_to
from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.exported_code import ExportedCode
from evita_ros.results.record import Record
from evita_ros.results.store import Entry
from evita_ros.run.replay import Replayer
from evita_ros.run.single import Run, note_export_as_own
from evita_ros.scenarios.file import ScenarioFile
from evita_ros.scenarios.yaml_file import yaml_files
from evita_ros.topics.facts import MapData
from evita_ros.triage.groups import grouped, groups_of, members_of
from evita_ros.triage.selection import with_signature

FINDINGS_TABLE = "findings.csv"
_RUNNABLE = ("commonroad", "yaml")


@dataclass(frozen=True, slots=True)
class _Subject:
    """A scenario to export. `finding` is the one that it stands for, if it stands for a group."""

    replayer: Replayer
    code: ExportedCode | None
    record: Record
    finding: Finding | None = None

    @property
    def store(self) -> CampaignStore:
        return self.replayer.store

    @property
    def name(self) -> str:
        return str(self.record.id)

    @property
    def max_steps(self) -> int:
        return self.record.scenario.max_steps or self.store.settings.max_steps

    @property
    def outcome(self) -> Outcome:
        """As it may be sent."""
        outcome = self.record.outcome
        return replace(outcome, findings=tuple(map(_as_sent, outcome.findings)))

    @property
    def source(self) -> ScenarioFile:
        settings = self.code.settings if self.code else {}
        return ScenarioFile(
            map_path=self.store.map_path,
            road=self.store.road,
            scenario=self.record.scenario,
            settings=settings | {"max_steps": self.max_steps},
        )

    def trace(self, *, exact: bool = False) -> Trace:
        return self.replayer.trace_of(self.record, exact=exact)


def _as_sent(finding: Finding) -> Finding:
    return replace(finding, detail=without_folders(finding.detail))


def _with_sent_reasons(frame: Frame) -> Frame:
    plans = {
        vehicle: replace(plan, reason=without_folders(plan.reason)) if plan.reason else plan
        for vehicle, plan in frame.plans.items()
    }
    return replace(frame, plans=plans)


def _as_commonroad(one: _Subject) -> dict[str, bytes]:
    return commonroad_files(one.name, one.source, one.trace(), one.max_steps)


def _as_yaml(one: _Subject) -> dict[str, bytes]:
    return yaml_files(one.name, one.source)


def _as_openscenario(one: _Subject, for_carla: bool = False) -> dict[str, bytes]:
    return openscenario_files(
        one.name,
        one.source,
        one.trace(),
        one.outcome.findings,
        max_steps=one.max_steps,
        rear_overhang=one.store.settings.rear_overhang,
        for_carla=for_carla,
    )


def _as_csv(one: _Subject) -> dict[str, bytes]:
    number, outcome = one.record.id, one.outcome
    return {
        f"{number}/states.csv": states_table(number, one.store.road, one.trace()),
        f"{number}/{FINDINGS_TABLE}": findings_table([(number, outcome)]),
        f"{number}/interactions.csv": interactions_table(number, outcome),
    }


def _as_gif(one: _Subject) -> dict[str, bytes]:
    # Imported here because it takes a second.
    from evita_ros.pictures.animation import run_gif

    record, findings = one.record, one.record.outcome.findings
    # A shrunk scenario is there for one failure, which need not be its worst.
    worst = most_severe(member.finding for member in members_of(Entry.of_record(record)))
    shown = one.finding or worst
    run = Run(road=one.store.road, scenario=record.scenario, trace=one.trace(), outcome=one.outcome)
    source = f"scenario {record.id} on {one.store.summary.map}"
    name = one.name + (f"-{findings.index(shown) + 1}" if shown and shown != worst else "")
    return {f"{name}.gif": run_gif(run, shown and _as_sent(shown), source)}


def _as_bag(one: _Subject) -> dict[str, bytes]:
    store, record, trace = one.store, one.record, one.trace(exact=True)
    map_file, settings = replace(MapData.of(store.map_path), name=store.summary.map), store.settings
    trace = replace(trace, frames=list(map(_with_sent_reasons, trace.frames)))
    return bag_files(
        record.id, map_file, settings, trace.with_perception(settings.sight), one.outcome
    )


def _as_records(one: _Subject) -> dict[str, bytes]:
    # Imported here because it takes a second.
    from evita_ros.export.apollo_record import record_files
    from evita_ros.simulation.apollo.states import shape_of

    road, trace, settings = one.store.road, one.trace(exact=True), one.store.settings
    records = record_files(
        one.record.id, road, trace.with_perception(settings.sight), shape_of(settings)
    )
    return records | {one.store.map_path.name: one.store.map_path.read_bytes()}


EXPORTERS: dict[str, Callable[[_Subject], dict[str, bytes]]] = {
    "commonroad": _as_commonroad,
    "yaml": _as_yaml,
    "openscenario": _as_openscenario,
    "carla": lambda one: _as_openscenario(one, for_carla=True),
    "csv": _as_csv,
    "gif": _as_gif,
    "bag": _as_bag,
    "record": _as_records,
}
"""Each gives contents by file name, the scenario's own file first."""


def export(
    store: CampaignStore,
    file_format: str,
    folder: Path,
    scenarios: Sequence[int],
    *,
    everything: bool,
    by_group: bool = False,
    signature: str | None = None,
) -> list[Path]:
    """The given scenarios, or all, or each group's first, or else those with a finding.

    A `signature` chooses findings of the given scenarios. Returns each one's main file.
    """
    if file_format not in EXPORTERS:
        raise InputError(f"--format is {file_format!r}: the choices are {', '.join(EXPORTERS)}")
    if by_group and (scenarios or everything):
        raise InputError(
            "--groups chooses the scenarios, so it goes with neither --all nor --scenario"
        )
    if signature is not None and not scenarios:
        raise InputError("--signature chooses among a scenario's findings, so it needs --scenario")
    code = ExportedCode(store) if file_format in _RUNNABLE else None
    with Replayer(store) as replayer:
        chosen = [
            _Subject(replayer, code, store.record(number)) for number in dict.fromkeys(scenarios)
        ]
        if signature is not None:
            chosen = [
                _Subject(replayer, code, one.record, member.finding)
                for one in chosen
                for group in with_signature(
                    grouped(members_of(Entry.of_record(one.record))),
                    signature,
                    f"scenario {one.record.id}",
                )
                for member in group.members
            ]
        if by_group:
            firsts = (group.first for group in groups_of(store))
            chosen = [_Subject(replayer, code, store.record(m.scenario), m.finding) for m in firsts]

        def subjects() -> Iterator[_Subject]:
            """A night's records are not held all at once."""
            if scenarios or by_group:
                return iter(chosen)
            records = store.records(only_findings=not everything)
            return (
                _Subject(replayer, code, record) for record in records if not record.outcome.error
            )

        # Chosen scenarios get no such table, so that more can be added to their folder.
        if file_format == "csv" and not scenarios and any(subjects()):
            write_files(folder, {FINDINGS_TABLE: _all_findings(subjects())})
        copies = code.files if code else {}
        written = [write_files(folder, EXPORTERS[file_format](one) | copies) for one in subjects()]
        files = list(dict.fromkeys(written))
    if code and files:
        code.note_origins(folder)
        note_export_as_own(files[0], store.provenance)
    return files


def _all_findings(subjects: Iterable[_Subject]) -> bytes:
    """A scenario may be the first of several groups, and is listed once."""
    outcomes = {one.record.id: replace(one.outcome, interactions=()) for one in subjects}
    return findings_table(outcomes.items())


def write_files(folder: Path, contents: dict[str, bytes]) -> Path:
    """Returns the first. Nothing is overwritten."""
    files = {folder / name: content for name, content in contents.items()}
    with writing_to(folder):
        new = {path: content for path, content in files.items() if not _holds(path, content)}
    for path, content in new.items():
        write_whole(path, content, lambda _: False)
    return next(iter(files))


def _holds(path: Path, content: bytes) -> bool:
    """Raises InputError if it holds something else. An edited export looks like any other."""
    if not path.exists() or not path.stat().st_size:
        return False
    if path.read_bytes() != content:
        raise InputError(f"{path} exists with other content; export to a new folder")
    return True

"""One run of a suite: on sensor data, or on a campaign's scenarios."""

import contextlib
import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from evita_ros import __version__
from evita_ros.errors import InputError, StoppedError
from evita_ros.extras import require
from evita_ros.metamorphic.folder import drafting, stored_cases, stored_summary
from evita_ros.metamorphic.results import PICTURE_EDITION, Case, Event, Omission, Summary, Trial
from evita_ros.metamorphic.tally import Tally
from evita_ros.results.folder import is_campaign_folder
from evita_ros.share import share_folder
from evita_ros.suites.reading import read_suite
from evita_ros.suites.suite import Suite
from evita_ros.suites.values import Sensor
from evita_ros.suites.vocabulary import TRANSFORMATIONS

Progress = Callable[[int, int], None]
_SUBJECT_TIMEOUT = 10.0  # s
_MAX_SKEW = 0.05  # s, half the period of a usual LiDAR
_Events = Generator[Event, None, None]
_DEFAULT_SUITES: Mapping[Sensor, str] = {
    "camera": "camera.suite",
    "lidar": "ranging.suite",
    "radar": "ranging.suite",
    "fusion": "fusion.suite",
    "planner": "planner.suite",
}


@dataclass(frozen=True)
class Request:
    input: Path
    out: Path
    suite: Path | None = None
    subject: str | None = None
    seed: int = 0
    every: int = 1
    topics: tuple[str, ...] = ()
    baselines: tuple[Path, ...] = ()
    timeout: float | None = None
    debug: bool = False
    max_skew: float | None = None


class _Work(NamedTuple):
    """Checked as far as it can be, and not yet begun."""

    subject: str
    events: _Events
    warnings: list[str]
    sensors: list[Sensor]


def run_suite(
    request: Request, progress: Progress = lambda *_: None, stop: threading.Event | None = None
) -> Summary:
    with contextlib.ExitStack() as resources:
        return _run(request, progress, stop or threading.Event(), resources)


def _run(
    request: Request, progress: Progress, stop: threading.Event, resources: contextlib.ExitStack
) -> Summary:
    started = time.monotonic()
    suites = _suites(request.suite)
    if request.out.resolve() in request.input.resolve().parents:
        raise InputError(f"--out {request.out} holds the input; choose another folder")
    if request.out.resolve() in (baseline.resolve() for baseline in request.baselines):
        raise InputError(f"--out {request.out} would replace the baseline; choose another folder")
    known = {key for baseline in request.baselines for key in _known_violations(baseline, request)}
    subject, events, warnings, sensors = (
        _of_campaign(request, suites, progress, stop)
        if is_campaign_folder(request.input)
        else _of_sensors(request, suites, progress, stop, resources)
    )
    summary = Summary(
        version=__version__,
        input=str(request.input),
        suite=str(request.suite or "default"),
        subject=subject,
        seed=request.seed,
        every=request.every,
        picture_edition=PICTURE_EDITION,
    )
    warnings += [
        f"The baseline {baseline} was stopped, so what it did not reach counts as new."
        for baseline in request.baselines
        if not _is_finished(baseline)
    ]
    warnings += [
        f"The pictures of the baseline {baseline} were drawn by another version, and are drawn"
        " anew. A new violation may come from that, and not from the subject."
        for baseline in request.baselines
        if _has_other_pictures(baseline)
    ]
    tally, new = Tally(summary, [one for one in sensors if _has_controls(one, suites[one])]), 0
    with drafting(request.out, summary) as draft, contextlib.closing(events):
        try:
            for event in events:
                tally.add(event)
                if isinstance(event, Trial | Omission):
                    draft.add(event)
                if isinstance(event, Trial):
                    new += any(key not in known for key in _violations(event.case))
                if stop.is_set():
                    raise StoppedError
        except StoppedError:  # also from a subject that is too slow to be waited for
            summary.state = "stopped"
        summary.new_violations = new if request.baselines else None
        summary.warnings = [*dict.fromkeys(warnings), *tally.warnings()]
        summary.elapsed_seconds = round(time.monotonic() - started, 3)
        if not summary.cases and summary.omissions.keys() & {"error", "unreadable"}:
            raise InputError(f"no case could be run. {'; '.join(tally.warnings()[:-1][:3])}")
        if summary.state == "stopped" and _is_finished(request.out):
            summary.warnings.append(f"{request.out} keeps the results of its finished run.")
        else:
            draft.publish(summary)
    return summary


def _has_controls(sensor: Sensor, suite: Suite) -> bool:
    terms = (TRANSFORMATIONS[one.kind] for one in suite.transformations)
    return any(term.is_control and sensor in term.sensors for term in terms)


def _is_finished(folder: Path) -> bool:
    summary = stored_summary(folder)
    return summary is not None and summary.state == "finished"


def _has_other_pictures(folder: Path) -> bool:
    summary = stored_summary(folder)
    if summary is None or summary.picture_edition == PICTURE_EDITION:
        return False
    return any(case.sensor == "camera" for case in stored_cases(folder))


def _suites(path: Path | None) -> Mapping[Sensor, Suite]:
    if not path:
        folder = share_folder() / "config"
        return {sensor: read_suite(folder / name) for sensor, name in _DEFAULT_SUITES.items()}
    suite = read_suite(path)
    if not (suite.transformations and suite.relations):
        raise InputError(
            f"{path}: a suite needs a transformation and a relation, "
            f"as those in {share_folder() / 'config'} have"
        )
    return dict.fromkeys(_DEFAULT_SUITES, suite)


def _known_violations(baseline: Path, request: Request) -> Iterator[tuple[str, str]]:
    if not (earlier := stored_summary(baseline)):
        raise InputError(f"--baseline {baseline}: expected the --out of an earlier run")
    if (earlier.seed, earlier.every) != (request.seed, request.every):
        raise InputError(
            f"--baseline {baseline} has other cases; "
            f"give --seed {earlier.seed} --every {earlier.every} as it did"
        )
    return (key for case in stored_cases(baseline) for key in _violations(case))


def _violations(case: Case) -> Iterator[tuple[str, str]]:
    return ((case.id, check.relation) for check in case.checks if check.verdict == "violation")


def _of_campaign(
    request: Request, suites: Mapping[Sensor, Suite], progress: Progress, stop: threading.Event
) -> _Work:
    from evita_ros.metamorphic.driving.cases import describe, driving_events

    if request.timeout or request.debug:
        raise InputError(
            "--subject-timeout and --debug are for sensor data. A campaign's planner keeps its "
            "planner_timeout, and `evita replay --debug` debugs it"
        )
    subject, total = describe(request.input, request.subject, request.every)

    def events() -> _Events:
        seen = set()
        arguments = (request.input, suites["planner"], request.subject, request.seed, request.every)
        with contextlib.closing(driving_events(*arguments, stop)) as driven:
            for event in driven:
                about = event.case if isinstance(event, Trial) else event
                if isinstance(about, Case | Omission) and about.source not in seen:
                    seen.add(about.source)
                    progress(len(seen), total)
                yield event

    return _Work(subject, events(), [], ["planner"])


def _of_sensors(
    request: Request,
    suites: Mapping[Sensor, Suite],
    progress: Progress,
    stop: threading.Event,
    resources: contextlib.ExitStack,
) -> _Work:
    require("perception", "testing on sensor data")
    from evita_ros.metamorphic.inputs.rigs import find_rigs
    from evita_ros.metamorphic.inputs.sources import find_sources
    from evita_ros.metamorphic.saved import SavedCases
    from evita_ros.metamorphic.streams import source_events, transformations_for
    from evita_ros.metamorphic.subjects.loading import open_subjects
    from evita_ros.metamorphic.validation import Validator

    passed_over = defaultdict[str, list[str]](list)
    found = list(
        find_sources(
            request.input,
            request.topics,
            [request.out],
            lambda name, why: passed_over[why].append(name),
        )
    )
    timeout = None if request.debug else request.timeout or _SUBJECT_TIMEOUT
    subjects = resources.enter_context(open_subjects(request.subject, timeout, stop))
    warnings: list[str] = []  # a rig adds to them while it is read
    if fused := subjects.get("fusion"):
        passed_over.clear()
        needed = frozenset(fused.sensors) - {"fusion"}
        skew = _MAX_SKEW if request.max_skew is None else request.max_skew
        arguments = (request.input, request.topics, [request.out], needed, skew)
        found = find_rigs(*arguments, warnings.append)
    sensors = [sensor for sensor in subjects if any(one.sensor == sensor for one in found)]
    tested = [sensor for sensor in sensors if transformations_for(sensor, suites[sensor])]
    warnings += [
        f"The {sensor} sources are left out, as "
        + ("the suite has no transformation" if sensor in sensors else "the subject is not")
        + " for them."
        for sensor in dict.fromkeys(one.sensor for one in found if one.sensor not in tested)
    ]
    for why, (first, *others) in passed_over.items():
        which = f"{first} and {len(others):,} more" if others else first
        warnings.append(f"Passed over {which}: {why}.")
    if not tested:
        raise InputError(f"{request.input}: there is nothing to test. {' '.join(warnings)}")
    sources = [one for one in found if one.sensor in tested]
    saved = SavedCases(request.out, request.baselines)
    total, done = sum(one.length or 1 for one in sources), itertools.count(1)

    def advance(steps: int) -> None:
        for count in itertools.islice(done, steps):
            progress(min(count, total), total)

    def events() -> _Events:
        validators = {
            sensor: Validator(suites[sensor], subjects[sensor], saved, request.seed)
            for sensor in tested
        }
        for source in sources:  # one of unknown length is one step
            yield from source_events(
                source, validators[source.sensor], request.every, advance if source.length else None
            )
            advance(0 if source.length else 1)

    names = dict.fromkeys(subjects[sensor].name for sensor in tested)
    return _Work(", ".join(names), events(), warnings, tested)

"""A bag's scenarios, put together by the assembler that the live monitor uses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from evita_ros.core.trace import Drive, Ending, Frame, Trace
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.logs.bags.messages import Heard, read_messages
from evita_ros.logs.log import Parts
from evita_ros.results.notes import Note, NoteCode
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.events import Began, Ended, Event, Gap, Stepped
from evita_ros.topics.facts import MapData, ScenarioInfo

_MOST_GAPS_NAMED = 3


@dataclass(slots=True, kw_only=True)
class Recorded:
    """One scenario. `places` has the file and the time, in seconds, at which each step came.

    `warnings` are about the whole bag, and come with the last scenario that is read of it.
    """

    info: ScenarioInfo
    map_file: MapData | None
    frames: list[Frame] = field(default_factory=list)
    places: dict[int, tuple[Path, float]] = field(default_factory=dict)
    drives: tuple[Drive, ...] = ()
    error: str = ""
    notes: list[Note] = field(default_factory=list)
    warnings: tuple[Note, ...] = ()

    @property
    def trace(self) -> Trace:
        return Trace(frames=self.frames, drives=self.drives, routes=self.info.routes)


def read_scenarios(
    parts: Parts, remap: Mapping[str, str], only: int | None = None
) -> Iterator[Recorded]:
    """Each as soon as it is whole. Raises InputError if the bag has none, unless `only` is set."""
    collector = _Collector(parts[0])
    # Each is held back until the next is whole, so that the last can tell of the bag's end.
    last, retries = None, list[Note]()
    for scenario in collector.collect(read_messages(parts, remap, collector.warn, only)):
        if only not in (None, scenario.info.number):
            continue
        info = scenario.info
        if last and last.error and (last.info.run, last.info.number) == (info.run, info.number):
            text = f"scenario {info.number} was retried: {last.error}"
            retries.append(NoteCode.IN_FILE(file=parts[0], text=text))
            scenario.notes += retries
        elif last:
            retries = []
            yield last
        last = scenario
        if only is not None and not scenario.error:
            break
    if last:
        yield collector.concluded(last)
    elif only is None:
        causes = "".join(f"; {warning}" for warning in collector.warnings)
        raise InputError(f"{parts[0]}: has no step of driving{causes}")


class _Collector:
    def __init__(self, path: Path) -> None:
        self.warnings: list[Note] = []
        self._notes: list[Note] = []
        self._path = path
        self._current = Recorded(info=ScenarioInfo(number=0, start=0), map_file=None)
        self._gaps: list[Gap] = []
        self._places: dict[int, dict[int, tuple[Path, float]]] = defaultdict(dict)
        self._latest = path, 0.0

    def warn(self, part: Path, text: str) -> None:
        self.warnings.append(NoteCode.IN_FILE(file=part, text=text))

    def _note(self, text: str) -> Note:
        return NoteCode.IN_FILE(file=self._path, text=text)

    def concluded(self, last: Recorded) -> Recorded:
        return replace(last, notes=last.notes + self._notes, warnings=tuple(self.warnings))

    def collect(self, messages: Iterator[Heard]) -> Iterator[Recorded]:
        assembler = Assembler()
        for part, time, name, message in messages:
            self._latest = part, time / 1e9
            if hasattr(message, "step"):
                self._places[message.scenario].setdefault(message.step, self._latest)
            try:
                events = assembler.add(name, message)
            except AttributeError as error:
                raise InputError(
                    f"{part}: {name} has no field {error.name}; it is from another evita_ros"
                ) from error
            yield from self._take(events)
        yield from self._take(assembler.finish())
        for reason, count in (+assembler.drops).items():
            example = f", such as {assembler.last_invalid}" if reason == "invalid" else ""
            self._notes.append(self._note(f"{reason} messages were left out: {count:,}{example}"))

    def _take(self, events: Sequence[Event]) -> Iterator[Recorded]:
        for event in events:
            if isinstance(event, Began):
                self._current, self._gaps = Recorded(info=event.info, map_file=event.map_file), []
            elif isinstance(event, Stepped):
                step = event.frame.step
                self._current.frames.append(event.frame)
                self._current.places[step] = self._places[event.info.number].get(step, self._latest)
            elif isinstance(event, Gap):
                self._gaps.append(event)
            elif self._current.frames or event.error:
                yield self._end(event)
            else:
                self._notes.append(self._note(f"has no step of scenario {event.info.number}"))

    def _end(self, end: Ended) -> Recorded:
        scenario, number = self._current, end.info.number
        self._places.pop(number, None)
        scenario.drives, scenario.error = _drives(scenario.frames, end.drives), end.error
        notes = [str(gap) for gap in self._gaps[:_MOST_GAPS_NAMED]]
        if more := len(self._gaps) - len(notes):
            notes.append(f"scenario {number} has more gaps: {more:,}")
        if end.info.run and not end.was_announced:
            notes.append(f"scenario {number} breaks off after step {end.last_step}")
        if end.info.map_sha256 and not scenario.map_file:
            notes.append("its map is not in the bag")
        scenario.notes += map(self._note, notes)
        return scenario


def _drives(frames: Sequence[Frame], announced: Sequence[Drive]) -> tuple[Drive, ...]:
    """A vehicle whose end was not announced drove to its last plan, or as far as it is seen."""
    endings = get_args(Ending)
    drives = {
        one.vehicle: one if one.ending in endings else replace(one, ending="timed_out")
        for one in announced
    }
    for i in {i for frame in frames for i in frame.vehicles} - drives.keys():
        seen = [frame for frame in frames if i in frame.vehicles]
        drives[i] = Drive(
            vehicle=i,
            ending="timed_out",
            last_step=([frame for frame in seen if i in frame.plans] or seen)[-1].step,
            distance=math.fsum(abs(frame.vehicles[i].speed) for frame in seen) * STEP,
            clamped_steps=0,
        )
    return tuple(drives[i] for i in sorted(drives))

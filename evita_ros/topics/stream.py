"""One scenario's steps: which messages each waits for, and when it is given up on."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

from evita_ros.core.trace import Frame
from evita_ros.topics import table
from evita_ros.topics.decoding import check_vehicles
from evita_ros.topics.events import Ended, Event, Gap, Stepped
from evita_ros.topics.facts import ScenarioInfo
from evita_ros.topics.steps import Part, Step

Source: TypeAlias = tuple[table.Topic, int | None]

# Where no World says what is due, a topic that has got this far ahead has skipped the step.
_OVERTAKEN_BY = 3
_SETTLING = 1.0  # s


class Stream:
    """`heard` is when the scenario last showed life: it was first heard of, or a step closed."""

    def __init__(self, info: ScenarioInfo, now: float, drops: Counter[str]) -> None:
        self.info, self.heard, self._drops = info, now, drops
        self.has_begun = False
        self.has_world = info.has_world
        self.end: Ended | None = None
        self.steps: dict[int, Step] = {}
        self.next_step = 0
        self._spans: dict[Source, tuple[int, int]] = {}  # the first and the latest step heard
        self._known: set[int] = set()
        self._departed: dict[int | None, int] = {}  # with their last steps
        self._before: Frame | None = None

    def announce(self, info: ScenarioInfo) -> None:
        self.info = info
        self.has_world |= info.has_world
        self._known.update(info.vehicles)
        for i in info.vehicles:
            for topic in (table.PLANNING, table.ODOMETRY):
                self._spans.setdefault((topic, i), (0, -1))

    def add(self, source: Source, step: int, part: Part) -> None:
        """Raises ValueError for a vehicle too many."""
        topic, vehicle = source
        if vehicle is not None and vehicle not in self._known:
            check_vehicles(len(self._known) + 1)
            self._known.add(vehicle)
        if vehicle in self._departed:
            if topic is table.ODOMETRY or step <= self._departed[vehicle]:
                self._drops["late"] += not self._is_spare(topic)
                return
            del self._departed[vehicle]
        self.has_world |= topic is table.WORLD
        first, latest = self._spans.get(source, (step, step))
        self._spans[source] = min(first, step), max(latest, step)
        if step < self.next_step:
            self._drops["late"] += not self._is_spare(topic)
            return
        if step not in self.steps:
            self.steps[step] = Step(part.heard)
        parts = self.steps[step].parts
        kept = parts.get(source)
        if kept and kept.rank == part.rank and topic is not table.ODOMETRY:
            self._drops["repeated"] += 1
        elif kept is None or kept.rank < part.rank:
            parts[source] = part._replace(is_final=True) if kept and kept.is_final else part
        elif part.is_final:
            parts[source] = kept._replace(is_final=True)

    def _is_spare(self, topic: table.Topic) -> bool:
        """No step waits for these, so they are often behind and nothing is lost."""
        return topic is table.ODOMETRY or (self.has_world and topic is table.TRAFFIC_LIGHTS)

    @property
    def is_complete(self) -> bool:
        if self.end is None:
            return False
        is_empty = self.end.error and not self.end.last_step and not self.steps
        return self.next_step > self.end.last_step or bool(is_empty)

    def close_due(self, now: float, heard_before: float) -> Iterator[Event]:
        """Closes the steps that are whole, or that have waited since `heard_before`."""
        while self.steps and not self.is_complete:
            number = self.next_step if self.next_step in self.steps else min(self.steps)
            step = self.steps[number]
            # A step far ahead, such as a stray message makes, waits for as long as others close.
            is_next = number - (step.world.skipped_steps if step.world else 0) <= self.next_step
            since = step.heard if is_next else max(step.heard, self.heard)
            is_early = now - step.heard < _SETTLING and self._may_lack_topics()
            if since > heard_before and (not is_next or is_early or self._is_waiting(number)):
                return
            yield from self.close_first()
            self.heard = now

    def close_first(self) -> Iterator[Event]:
        number = min(self.steps)
        missing = self._missing(number)
        step = self.steps.pop(number)
        if self.end and number > self.end.last_step:
            return
        meant = number - (step.world.skipped_steps if step.world else 0)
        if meant > self.next_step:
            yield Gap(self.info, self.next_step, meant - 1)
        if missing:
            names = (topic.name(vehicle) for topic, vehicle in missing)
            yield Gap(self.info, number, number, tuple(sorted(names)))
        leaving = {i for i, view in step.on(table.OBSTACLES).items() if view.is_last}
        self._departed |= dict.fromkeys(leaving, number)
        # What has fallen silent is not waited for again until it is heard again.
        self._spans = {
            source: span
            for source, span in self._spans.items()
            if source[1] not in leaving and (span[1] >= number or source not in missing)
        }
        frame, unreadable = step.frame(self.info, number, self._before, self._known)
        self._drops["invalid"] += unreadable
        self._before, self.next_step = frame, number + 1
        heard = {i: step.parts[table.PLANNING, i].heard for i in frame.plans}
        yield Stepped(self.info, frame, heard, step.seen(self.info, self._known))

    def finish(self) -> Iterator[Event]:
        while self.steps:
            yield from self.close_first()
        if self.end is None:
            yield Ended(self.info, max(self.next_step - 1, 0), was_announced=False)
            return
        if not self.is_complete:
            yield Gap(self.info, self.next_step, self.end.last_step)
        yield self.end._replace(info=self.info)

    def _may_lack_topics(self) -> bool:
        """At the start, nothing but a World says whether perception is still to come."""
        optional = product((table.OBSTACLES, table.TRAFFIC_LIGHTS), self._known)
        is_first = self._before is None and not self.has_world
        return is_first and any(source not in self._spans for source in optional)

    def _missing(self, number: int) -> list[Source]:
        return [source for source in self._due(number) if source not in self.steps[number].parts]

    def _due(self, number: int) -> Iterator[Source]:
        """The last vehicle comes first: it is the likeliest to be missing, which ends a search."""
        step = self.steps[number]
        if not self.has_world:
            for source, (first, _) in reversed(self._spans.items()):
                topic, i = source
                view = step.parts.get((table.OBSTACLES, i)) if topic is table.ODOMETRY else None
                if first <= number and not (view and view.content.ego):
                    yield source
        elif world := step.world:
            yield from product((table.PLANNING, table.OBSTACLES), reversed(world.vehicles))
        else:
            yield table.WORLD, None

    def _is_waiting(self, number: int) -> bool:
        parts, instant = self.steps[number].parts, self.info.stamp(number)
        for source in self._due(number):
            part, (_, latest) = parts.get(source), self._spans.get(source, (0, -1))
            if part is None:
                if self.has_world or latest < number + _OVERTAKEN_BY:
                    return True
            elif latest <= number and not part.is_last_before(instant):
                return True
        return False

"""Turns messages, as they come, into scenarios of frames in order."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evita_ros.topics import decoding, table
from evita_ros.topics.events import Began, Ended, Event
from evita_ros.topics.facts import STEP_NS, MapData, ScenarioInfo
from evita_ros.topics.steps import Part, part_of
from evita_ros.topics.stream import Stream

PATIENCE = 5.0  # s; Fast DDS may take 3 s to notice a lost message and send it again
MOST_OPEN_STEPS = 600
REPEATED_BY_WORLD = (table.ODOMETRY, table.TRAFFIC_LIGHTS)
"""In a scenario that has a World, these add nothing."""
_MOST_OPEN_SCENARIOS = 200
_MOST_MAPS = 4
_LAST_STEP = 2**31
_MOST_UNPLACED = 8000


class Assembler:
    """Messages may come late, twice, out of order or never.

    A step is closed as soon as it is whole. If it is not, then after `patience` seconds of the
    caller's time `now`, or when too many others wait behind it. So a caller that gives no time,
    such as a bag's reader, gets a result that depends on the order of the messages alone.

    Attributes:
        drops: How many messages were "late" (or repeated after their step had closed),
            "repeated" or "invalid".
        last_invalid: What was wrong with the latest invalid one.
    """

    def __init__(self, patience: float = PATIENCE) -> None:
        self.drops = Counter[str]()
        self.last_invalid = ""
        self._patience = patience
        self._streams: dict[int, Stream] = {}
        self._maps: dict[str, MapData] = {}
        self._spare_map: MapData | None = None
        self._unplaced = deque[tuple[int, Any, float]](maxlen=_MOST_UNPLACED)
        self._run, self._closed, self._last_heard = "", -1, 0.0
        self._is_odometry_alone = False
        # Scenarios that ended in an error, and when: the latest, and the latest to begin again.
        self._failed: tuple[int, int] | None = None
        self._retried: tuple[int, int] | None = None

    @property
    def open_steps(self) -> int:
        return sum(len(stream.steps) for stream in self._streams.values())

    def add(self, name: str, message: Any, now: float = 0.0) -> list[Event]:
        """Takes a message by its topic's name; one that is not assembled is passed over."""
        topic, vehicle = table.find_topic(name) or (None, None)
        events: list[Event] = []
        try:
            if topic is table.MAP:
                self._add_map(message)
            elif topic is table.SPARE_MAP:
                self._spare_map = decoding.map_of(message)
            elif topic is table.SCENARIO:
                events += self._add_scenario(message, now)
            elif topic is table.ODOMETRY and vehicle is not None:
                self._add_odometry(vehicle, message, now)
            elif topic and topic in table.ASSEMBLED_TOPICS:
                part = part_of(topic, message, now)
                events += self._reopen_if_retried(message) + self._restart_if_anew(message, now)
                if stream := self._stream_of(message, now):
                    stream.add((topic, vehicle), message.step, part)
                elif topic is not table.TRAFFIC_LIGHTS:  # these may trail a World that had them
                    self.drops["late"] += 1
        except ValueError as error:
            self.refuse(name, error)
        return events + self.poll(now)

    def poll(self, now: float) -> list[Event]:
        """What is due by now. Call it often, as missing messages do not announce themselves."""
        heard_before = now - self._patience
        is_untold = not self._streams and self._closed < 0
        is_full = len(self._unplaced) == _MOST_UNPLACED
        if is_untold and self._unplaced and (is_full or self._unplaced[0][2] <= heard_before):
            self._begin_from_odometry()
        events: list[Event] = []
        while self._streams:
            stream = self._streams[min(self._streams)]
            is_crowded = (
                len(self._streams) > _MOST_OPEN_SCENARIOS or self.open_steps > MOST_OPEN_STEPS
            )
            if not stream.has_begun:
                is_overdue = is_crowded or is_full or stream.heard <= heard_before
                if not (self._is_introduced(stream) or is_overdue):
                    break
                events.append(self._begin(stream))
            events += stream.close_due(now, heard_before)
            is_superseded = stream.end is not None or len(self._streams) > 1
            is_given_up = is_crowded or (is_superseded and stream.heard <= heard_before)
            if stream.is_complete or (is_given_up and is_superseded and not stream.steps):
                events += self._finish(stream)
            elif is_crowded and stream.steps:
                events += stream.close_first()
            else:
                break
        return events

    def finish(self) -> list[Event]:
        """No more will come: closes all that is open."""
        if self._unplaced and not self._streams and self._closed < 0:
            self._begin_from_odometry()
        return [event for _, s in sorted(self._streams.items()) for event in self._finish(s)]

    def refuse(self, name: str, error: object) -> None:
        self.drops["invalid"] += 1
        self.last_invalid = f"{name}: {error}"

    def _add_map(self, message: Any) -> None:
        self._maps.pop(message.sha256, None)
        self._maps[message.sha256] = decoding.map_of(message)
        if len(self._maps) > _MOST_MAPS:
            del self._maps[next(iter(self._maps))]

    def _add_scenario(self, message: Any, now: float) -> list[Event]:
        info = decoding.info_of(message)
        events = self._reopen_if_retried(message) if info.run == self._run else []
        if self._run and info.run != self._run:
            events += self._restart()
        elif info.number not in self._streams or self._is_odometry_alone:
            events += self._restart_if_anew(message, now)
        self._run = info.run
        if stream := self._stream_of(message, now):
            if not stream.has_begun:
                stream.announce(info)
                self._place_odometry()
            if message.has_ended and stream.end is None:
                drives = decoding.drives_of(message)
                stream.end = Ended(info, message.step, True, drives, message.error)
                stream.heard = now
                if message.error:
                    self._failed = info.number, _stamp(message)
        return events

    def _reopen_if_retried(self, message: Any) -> list[Event]:
        """A scenario that has ended in an error may begin again, later on the clock."""
        number = message.scenario
        if not self._failed or number != self._failed[0] or _stamp(message) <= self._failed[1]:
            return []
        old = [stream for each, stream in sorted(self._streams.items()) if each <= number]
        events = [event for stream in old for event in self._finish(stream)]
        self._closed, self._failed, self._retried = number - 1, None, self._failed
        return events

    def _restart_if_anew(self, message: Any, now: float) -> list[Event]:
        """A step 0 that is long past, after a silence, is a source that has started again."""
        stream = self._streams.get(message.scenario)
        is_past = message.scenario <= self._closed or bool(stream and stream.next_step)
        is_anew = is_past and not message.step and now - self._last_heard > self._patience
        return self._restart() if is_anew or self._is_odometry_alone else []

    def _restart(self) -> list[Event]:
        """What has not been announced yet may be the new run's, and stays."""
        old = [s for _, s in sorted(self._streams.items()) if s.has_begun or s.info.run]
        events = [event for stream in old for event in self._finish(stream)]
        self._run, self._closed, self._is_odometry_alone = "", -1, False
        self._failed = self._retried = None
        return events

    def _stream_of(self, message: Any, now: float) -> Stream | None:
        number = message.scenario
        current = self._streams[min(self._streams)] if self._streams else None
        self._last_heard = now
        if self._retried and number == self._retried[0] and _stamp(message) <= self._retried[1]:
            return None  # a straggler of the abandoned try
        if number <= self._closed or (
            current and current.has_begun and number < min(self._streams)
        ):
            return None
        if number not in self._streams:
            start = _stamp(message) - message.step * STEP_NS
            self._streams[number] = Stream(
                ScenarioInfo(number=number, start=start), now, self.drops
            )
        return self._streams[number]

    def _add_odometry(self, vehicle: int, message: Any, now: float) -> None:
        stamp = _stamp(message)
        begun = [s for s in self._streams.values() if s.info.start <= stamp + STEP_NS // 2]
        stream = max(begun, key=lambda s: s.info.start, default=None)
        if stream is None or not (stream.has_begun or stream.info.run):
            self._unplaced.append((vehicle, message, now))
        elif not stream.has_world:
            step = (stamp - stream.info.start + STEP_NS // 2) // STEP_NS
            if step > _LAST_STEP:
                raise ValueError("its stamp is years after the scenario's start")
            early = stream.info.stamp(step) - stamp
            state = decoding.state_from_odometry(message, vehicle, early / 1e9)
            part = Part(state, -abs(early), stamp, early <= 0, now)
            stream.add((table.ODOMETRY, vehicle), step, part)

    def _place_odometry(self) -> None:
        """Odometry names no step, so it waits until a scenario's start is settled."""
        for _ in range(len(self._unplaced)):
            vehicle, message, heard = self._unplaced.popleft()
            stamp = _stamp(message)
            if any(s.info.start <= stamp + STEP_NS // 2 for s in self._streams.values()):
                try:
                    self._add_odometry(vehicle, message, heard)
                except ValueError as error:
                    self.refuse(table.ODOMETRY.name(vehicle), error)

    def _begin_from_odometry(self) -> None:
        start = min(_stamp(each[1]) for each in self._unplaced)
        self._streams[0] = Stream(
            ScenarioInfo(number=0, start=start), self._unplaced[0][2], self.drops
        )
        self._streams[0].heard -= self._patience
        self._is_odometry_alone = True

    def _is_introduced(self, stream: Stream) -> bool:
        info = stream.info
        return bool(info.run) and (not info.map_sha256 or info.map_sha256 in self._maps)

    def _begin(self, stream: Stream) -> Began:
        stream.has_begun = True
        self._place_odometry()
        if stream.info.run:
            named = stream.info.map_sha256
            return Began(stream.info, self._maps.get(named) if named else self._spare_map)
        stream.info = replace(stream.info, has_world=stream.has_world)
        return Began(stream.info, next(reversed(self._maps.values()), self._spare_map))

    def _finish(self, stream: Stream) -> Iterator[Event]:
        if not stream.has_begun:
            yield self._begin(stream)
        yield from stream.finish()
        self._closed = stream.info.number
        del self._streams[stream.info.number]


def _stamp(message: Any) -> int:
    return decoding.nanoseconds(message.header.stamp)

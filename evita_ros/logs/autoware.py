"""Autoware's bags as logs. The recording vehicles count from 1, in the order given."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import apollo_bridge as apollo
from apollo_bridge.drive.model import Colour
from apollo_bridge.drive.plans import PlanMessage
from apollo_bridge.drive.reading import COLOURS, MAX_RECORDS, drives_of
from apollo_bridge.drive.samples import Samples
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.drive.timeline import MAX_DROPOUT, observe
from apollo_bridge.record.remarks import RecordRemark, notes_of
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Channel
from evita_ros.logs.bags.messages import our_name, unused_rules
from evita_ros.logs.bags.outline import outline_of
from evita_ros.logs.bags.parts import bag_at
from evita_ros.logs.bags.reader import payload, read_entries
from evita_ros.logs.drives.as_log import Stack, as_input_error, logs_of
from evita_ros.logs.log import Log, LogFormat, Parts, ReadingSettings
from evita_ros.topics import table
from evita_ros.topics.autoware import names
from evita_ros.topics.autoware.car import NO_OPERATION_MODE, REQUEST, Car, autoware_shape, lacks_of
from evita_ros.topics.autoware.objects import shown

_MODE = f"{names.OPERATION_MODE.name} or {names.CONTROL_MODE.name}"
_VECTOR_MAP = "/map/vector_map"


def is_autoware(parts: Parts, remap: Mapping[str, str]) -> bool:
    """A bag that also has our vehicles' topics, by remapping or not, is ours."""
    types = _types(parts, remap)
    if any(found and found[1] is not None for found in map(table.find_topic, types)):
        return False
    sources = (names.source_of(*topic) for topic in types.items())
    return bool(_namespaces(types)) or any(source and source.is_readable for source in sources)


def _types(parts: Parts, remap: Mapping[str, str]) -> dict[str, str]:
    return {our_name(name, remap): kind for name, kind in outline_of(parts).types.items()}


def _namespaces(types: Mapping[str, str]) -> list[str]:
    """Of a bag's cars. Beside one with no namespace, the others are taken for copies of it."""
    found = sorted(one for one in map(names.namespace_of, types) if one is not None)
    return [""] if "" in found else found


class _Samples(Samples):
    """Of one car, as its `Log`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, [_MODE, REQUEST, *(role.name for role in names.ROLES)])
        self.part = path
        self._latest: float | None = None

    def lose(self, part: Path, cause: str) -> None:
        self.remarks.add_whole(RecordRemark.LOST_MESSAGES, file=part, cause=cause)

    def note(self, text: str) -> None:
        self.remarks.add_whole(RecordRemark.DAMAGE, file=self.path, cause=text)

    def add_pose(self, time: float, centre: Sighting) -> None:
        if self._latest is not None and time < self._latest - MAX_DROPOUT:
            self.lose(self.part, "its clock goes back, so two runs may be mixed; split the bag")
        self._latest = time
        self.poses.add(centre, time)
        self.scene_times.append(time)
        self.part_times.setdefault(self.part, time)

    def add_objects(self, time: float, seen: Mapping[int, Sighting]) -> None:
        for uuid, one in seen.items():
            self.obstacles[uuid].add(one, time)

    def add_colours(self, time: float, colours: Mapping[str, Colour]) -> None:
        for light, colour in colours.items():
            observe(self.colours[light], COLOURS.index(colour), time)

    def add_plan(self, plan: PlanMessage) -> None:
        self.plans.append(plan)

    def add_mode(self, time: float, *, is_manual: bool) -> None:
        observe(self.manual_driving, int(is_manual), time)

    def add_routing(self, time: float, lanes: tuple[str, ...] | None, end: float | None) -> None:
        self.routings.append((time, lanes, end))

    def count(self, time: float, name: str) -> None:
        self.times[name].append(time)
        if name in (names.OPERATION_MODE.name, names.CONTROL_MODE.name):
            self.times[_MODE].append(time)


def _lacks(recordings: Sequence[apollo.Recording]) -> dict[Need, str]:
    return lacks_of({name for one in recordings for name, n in one.message_counts.items() if n})


_AUTOWARE = Stack(
    pose=names.POSE.name,
    mode=_MODE,
    planning=names.TRAJECTORY.name,
    obstacles=names.OBJECTS.name,
    lights=names.LIGHTS.name,
    map_format="Lanelet2",
    lacks=_lacks,
    is_numbered=True,
    shown_id=shown,
)


def read_bags(
    bags: Sequence[Parts], road: RoadMap | None, settings: ReadingSettings
) -> Iterator[Log]:
    shape = autoware_shape(settings)
    fleets = [_namespaces(_types(parts, settings.remap)) or [""] for parts in bags]
    count = sum(map(len, fleets))
    for parts, fleet in zip(bags, fleets, strict=True):
        if count > MAX_RECORDS:
            raise InputError(f"{parts[0]}: is of {count:,} vehicles; the limit is {MAX_RECORDS}")
        if fleet[1:] and bags[1:]:
            raise InputError(f"{parts[0]}: has several vehicles, so it cannot be joined to others")
    new_car = functools.partial(Car, road=road, shape=shape, is_alone=count == 1)
    samples: list[_Samples] = []
    for parts, fleet in zip(bags, fleets, strict=True):
        logs = {namespace: _Samples(parts[0]) for namespace in fleet}
        _read(parts, {name: (new_car(log), log) for name, log in logs.items()}, settings.remap)
        first = logs[fleet[0]]
        if road is None and f"{fleet[0]}{_VECTOR_MAP}" in _types(parts, settings.remap):
            first.note(f"its {_VECTOR_MAP} is not read; give the Lanelet2 file as the map")
        if fleet[1:]:
            first.note(", ".join(f"vehicle {i} is {name}" for i, name in enumerate(fleet, 1)))
        samples += logs.values()
    with as_input_error():
        drives = drives_of(samples, None, shape)
    yield from logs_of(drives, road, settings, _AUTOWARE)


def _read(
    parts: Parts, fleet: Mapping[str, tuple[Car, _Samples]], remap: Mapping[str, str]
) -> None:
    _, first = next(iter(fleet.values()))

    @functools.cache
    def reader_of(channel: Channel) -> tuple[Car, _Samples, names.Source] | None:
        name, kind = our_name(channel.topic, remap), channel.type_name
        for namespace, (car, log) in fleet.items():
            if (source := names.source_of(name, kind, namespace)) and source.is_readable:
                return car, log, source
            if source:
                log.note(f"{channel.topic} was passed over: it has {kind}, which is not known")
        return None

    for part, entry in read_entries(parts, first.lose, lambda channel: bool(reader_of(channel))):
        if reader := reader_of(entry.channel):
            car, log, source = reader
            log.part = part
            try:
                car.hear(source, payload(entry), entry.time / 1e9)
            except ValueError as error:
                car.unusable[source.name, f"it is {error}"] += 1
    for text in unused_rules(outline_of(parts).types, remap):
        first.note(text)
    for namespace, (car, log) in fleet.items():
        _conclude(namespace, car, log)


def _conclude(namespace: str, car: Car, log: _Samples) -> None:
    for (name, cause), count in car.unusable.items():
        log.lose(log.path, f"lost: {count:,} of the messages on {name}, as {cause}")
    if not log.scene_times:
        causes = "".join(f"; {note}" for note in notes_of(log.remarks.all()))
        raise InputError(
            f"{log.path}: has no usable message on {namespace}{names.POSE.name}, "
            f"which every check needs{causes}"
        )
    if log.times[names.TRAJECTORY.name] and not log.times[names.FACTORS.name]:
        log.note(f"with no {names.FACTORS.name}, an interaction's element is the nearest one")
    if log.times[names.TRAJECTORY.name] and not log.times[names.OPERATION_MODE.name]:
        log.note(NO_OPERATION_MODE)
    if car.refusals:
        log.note(
            f"{car.refusals:,} of its requests for a route failed while Autoware was not known "
            "to be engaged, which is no finding"
        )


def time_span(parts: Parts) -> tuple[float, float]:
    if (span := outline_of(parts).span) is None:
        raise InputError(f"{parts[0]}: has no message")
    return span[0] / 1e9, span[1] / 1e9


AUTOWARE_BAGS = LogFormat(
    find=lambda _: [],  # they are found as bags, and then told from ours by `is_autoware`
    parts_of=bag_at,
    time_span=time_span,
    read=read_bags,
    has_thresholds=True,
)

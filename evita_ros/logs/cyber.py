"""Apollo's Cyber records as logs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import apollo_bridge as apollo
from apollo_bridge.schema import channels
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.logs.drives.as_log import Stack, as_input_error, logs_of
from evita_ros.logs.log import Log, LogFormat, Parts, ReadingSettings
from evita_ros.simulation.apollo.states import shape_of


def _lacks(recordings: Sequence[apollo.Recording]) -> dict[Need, str]:
    tasks = (plan.task for recording in recordings for plan in recording.plans)
    if any(one.routings for one in recordings) or any(task != "not_ready" for task in tasks):
        return {}
    return {Need.ROUTING: channels.ROUTING_RESPONSE}


_APOLLO = Stack(
    pose=channels.POSE,
    mode=channels.CHASSIS,
    planning=channels.PLANNING,
    obstacles=channels.OBSTACLES,
    lights=channels.TRAFFIC_LIGHTS,
    map_format="Apollo",
    lacks=_lacks,
)


def read_records(
    records: Sequence[Parts], road: RoadMap | None, settings: ReadingSettings
) -> Iterator[Log]:
    with as_input_error():
        drives = apollo.read_drives([parts[0] for parts in records], vehicle=shape_of(settings))
    yield from logs_of(drives, road, settings, _APOLLO)


def _parts_of(path: Path) -> Parts:
    with as_input_error():
        return apollo.RecordReader(path).parts


def _time_span(parts: Parts) -> tuple[float, float]:
    with as_input_error():
        return apollo.RecordReader(parts[0]).time_span()


CYBER_RECORDS = LogFormat(
    find=apollo.find_records,
    parts_of=_parts_of,
    time_span=_time_span,
    read=read_records,
)

"""The camera, LiDAR and radar topics of ROS 2 bags, each as one stream."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Channel, Entry
from evita_ros.logs.bags.messages import UNDECODABLE
from evita_ros.logs.bags.reader import first_entries, payload, read_entries
from evita_ros.logs.bags.unpacking import TooLargeError
from evita_ros.logs.log import Parts
from evita_ros.metamorphic.inputs.opening import refusing
from evita_ros.metamorphic.inputs.radar_points import sensor_types
from evita_ros.metamorphic.inputs.sensor_messages import (
    TYPES,
    decoded,
    is_depth,
    sensor_of,
    time_of,
)
from evita_ros.metamorphic.instant import Part
from evita_ros.metamorphic.samples import Frame, Source

_MOST_FAILURES_IN_A_ROW = 10
_DEPTH = "holds depth images, to which no change of light or weather applies"
_OTHER_SENSOR_TYPES = frozenset(
    {"LaserScan", "MultiEchoLaserScan", "PointCloud", "CompressedPointCloud2", "CustomMsg"}
    | {"VelodyneScan", "PandarScan", "CompressedVideo", "FFMPEGPacket"}
)

PassOver: TypeAlias = Callable[[str, str], None]
"""Takes a name, and why it is no source."""


class BagTopics:
    """Picks the wanted topics from one bag after another; with none named, all but depth images."""

    def __init__(self, wanted: Sequence[str], pass_over: PassOver) -> None:
        self._pass_over = pass_over
        self._wanted = {absolute(topic) for topic in wanted}
        self._seen: set[str] = set()
        self._unreadable: list[str] = []

    def sources(self, name: str, parts: Parts, conditions: tuple[Path, ...]) -> Iterator[Source]:
        losses = Losses()
        firsts: dict[str, Entry] = {}
        unread: dict[str, str] = {}

        def is_read(channel: Channel) -> bool:
            if (kind := channel.type_name.rpartition("/")[2]) in _OTHER_SENSOR_TYPES:
                unread[absolute(channel.topic)] = f"{kind} messages are not read"
            return channel.type_name in TYPES

        with contextlib.suppress(InputError):  # the causes have been noted
            for entry in first_entries(parts, losses.note, is_read):
                firsts.setdefault(absolute(entry.channel.topic), entry)
        self._seen.update(firsts)
        sources = []
        for topic, entry in sorted(firsts.items()):
            sensor, has_depths = _kind_of(entry)
            if topic in self._wanted or not (self._wanted or has_depths):
                frames = functools.partial(_frames, parts, topic, sensor)
                read = refusing(_DEPTH) if has_depths else frames
                sources.append(Source(f"{name}:{topic}", sensor, True, read, conditions))
            elif has_depths:
                unread[topic] = f"it {_DEPTH}"
        for topic in () if self._wanted else sorted(unread):
            self._pass_over(f"{name}:{topic}", unread[topic])
        if losses.texts and not sources:  # what was lost may have held one
            self._unreadable.append(str(losses))
            sources.append(Source(name, "camera", True, refusing(str(losses)), conditions))
        yield from sources

    def check_all_were_found(self, path: Path) -> None:
        if missing := sorted(self._wanted - self._seen):
            have = f"there are {', '.join(sorted(self._seen))}" if self._seen else "there are none"
            lack = f"{path}: no bag has pictures or point clouds on {', '.join(missing)}"
            lack += did_you_mean(missing[0], self._seen)
            raise InputError("; ".join([lack, have, *self._unreadable[:1]]))


class Losses:
    def __init__(self) -> None:
        self.texts: list[str] = []

    def note(self, part: Path, text: str) -> None:
        self.texts.append(f"{part.name}: {text}")

    def __str__(self) -> str:
        more = len(self.texts) - 1
        return f"{self.texts[0]} (and {more:,} more)" if more > 0 else self.texts[0]


def _frames(parts: Parts, topic: str, sensor: Part) -> Iterator[Frame]:
    """A bad message costs only itself: its number is left out, and the error waits for the end."""

    def is_wanted(channel: Channel) -> bool:
        return absolute(channel.topic) == topic and channel.type_name in TYPES

    losses, num_in_a_row = Losses(), 0
    for number, (_, entry) in enumerate(read_entries(parts, losses.note, is_wanted)):
        try:
            message = message_of(entry)
            data = decoded(message, sensor)
        except InputError as error:
            losses.texts.append(f"frame {number}: {error}")
            num_in_a_row += 1
            if num_in_a_row == _MOST_FAILURES_IN_A_ROW:
                raise InputError(f"{losses}; not read beyond frame {number}") from error
        else:
            num_in_a_row = 0
            yield Frame(number, data, time_of(message, entry))
    if losses.texts:
        raise InputError(str(losses))


def message_of(entry: Entry) -> Any:
    """These types have had the same fields in every release of ROS 2."""
    try:
        return sensor_types().deserialize_cdr(payload(entry), entry.channel.type_name)
    except TooLargeError as error:
        raise InputError(f"is {error}") from error
    except UNDECODABLE as error:
        raise InputError(f"is not a whole {entry.channel.type_name}") from error


def _kind_of(entry: Entry) -> tuple[Part, bool]:
    """The sensor, and whether it gives depth images. If the message is damaged, its type tells."""
    try:
        message = message_of(entry)
    except InputError:
        kind = entry.channel.type_name
        return "camera" if "Image" in kind else "radar" if "Radar" in kind else "lidar", False
    return sensor_of(message, entry.channel.topic), is_depth(message)


def absolute(topic: str) -> str:
    return f"/{topic.lstrip('/')}"

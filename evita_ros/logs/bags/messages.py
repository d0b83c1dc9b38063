"""Our messages in a bag: described for its writer, and picked out and decoded for its reader."""

import functools
import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from evita_ros.errors import InputError
from evita_ros.logs.bags.entries import Channel
from evita_ros.logs.bags.reader import payload, read_entries
from evita_ros.logs.bags.unpacking import TooLargeError
from evita_ros.logs.log import Parts
from evita_ros.share import share_folder
from evita_ros.topics import table
from evita_ros.topics.autoware.names import POSE
from evita_ros.topics.typestore import typestore

# rosbags asserts on a sequence that is longer than its bound.
UNDECODABLE = (SerdeError, TypesysError, ValueError, LookupError, AssertionError, struct.error)
_MOST_NAMED = 6
_NEXT_TYPE = f"{'=' * 80}\nMSG: "


class Heard(NamedTuple):
    """A message by our name for its topic, with when it was received, in nanoseconds."""

    part: Path
    time: int
    name: str
    message: Any


@functools.cache
def channel_for(name: str, type_name: str) -> Channel:
    return Channel(
        topic=name,
        type_name=type_name,
        definition=_definition(type_name),
        type_hash=typestore().hash_rihs01(type_name),
    )


@functools.cache
def _definition(type_name: str) -> str:
    """The type and all that it uses. Ours keep their comments, which give the units."""
    generated, _ = typestore().generate_msgdef(type_name, ros_version=2)
    sections = []
    for section in f"{type_name}\n{generated}".split(_NEXT_TYPE):
        name, _, text = section.partition("\n")
        if name.startswith("evita_ros/"):
            file = share_folder() / "msg" / f"{name.rpartition('/')[2]}.msg"
            text = file.read_text(encoding="utf-8")
        sections.append(f"{name}\n{text}")
    return _NEXT_TYPE.join(sections).partition("\n")[2]


def remapped(name: str, remap: Mapping[str, str]) -> str:
    """A rule applies to a topic, or to all in a namespace. The longest one that fits wins."""
    for theirs in sorted(remap, key=len, reverse=True):
        prefix = theirs.rstrip("/")
        if name == prefix or name.startswith(f"{prefix}/"):
            return remap[theirs].rstrip("/") + name.removeprefix(prefix)
    return name


def our_name(topic: str, remap: Mapping[str, str]) -> str:
    return remapped(f"/{topic.lstrip('/')}", remap)


def unused_rules(topics: Collection[str], remap: Mapping[str, str]) -> Iterator[str]:
    for theirs in remap:
        if all(our_name(topic, {theirs: "/?"}) == our_name(topic, {}) for topic in topics):
            yield f"has no topic {theirs} to remap"


def read_messages(
    parts: Parts,
    remap: Mapping[str, str],
    note: Callable[[Path, str], None],
    scenario: int | None = None,
) -> Iterator[Heard]:
    """Those that the analysis is made from. With `scenario`, most others are not even decoded."""
    known: dict[Channel, tuple[str, table.Topic | None]] = {}
    lost = Counter[tuple[str, str]]()
    is_reached = scenario is None
    for part, entry in read_entries(parts, note):
        channel = entry.channel
        if channel not in known:
            name = our_name(channel.topic, remap)
            known[channel] = name, _assembled_topic(name, channel, functools.partial(note, part))
        name, topic = known[channel]
        if topic is None or (topic is table.ODOMETRY and not is_reached and scenario):
            continue
        try:
            data = payload(entry)
            if scenario is not None and topic not in (table.MAP, table.SPARE_MAP, table.ODOMETRY):
                if _scenario_in(data) != scenario:
                    continue
                is_reached = True
            message = _types_of(channel).deserialize_cdr(data, channel.type_name)
        except TooLargeError as error:
            lost[channel.topic, f"are {error}"] += 1
        except UNDECODABLE:
            lost[channel.topic, "could not be decoded"] += 1
        else:
            yield Heard(part, entry.time, name, message)
    for (name, cause), count in lost.items():
        note(parts[0], f"{count:,} of the messages on {name} {cause}")
    names = {our_name(channel.topic, {}) for channel in known}
    for text in unused_rules(names, remap):
        note(parts[0], text)
    if names and not any(topic for _, topic in known.values()):
        some = ", ".join(sorted(names)[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
        raise InputError(
            f"{parts[0]}: has no topic such as /av1/odometry or /av1/planning with our type, nor "
            f"Autoware's {POSE.name}, only {some}; "
            "other names need remapping, such as /car_a:=/av1"
        )


def _assembled_topic(
    name: str, channel: Channel, note: Callable[[str], None]
) -> table.Topic | None:
    topic, _ = table.find_topic(name) or (None, None)
    if topic is None or topic not in table.ASSEMBLED_TOPICS:
        return None
    if channel.type_name != topic.type:
        note(f"{channel.topic} was passed over: it has {channel.type_name}, not {topic.type}")
        return None
    return topic


def _scenario_in(data: bytes) -> int:
    """Our messages begin with a header, whose last field is a string, and then the scenario."""
    order = "<" if data[1] else ">"
    (length,) = struct.unpack_from(f"{order}I", data, 12)
    return int(struct.unpack_from(f"{order}I", data, 16 + length + -length % 4)[0])


@functools.lru_cache(maxsize=1024)
def _types_of(channel: Channel) -> Typestore:
    """A type that has changed since the bag was made is decoded by the bag's own definition."""
    ours = channel_for(channel.topic, channel.type_name)
    if not channel.definition or channel.type_hash == ours.type_hash:
        return typestore()
    return _own_types(channel.type_name, channel.definition)


@functools.lru_cache(maxsize=32)
def _own_types(type_name: str, definition: str) -> Typestore:
    try:
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(definition, type_name))
        store.get_msgdef(type_name)
    except (TypesysError, KeyError):
        return typestore()
    return store

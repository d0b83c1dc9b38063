"""Write a bag as rosbag2 does: a folder with an MCAP file and its metadata.yaml."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import yaml
from mcap.writer import Writer

from evita_ros.errors import DiskFullError, InputError, SetupError
from evita_ros.files.whole_file import by_its_name, write_whole, writing_to
from evita_ros.logs.bags.entries import Channel
from evita_ros.logs.bags.parts import METADATA_FILE, METADATA_KEY

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_METADATA_VERSION = 9  # Jazzy's


def _as_yaml(content: object) -> str:
    return yaml.dump(content, Dumper=_DUMPER, sort_keys=False, allow_unicode=True)


def _offered_qos(*, is_latched: bool) -> list[dict[str, object]]:
    """`ros2 bag play` offers this again, and needs every key."""

    def for_ever() -> dict[str, int]:  # a new one each time, or YAML would use anchors
        return {"sec": 9223372036, "nsec": 854775807}

    return [
        {
            "history": "keep_last",
            "depth": 10,
            "reliability": "reliable",
            "durability": "transient_local" if is_latched else "volatile",
            "deadline": for_ever(),
            "lifespan": for_ever(),
            "liveliness": "automatic",
            "liveliness_lease_duration": for_ever(),
            "avoid_ros_namespace_conventions": False,
        }
    ]


class BagWriter:
    """Writes the MCAP file `file_name` to `stream`. A kill loses only what came after `flush`."""

    def __init__(self, stream: IO[bytes], file_name: str) -> None:
        self._file_name = file_name
        self._mcap = Writer(stream)
        self._schema_ids: dict[str, int] = {}
        self._channel_ids: dict[str, int] = {}
        self._topics: dict[str, dict[str, object]] = {}
        self._counts = Counter[str]()
        self._first_time = self._last_time = 0
        self._mcap.start(profile="ros2", library="evita_ros")
        self._embed_metadata()

    def __contains__(self, topic: str) -> bool:
        return topic in self._topics

    @property
    def num_messages(self) -> int:
        return self._counts.total()

    def add_channel(self, channel: Channel, *, is_latched: bool) -> None:
        if channel.type_name not in self._schema_ids:
            self._schema_ids[channel.type_name] = self._mcap.register_schema(
                channel.type_name, "ros2msg", channel.definition.encode()
            )
        qos = _offered_qos(is_latched=is_latched)
        self._channel_ids[channel.topic] = self._mcap.register_channel(
            channel.topic,
            "cdr",
            self._schema_ids[channel.type_name],
            {"offered_qos_profiles": _as_yaml(qos), "topic_type_hash": channel.type_hash},
        )
        self._topics[channel.topic] = {
            "name": channel.topic,
            "type": channel.type_name,
            "serialization_format": "cdr",
            "offered_qos_profiles": qos,
            "type_description_hash": channel.type_hash,
        }

    def write(self, topic: str, data: bytes, time: int) -> None:
        """The times are in nanoseconds, and need not be in order."""
        self._first_time = min(self._first_time, time) if self._counts else time
        self._last_time = max(self._last_time, time)
        self._counts[topic] += 1
        self._mcap.add_message(self._channel_ids[topic], time, data, publish_time=time)

    def flush(self) -> None:
        self._mcap.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self.flush()
        self._embed_metadata()
        self._mcap.finish()  # type: ignore[no-untyped-call]

    def metadata_file(self) -> bytes:
        return _as_yaml({METADATA_KEY: self._metadata()}).encode()

    def _embed_metadata(self) -> None:
        self._mcap.add_metadata("rosbag2", {"serialized_metadata": _as_yaml(self._metadata())})

    def _metadata(self) -> dict[str, Any]:
        def extent() -> dict[str, object]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first_time},
                "duration": {"nanoseconds": self._last_time - self._first_time},
                "message_count": self.num_messages,
            }

        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": self._counts[name]}
                for name, topic in self._topics.items()
            ],
            "compression_format": "",  # the chunks are compressed, which is MCAP's own affair
            "compression_mode": "",
            "relative_file_paths": [self._file_name],
            "files": [{"path": self._file_name, **extent()}],
            "custom_data": {},
            "ros_distro": "",
        }


def mcap_name(bag_name: str) -> str:
    return f"{bag_name}_0.mcap"


class BagFolder(BagWriter):
    """Keeps metadata.yaml up to date, so that the folder of a killed recorder is still a bag."""

    def __init__(self, stream: IO[bytes], path: Path, made: Sequence[Path]) -> None:
        super().__init__(stream, path.name)
        self._folder, self._made = path.parent, made
        self._num_described = -1

    def flush(self) -> None:
        super().flush()
        if self._num_described != self.num_messages:
            self._num_described = self.num_messages
            write_whole(self._folder / METADATA_FILE, self.metadata_file(), by_its_name)

    def discard(self) -> None:
        """Removes the finished bag, and the folders that were made for it if they are empty."""
        _remove(self._folder / self._file_name, self._made)


def _remove(mcap: Path, made: Sequence[Path]) -> None:
    with contextlib.suppress(OSError):
        for path in (mcap, mcap.with_name(METADATA_FILE)):
            path.unlink(missing_ok=True)
        for folder in made:
            folder.rmdir()


@contextlib.contextmanager
def new_bag(folder: Path) -> Iterator[BagFolder]:
    """The bag is finished also if an exception ends the block."""
    path = folder / mcap_name(folder.resolve().name)
    with writing_to(folder):
        made = [each for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} already exists and is never overwritten")
        stream = path.open("xb")
    bag = None
    try:
        with stream:
            bag = BagFolder(stream, path, made)
            bag.flush()
            try:
                yield bag
            finally:
                bag.finish()
    except (OSError, DiskFullError) as error:
        if not (bag and bag.num_messages):  # or the stump would block the next try
            _remove(path, made)
        raise SetupError(f"{folder}: the recording could not go on: {error}") from error

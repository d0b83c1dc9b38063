"""Read a file of rosbag2's sqlite3 storage, of any schema version, in the order of time."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.logs.bags import unpacking
from evita_ros.logs.bags.entries import Channel, Entry, Outline, Wanted

MAGIC = b"SQLite format 3\0"


def sqlite_entries(
    path: Path, note: Callable[[str], None], wanted: Wanted, *, only_first: bool
) -> Iterator[Entry]:
    """`note` is told what was lost."""
    count = 0
    try:
        with _opened(path) as database:
            channels = {i: channel for i, channel in _channels(database).items() if wanted(channel)}
            order = "LIMIT 1" if only_first else "ORDER BY timestamp, id"
            for topics in [[i] for i in channels] if only_first else [list(channels)]:
                among = f"topic_id IN ({', '.join('?' * len(topics))})"
                query = f"SELECT timestamp, topic_id, data FROM messages WHERE {among} {order}"
                for time, topic, data in database.execute(query, topics):
                    count += 1
                    yield Entry(time, channels[topic], data)
    except sqlite3.Error as error:
        cause = str(error)
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
            cause = f"a message is {unpacking.TooLargeError(unpacking.LARGEST_ITEM)}"
        if not count:
            raise InputError(f"cannot be read as a bag: {cause}") from error
        note(f"damaged; lost: all after its first {count:,} messages ({cause})")


def sqlite_outline(path: Path) -> Outline:
    types, span = {}, None
    with contextlib.suppress(sqlite3.Error), _opened(path) as database:
        types = {channel.topic: channel.type_name for channel in _channels(database).values()}
        # Each by itself comes from the index.
        query = (
            "SELECT (SELECT min(timestamp) FROM messages), (SELECT max(timestamp) FROM messages)"
        )
        first, last = database.execute(query).fetchone()
        span = (first, last) if isinstance(first, int) and isinstance(last, int) else None
    return Outline(types, span)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # A killed recorder can leave its last messages in the write-ahead log, which `immutable` would
    # pass over. Without `immutable`, a bag on a read-only disk may not open.
    has_log = path.with_name(f"{path.name}-wal").exists()
    uri = f"{path.absolute().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, unpacking.LARGEST_ITEM)
        # Nothing is written; this lets SQLite open a file that is shorter than it says.
        database.execute("PRAGMA writable_schema = ON")
        yield database


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    with contextlib.suppress(sqlite3.OperationalError):  # bags before Iron have no such table
        query = (
            "SELECT topic_type, encoded_message_definition, type_description_hash "
            "FROM message_definitions WHERE encoding = 'ros2msg'"
        )
        definitions = {name: rest for name, *rest in database.execute(query)}
    channels = {}
    # SQLite gives whatever type a damaged row seems to have.
    query = "SELECT id, name, type FROM topics WHERE typeof(name) = 'text'"
    for number, topic, type_name in database.execute(query):
        definition, type_hash = definitions.get(type_name, ("", ""))
        channels[number] = Channel(
            topic=topic, type_name=type_name, definition=definition, type_hash=type_hash
        )
    return channels

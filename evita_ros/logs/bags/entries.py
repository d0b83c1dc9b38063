"""What a bag holds, whichever way it is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True, kw_only=True)
class Channel:
    """A topic in a bag. Old bags have neither a `definition`, in ros2msg, nor a `type_hash`."""

    topic: str
    type_name: str
    definition: str = ""
    type_hash: str = ""


Wanted = Callable[[Channel], bool]


class Entry(NamedTuple):
    """One serialized message, and when it was received, in nanoseconds."""

    time: int
    channel: Channel
    data: bytes


class Outline(NamedTuple):
    """Each topic's type, and when the first and the last message were received, in nanoseconds."""

    types: dict[str, str]
    span: tuple[int, int] | None

"""What a bag has and when it was recorded, found without reading it through."""

from collections.abc import Sequence
from typing import Any

from evita_ros.logs.bags.entries import Outline
from evita_ros.logs.bags.parts import metadata_of
from evita_ros.logs.bags.reader import outline_of_part
from evita_ros.logs.log import Parts


def outline_of(parts: Parts) -> Outline:
    """Of what can be read. A bag's reader tells what is wrong with the rest."""
    try:
        return _as_stated(metadata_of(parts))
    except (LookupError, TypeError, ValueError, OverflowError):
        return _joined([outline_of_part(part) for part in dict.fromkeys((parts[0], parts[-1]))])


def _as_stated(metadata: Any) -> Outline:
    first = int(metadata["starting_time"]["nanoseconds_since_epoch"])
    topics = (one["topic_metadata"] for one in metadata["topics_with_message_count"])
    return Outline(
        {str(topic["name"]): str(topic["type"]) for topic in topics},
        (first, first + int(metadata["duration"]["nanoseconds"])),
    )


def _joined(outlines: Sequence[Outline]) -> Outline:
    times = [time for one in outlines for time in one.span or ()]
    return Outline(
        {name: kind for one in outlines for name, kind in one.types.items()},
        (min(times), max(times)) if times else None,
    )

"""What a check cannot do without, and why one was not judged."""

from dataclasses import dataclass
from enum import Enum
from typing import Annotated, TypeAlias

from pydantic import PlainSerializer, PlainValidator


class Need(Enum):
    """The name is the code that is stored. The value tells people that it is missing."""

    VEHICLES = "no vehicle to judge"
    DRIVING = "no vehicle was whole and on the road"
    TWO_VEHICLES = "never two judged vehicles at once"
    OTHERS = "no perception, and never two judged vehicles at once"
    PERCEPTION = "no perception"
    MOTION = "no vehicle was seen for 0.5 s on end"
    TRUE_MOTION = "most of the poses jump, or contradict the reported speed"
    PLANS = "no plans"
    ROUTING = "no answer to a request for a route"
    EMERGENCIES = "no word of whether there is an emergency"
    LIGHT_COLOURS = "no light's colour is known"
    MAP = "no map"
    LIGHTS = "the map has no lights"
    STOP_SIGNS = "the map has no stop signs"
    POSTED_LIMITS = "the map posts no speed limits"
    PARALLEL_LANES = "the map has no lanes side by side"
    JUNCTIONS = "the map has no junctions"


_NOTHING_TO_VIOLATE = frozenset(
    {
        Need.TWO_VEHICLES,
        Need.LIGHTS,
        Need.STOP_SIGNS,
        Need.POSTED_LIMITS,
        Need.PARALLEL_LANES,
        Need.JUNCTIONS,
    }
)


@dataclass(frozen=True, slots=True)
class Lack:
    """Why a check was not judged: a need that was not met, or else the `channels` a log lacks."""

    need: Need | None = None
    channels: tuple[str, ...] = ()

    @property
    def is_harmless(self) -> bool:
        """Whether the failure could not have happened. Otherwise it would have gone unseen."""
        return self.need in _NOTHING_TO_VIOLATE

    def __str__(self) -> str:
        return self.need.value if self.need else f"needs {' and '.join(self.channels)}"


def _stored(lack: Lack) -> str | list[str]:
    return lack.need.name if lack.need else list(lack.channels)


def _read(stored: object) -> Lack:
    if isinstance(stored, Lack):
        return stored
    if isinstance(stored, list):
        return Lack(channels=tuple(map(str, stored)))
    if (text := str(stored)) in Need.__members__:
        return Lack(Need[text])
    # Release 0.1.0 stored the sentence.
    if text.startswith("needs "):
        return Lack(channels=tuple(text.removeprefix("needs ").split(" and ")))
    return Lack(Need(text))


Lacks: TypeAlias = dict[str, Annotated[Lack, PlainValidator(_read), PlainSerializer(_stored)]]
"""By the kind of finding that could not be checked."""


def in_words(lacks: Lacks) -> dict[str, str]:
    return {kind: str(lack) for kind, lack in lacks.items()}

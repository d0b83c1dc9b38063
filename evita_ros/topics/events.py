"""What the assembler makes of the messages. Each scenario is Began, Stepped and Gap, then Ended."""

from typing import NamedTuple, TypeAlias

from evita_ros.core.trace import Drive, Frame
from evita_ros.topics.facts import MapData, ScenarioInfo


class Began(NamedTuple):
    """`map_file` is None if the scenario has no map, or if it never came."""

    info: ScenarioInfo
    map_file: MapData | None


class Stepped(NamedTuple):
    """Steps rise. `heard` has, for each plan, the caller's time at which it arrived.

    `seen` has the frame's ids of the road users that each vehicle says it perceives.
    """

    info: ScenarioInfo
    frame: Frame
    heard: dict[int, float]
    seen: dict[int, set[int]]


class Gap(NamedTuple):
    """These steps lack the messages of `topics`; with no topics, the steps are missing whole."""

    info: ScenarioInfo
    first_step: int
    last_step: int
    topics: tuple[str, ...] = ()

    def __str__(self) -> str:
        first, last = self.first_step, self.last_step
        steps = f"step {first}" if first == last else f"steps {first} to {last}"
        where = f" on {', '.join(self.topics)}" if self.topics else ""
        return f"scenario {self.info.number}, {steps}: nothing came{where}"


class Ended(NamedTuple):
    """Unless the end `was_announced`, the messages just ceased, and there are no `drives`."""

    info: ScenarioInfo
    last_step: int
    was_announced: bool
    drives: tuple[Drive, ...] = ()
    error: str = ""


Event: TypeAlias = Began | Stepped | Gap | Ended

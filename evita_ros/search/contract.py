"""What a campaign needs from a search algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from types import MappingProxyType
from typing import NamedTuple, Protocol, Self, TypeAlias

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import FIRST_PEDESTRIAN, Scenario
from evita_ros.core.signals import LightTiming
from evita_ros.core.sketch import NO_SKETCH, Sketch
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import av_gene, av_spec
from evita_ros.search.traffic.given import GivenTraffic, renumbered

AVs: TypeAlias = tuple[AV, ...]
_FIRST_OTHER = 201  # above the id of any pedestrian of a campaign


@dataclass(frozen=True, slots=True, kw_only=True)
class Genome:
    """Section 4.2's individual, and pedestrians. The search has drawn the `others`."""

    avs: AVs
    lights: LightTiming = field(default_factory=LightTiming)
    pedestrians: tuple[Pedestrian, ...] = ()
    others: tuple[AgentSpec, ...] = ()
    given: GivenTraffic = field(default_factory=GivenTraffic)
    max_steps: int | None = None

    @classmethod
    def of(cls, scenario: Scenario, settings: SearchSettings) -> Self:
        """Its other road users keep their ids, unless an AV or a pedestrian may need them."""
        others = scenario.others
        needed = {
            *range(1, settings.max_vehicles + 1),
            *range(FIRST_PEDESTRIAN, FIRST_PEDESTRIAN + settings.max_pedestrians),
        }
        free = (i for i in count(_FIRST_OTHER) if i not in others)
        ids = {i: next(free) if i in needed else i for i in others}
        agents = tuple((ids[i], renumbered(one, ids[i])) for i, one in others.items())
        return cls(
            avs=tuple(av_gene(scenario.agents[i]) for i in scenario.avs),
            lights=replace(scenario.lights, recorded=()),
            pedestrians=tuple(scenario.pedestrians.values()),
            given=GivenTraffic(agents=agents, lights=scenario.lights.recorded),
        )

    def numbered_others(self) -> dict[int, AgentSpec]:
        taken = dict(self.given.agents)
        free = (i for i in count(_FIRST_OTHER) if i not in taken)
        return dict(zip(free, self.others, strict=False))

    def scenario(self, seed: int) -> Scenario:
        agents = {i: av_spec(av) for i, av in enumerate(self.avs, 1)}
        agents |= Scenario.of(dict(enumerate(self.pedestrians, FIRST_PEDESTRIAN))).agents
        agents |= self.given.road_users() | self.numbered_others()
        lights = self.given.timing(self.lights)
        return Scenario(agents=agents, lights=lights, seed=seed, max_steps=self.max_steps)


@dataclass(slots=True)
class Attempts:
    """The offspring that it took to get one new, valid scenario, that one included.

    `valid` includes the repaired, and those that were dropped as repeats of an earlier scenario.
    `broken_rules` counts the offspring that broke each rule before their repair.
    """

    total: int = 0
    valid: int = 0
    repaired: int = 0
    broken_rules: dict[str, int] = field(default_factory=dict)


class Candidate(NamedTuple):
    """`unfair` has, without `fair_start`, the rule of a fair start that each vehicle breaks."""

    genome: Genome
    attempts: Attempts
    unfair: Mapping[int, str] = MappingProxyType({})


class Fitness(NamedTuple):
    """Equations 3, 4 and 5. The first two are maximised, the last is minimised."""

    interactions: int
    diversity: float
    vehicles: int


class Algorithm(Protocol):
    """One that `learns` has its sketches stored, to be told them again when it is resumed."""

    learns: bool
    batch_size: int  # of an `ask`

    def include(self, genome: Genome) -> str | None:
        """Before the first `ask`, which then begins with it. Says why not, if it cannot."""

    def ask(self) -> list[Candidate]:
        """The next scenarios, which may run side by side; none if no new one can be found.

        It may be asked again before the earlier ones have been told, and may then give none.
        """

    def tell(self, outcome: Outcome, sketch: Sketch = NO_SKETCH, /) -> Fitness | None:
        """Take the outcome of the next candidate, in order. An error has no fitness."""

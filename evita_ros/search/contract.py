"""What a campaign needs from a search algorithm."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import FIRST_PEDESTRIAN, Scenario
from evita_ros.core.signals import LightTiming

AVs: TypeAlias = tuple[AV, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Genome:
    """Section 4.2's individual, and pedestrians."""

    avs: AVs
    lights: LightTiming = field(default_factory=LightTiming)
    pedestrians: tuple[Pedestrian, ...] = ()

    def scenario(self, seed: int) -> Scenario:
        return Scenario.of(
            dict(enumerate(self.avs, 1)),
            dict(enumerate(self.pedestrians, FIRST_PEDESTRIAN)),
            lights=self.lights,
            seed=seed,
        )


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
    genome: Genome
    attempts: Attempts


class Fitness(NamedTuple):
    """Equations 3, 4 and 5. The first two are maximised, the last is minimised."""

    interactions: int
    diversity: float
    vehicles: int


class Algorithm(Protocol):
    def include(self, genome: Genome) -> str | None:
        """Before the first `ask`, which then begins with it. Says why not, if it cannot."""

    def ask(self) -> list[Candidate]:
        """The next scenarios, which may run side by side; none if no new one can be found.

        It may be asked again before the earlier ones have been told.
        """

    def tell(self, outcome: Outcome) -> Fitness | None:
        """Take the outcome of the next candidate, in order. An error has no fitness."""

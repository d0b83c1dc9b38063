"""Whatever turns a scenario into a trace."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from evita_ros.model.scenario import Scenario
from evita_ros.model.trace import Trace
from evita_ros.simulation.observer import Observer


class Backend(Protocol):
    @property
    def notes(self) -> Sequence[str]:
        """What a user must know about its health so far."""

    @property
    def logs(self) -> Mapping[str, str]:
        """What each of its parts that has failed had logged, by the part's name."""

    def room(self, least: int) -> int:
        """How many vehicles it can drive now. Raises SetupError if that is fewer than `least`."""

    def drive(self, scenario: Scenario, observer: Observer | None = None) -> Trace:
        """Raises SetupError if the set-up failed, which need not affect the next scenario."""

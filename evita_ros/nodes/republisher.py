"""Republishes what a campaign drives."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState
from evita_ros.nodes.publishing import Publisher
from evita_ros.topics.facts import MapData


class Republisher:
    """A campaign's `Watcher`."""

    def __init__(
        self,
        publisher: Publisher,
        on_open: Callable[[RunSettings], None],
        on_begin: Callable[[], None],
    ) -> None:
        self._on_open, self._on_begin = on_open, on_begin
        self._publisher, self._message_builder = publisher, publisher.message_builder
        self._settings, self._planners = RunSettings(), dict[int, str]()
        self._number, self._has_begun = 0, False

    @property
    def paused_seconds(self) -> float:
        return self._publisher.pace.paused_seconds

    def open(self, map_path: Path, settings: RunSettings) -> None:
        self._settings = settings
        self._on_open(settings)
        self._publisher.send(self._message_builder.open(MapData.of(map_path)))

    def expect(self, number: int, scenario: Scenario) -> None:
        avs = scenario.avs.items()
        self._planners = {i: self._settings.choice_for(av.planner, i).name for i, av in avs}
        self._number, self._has_begun = number, False

    def begin(
        self, vehicles: Mapping[int, VehicleState], routes: Mapping[int, tuple[int, ...]]
    ) -> None:
        settings, self._has_begun = self._settings.for_fleet(self._planners), True
        self._publisher.send(self._message_builder.begin(self._number, settings, vehicles, routes))
        self._on_begin()

    def step(self, frame: Frame, leaving: Collection[int]) -> None:
        self._publisher.send(self._message_builder.step(frame, leaving))

    def abandon(self, error: str) -> None:
        if self._has_begun:
            self.end(Outcome(error=error))
            self._has_begun = False

    def end(self, outcome: Outcome) -> None:
        if not self._has_begun:
            self.begin({}, {})
        self._publisher.send(self._message_builder.end(outcome.drives, outcome.error or ""))

"""Whoever watches a campaign's scenarios being driven."""

from pathlib import Path
from typing import Protocol

from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.simulation.observer import Observer


class Watcher(Observer, Protocol):
    """It sees every scenario with one worker, and each generation's first with several."""

    @property
    def paused_seconds(self) -> float:
        """How long it has held the campaign still, which does not count against the budget."""

    def open(self, map_path: Path, settings: RunSettings) -> None: ...

    def expect(self, number: int, scenario: Scenario) -> None:
        """The scenario that begins next, and its id."""

    def end(self, outcome: Outcome) -> None:
        """Also for a scenario that failed, even before it began."""

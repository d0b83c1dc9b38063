"""Whoever watches a scenario being driven."""

from collections.abc import Collection, Mapping
from typing import Protocol

from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState


class Observer(Protocol):
    """An observer can slow the loop down, but never changes what it drives."""

    def begin(
        self, vehicles: Mapping[int, VehicleState], routes: Mapping[int, tuple[int, ...]]
    ) -> None: ...

    def step(self, frame: Frame, leaving: Collection[int]) -> None:
        """The vehicles that are `leaving` are in no later frame."""

    def abandon(self, error: str) -> None:
        """The set-up has failed, and the same scenario will begin again."""

"""Whoever watches a backend drive."""

from collections.abc import Collection, Mapping
from typing import Protocol

from evita_ros.model.trace import Frame
from evita_ros.model.vehicle import VehicleState


class Observer(Protocol):
    """The backend waits for each call, so an observer can slow it down but not change it."""

    def begin(
        self, vehicles: Mapping[int, VehicleState], routes: Mapping[int, tuple[int, ...]]
    ) -> None: ...

    def step(self, frame: Frame, leaving: Collection[int]) -> None:
        """The vehicles that are `leaving` are in no later frame."""

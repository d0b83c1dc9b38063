"""What moves a road user."""

from collections.abc import Collection
from typing import Protocol

from evita_ros.core.vehicle import VehicleState


class Controller(Protocol):
    """Made anew for each run, and asked at every step until its road user collides."""

    def state_at(
        self, step: int, before: VehicleState | None, vehicles: Collection[VehicleState], /
    ) -> VehicleState | None:
        """None while it is not in the scene. `vehicles` are the AVs, which have moved already."""

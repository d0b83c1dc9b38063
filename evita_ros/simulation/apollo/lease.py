"""What the fleet and a vehicle's planner tell each other, also between processes."""

import math
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from evita_ros.errors import SetupError

if TYPE_CHECKING:  # every campaign imports this module, and these take a second
    from apollo_bridge.instances.contract import Endpoint
    from apollo_bridge.live.session import Check, Fault


class InstanceFaultError(SetupError):
    """Ends one try at a scenario. `step` is None if the instance never came to drive."""

    def __init__(
        self, vehicle: int, step: int | None, check: "Check", fault: "Fault", cause: str
    ) -> None:
        super().__init__(vehicle, step, check, fault, cause)
        self.vehicle, self.step = vehicle, step
        self.check, self.fault, self.cause = check, fault, cause

    def __str__(self) -> str:
        return self.cause


class SpentLeasesError(SetupError):
    """A worker died by what may be chance. Its second try needs fresh modules too."""


class Lease(NamedTuple):
    """An instance for one vehicle in one try. `earlier` is that vehicle's last fault.

    `patience` is how long it may take to come up, if that is less than the settings allow.
    """

    endpoint: "Endpoint"
    map_folder: Path
    earlier: InstanceFaultError | None = None
    has_lost_worker: bool = False
    patience: float = math.inf


Leases: TypeAlias = Mapping[int, Lease]
NO_LEASES: Leases = MappingProxyType({})

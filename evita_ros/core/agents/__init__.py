"""The one kind of road user. A new behaviour is a file here, and a line in `NpcBehaviour`."""

from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

from pydantic import Field

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.agents.walker import Walker
from evita_ros.core.settings import SensorSettings
from evita_ros.core.vehicle import Tracking, UserKind, VehicleState

NpcBehaviour: TypeAlias = Parked | Pedestrian | RecordedTrajectory | Walker
"""Each is a frozen dataclass with a `kind` of its own, and makes its `controller`."""
Behaviour: TypeAlias = AV | Human | NpcBehaviour


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSpec:
    """What is None is as usual: for its behaviour, or for an AV as its planner and settings say.

    `size` is the length and the width, by default its type's.
    Only an AV has a `sensor` and `dynamics`.
    """

    behaviour: Annotated[Behaviour, Field(discriminator="kind")]
    type: UserKind | None = None
    size: tuple[float, float] | None = None
    sensor: SensorSettings | None = None
    dynamics: Tracking | None = None

    @property
    def is_usual(self) -> bool:
        """Whether its behaviour says all about it."""
        return self == AgentSpec(behaviour=self.behaviour)

    def shaped(self, state: VehicleState) -> VehicleState:
        """The state with this road user's type and size."""
        if not (self.type or self.size):
            return state
        kind = self.type or state.kind
        length, width = self.size or USER_TYPES[kind][:2]
        if (state.kind, state.length, state.width) == (kind, length, width):
            return state
        return replace(state, kind=kind, length=length, width=width)

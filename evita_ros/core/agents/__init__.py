"""The one kind of road user. A new behaviour is a file here, and a line in `NpcBehaviour`."""

from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

from pydantic import Field

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.settings import SensorSettings
from evita_ros.core.vehicle import Tracking, UserKind, VehicleState

NpcBehaviour: TypeAlias = Pedestrian | RecordedTrajectory
"""Each is a frozen dataclass with a `kind` of its own, and makes its `controller`."""
Behaviour: TypeAlias = AV | NpcBehaviour


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSpec:
    """What is None is as usual: for its behaviour, or for an AV as its planner and settings say.

    `size` is the length and the width. Only an AV has a `sensor` and `dynamics`.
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
        length, width = self.size or (state.length, state.width)
        return replace(state, kind=self.type or state.kind, length=length, width=width)

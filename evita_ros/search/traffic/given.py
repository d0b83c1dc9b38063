"""The other road users of a scenario that a search was given, and what it may change of them."""

from dataclasses import dataclass, replace

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.signals import LightTiming, Recorded


@dataclass(frozen=True, slots=True, kw_only=True)
class GivenTraffic:
    """Every descendant has all `agents`, but for the one that it may have `left_out`.

    The recordings and `lights` have run for `head_start` steps at step 0: all alike, or they would
    no longer fit each other. `excused` has each one that broke a rule as it was given, and how far
    it was from the AVs.
    """

    agents: tuple[tuple[int, AgentSpec], ...] = ()
    lights: Recorded = ()
    head_start: int = 0
    left_out: int | None = None
    excused: tuple[tuple[int, float], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.agents or self.lights)

    def road_users(self) -> dict[int, AgentSpec]:
        shifted = {i: since(one, self.head_start) for i, one in self.agents if i != self.left_out}
        return {i: one for i, one in shifted.items() if one}

    def timing(self, lights: LightTiming) -> LightTiming:
        if not self.lights:
            return lights
        whole = replace(lights, recorded=self.lights)
        return replace(whole, recorded=whole.recorded_since(self.head_start))


def since(spec: AgentSpec, step: int) -> AgentSpec | None:
    """A recording from that step on, or None if it is over by then. Any other is as it was."""
    one = spec.behaviour
    if not (step and isinstance(one, RecordedTrajectory)):
        return spec
    states = one.states[max(step - one.first_step, 0) :]
    rest = replace(one, states=states, first_step=max(one.first_step - step, 0))
    return replace(spec, behaviour=rest) if states else None


def renumbered(spec: AgentSpec, number: int) -> AgentSpec:
    """Only a recording holds its own id."""
    one = spec.behaviour
    if not isinstance(one, RecordedTrajectory):
        return spec
    states = tuple(replace(state, id=number) for state in one.states)
    return replace(spec, behaviour=replace(one, states=states))

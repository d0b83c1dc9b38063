"""What a run's road users drove, as CommonRoad's obstacles."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from lxml import etree

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import VehicleState

# As text, since commonroad-io's objects and writer take several times as long for each state.
_OBSTACLE = (
    '<{tag} id="{id}"><type>{type}</type><shape><rectangle><length>{length}</length>'
    "<width>{width}</width><originXShift>0.0</originXShift></rectangle></shape>"
    "<initialState>{start}<yawRate><exact>{yaw_rate}</exact></yawRate>"
    "<slipAngle><exact>0.0</exact></slipAngle></initialState>{trajectory}</{tag}>"
)
_MOTION = (
    "<time><exact>{}</exact></time><position><point><x>{}</x><y>{}</y></point></position>"
    "<orientation><exact>{}</exact></orientation><velocity><exact>{}</exact></velocity>"
    "<acceleration><exact>{}</exact></acceleration>"
)
_DYNAMIC = {"vehicle": "car", "obstacle": "unknown"}  # the other types have our names
# A static obstacle cannot be a truck, so a parked truck is a dynamic one that stands.
_STATIC = {"vehicle": "parkedVehicle", "obstacle": "unknown"}
_LEAST_SIZE = 0.01  # m; the XSD refuses the 0 that perception may give


class Obstacles:
    """Each road user that is added takes one of `new_ids`."""

    def __init__(self, scenario: Scenario, trace: Trace, new_ids: Iterator[int]) -> None:
        self._scenario, self._new_ids = scenario, new_ids
        self._driven = defaultdict[int, dict[int, VehicleState]](dict)
        for frame in trace.frames:
            for user, state in frame.everyone.items():
                self._driven[user][frame.step] = state
        self._static, self._dynamic = list[Any](), list[Any]()

    @property
    def elements(self) -> list[Any]:
        """In the XSD's order."""
        return self._static + self._dynamic

    def add(self, user: int) -> int | None:
        """Its id. The XSD wants a state at step 0 and a trajectory, though that may start later."""
        number, states = next(self._new_ids), self._states_of(user)
        if not any(states):
            return None
        first, behaviour = states[min(states)], self._scenario.agents[user].behaviour
        later = (f"<state>{_motion(step, one)}</state>" for step, one in states.items() if step)
        is_static = isinstance(behaviour, Parked) and first.kind in _STATIC
        obstacle = _OBSTACLE.format(
            tag="staticObstacle" if is_static else "dynamicObstacle",
            id=number,
            type=(_STATIC if is_static else _DYNAMIC).get(first.kind, first.kind),
            length=_decimal(max(first.length, _LEAST_SIZE)),
            width=_decimal(max(first.width, _LEAST_SIZE)),
            start=_motion(0, first),
            yaw_rate=_decimal(first.speed * first.curvature),
            trajectory="" if is_static else f"<trajectory>{''.join(later)}</trajectory>",
        )
        (self._static if is_static else self._dynamic).append(etree.fromstring(obstacle))
        return number

    def _states_of(self, user: int) -> Mapping[int, VehicleState]:
        """A recorded one goes on after the run, unless a collision has stopped it."""
        spec, driven = self._scenario.agents[user], self._driven[user]
        if isinstance(script := spec.behaviour, RecordedTrajectory):
            whole = dict(enumerate(map(spec.shaped, script.states), script.first_step))
            if all(step in whole and whole[step].box == one.box for step, one in driven.items()):
                driven = whole
        if driven.keys() == {0} and not isinstance(spec.behaviour, AV | Pedestrian):
            return {0: driven[0], 1: driven[0]}
        return driven


def _motion(step: int, state: VehicleState) -> str:
    values = (state.x, state.y, state.heading, state.speed, state.acceleration)
    return _MOTION.format(step, *map(_decimal, values))


def _decimal(value: float) -> str:
    """With every digit, and no exponent, which the XSD refuses."""
    text = repr(float(value))
    return f"{value:.30f}" if "e" in text else text

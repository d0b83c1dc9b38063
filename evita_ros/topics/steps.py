"""The messages of one step, and the frame that they make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from evita_ros.core.plan import CRUISE, Decision, Plan
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.topics import decoding, table
from evita_ros.topics.facts import ScenarioInfo

_USUAL = DrivingSettings()
_CONTROLS = ("light", "stop_sign", "yield_sign", "crosswalk")
# Added to the id of a perceived road user that happens to equal that of a judged vehicle.
_APART = 2**32


class World(NamedTuple):
    skipped_steps: int
    vehicles: tuple[int, ...]
    others: dict[int, VehicleState]
    lights: dict[int, Colour]


class Perception(NamedTuple):
    """An Obstacles message. `users` are read only where there is no World to say it better."""

    ego: VehicleState | None
    users: list[Any]
    is_last: bool


class Part(NamedTuple):
    """What one message adds to its step. Of two on one topic, the higher `rank` is kept.

    `is_final` is None where the stamp tells: more may come until the step's own instant.
    """

    content: Any
    rank: int
    stamp: int
    is_final: bool | None
    heard: float

    def is_last_before(self, instant: int) -> bool:
        return self.stamp >= instant if self.is_final is None else self.is_final


def part_of(topic: table.Topic, message: Any, now: float) -> Part:
    """Raises ValueError."""
    stamp, is_final = decoding.nanoseconds(message.header.stamp), None
    content: object
    if topic is table.PLANNING:
        content, is_final = decoding.plan_of(message), not message.may_be_replaced
    elif topic is table.OBSTACLES:
        decoding.check_perceived(len(message.obstacles))
        ego = decoding.state_of(message.ego) if message.ego.length else None
        content = Perception(ego, message.obstacles, message.is_last)
    elif topic is table.TRAFFIC_LIGHTS:
        content = decoding.colours_of(message.lights)
    else:
        decoding.check_vehicles(len(message.vehicles))
        decoding.check_perceived(len(message.others))
        content = World(
            message.skipped_steps,
            tuple(map(int, message.vehicles)),
            {user.id: decoding.state_of(user) for user in message.others},
            decoding.colours_of(message.lights),
        )
    return Part(content, 2 * stamp + bool(is_final), stamp, is_final, now)


@dataclass(slots=True)
class Step:
    """`heard` is when its first message came. `parts` are by topic and vehicle."""

    heard: float
    parts: dict[tuple[table.Topic, int | None], Part] = field(default_factory=dict)

    @property
    def world(self) -> World | None:
        part = self.parts.get((table.WORLD, None))
        return part.content if part else None

    def on(self, topic: table.Topic) -> dict[int, Any]:
        """What came on one topic, in the order of the vehicles."""
        found = {
            i: part.content for (t, i), part in self.parts.items() if t is topic and i is not None
        }
        return dict(sorted(found.items()))

    def frame(
        self, info: ScenarioInfo, step: int, before: Frame | None, known: set[int]
    ) -> tuple[Frame, int]:
        """The frame, and how many perceived road users were nonsense.

        `known` are the vehicles under test, whether or not this step shows them.
        """
        perceptions: dict[int, Perception] = self.on(table.OBSTACLES)
        earlier = before.vehicles if before and before.step == step - 1 else {}
        vehicles = {
            i: _completed(state, info, earlier.get(i))
            for i, state in self.on(table.ODOMETRY).items()
        }
        for i, perception in perceptions.items():
            if perception.ego:
                vehicles[i] = (
                    perception.ego if perception.ego.id == i else replace(perception.ego, id=i)
                )
        judged = _judged(info, known)
        unreadable, others, lights = 0, {}, {}
        if world := self.world:
            order, others, lights = list(world.vehicles), world.others, world.lights
        else:
            order = sorted(vehicles)
            users = {
                user.id: user
                for perception in reversed(perceptions.values())
                for user in perception.users
            }
            for i in sorted(users.keys() - judged.keys()):
                try:
                    others[i] = decoding.state_of(users[i])
                except ValueError:
                    unreadable += 1
            for colours in reversed(self.on(table.TRAFFIC_LIGHTS).values()):
                lights |= colours
        ids = {i: i + _APART for i in known} | judged
        others = {i + _APART * (i in known): state for i, state in others.items()}
        plans = self.on(table.PLANNING)
        order = [i for i in order if i in vehicles]
        frame = Frame(
            step=step,
            vehicles={i: vehicles[i] for i in order},
            plans={i: _renamed(plans[i], ids) for i in order if plans.get(i)},
            others={i: s if s.id == i else replace(s, id=i) for i, s in others.items()},
            lights=lights,
            has_perception=bool(world or perceptions),
        )
        return frame, unreadable

    def seen(self, info: ScenarioInfo, known: set[int]) -> dict[int, set[int]]:
        ids = {i: i + _APART for i in known} | _judged(info, known)
        return {
            i: {ids.get(user.id, user.id) for user in perception.users}
            for i, perception in self.on(table.OBSTACLES).items()
        }


def _judged(info: ScenarioInfo, known: set[int]) -> dict[int, int]:
    """The vehicles under test, by the ids under which they are perceived."""
    judged = {i: i for i in known if i not in info.vehicles}
    return judged | {member.perception_id: i for i, member in info.vehicles.items()}


def _completed(
    state: VehicleState, info: ScenarioInfo, before: VehicleState | None
) -> VehicleState:
    """Adds what odometry does not say."""
    sized = info.vehicles.get(state.id) or before
    return replace(
        state,
        length=sized.length if sized and sized.length > 0 else _USUAL.vehicle_length,
        width=sized.width if sized and sized.width > 0 else _USUAL.vehicle_width,
        acceleration=(state.speed - before.speed) / STEP if before else 0.0,
    )


def _renamed(plan: Plan, ids: Mapping[int, int]) -> Plan:
    """With the frame's ids in place of perception's."""
    decisions = tuple(
        d
        if isinstance(d.id, str) or d.kind in _CONTROLS or d == CRUISE
        else Decision(d.action, d.kind, ids.get(d.id, d.id))
        for d in plan.decisions
    )
    return plan if decisions == plan.decisions else replace(plan, decisions=decisions)

"""Apollo's plans, decisions and lights in our terms."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np

import apollo_bridge as apollo
from evita_ros.core.plan import CRUISE, Action, Decision, ElementKind, Plan, PlanStatus
from evita_ros.core.road import RoadMap
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import STEP, VehicleState

_ACTIONS: dict[str, Action] = {
    "stop": "stop",
    "follow": "follow",
    "yield": "yield",
    "overtake": "overtake",
    "nudge": "nudge",
    "avoid": "nudge",
    "side_pass": "nudge",
}
# The destination, a path's end, a keep-clear area and a manoeuvre's fence are nobody's doing.
_KINDS: dict[str, ElementKind] = {
    "vehicle": "vehicle",
    "pedestrian": "pedestrian",
    "bicycle": "bicycle",
    "obstacle": "obstacle",
    "signal": "light",
    "stop_sign": "stop_sign",
    "yield_sign": "yield_sign",
    "crosswalk": "crosswalk",
}
COLOURS: dict[str, Colour] = {"red": "red", "yellow": "yellow", "green": "green"}
_CONTROLS: tuple[ElementKind, ...] = ("stop_sign", "light", "yield_sign")
_CREEP = "CREEP_"
_FLICKER = 3  # steps; no light shows a colour more briefly

Users: TypeAlias = Mapping[int, Mapping[int, int]]
"""For each of a drive's tracks, the road user that it shows from each step on."""


class Names:
    """Our ids for Apollo's. Those are unique only within a kind.

    `user_at` gives the road user that a track shows at a step. `unmapped` are the kinds and names
    of elements that are known without a map. `by_number` is for logs that name an element by its
    number, which a map keeps where it can.
    """

    def __init__(
        self,
        road: RoadMap | None,
        user_at: Callable[[int, int], int] = lambda track, _: track,
        unmapped: Iterable[tuple[str, str]] = (),
        *,
        by_number: bool = False,
    ) -> None:
        self._user_at = user_at
        self._ids: dict[tuple[str, str], int] = {}
        if road:
            elements: list[tuple[str, int]] = [(line.kind, line.id) for line in road.stop_lines]
            elements += [("lane", i) for i in road.lanes]
            elements += [("crosswalk", i) for i in road.crosswalks]
            names = {i: str(i) for _, i in elements if by_number} | dict(road.source_ids)
            self._ids = {(kind, names[i]): i for kind, i in elements if i in names}
        self._known = {*self._ids, *unmapped}

    @classmethod
    def of_drive(
        cls, drive: apollo.Drive, road: RoadMap | None, users: Users, *, by_number: bool
    ) -> Self:
        def user_at(track: int, step: int) -> int:
            firsts = users[track]
            return firsts[
                max((first for first in firsts if first <= step + 1), default=min(firsts))
            ]

        named = [
            (_KINDS[decision.cause], decision.map_id)
            for recording in drive.recordings
            for plan in recording.plans
            for decision in plan.decisions
            if decision.map_id and decision.cause in _KINDS
        ]
        named += [("light", name) for name in drive.lights]
        return cls(road, user_at, named, by_number=by_number)

    def id_of(self, kind: str, name: str) -> int | None:
        return self._ids.get((kind, name))

    def decision(self, stated: apollo.Decision, step: int) -> Decision | None:
        kind, name = _KINDS.get(stated.cause), stated.map_id or stated.object_id
        if stated.object_id.startswith(_CREEP):  # it does not tell past what kind of thing
            kind = next((kind for kind in _CONTROLS if (kind, name) in self._known), None)
        if kind is None:
            return None
        number = self.id_of(kind, name)
        if stated.track is not None:
            number = self._user_at(stated.track, step)
        return Decision(_ACTIONS[stated.action], kind, name if number is None else number)


def plan_of(plan: apollo.Plan, status: PlanStatus, names: Names, state: VehicleState) -> Plan:
    """The standstill of a planner that is not ready, as just after a new route, is no plan."""
    stated = (plan.main_stop, *plan.decisions) if plan.main_stop else plan.decisions
    decisions = tuple(dict.fromkeys(filter(None, (names.decision(d, plan.step) for d in stated))))
    if not len(plan.steps) or plan.task == "not_ready":
        return Plan.of_state(plan.step, state, status, decisions)
    x, y = plan.positions.T
    return Plan(
        times=plan.steps.astype(np.float64) * STEP,
        x=x,
        y=y,
        heading=plan.headings,
        speed=plan.speeds,
        decisions=decisions or ((CRUISE,) if plan.is_explained else ()),
        status=status,
    )


class Statuses:
    """Apollo says `not_ready` before it has a route, when it gets none, when it fails on the way
    and after it has arrived. Only what went before tells these apart."""

    def __init__(self, *, has_task: bool = False) -> None:
        self._has_task, self._fails_at = has_task, np.inf

    def note(self, routing: apollo.Routing, timeout: float) -> None:
        if routing.lanes:
            self._has_task, self._fails_at = True, np.inf
        else:
            patience = round(timeout / STEP) if routing.lanes is None else 0
            self._fails_at = min(self._fails_at, routing.step + patience)

    def of(self, plan: apollo.Plan, *, has_moved: bool = False) -> PlanStatus:
        if plan.is_estop and (self._has_task or has_moved):
            return "emergency_stop"
        if plan.task == "mission_complete":
            self._has_task = False
        elif plan.task != "not_ready" and not plan.is_estop and len(plan.steps):
            self._has_task, self._fails_at = True, np.inf
        elif plan.step >= self._fails_at:
            return "no_route"
        return "driving" if self._has_task else "idle"


def statuses(recording: apollo.Recording, timeout: float, has_moved: int) -> Iterator[PlanStatus]:
    """One for each plan. `has_moved` is the first step at which the vehicle did not stand."""
    routings = sorted(recording.routings, key=lambda routing: routing.step)[::-1]
    story = Statuses()
    for plan in recording.plans:
        while routings and routings[-1].step <= plan.step:
            story.note(routings.pop(), timeout)
        yield story.of(plan, has_moved=plan.step >= has_moved)


def light_changes(drive: apollo.Drive, names: Names) -> list[tuple[int, Mapping[int, Colour]]]:
    """All known colours, at step 0 and at each step where one changes."""
    events = sorted(
        (step, light, colour)
        for name, changes in drive.lights.items()
        if (light := names.id_of("light", name)) is not None
        for step, colour in _steady(changes)
    )
    shown: dict[int, Colour] = {}
    states: dict[int, Mapping[int, Colour]] = {0: {}}
    for step, light, colour in events:
        shown.pop(light, None)
        if colour in COLOURS:
            shown[light] = COLOURS[colour]
        states[step] = dict(shown)
    return list(states.items())


def _steady(changes: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without the colours that a camera reads wrongly for a frame or two."""
    for index, (step, colour) in enumerate(changes):
        if index in (0, len(changes) - 1) or changes[index + 1][0] - step >= _FLICKER:
            yield step, colour

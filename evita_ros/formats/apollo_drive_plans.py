"""Apollo's plans, decisions and lights in our terms."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

import apollo_bridge as apollo
from evita_ros.model.plan import Action, Decision, ElementKind, Plan, PlanStatus
from evita_ros.model.road import RoadMap
from evita_ros.model.signals import Colour
from evita_ros.model.vehicle import STEP, VehicleState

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
_COLOURS: dict[str, Colour] = {"red": "red", "yellow": "yellow", "green": "green"}
_CONTROLS: tuple[ElementKind, ...] = ("stop_sign", "light", "yield_sign")
_CREEP = "CREEP_"
_FLICKER = 3  # steps; no light shows a colour more briefly

Users: TypeAlias = Mapping[int, Mapping[int, int]]
"""For each of a drive's tracks, the road user that it shows from each step on."""


class Names:
    """Our ids for Apollo's. Those are unique only within a kind."""

    def __init__(self, drive: apollo.Drive, road: RoadMap | None, users: Users) -> None:
        self._users = users
        self._ids: dict[tuple[str, str], int] = {}
        if road:
            elements: list[tuple[str, int]] = [(line.kind, line.id) for line in road.stop_lines]
            elements += [("lane", i) for i in road.lanes]
            elements += [("crosswalk", i) for i in road.crosswalks]
            names = road.source_ids
            self._ids = {(kind, names[i]): i for kind, i in elements if i in names}
        self._known = {*self._ids, *(("light", name) for name in drive.lights)} | {
            (_KINDS[decision.cause], decision.map_id)
            for recording in drive.recordings
            for plan in recording.plans
            for decision in plan.decisions
            if decision.map_id and decision.cause in _KINDS
        }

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
            users = self._users[stated.track]
            number = users[max((first for first in users if first <= step + 1), default=min(users))]
        return Decision(_ACTIONS[stated.action], kind, name if number is None else number)


def plan_of(plan: apollo.Plan, status: PlanStatus, names: Names, state: VehicleState) -> Plan:
    """One without points becomes a single state, which shares no time with any other plan."""
    stated = (plan.main_stop, *plan.decisions) if plan.main_stop else plan.decisions
    times, x, y, heading, speed = (
        np.array([plan.steps * STEP, *plan.positions.T, plan.headings, plan.speeds])
        if len(plan.steps)
        else np.array([[plan.step * STEP, state.x, state.y, state.heading, state.speed]]).T
    )
    decisions = tuple(dict.fromkeys(filter(None, (names.decision(d, plan.step) for d in stated))))
    return Plan(
        times=times, x=x, y=y, heading=heading, speed=speed, decisions=decisions, status=status
    )


def statuses(recording: apollo.Recording, timeout: float, has_moved: int) -> Iterator[PlanStatus]:
    """One for each plan. `has_moved` is the first step at which the vehicle did not stand.

    Apollo says `not_ready` before it has a route, when it gets none, when it fails on the way and
    after it has arrived. Only what went before tells these apart.
    """
    routings = sorted(recording.routings, key=lambda routing: routing.step)[::-1]
    has_task, fails_at = False, np.inf
    for plan in recording.plans:
        while routings and routings[-1].step <= plan.step:
            routing = routings.pop()
            if routing.lanes:
                has_task, fails_at = True, np.inf
            else:
                patience = round(timeout / STEP) if routing.lanes is None else 0
                fails_at = min(fails_at, routing.step + patience)
        if plan.is_estop and (has_task or plan.step >= has_moved):
            yield "emergency_stop"
        elif plan.task == "mission_complete":
            has_task = False
            yield "idle"
        elif plan.task != "not_ready" and not plan.is_estop and len(plan.steps):
            has_task, fails_at = True, np.inf
            yield "driving"
        elif plan.step >= fails_at:
            yield "no_route"
        else:
            yield "driving" if has_task else "idle"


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
        if colour in _COLOURS:
            shown[light] = _COLOURS[colour]
        states[step] = dict(shown)
    return list(states.items())


def _steady(changes: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without the colours that a camera reads wrongly for a frame or two."""
    for index, (step, colour) in enumerate(changes):
        if index in (0, len(changes) - 1) or changes[index + 1][0] - step >= _FLICKER:
            yield step, colour

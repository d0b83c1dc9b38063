"""The humans of one run: their arrays, and what compiled code asks to have done between steps."""

import bisect
import math
from collections.abc import Collection, Mapping

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.frenet import SPACING, row_at
from evita_ros.core.geometry import nearest_on_polyline, wrap_angle
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import Colour, signal_plan
from evita_ros.core.states import FIELDS, Users, states_from
from evita_ros.core.traffic.courses import lights_of, set_speeds
from evita_ros.core.traffic.driving import GIVE_UP, LEAVE, RENEW, drive
from evita_ros.core.traffic.following import FIRM, GENTLE, GREEN, RED, YELLOW
from evita_ros.core.traffic.lanes import COLUMNS, SAFE, Body, open_to
from evita_ros.core.traffic.scene import MARK, MARKS, USER, WAY, WAYS, reach_at
from evita_ros.core.traffic.starts import FASTEST, first_itinerary, first_state, settling
from evita_ros.core.traffic.strangers import MARGIN, WIDE_MARGIN, place_stranger
from evita_ros.core.traffic.turns import TurnsAtLights, expect_starts
from evita_ros.core.traffic.wayfinding import Itinerary, Wayfinder
from evita_ros.core.turns_on_red import turns_on_red
from evita_ros.core.vehicle import VehicleState

_ROWS, _ROWS_BEHIND = 1280, 40  # of its course that a human has at hand
_ONWARD = 90.0  # m of course beyond what it looks at, so that it seldom needs a new one
_PULL = 0.75  # of its type's acceleration
_BRISKEST = 2.8  # m/s²
_AFTER_A_CHANGE, _AFTER_A_REFUSAL = 60, 12  # steps until it thinks of another
_AS_EXPECTED = 0.6  # m from where the gap was sought, at the end of a lane change
_LONGEST_CHANGE = 6.0  # s
_COLOURS = {"green": GREEN, "yellow": YELLOW, "red": RED}


class Traffic:
    """Raises InputError for a human that cannot set out."""

    def __init__(self, road: RoadMap, scenario: Scenario, settings: DrivingSettings) -> None:
        self._road, self._default_limit = road, settings.default_speed_limit
        humans = dict(sorted(scenario.behaviours(Human).items()))
        ids = [*humans, *sorted(scenario.agents.keys() - humans.keys())]
        self._index = {number: i for i, number in enumerate(ids)}
        self._humans = list(humans.values())
        self._bodies = [Body.of(scenario.agents[i]) for i in humans]
        self._users, self._ways = np.zeros(len(ids), USER), np.zeros(len(ids) * WAYS, WAY)
        self._marks = np.empty((len(ids) * WAYS, MARKS), MARK)
        self._tables = np.empty((len(humans), _ROWS, COLUMNS))
        self._lights, self._colours = np.zeros(len(lights_of(road)) + 2), None
        on_red = turns_on_red(road, settings.right_on_red)
        is_permissive = signal_plan(road).is_permissive(scenario.lights)
        self._turns = None
        if on_red or is_permissive:
            self._turns = TurnsAtLights(road, on_red, self._lights, is_permissive=is_permissive)
        users = self._users
        users["id"], users["arrival"], users["move_back"] = ids, math.inf, math.inf
        users["pull"], users["time_gap"], users["signs_passed"] = GENTLE, 1.0, -math.inf
        self._values = users.view(np.float64).reshape(len(ids), -1)[: len(humans), : len(FIELDS)]
        self._strangers: Users = {}
        self._fixed: set[int] = set()
        self._finders: list[Wayfinder] = []
        self._courses: dict[int, tuple[Itinerary, float]] = {}  # and the s of the first row at hand
        self._present = list(range(len(humans)))
        self._labels = [(i, body.kind) for i, body in zip(humans, self._bodies, strict=True)]
        for i, number in enumerate(humans):
            self._set_out(i, number, scenario)

    def move_to(
        self, step: int, others: Users, fixed: Collection[int], lights: Mapping[int, Colour]
    ) -> dict[int, VehicleState]:
        """The humans that are in the scene. They react to the `others` of the step before.

        Those who are `fixed` will never move again, and may be humans who have been hit.
        """
        if step and self._present:
            self._see(step, others, fixed, lights)
            users = self._users
            if self._turns:
                self._turns.heed(
                    users, self._tables, [*others.values(), *self._states().values()], lights
                )
            drive(step, users, self._ways, self._marks, self._tables, self._lights, self._road.side)
            for i in users["request"].nonzero()[0].tolist():
                self._answer(i)
        return self._states()

    def _states(self) -> dict[int, VehicleState]:
        rows = self._values[self._present].tolist()
        return states_from(map(self._labels.__getitem__, self._present), rows)

    def _set_out(self, i: int, number: int, scenario: Scenario) -> None:
        human, body, user = self._humans[i], self._bodies[i], self._users[i]
        finder = Wayfinder(self._road, body, human.goal, (scenario.seed, number))
        self._finders.append(finder)
        reach = self._reach(i, human.start, human.speed)
        itinerary = first_itinerary(self._road, number, human, body, finder, reach)
        state, usual = first_state(self._road, number, human, body), USER_TYPES[body.kind]
        self._values[i] = [getattr(state, field) for field in FIELDS]
        user["is_present"] = user["is_driven"] = True
        user["is_cyclist"] = body.kind == "bicycle"
        user["margin"] = WIDE_MARGIN if body.kind == "bicycle" else MARGIN
        user["pull"], user["braking"] = min(_PULL * usual.acceleration, _BRISKEST), usual.braking
        user["time_gap"], user["room"] = human.time_gap, math.inf if human.speed else 0.0
        user["claim"] = human.speed**2 / (2 * FIRM)
        self._take(i, itinerary)
        self._rejoin(i, settling(human, body))

    def _see(
        self, step: int, others: Users, fixed: Collection[int], lights: Mapping[int, Colour]
    ) -> None:
        if lights is not self._colours:
            self._lights[1:-1] = [_COLOURS[lights[light]] for light in lights_of(self._road)]
            self._colours = lights  # type: ignore[assignment]
            if self._turns:
                expect_starts(self._users)
        scene = self._users, self._ways, self._marks
        for number in self._strangers.keys() - others.keys():
            self._users[self._index[number]]["is_present"] = False
        for number, state in others.items():
            if number not in self._fixed:
                i, is_fixed = self._index[number], number in fixed
                place_stranger(self._road, i, state, scene, self._lights, step, is_fixed=is_fixed)
                if is_fixed and not state.speed:
                    self._fixed.add(number)
        self._strangers = others

    def stop(self, number: int) -> None:
        """A human who has been hit stands from then on."""
        i = self._index[number]
        if self._users[i]["is_driven"]:
            scene, user = (self._users, self._ways, self._marks), self._users[i]
            user["speed"] = user["acceleration"] = 0.0
            wreck = states_from([self._labels[i]], [self._values[i].tolist()])[number]
            place_stranger(self._road, i, wreck, scene, self._lights, 0, is_fixed=True)

    def _reach(self, i: int, at: LanePosition, speed: float) -> float:
        lane = open_to(self._road, self._bodies[i].kind).lanes.get(at.lane)
        limit = (lane and lane.speed_limit) or self._default_limit / 2
        return reach_at(max(float(speed), min(limit, self._top_speed(i)))) + _ONWARD

    def _top_speed(self, i: int) -> float:
        """A cyclist's eagerness is a share of this too, as no limit ever holds it."""
        top = USER_TYPES[self._bodies[i].kind].top_speed
        is_cyclist = self._bodies[i].kind == "bicycle"
        return min(top * (self._humans[i].eagerness if is_cyclist else 1.0), FASTEST)

    def _answer(self, i: int) -> None:
        user, finder = self._users[i], self._finders[i]
        request, user["request"] = user["request"].item(), 0
        if request == LEAVE:
            user["is_present"] = user["is_driven"] = False
            self._present.remove(i)
            return
        itinerary, origin = self._courses[i]
        course = itinerary.course
        along = course.along_at(origin + user["s"])
        index = min(bisect.bisect_right(course.starts, along), len(course.lanes)) - 1
        at = LanePosition(course.lanes[index], along - course.starts[index])
        if request not in (RENEW, GIVE_UP):
            self._change_lanes(i, at, request)
            return
        finder.pass_through(course.lanes[itinerary.first : index])
        reach, before = self._reach(i, at, user["speed"]), course.lanes[:index]
        reach += user["claim"]
        found = None if request == GIVE_UP else finder.itinerary(at, reach, before)
        if found is None or found.wait < found.s - 3.0:
            found = finder.itinerary(at, reach, before, stays=True)
        assert found
        s = user["s"]
        self._take(i, found)
        for field in ("move_from", "move_back", "signs_passed"):
            user[field] += user["s"] - s
        user["is_asking"], user["stood"] = False, 0

    def _change_lanes(self, i: int, at: LanePosition, side: int) -> None:
        """Unless the new lane leads nowhere, or asks for braking at once."""
        user, lanes = self._users[i], open_to(self._road, self._bodies[i].kind).lanes
        number, speed, found = lanes[at.lane].neighbour(side), user["speed"].item(), None
        if number is not None:
            s = nearest_on_polyline(lanes[number].centre, user["x"], user["y"])[0]
            there = LanePosition(number, s)
            found = self._finders[i].itinerary(there, self._reach(i, there, speed))
        if found and self._is_worth_it(i, found, side):
            self._take(i, found)
            self._rejoin(i, user["move_length"])
            user["pause"], user["signs_passed"] = 0 if found.side else _AFTER_A_CHANGE, -math.inf
        else:
            user["is_changing"], user["pause"] = False, _AFTER_A_REFUSAL
            user["move_from"] = -math.inf

    def _is_worth_it(self, i: int, found: Itinerary, side: int) -> bool:
        user, (present, _) = self._users[i], self._courses[i]
        speed, table = user["speed"], found.course.table
        set_speeds(table, self._default_limit, self._humans[i].eagerness, self._top_speed(i))
        if table[row_at(table, found.s), SAFE] < speed - 1.0 or found.is_tight > present.is_tight:
            return False
        # Lanes that a map calls neighbours may part, or the new one may be no place to drive yet.
        length, old = user["move_length"], self._tables[i, : user["rows"]]
        x, y, _, _ = frenet.to_world(old, user["s"] + length, user["change_to"], 0.0)
        if abs(frenet.project(table, x, y, found.s + length)[1]) > _AS_EXPECTED:
            return False
        rows = slice(row_at(table, found.s), row_at(table, found.s + length) + 1)
        if table[rows, SAFE].min() < length / _LONGEST_CHANGE:
            return False
        needed = max(length - 2.0, speed**2 / (2 * GENTLE))
        if side == present.side:
            is_nearer = found.changes < present.changes or not self._finders[i].goal
            return bool(is_nearer and found.wait - found.s > needed)
        return bool(min(found.wait, found.leave) - found.s > needed + 15.0 + 8.0 * speed)

    def _take(self, i: int, itinerary: Itinerary) -> None:
        user, whole = self._users[i], itinerary.course.table
        near = itinerary.s
        s = max(frenet.project(whole, user["x"], user["y"], near)[0], 0.0)
        first = max(int(s / SPACING) - _ROWS_BEHIND, 0)
        rows, origin = min(len(whole) - first, _ROWS), first * SPACING
        table = self._tables[i, :rows]
        table[:] = whole[first : first + rows]
        set_speeds(table, self._default_limit, self._humans[i].eagerness, self._top_speed(i))
        if self._turns:
            self._turns.mark(i, itinerary.course, table, first)
        self._courses[i] = itinerary, origin
        user["rows"], user["s"], user["side"] = rows, s - origin, itinerary.side
        user["wait"], user["leave"] = itinerary.wait - origin, itinerary.leave - origin
        user["renew"] = math.inf if user["leave"] < rows * SPACING else rows * SPACING - 5.0

    def _rejoin(self, i: int, length: float) -> None:
        """Steers from where it is onto its course."""
        user = self._users[i]
        table = self._tables[i, : user["rows"]]
        s, d = frenet.project(table, user["x"], user["y"], user["s"])
        turn = wrap_angle(user["heading"] - frenet.sample(table, s)[2])
        user["move_from"], user["move_length"], user["move_to"] = user["s"], length, 0.0
        user["move_d"], user["move_slope"] = d, math.tan(min(max(turn, -0.5), 0.5))
        if abs(d) < 0.02 and abs(turn) < 0.01:
            user["move_from"] = -math.inf

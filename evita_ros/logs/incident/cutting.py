"""The seconds around a moment of a log as a scenario."""

import bisect
import enum
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.geometry import to_local, wrap_angle
from evita_ros.core.scenario import FASTEST_START, MOST_VEHICLES, Scenario
from evita_ros.core.signals import Colour, LightTiming, recorded_colours, signal_plan
from evita_ros.core.trace import Frame
from evita_ros.core.traffic.starts import human_state, unfair_humans
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.errors import InputError
from evita_ros.logs.incident.moment import Moment
from evita_ros.logs.incident.replays import replays_of
from evita_ros.logs.incident.tasks import Way, task_of
from evita_ros.scenarios.poses import LARGEST_TURN, posed
from evita_ros.scenarios.starts import overlaps
from evita_ros.search.fairness import fairness_of
from evita_ros.search.settings import SearchSettings

_LOOK_AHEAD = 1200  # steps after the start, in which goals and colours are looked for
_EARLIER = 100  # steps by which the start may move back to be fair
_LEAST_LEAD = 10  # steps before the moment, up to which it may move on
_SHORT_WAY = 30.0  # m; a human would leave the scene at so near a goal
_STRIDE = 2  # steps between the starts that are tried


class Doubt(enum.Enum):
    """Where a scenario may differ from its log. The value is the wording."""

    MOVED_START = "It starts at {seconds:.1f} s, the nearest time at which all its AVs can start."
    UNFAIR = (
        "Vehicle {vehicle} breaks the rule {rule} at every start near there, so a failure may "
        "not be its planner's fault."
    )
    GUESSED_GOAL = "The log does not show where vehicle {vehicle} was heading; check its goal."
    STILL_REPLAYED = (
        "These replay all the same, as they enter later, are off the lanes or have no fair start "
        "as humans: {ids}."
    )
    UNKNOWN_LIGHTS = "The log has no colours for these lights, which take turns as usual: {ids}."
    NO_PERCEPTION = "The log has no perception, so it shows no one but the recording vehicles."
    FAULTY_DATA = "The log's data on vehicle {vehicle} are faulty here ({reason})."


class Caveat(NamedTuple):
    code: Doubt
    fields: Mapping[str, object]

    def __str__(self) -> str:
        return self.code.value.format_map(self.fields)


@dataclass(frozen=True, slots=True, kw_only=True)
class Incident:
    """Step 0 of the scenario is the first of the log's `steps`."""

    scenario: Scenario
    steps: range
    caveats: tuple[Caveat, ...]


class _Cast(NamedTuple):
    """The AVs, and what is doubtful about them."""

    start: int
    avs: dict[int, AgentSpec]
    caveats: list[Caveat]


def cut(
    moment: Moment, vehicles: Sequence[int], before: int, after: int, *, reacting: bool = False
) -> Incident:
    """`before` and `after` are steps. With no `vehicles`, the AVs are those that were involved."""
    cutter = _Cutter(moment, before, after)
    start, avs, caveats = cutter.cast(vehicles or cutter.involved())
    steps = range(start, moment.step + after + 1)
    frames = cutter.frames_in(steps)
    has_ended = moment.drive.num_steps < steps.stop
    scenario = Scenario(
        agents=avs | replays_of(frames, steps, avs.keys(), has_ended=has_ended),
        lights=cutter.lights(start),
    )
    if reacting:
        scenario = cutter.with_humans(scenario, start, caveats)
    caveats += _gaps(moment, scenario, frames)
    return Incident(scenario=scenario, steps=steps, caveats=tuple(caveats))


class _Cutter:
    def __init__(self, moment: Moment, before: int, after: int) -> None:
        self._moment, self._road, self._end = moment, moment.road, moment.step + after
        self._wanted = max(moment.step - before, 0)
        own = {k: v for k, v in moment.settings.items() if k in SearchSettings.model_fields}
        self._settings = SearchSettings.model_validate(own)
        frames = moment.trace.frames
        span = self._wanted - _EARLIER, max(self._end, self._wanted + _LOOK_AHEAD) + 1
        first, last = (bisect.bisect_left(frames, k, key=lambda f: f.step) for k in span)
        self._frames = {frame.step: frame for frame in frames[first:last]}
        self._tracks = defaultdict[int, dict[int, VehicleState]](dict)
        for step, frame in self._frames.items():
            for i, state in frame.everyone.items():
                self._tracks[i][step] = state

    def frames_in(self, steps: range) -> list[Frame]:
        return [frame for step, frame in self._frames.items() if step in steps]

    def involved(self) -> list[int]:
        """The recording vehicles of the finding, or else all that are there."""
        moment, finding = self._moment, self._moment.finding
        there = [d.vehicle for d in moment.trace.drives if moment.step in self._tracks[d.vehicle]]
        named = [i for i in there if finding and i in (*finding.vehicles, *finding.parties)]
        if not there:
            raise InputError(
                f"no vehicle that drives itself is in the log at {moment.step * STEP:.1f} s; "
                "choose another time, or name one with --vehicle"
            )
        return named or there

    def cast(self, vehicles: Sequence[int]) -> _Cast:
        """At the start nearest to the one that is wanted: a fair one if there is any."""
        now, vehicles = self._moment.step, sorted(set(vehicles))
        if len(vehicles) > MOST_VEHICLES:
            raise InputError(f"a scenario has at most {MOST_VEHICLES} AVs; choose with --vehicle")
        self._check_known(vehicles)
        appearing = {min(self._tracks[i]) for i in vehicles}
        around = range(self._wanted - _EARLIER, max(now - _LEAST_LEAD, self._wanted) + 1, _STRIDE)
        starts = [k for k in {*around, *appearing} if k in self._frames and k <= now]
        usable, error = None, None
        for start in sorted(starts, key=lambda k: (abs(k - self._wanted), k)):
            try:
                cast = self._cast_at(start, vehicles)
            except InputError as why:
                error = error or why
                continue
            scenario = Scenario(agents=cast.avs)
            if not (broken := fairness_of(self._road, self._settings)(scenario)):
                return cast
            cast.caveats.extend(
                Caveat(Doubt.UNFAIR, {"vehicle": i, "rule": rule}) for i, rule in broken.items()
            )
            usable = usable or cast
        if not usable:
            raise InputError(
                f"{error or 'the log has a gap there'}, and no start near there will do; choose "
                "other AVs with --vehicle, or another time"
            )
        return usable

    def _check_known(self, vehicles: Sequence[int]) -> None:
        now = self._moment.step
        for i in vehicles:
            states = [state for step, state in self._tracks[i].items() if step <= now]
            if not states or not states[-1].is_motor_vehicle or not 0 < i < 2**31:
                there = self._frames[now].everyone.values() if now in self._frames else ()
                ids = _listed([one.id for one in there if one.is_motor_vehicle]) or "none"
                raise InputError(
                    f"the log has no motor vehicle {i} before {now * STEP:.1f} s; those that are "
                    f"there then are {ids}"
                )

    def _way(self, user: int, start: int) -> Way:
        track, trace = self._tracks[user], self._moment.trace
        ends = (d.last_step for d in trace.drives if (d.vehicle, d.ending) == (user, "arrived"))
        return Way(
            shown=[state for step, state in track.items() if start <= step <= self._end],
            later=[state for step, state in track.items() if start <= step],
            route=trace.routes.get(user, ()),
            destination=self._moment.destinations.get(user),
            has_arrived=next(ends, None) in track,
        )

    def _cast_at(self, start: int, vehicles: Sequence[int]) -> _Cast:
        """Raises InputError if one of them cannot start there."""
        cast, when = _Cast(start, {}, []), f"at {start * STEP:.1f} s"
        if start != self._wanted:
            cast.caveats.append(Caveat(Doubt.MOVED_START, {"seconds": start * STEP}))
        for i in vehicles:
            if not (state := self._tracks[i].get(start)):
                raise InputError(f"vehicle {i} is not in the log {when}")
            if not -STANDING < state.speed <= FASTEST_START:
                raise InputError(f"vehicle {i} has a speed of {state.speed:.1f} m/s {when}")
            if not self._road.locate(state.x, state.y):
                raise InputError(f"vehicle {i} is off the lanes {when}")
            task = task_of(self._road, self._way(i, start), self._settings.lane_change_room)
            if not task:
                raise InputError(f"no lane leads on from where vehicle {i} is {when}")
            wait = self._wait(i, start) if state.speed < STANDING else 0
            speed = 0.0 if wait else round(max(state.speed, 0.0), 3)
            av = AV(start=task.start, speed=speed, goal=task.goal, start_step=wait)
            av = posed(self._road, av, task.route, state.box[:3], self._settings)
            if abs(av.heading_offset) > LARGEST_TURN:
                raise InputError(f"vehicle {i} is across or against its lane {when}")
            cast.avs[i] = self._with_body(av, state)
            if task.is_guessed:
                cast.caveats.append(Caveat(Doubt.GUESSED_GOAL, {"vehicle": i}))
        there = range(start, start + 1)
        others = replays_of(self.frames_in(there), there, vehicles, has_ended=False)
        for one, other in overlaps(self._road, Scenario(agents=cast.avs | others), self._settings):
            raise InputError(f"the road users {one.id} and {other.id} overlap {when}")
        return cast

    def _wait(self, vehicle: int, start: int) -> int:
        """The steps for which it stands with no task yet."""
        for frame in self.frames_in(range(start, self._end + 1)):
            plan, state = frame.plans.get(vehicle), frame.everyone.get(vehicle)
            if plan and plan.status != "idle":
                return frame.step - start
            if state and state.speed >= STANDING:
                break
        return 0

    def _with_body(self, behaviour: AV | Human, state: VehicleState) -> AgentSpec:
        size = round(state.length, 3), round(state.width, 3)
        usual = self._settings.vehicle_length, self._settings.vehicle_width
        is_usual = isinstance(behaviour, AV) and (state.kind, size) == ("vehicle", usual)
        return AgentSpec(
            behaviour=behaviour,
            type=None if state.kind == "vehicle" else state.kind,
            size=None if is_usual else size,
        )

    def lights(self, start: int) -> LightTiming:
        """While a light's colour is not known, it keeps its last."""
        known, colours = signal_plan(self._road).lights, defaultdict[int, dict[int, Colour]](dict)
        for step, frame in self._frames.items():
            for light in frame.lights.keys() & known:
                colours[light][max(step - start, 0)] = frame.lights[light]
        return LightTiming(recorded=recorded_colours(colours))

    def with_humans(self, scenario: Scenario, start: int, caveats: list[Caveat]) -> Scenario:
        """Whoever drives or cycles, and has a fair start on the lanes, now reacts."""
        drivers = {
            i: one
            for i, one in scenario.behaviours(RecordedTrajectory).items()
            if one.states[0].kind not in ("pedestrian", "obstacle")
        }
        humans = {
            i: human
            for i, one in drivers.items()
            if not one.first_step and (human := self._human(i, one, start))
        }
        while True:
            mixed = replace(scenario, agents=scenario.agents | humans)
            unfit = {one.id for pair in overlaps(self._road, mixed, self._settings) for one in pair}
            unfit |= unfair_humans(self._road, mixed, self._settings).keys()
            if not unfit & humans.keys():
                break
            humans = {i: one for i, one in humans.items() if i not in unfit}
        if replayed := sorted(drivers.keys() - humans.keys()):
            caveats.append(Caveat(Doubt.STILL_REPLAYED, {"ids": _listed(replayed)}))
        return mixed

    def _human(self, number: int, replay: RecordedTrajectory, start: int) -> AgentSpec | None:
        road, state = self._road, replay.states[0]
        is_whole = start in self._tracks[number]
        way = self._way(number, start) if is_whole else Way(replay.states, replay.states)
        task = task_of(road, way, self._settings.lane_change_room)
        if not task or not -STANDING < state.speed <= FASTEST_START:
            return None
        goal = None if task.is_guessed or task.route.length < _SHORT_WAY else task.goal
        human = Human(start=task.start, speed=max(state.speed, 0.0), goal=goal)
        usual = human_state(road, number, self._with_body(human, state))
        if abs(wrap_angle(state.heading - usual.heading)) > LARGEST_TURN:
            return None
        _, left = to_local(state.x - usual.x, state.y - usual.y, usual.heading)
        return self._with_body(replace(human, offset=round(left, 3)), state)


def _gaps(moment: Moment, scenario: Scenario, frames: Sequence[Frame]) -> Iterator[Caveat]:
    """What the log lacks in those frames."""
    recorded = dict(scenario.lights.recorded)
    groups = signal_plan(moment.road).groups
    lanes = {lane for i in scenario.avs for lane in moment.trace.routes.get(i, ())}
    lanes |= {av.start.lane for av in scenario.avs.values()}
    met = {line.id for line in moment.road.stop_lines if line.position.lane in lanes}
    if unknown := [i for one in groups if not recorded.keys() & one for i in one if i in met]:
        yield Caveat(Doubt.UNKNOWN_LIGHTS, {"ids": _listed(unknown)})
    if "collision" in moment.drive.outcome.not_judged and moment.drive.is_judged:
        yield Caveat(Doubt.NO_PERCEPTION, {})
    faults = {
        (one.vehicle, one.reason)
        for one in moment.drive.left_out
        if one.reason in ("pose_jump", "false_speed")
        and one.first_step <= frames[-1].step
        and one.last_step >= frames[0].step
    }
    for vehicle, reason in sorted(faults):
        yield Caveat(Doubt.FAULTY_DATA, {"vehicle": vehicle, "reason": reason})


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(map(str, ids[:12])) + (f" and {len(ids) - 12:,} more" if ids[12:] else "")

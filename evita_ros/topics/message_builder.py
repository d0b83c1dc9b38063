"""Tells a run of scenarios as messages, for a live publisher and for a bag alike."""

import uuid
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from evita_ros.analysis.settings import THRESHOLDS, AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.topics import encoding, table
from evita_ros.topics.facts import LACKS, STEP_NS, MapData, Member, ScenarioInfo

_BETWEEN_SCENARIOS = 10 * STEP_NS


class Post(NamedTuple):
    """A message, where it goes, and its simulated time in nanoseconds."""

    topic: table.Topic
    vehicle: int | None
    stamp: int
    message: Any

    @property
    def name(self) -> str:
        return self.topic.name(self.vehicle)


class MessageBuilder:
    """Call `open`, and for each scenario `begin`, `step` for each frame, and `end`.

    It keeps the clock, which never goes back. `shows_lights` adds each vehicle's traffic-light
    topic, which in a live run is the traffic-light node's.
    """

    def __init__(self, new: encoding.New, *, shows_lights: bool = False, run: str = "") -> None:
        self._new, self._shows_lights = new, shows_lights
        self._run, self._map_sha256 = run or uuid.uuid4().hex, ""
        self._info = ScenarioInfo(number=0, start=0)
        self._next_step = 0
        self.now = 0

    @property
    def info(self) -> ScenarioInfo:
        """Of the latest scenario."""
        return self._info

    def open(self, map_file: MapData | None) -> list[Post]:
        """Sets the map of the scenarios that follow."""
        self._map_sha256 = map_file.sha256 if map_file else ""
        if map_file is None:
            return []
        return [self._post(table.MAP, encoding.map_message(self._new, map_file, self.now))]

    def begin(
        self,
        number: int,
        settings: AnalysisSettings,
        vehicles: Mapping[int, VehicleState],
        routes: Mapping[int, tuple[int, ...]],
        lacks: Mapping[Need, str] | None = None,
    ) -> list[Post]:
        """`vehicles` has any state of each, for its size. `number` must rise, or be retried."""
        self.now += _BETWEEN_SCENARIOS
        self._next_step = 0
        lacking = {LACKS: {need.name: name for need, name in lacks.items()}} if lacks else {}
        self._info = ScenarioInfo(
            number=number,
            start=self.now,
            run=self._run,
            has_world=True,
            map_sha256=self._map_sha256,
            settings=settings.model_dump(mode="json", include=set(THRESHOLDS)) | lacking,
            vehicles={
                i: Member(state.length, state.width, routes.get(i, ()), i)
                for i, state in vehicles.items()
            },
        )
        return [self._post(table.SCENARIO, encoding.scenario_message(self._new, self._info))]

    def step(self, frame: Frame, leaving: Collection[int] = ()) -> list[Post]:
        """The clock comes last, so whoever has heard a time has been sent all up to it."""
        new = self._new
        self.now = self._info.stamp(frame.step)
        place = encoding.placing(new, self._info, frame.step)
        everyone = frame.everyone
        users = {i: encoding.road_user(new, state) for i, state in everyone.items()}
        world = new(
            table.WORLD.type,
            **place,
            skipped_steps=frame.step - self._next_step,
            vehicles=array("q", frame.vehicles),
            others=[users[i] for i in frame.others],
            lights=encoding.lights(new, frame.lights),
        )
        self._next_step = frame.step + 1
        posts = [self._post(table.WORLD, world)]
        for i, state in frame.vehicles.items():
            own, plan = {**place, "vehicle": i}, frame.plans.get(i)
            decided = own | encoding.decision_fields(new, plan)
            seen = [
                users[one.id] if one is everyone.get(one.id) else encoding.road_user(new, one)
                for one in frame.seen_by(i)
            ]
            messages = {
                table.ODOMETRY: encoding.odometry_message(new, state, self.now),
                table.OBSTACLES: new(
                    table.OBSTACLES.type, **own, ego=users[i], obstacles=seen, is_last=i in leaving
                ),
                table.PLANNING: new(
                    table.PLANNING.type,
                    **decided,
                    **encoding.state_fields(plan),
                    may_be_replaced=False,
                ),
                table.DECISION: new(table.DECISION.type, **decided),
            }
            if self._shows_lights:
                messages[table.TRAFFIC_LIGHTS] = encoding.traffic_lights_message(new, world, i)
            posts += [self._post(topic, message, i) for topic, message in messages.items()]
        return [*posts, self._clock()]

    def end(self, drives: Iterable[Drive], error: str = "") -> list[Post]:
        last_step = max(self._next_step - 1, 0)
        message = encoding.scenario_message(self._new, self._info, last_step, drives, error)
        self.now += STEP_NS
        return [self._post(table.SCENARIO, message), self._clock()]

    def tell(
        self,
        number: int,
        settings: AnalysisSettings,
        trace: Trace,
        lacks: Mapping[Need, str] | None = None,
    ) -> Iterator[list[Post]]:
        """A finished trace: its beginning, each of its steps, and its end."""
        vehicles = {i: state for frame in trace.frames for i, state in frame.vehicles.items()}
        arrivals = [drive for drive in trace.drives if drive.ending == "arrived"]
        yield self.begin(number, settings.for_fleet(trace.planners), vehicles, trace.routes, lacks)
        for frame in trace.frames:
            yield self.step(frame, [d.vehicle for d in arrivals if d.last_step == frame.step])
        yield self.end(trace.drives)

    def _clock(self) -> Post:
        time = encoding.time_message(self._new, self.now)
        return self._post(table.CLOCK, self._new(table.CLOCK.type, clock=time))

    def _post(self, topic: table.Topic, message: Any, vehicle: int | None = None) -> Post:
        return Post(topic, vehicle, self.now, message)

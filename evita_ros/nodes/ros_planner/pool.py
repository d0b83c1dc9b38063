"""The nodes of one command: a copy for each vehicle, in a domain and on a clock of their own."""

import math
import time
from typing import Any

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from evita_ros.core.road import RoadMap
from evita_ros.errors import SetupError
from evita_ros.nodes.ros_planner.command import NodeCommand
from evita_ros.nodes.ros_planner.domain import MOST_PARTICIPANTS, Domain
from evita_ros.nodes.ros_planner.link import Link
from evita_ros.nodes.wire import message_class, new_message, qos
from evita_ros.planners.contract import Mission, Observation
from evita_ros.topics import planner_node, table
from evita_ros.topics.encoding import time_message
from evita_ros.topics.facts import ScenarioInfo

_POLL = 0.02  # s between looks at a node's process
_REPEAT = 0.1  # s after which the clock is sent again
_SETTLING = 2.0  # s
_SECOND = 10**9  # ns


class Pool:
    def __init__(self, command: NodeCommand) -> None:
        self.command = command
        self.domain = Domain()
        self._context = Context()
        with self.domain.entered():
            self._context.init([], initialize_logging=False)
            self._node = Node(
                "simulator",
                namespace="evita",
                context=self._context,
                enable_rosout=False,
                start_parameter_services=False,
            )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._clock = self._node.create_publisher(
            message_class(table.CLOCK.type), table.CLOCK.name(), qos(table.CLOCK)
        )
        self._links: dict[int, Link] = {}
        self._road: RoadMap | None = None
        self._lanes: Any = None
        self._info = ScenarioInfo(number=0, start=0)
        self._run: object = None
        self._now = self._announced = 0

    def begin(self, run: object) -> None:
        """A vehicle that sets off late joins the scenario that is under way."""
        if run is not self._run:
            # On a whole second, so that a node's timers have the same phase in each scenario.
            start = (self._now // _SECOND + 2) * _SECOND
            self._info = ScenarioInfo(number=self._info.number + 1, start=start)
            self._run = run

    def link(self, vehicle: int) -> Link:
        """The vehicle's node, for a new mission. One that is started has yet to show up."""
        if (link := self._links.get(vehicle)) and not self._is_fit(link):
            self._links.pop(vehicle).close()
        if vehicle not in self._links:
            if max(self.domain.participants(), len(self._links) + 1) >= MOST_PARTICIPANTS:
                raise SetupError(
                    f"`{self.command}` cannot be started for vehicle {vehicle}: a ROS domain holds "
                    f"{MOST_PARTICIPANTS} processes. Use fewer vehicles, or compose your nodes"
                )
            words = self.command.for_vehicle(vehicle)
            self._links[vehicle] = Link(self._node, vehicle, words, self.domain.environment)
        return self._links[vehicle]

    def _is_fit(self, link: Link) -> bool:
        """It may still be at a step that was given up, which must not cost this scenario too."""
        if link.awaited:
            self.wait_for_plan(link, _SETTLING, is_logged=False)
        if link.has_shown_up:
            link.process.read()
        return not link.awaited and not link.process.ending()

    def wait_to_show_up(self, link: Link, seconds: float) -> None:
        """Raises SetupError, and ends the node, if it does not."""
        deadline = time.monotonic() + seconds
        try:
            while missing := link.missing_topics():
                link.pass_on_output()
                if ending := link.process.ending():
                    raise SetupError(f"{ending} before it showed up")
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"did not show up on {', '.join(missing)} within {seconds:g} s "
                        f"(the option startup_timeout). {self._others_seen()}"
                    )
                time.sleep(_POLL)
        except SetupError as error:
            message = f"the node `{self.command}` {error}. {link.process.last_output()}"
            self._links.pop(link.vehicle).close()
            raise SetupError(message) from None
        link.has_shown_up = True

    def _others_seen(self) -> str:
        seen = self._node.get_node_names_and_namespaces()
        names = {f"{space.rstrip('/')}/{name}" for name, space in seen} - {"/evita/simulator"}
        return f"Nodes seen: {', '.join(sorted(names)) or 'none'}"

    def send_mission(self, link: Link, mission: Mission) -> None:
        if mission.road is not self._road:
            number = self._lanes.map + 1 if self._lanes else 1
            self._lanes = planner_node.lanes_message(new_message, mission.road, number)
            self._road = mission.road
        if link.map_number != self._lanes.map:
            link.send(table.LANES, self._lanes)
            link.map_number = self._lanes.map
        message = planner_node.mission_message(new_message, self._info, mission, link.map_number)
        link.send(table.MISSION, message)

    def send_step(self, link: Link, observation: Observation) -> None:
        self._now = self._info.stamp(observation.step)
        link.awaited = self._info.number, observation.step
        for topic, message in planner_node.step_messages(
            new_message, self._info, observation
        ).items():
            link.send(topic, message)

    def wait_for_plan(
        self, link: Link, seconds: float = math.inf, *, is_logged: bool = True
    ) -> Any:
        """None if the node has ended or the time is up. The step's first call moves the clock."""
        if self._announced != self._now:
            self._tick()
        began = repeated = time.monotonic()
        while True:
            if has_ended := link.process.ending():
                for _ in self._links:  # a plan that it sent before still counts
                    self._executor.spin_once(0.0)
            plan = link.answer()
            if is_logged:
                link.pass_on_output()
            else:
                link.process.read()
            now = time.monotonic()
            if plan is not None or has_ended or now - began > seconds:
                return plan
            if now - repeated > _REPEAT:
                repeated = now
                self._tick()  # nodes take the clock best-effort, and may have missed it
                link.nudge()
            self._executor.spin_once(_POLL)

    def _tick(self) -> None:
        self._announced = self._now
        stamp = time_message(new_message, self._now)
        self._clock.publish(new_message(table.CLOCK.type, clock=stamp))

    def close(self) -> None:
        for link in self._links.values():
            link.process.ask_to_stop()
        while self._links:
            self._links.popitem()[1].close()
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.shutdown()
        self.domain.release()

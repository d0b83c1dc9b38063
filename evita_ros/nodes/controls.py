"""The services pause, resume, step and stop, and the parameters that change the pace."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from evita_ros.nodes.catalog import HOME, PAUSE_ON_FINDING
from evita_ros.nodes.launch_plan import is_on
from evita_ros.nodes.names import placed
from evita_ros.nodes.parameters import Parameters, non_negative
from evita_ros.nodes.wire import message_class, qos
from evita_ros.topics import table
from evita_ros.topics.flow import Pace


class Controls:
    """`on_pause` hears whether it is now paused. Asking twice for the same is no error."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        pace: Pace,
        stop: threading.Event,
        on_pause: Callable[[bool], None],
    ) -> None:
        self._node, self._pace, self._stop, self._on_pause = node, pace, stop, on_pause
        self._pauses_on_finding = False
        parameters.follow("realtime_factor", self._take_factor)
        parameters.follow(PAUSE_ON_FINDING.name, self._take_switch)
        self._offer("pause", lambda: self._change_pace(pace.pause), "Paused.")
        self._offer("resume", lambda: self._change_pace(pace.resume), "Running.")
        self._offer("step", lambda: self._change_pace(pace.step), "Paused, after one more step.")
        self._offer("stop", self._request_stop, "Stopping.")
        topic = table.FINDINGS
        node.create_subscription(
            message_class(topic.type), placed(node, topic.name()), self._hear_finding, qos(topic)
        )

    def _take_factor(self, values: Mapping[str, str]) -> None:
        self._pace.factor = non_negative(values, "realtime_factor")

    def _take_switch(self, values: Mapping[str, str]) -> None:
        self._pauses_on_finding = is_on(PAUSE_ON_FINDING.name, values)

    def _hear_finding(self, message: Any) -> None:
        pace = self._pace
        if self._pauses_on_finding and not pace.is_paused and self._change_pace(pace.pause):
            resume = placed(self._node, f"/{HOME}/resume")
            self._node.get_logger().info(
                f"Paused on a finding in scenario {message.scenario}. "
                f"To go on: ros2 service call {resume} std_srvs/srv/Trigger"
            )

    def _change_pace(self, change: Callable[[], None]) -> bool:
        if self._stop.is_set():
            return False
        change()
        self._on_pause(self._pace.is_paused)
        return True

    def _request_stop(self) -> bool:
        self._stop.set()
        self._on_pause(False)
        return True

    def _offer(self, name: str, action: Callable[[], bool], done: str) -> None:
        def answer(_request: Any, response: Any) -> Any:
            response.success = action()
            response.message = done if response.success else "It is stopping."
            return response

        self._node.create_service(Trigger, placed(self._node, f"/{HOME}/{name}"), answer)

"""The services /evita/pause, /evita/resume and /evita/stop."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from evita_ros.topics.flow import Pace


def offer_controls(
    node: Node, pace: Pace, stop: threading.Event, on_pause: Callable[[bool], None]
) -> None:
    """`on_pause` hears whether it is now paused. Asking twice for the same is no error."""

    def set_paused(is_paused: bool) -> tuple[bool, str]:
        if stop.is_set():
            return False, "It is stopping."
        (pace.pause if is_paused else pace.resume)()
        on_pause(is_paused)
        return True, "Paused." if is_paused else "Running."

    def request_stop() -> tuple[bool, str]:
        stop.set()
        on_pause(False)
        return True, "Stopping."

    def offer(name: str, action: Callable[[], tuple[bool, str]]) -> None:
        def answer(_request: Any, response: Any) -> Any:
            response.success, response.message = action()
            return response

        node.create_service(Trigger, name, answer)

    offer("pause", lambda: set_paused(True))
    offer("resume", lambda: set_paused(False))
    offer("stop", request_stop)

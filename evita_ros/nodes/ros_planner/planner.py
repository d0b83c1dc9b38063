"""The planner that asks a node for each plan."""

import atexit
import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from evita_ros.core.plan import Plan
from evita_ros.errors import InputError, SetupError
from evita_ros.nodes.processes import require_ros
from evita_ros.nodes.ros_planner.command import NodeCommand
from evita_ros.planners import deadline
from evita_ros.planners.contract import Concurrent, Mission, Observation
from evita_ros.topics.decoding import plan_of

if TYPE_CHECKING:
    from evita_ros.nodes.ros_planner.pool import Pool

_pools: dict[NodeCommand, "Pool"] = {}


class RosPlanner(Concurrent):
    """Drives one vehicle by its copy of a node. The copies last as long as this process."""

    def __init__(
        self, command: str = "", startup_timeout: float = 60.0, **parameters: object
    ) -> None:
        if not startup_timeout > 0:
            raise InputError("the option startup_timeout must be more than 0 seconds")
        self._startup_timeout = startup_timeout
        node_command = NodeCommand.parse(command, parameters)
        if node_command not in _pools:
            with deadline.paused():
                _pools[node_command] = _tried_pool(node_command, startup_timeout)
        self._pool = _pools[node_command]

    def join(self, run: object) -> None:
        self._pool.begin(run)

    def reset(self, mission: Mission) -> None:
        # It is not waited for yet, so that all vehicles' nodes start side by side.
        with deadline.paused():
            self._link = self._pool.link(mission.start.id)
        self._unsent: Mission | None = mission
        if not deadline.is_timed():
            print(
                f"evita: /av{mission.start.id} runs as pid {self._link.process.pid} in "
                f"ROS_DOMAIN_ID={self._pool.domain.id}, on localhost",
                file=sys.stderr,
            )

    def observe(self, observation: Observation) -> None:
        if self._unsent:
            with deadline.paused():
                if not self._link.has_shown_up:
                    self._pool.wait_to_show_up(self._link, self._startup_timeout)
                self._pool.send_mission(self._link, self._unsent)
            self._unsent = None
        self._pool.send_step(self._link, observation)

    def plan(self, observation: Observation) -> Plan:
        # These words become part of a finding, so they hold nothing that differs between runs.
        message = self._pool.wait_for_plan(self._link)
        if message is None:
            raise RuntimeError(f"its node {self._link.process.ending()}")
        if message.status == "failed":
            failed = Plan.of_state(observation.step, observation.ego, "failed")
            return replace(failed, reason=f"gave up: {message.reason or 'it named no reason'}")
        try:
            if plan := plan_of(message):
                return plan
            raise ValueError("a plan must hold at least one state")
        except ValueError as error:
            raise ValueError(f"its node sent a malformed plan: {error}") from None


def _tried_pool(command: NodeCommand, startup_timeout: float) -> "Pool":
    """Raises InputError unless the node shows up for a first vehicle."""
    with _as_bad_input():
        require_ros()
    from evita_ros.nodes.ros_planner.pool import Pool

    pool = Pool(command)
    try:
        with _as_bad_input():
            pool.wait_to_show_up(pool.link(1), startup_timeout)
    except BaseException:
        pool.close()
        raise
    return pool


@atexit.register
def _close_pools() -> None:
    while _pools:
        _pools.popitem()[1].close()


@contextlib.contextmanager
def _as_bad_input() -> Iterator[None]:
    """What has worked once and then fails is a fault of the set-up; until then it is the choice."""
    try:
        yield
    except SetupError as error:
        raise InputError(f"the ros planner cannot be loaded: {error}") from None

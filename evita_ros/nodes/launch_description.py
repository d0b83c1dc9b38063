"""A launch of the catalog as `ros2 launch` wants it. Only the launch files import this."""

import os
import signal

from launch.action import Action
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessStart, OnShutdown
from launch.events import Shutdown
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch_ros.actions import Node

from evita_ros.interrupts import take_signals
from evita_ros.nodes.catalog import LAUNCHER_VARIABLE, LAUNCHES, STOP_TIMEOUT_SECONDS
from evita_ros.nodes.launch_plan import LaunchPlan


def describe(name: str) -> LaunchDescription:
    launch = LAUNCHES[name]

    def start(context: LaunchContext) -> list[Action]:
        _shut_down_on_hang_up(context)
        return _Supervisor(LaunchPlan(launch, context.launch_configurations)).actions(context)

    declarations = [
        DeclareLaunchArgument(each.name, default_value=each.default, description=each.description)
        for each in launch.arguments.values()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _shut_down_on_hang_up(context: LaunchContext) -> None:
    """`ros2 launch` would die of it, and leave the nodes to stop in no order."""
    event, loop = Shutdown(reason="the terminal was closed"), context.asyncio_loop
    take_signals(
        lambda *_: loop.call_soon_threadsafe(context.emit_event_sync, event), [signal.SIGHUP]
    )


class _Supervisor:
    """It ends only its own nodes, as the launch may be part of another."""

    def __init__(self, launch_plan: LaunchPlan) -> None:
        self._launch_plan = launch_plan

    def actions(self, context: LaunchContext) -> list[Action]:
        launch_plan = self._launch_plan
        for warning in launch_plan.warnings:
            get_logger("evita").warning(warning)
        for note in launch_plan.notes:
            get_logger("evita").info(note)
        self._keep_watch(context)
        actions = [RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: launch_plan.stop()))]
        if launch_plan.rviz_command:
            actions.append(ExecuteProcess(cmd=launch_plan.rviz_command))
        return actions + [
            action for name in launch_plan.ros_arguments for action in self._node(name)
        ]

    def _keep_watch(self, context: LaunchContext) -> None:
        """On the loop itself: a timer action would keep the launch from ending."""
        self._launch_plan.kill_overdue()
        context.asyncio_loop.call_later(1.0, self._keep_watch, context)

    def _node(self, name: str) -> list[Action]:
        launch_plan = self._launch_plan

        def on_exit(event: ProcessExited, _context: LaunchContext) -> None:
            earlier = launch_plan.failure
            launch_plan.note_end(name, event.returncode)
            if launch_plan.failure and not earlier:
                # Only an exception makes `ros2 launch` exit with a status other than 0.
                raise launch_plan.failure

        node = Node(
            package="evita_ros",
            executable=name,
            ros_arguments=launch_plan.ros_arguments[name],
            additional_env={LAUNCHER_VARIABLE: str(os.getpid())},
            output="screen",
            sigterm_timeout=str(STOP_TIMEOUT_SECONDS),
            on_exit=on_exit,
        )
        on_start = OnProcessStart(
            target_action=node, on_start=lambda event, _: launch_plan.note_start(name, event.pid)
        )
        return [RegisterEventHandler(on_start), node]

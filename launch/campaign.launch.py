"""Runs a campaign. `ros2 launch evita_ros campaign.launch.py --show-args` lists the arguments."""

import signal

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from evita_ros.nodes.catalog import CAMPAIGN_ARGUMENTS, CAMPAIGN_NODES, STOP_TIMEOUT_SECONDS


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=each.default, description=each.description)
        for name, each in CAMPAIGN_ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_nodes)])


def start_nodes(context: LaunchContext) -> list[Node]:
    return [
        Node(
            package="evita_ros",
            executable=node.name,
            ros_arguments=node.ros_arguments(context.launch_configurations),
            output="screen",
            sigterm_timeout=str(STOP_TIMEOUT_SECONDS),
            on_exit=end_launch,
        )
        for node in CAMPAIGN_NODES
    ]


def end_launch(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if event.returncode not in (0, -signal.SIGINT):
        # Only an exception makes `ros2 launch` exit with a status other than 0.
        raise RuntimeError(f"{event.process_name} failed with status {event.returncode}")
    return None if context.is_shutdown else Shutdown(reason=f"{event.process_name} has ended")

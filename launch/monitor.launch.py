"""Watches vehicles that something else drives.

`ros2 launch evita_ros monitor.launch.py --show-args` lists the arguments.
"""

from launch import LaunchDescription

from evita_ros.nodes.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("monitor")

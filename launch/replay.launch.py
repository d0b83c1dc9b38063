"""Plays a bag, a Cyber record or a stored scenario into the monitor and the visualiser.

`ros2 launch evita_ros replay.launch.py --show-args` lists the arguments.
"""

from launch import LaunchDescription

from evita_ros.nodes.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("replay")

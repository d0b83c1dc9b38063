"""Runs a campaign.

`ros2 launch evita_ros campaign.launch.py --show-args` lists the arguments.
"""

from launch import LaunchDescription

from evita_ros.nodes.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("campaign")

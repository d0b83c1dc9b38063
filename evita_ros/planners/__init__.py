"""The planner contract, and the planners that come with the package."""

from collections.abc import Callable

from evita_ros.core.lazy import deferred
from evita_ros.planners.contract import Planner

PLANNERS: dict[str, Callable[[], Planner]] = {
    "reference": deferred("evita_ros.planners.reference.planner:ReferencePlanner")
}
"""Those that are all our own code, and so need no process of their own."""

ROS = "ros"

ADAPTERS = {
    "frenetix": "evita_ros.planners.frenetix.planner:FrenetixPlanner",
    ROS: "evita_ros.nodes.ros_planner.planner:RosPlanner",
}
"""These are loaded and isolated as a user's class is."""

APOLLO = "apollo"
"""Needs an instance for each vehicle, so it is not loaded but leased: see `simulation.apollo`."""

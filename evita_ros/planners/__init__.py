"""The planner contract, and the planners that come with the package."""

from collections.abc import Callable

from evita_ros.planners.contract import Planner
from evita_ros.planners.reference.planner import ReferencePlanner

PLANNERS: dict[str, Callable[[], Planner]] = {"reference": ReferencePlanner}

"""EVITA: search for scenarios in which self-driving cars fail when they meet each other.

The names in `__all__` are the public API; the modules are internal.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evita_ros.analysis.contract import Snapshot, UserOracle
    from evita_ros.api import run_campaign
    from evita_ros.config.settings import Settings
    from evita_ros.core.paths import ReferencePath
    from evita_ros.core.plan import Decision, Plan
    from evita_ros.core.road import LanePosition, RoadMap
    from evita_ros.core.vehicle import VehicleState
    from evita_ros.errors import InputError, SetupError
    from evita_ros.planners.contract import Mission, Observation, Planner
    from evita_ros.results.summary import Summary

# In a checkout, the generated messages lie in another folder of the same name.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.2.0"
__all__ = [
    "Decision",
    "InputError",
    "LanePosition",
    "Mission",
    "Observation",
    "Plan",
    "Planner",
    "ReferencePath",
    "RoadMap",
    "Settings",
    "SetupError",
    "Snapshot",
    "Summary",
    "UserOracle",
    "VehicleState",
    "run_campaign",
]

# Imported at first use, so that `evita --help` and the messages need no numba.
_HOMES = {
    "Decision": "core.plan",
    "InputError": "errors",
    "LanePosition": "core.road",
    "Mission": "planners.contract",
    "Observation": "planners.contract",
    "Plan": "core.plan",
    "Planner": "planners.contract",
    "ReferencePath": "core.paths",
    "RoadMap": "core.road",
    "Settings": "config.settings",
    "SetupError": "errors",
    "Snapshot": "analysis.contract",
    "Summary": "results.summary",
    "UserOracle": "analysis.contract",
    "VehicleState": "core.vehicle",
    "run_campaign": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

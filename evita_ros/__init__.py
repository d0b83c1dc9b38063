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
    from evita_ros.library.arrays import Trace
    from evita_ros.library.findings import Finding, RootCause
    from evita_ros.library.results import Results, read_results
    from evita_ros.library.running import Run, run_scenario
    from evita_ros.planners.contract import Mission, Observation, Planner
    from evita_ros.results.summary import Summary
    from evita_ros.ticket.making import Ticket, make_ticket

# In a checkout, the generated messages lie in another folder of the same name.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.2.0"
__all__ = [
    "Decision",
    "Finding",
    "InputError",
    "LanePosition",
    "Mission",
    "Observation",
    "Plan",
    "Planner",
    "ReferencePath",
    "Results",
    "RoadMap",
    "RootCause",
    "Run",
    "Settings",
    "SetupError",
    "Snapshot",
    "Summary",
    "Ticket",
    "Trace",
    "UserOracle",
    "VehicleState",
    "make_ticket",
    "read_results",
    "run_campaign",
    "run_scenario",
]

# Imported at first use, so that `evita --help` and the messages need no numba.
_HOMES = {
    "Decision": "core.plan",
    "Finding": "library.findings",
    "InputError": "errors",
    "LanePosition": "core.road",
    "Mission": "planners.contract",
    "Observation": "planners.contract",
    "Plan": "core.plan",
    "Planner": "planners.contract",
    "ReferencePath": "core.paths",
    "Results": "library.results",
    "RoadMap": "core.road",
    "RootCause": "library.findings",
    "Run": "library.running",
    "Settings": "config.settings",
    "SetupError": "errors",
    "Snapshot": "analysis.contract",
    "Summary": "results.summary",
    "Ticket": "ticket.making",
    "Trace": "library.arrays",
    "UserOracle": "analysis.contract",
    "VehicleState": "core.vehicle",
    "make_ticket": "ticket.making",
    "read_results": "library.results",
    "run_campaign": "api",
    "run_scenario": "library.running",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

import pytest

from evita_ros import Settings
from evita_ros.analysis.monitor import analyse
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.simulation.loop import drive


@pytest.fixture(scope="session")
def run():
    """The reference planner drives each vehicle that `scripted` has no planner for."""

    def run(road, scenario, scripted=None, **changes):
        settings = Settings(**{"max_steps": 600} | changes)
        planners = ((scripted or {}).get(i) or ReferencePlanner() for i in sorted(scenario.avs))
        trace = drive(road, scenario, planners.__next__, settings)
        return trace, analyse(road, trace, settings)

    return run

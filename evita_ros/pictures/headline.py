"""A finding as one line that any file or font takes."""

from evita_ros.core.outcome import Finding
from evita_ros.core.scenario import Scenario
from evita_ros.printable import one_line


def headline(finding: Finding, scenario: Scenario) -> str:
    """Such as "collision: vehicle 2 and pedestrian 101"."""
    names = (
        f"{'pedestrian' if i in scenario.pedestrians else 'vehicle'} {i}" for i in finding.vehicles
    )
    return one_line(f"{finding.kind}: {' and '.join(names)}")

"""Whether a run's vehicles came through the place of a stored failure. Only that shows a fix."""

import numpy as np

from evita_ros.core.geometry import arc_lengths
from evita_ros.core.outcome import Finding
from evita_ros.core.trace import Drive, Trace

_NEAR = 15.0  # m from the finding's own point, which allows for another lane
_NEAR_FOR_OTHERS = 50.0  # m; those of a deadlock may stand across a junction
_BEYOND = 10.0  # m


def short_of(trace: Trace, failure: Finding) -> list[Drive]:
    """The failure's vehicles that neither arrived, nor came to its place and drove on."""
    return [
        drive
        for drive in trace.drives
        if drive.vehicle in failure.vehicles
        and drive.ending != "arrived"
        and not _has_passed(trace, drive.vehicle, failure)
    ]


def _has_passed(trace: Trace, vehicle: int, failure: Finding) -> bool:
    points = np.array([(state.x, state.y) for state in trace.states_of(vehicle)])
    if len(points) < 2:
        return False
    distances = np.hypot(points[:, 0] - failure.x, points[:, 1] - failure.y)
    nearest, driven = distances.argmin(), arc_lengths(points)
    is_at_point = failure.impact or vehicle == failure.vehicles[0]
    is_near = distances[nearest] <= (_NEAR if is_at_point else _NEAR_FOR_OTHERS)
    return bool(is_near and driven[-1] - driven[nearest] >= _BEYOND)

from dataclasses import replace

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from support import line, make_frame, make_lane, make_state, make_trace, straight_road

BUS_LANE = make_lane(9, line((0, -3.5), (300, -3.5)), use="busLane", users=frozenset({"bus"}))
ROAD = replace(straight_road(), other_lanes={9: BUS_LANE})


@pytest.mark.parametrize(
    ("y", "speed", "kind", "expected"),
    [
        (-3.5, 10, "vehicle", [("closed_lane", 10)]),
        (-1.7, 10, "vehicle", []),
        (-3.5, 2.5, "vehicle", []),
        (-3.5, 10, "bus", []),
        (-5.0, 10, "vehicle", [("off_road", 0)]),
    ],
)
def test_a_bus_lane_is_road_but_not_for_a_car(y, speed, kind, expected):
    states = (make_state(1, 20 + speed * step / 10, y, speed=speed) for step in range(30))
    trace = make_trace(*(make_frame(k, replace(one, kind=kind)) for k, one in enumerate(states)))
    found = analyse(ROAD, trace, AnalysisSettings()).findings
    assert [(one.kind, one.step) for one in found] == expected

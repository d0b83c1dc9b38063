"""A run as tidy tables that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap, lanes_under
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP
from evita_ros.printable import one_line

_Row = Sequence[str | float | None]

_STATES = (
    *("scenario", "step", "seconds", "id", "kind", "planner", "x", "y", "heading", "speed"),
    *("acceleration", "curvature", "length", "width", "lane", "lane_name", "status"),
)
_FINDINGS = (
    *("scenario", "step", "seconds", "kind", "signature", "vehicles", "planners", "x", "y"),
    *("lane", "lane_name", "detail", "struck", "impact_point", "impact_speed", "impact_angle"),
)
_INTERACTIONS = (
    *("scenario", "step", "seconds", "vehicle", "cause_kind", "cause_id", "cause_distance"),
    *("change", "forward", "left", "direction"),
)
_DECIMALS = 4
# Where the comma is the decimal sign, Excel splits a line at each semicolon, even within quotes.
# The wide forms of the four signs begin a formula in East Asian locales.
_BEFORE_A_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def states_table(scenario: int, road: RoadMap, trace: Trace) -> bytes:
    return _table(_STATES, _state_rows(scenario, road, trace))


def _state_rows(scenario: int, road: RoadMap, trace: Trace) -> Iterator[_Row]:
    planners = {drive.vehicle: drive.planner for drive in trace.drives}
    for frame in trace.frames:
        for i, state in frame.everyone.items():
            places = lanes_under(road, state) if state.kind != "pedestrian" else ()
            lane = places[0].lane if places else None
            yield (
                *(scenario, frame.step, frame.step * STEP, i, state.kind, planners.get(i)),
                *(state.x, state.y, state.heading, state.speed, state.acceleration),
                *(state.curvature, state.length, state.width, lane),
                None if lane is None else road.source_ids.get(lane),
                frame.plans[i].status if i in frame.plans else None,
            )


def findings_table(outcomes: Iterable[tuple[int, Outcome]]) -> bytes:
    """Of each scenario, given by its id."""
    return _table(_FINDINGS, (row for one in outcomes for row in _finding_rows(*one)))


def _finding_rows(scenario: int, outcome: Outcome) -> Iterator[_Row]:
    planners = {drive.vehicle: drive.planner for drive in outcome.drives if drive.planner}
    for found in outcome.findings:
        hit = found.impact
        yield (
            *(scenario, found.step, found.step * STEP, found.kind, found.signature),
            "+".join(map(str, found.vehicles)),  # a spreadsheet reads 1-2 and 1 2 as dates
            "+".join(planners[i] for i in found.vehicles if i in planners),
            *(found.x, found.y, found.lane, found.lane_name, found.detail),
            *((hit.struck, hit.point, hit.speed, hit.angle) if hit else (None,) * 4),
        )


def interactions_table(scenario: int, outcome: Outcome) -> bytes:
    rows = (
        (
            *(scenario, found.step, found.step * STEP, found.vehicle),
            *(found.cause.kind, found.cause.id, found.cause.distance),
            *(found.change, found.forward, found.left, found.direction),
        )
        for found in outcome.interactions
    )
    return _table(_INTERACTIONS, rows)


def _table(columns: Sequence[str], rows: Iterable[_Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(columns)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file with no mark for a code page


def _cell(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return _BEFORE_A_FORMULA.sub(r"\1'", one_line(value))
    return round(float(value), _DECIMALS) + 0.0 if isinstance(value, float) else value

"""The section on when to stop: the chance of a new cause, and a sketch of what was reached."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.core.lazy import shapely
from evita_ros.core.road import RoadMap
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.coverage import percent
from evita_ros.results.store import Store
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.coverage.measure import CLOSE, Row, coverage_of, never_reached, share_of
from evita_ros.triage.coverage.risk import ASSUMPTIONS, grounds_of, risk_of

_MOST_PLACES, _MOST_ROWS = 12, 100
_SIZE = 300  # pixels of a sketch's side
_MARGIN, _NARROWEST = 9.0, 40.0  # m


class Sketch(NamedTuple):
    """In pixels. `undriven` is a path of the manoeuvres, and `labels` are lanes' ids."""

    road: str
    undriven: str
    labels: list[tuple[int, list[float]]]
    marks: list[tuple[Row, list[float]]]


class Place(NamedTuple):
    name: str
    conflicts: list[Row]
    manoeuvres: list[Row]

    @property
    def missed(self) -> list[Row]:
        return never_reached([*self.manoeuvres, *self.conflicts])


def stopping_of(store: Store, causes: Sequence[RootCause]) -> dict[str, Any] | None:
    """Logs have no region, and one scenario no course."""
    if not isinstance(store, CampaignStore):
        return None
    summary = store.summary
    if summary.executed_scenarios - summary.errors < 2:
        return None
    coverage = coverage_of(store)
    risk = risk_of(causes, summary.executed_scenarios, summary.errors)
    news = [0] * summary.executed_scenarios
    for cause in causes:
        # A campaign that still runs may have more scenarios by now.
        news[min(*cause.scenarios, len(news)) - 1] += 1
    places: dict[str, Place] = {}
    for field in ("conflicts", "manoeuvres") if coverage.told else ():
        for row in getattr(coverage, field):
            place = places.setdefault(row.item.place, Place(row.item.place, [], []))
            getattr(place, field).append(row)
    open_places = sorted((p for p in places.values() if p.missed), key=lambda p: -len(p.missed))
    return {
        "risk": risk,
        "grounds": grounds_of(risk),
        "assumptions": ASSUMPTIONS,
        "growth": list(accumulate(news)),
        "coverage": coverage,
        "places": [(place, _sketch(store.road, place)) for place in open_places[:_MOST_PLACES]],
        "more_places": len(open_places[_MOST_PLACES:]),
        "most_rows": _MOST_ROWS,
        "close": CLOSE,
        "percent": percent,
        "share_of": share_of,
    }


def _sketch(road: RoadMap, place: Place) -> Sketch:
    rows = [*place.conflicts, *place.manoeuvres]
    points = np.array([(row.item.x, row.item.y) for row in rows])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    side = max(float(np.ptp(points, axis=0).max()) + 2 * _MARGIN, _NARROWEST)
    window = shapely.box(*(middle - side / 2), *(middle + side / 2))

    def pixels(at: Floats | Sequence[float]) -> Any:
        return ((np.subtract(at, middle) / side * (1, -1) + 0.5) * _SIZE).round().tolist()

    def path(shapes: Any) -> str:
        inside = shapely.get_parts(
            shapely.simplify(shapely.intersection(shapes, window), side / 400)
        )
        lines = (shapely.get_coordinates(part) for part in inside if not part.is_empty)
        return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in pixels(line)) for line in lines)

    centres = {i: shapely.LineString(road.lanes[i].centre) for r in rows for i in r.item.lanes}
    # A movement is drawn from the junction's edge, as its approach has others.
    undriven = [
        centres[lane]
        for row in never_reached(place.manoeuvres)
        for lane in row.item.lanes
        if road.lanes[lane].is_in_junction
    ]
    undriven += (
        _link(row, *(centres[lane] for lane in row.item.lanes))
        for row in never_reached(place.manoeuvres)
        if row.item.kind in ("lane_change", "merge", "fork")
    )
    labels = []
    for lane, centre in centres.items():
        visible = centre.intersection(window.buffer(-side / 30))
        if not (road.lanes[lane].is_in_junction or visible.is_empty):
            spots = shapely.get_coordinates(visible)
            labels.append((lane, pixels(max(spots, key=lambda at: math.dist(at, middle)))))
    outlines = np.array([lane.outline for lane in road.lanes.values()])
    return Sketch(
        road=path(outlines[shapely.intersects(outlines, window)]),
        undriven=path(undriven) if undriven else "",
        labels=labels,
        marks=[(row, pixels((row.item.x, row.item.y))) for row in place.conflicts],
    )


def _link(row: Row, before: Any, after: Any) -> Any:
    """From one lane's centre line to the other's, past the row's point."""
    point = shapely.Point(row.item.x, row.item.y)
    start = before.interpolate(max(before.project(point) - _MARGIN, 0.0))
    return shapely.LineString([start, point, after.interpolate(after.project(point) + _MARGIN)])

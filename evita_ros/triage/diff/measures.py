"""What no oracle names: arrivals, travel time, comfort and the room that vehicles keep."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evita_ros.analysis.oracles.speeding import SpeedingOracle
from evita_ros.core.outcome import Outcome, Ride
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import STEP
from evita_ros.printable import counted
from evita_ros.triage.diff.change import LONG_DELAY, MEASURE, STANDING, Change
from evita_ros.triage.diff.settings import DiffSettings

_WHOLE = ("arrived", "timed_out")
_LONG = 0.25  # of the travel time
_ENDINGS = {
    "collided": "it collides",
    "off_road": "it leaves the road",
    "timed_out": "it times out",
    "failed": "its planner fails",
    "interrupted": "another planner's failure ends the run",
}


class Measure(NamedTuple):
    """`tolerance` names a setting. No change below `floor` counts, nor one beyond `ample`."""

    name: str
    label: str
    unit: str
    tolerance: str
    floor: float
    is_more_better: bool = False
    ample: float | None = None

    def number(self, value: float) -> str:
        digits = 1 if self in (TRAVEL_TIME, DISTANCE) else 2
        return f"over {value:g}" if value == self.ample else f"{value:,.{digits}f}"

    def shown(self, value: float) -> str:
        return f"{self.number(value)} {self.unit}"

    def slack(self, before: float, share: float) -> float:
        """A share above 1 raises the floor too, or nothing could loosen a value of 0."""
        return max(self.floor, share * self.floor, share * before)

    def capped(self, value: float | None) -> float | None:
        """With nobody near, there is ample room."""
        if self.ample is None:
            return value
        return self.ample if value is None else min(value, self.ample)


TRAVEL_TIME = Measure("travel_time", "travel time", "s", "diff_time_tolerance", 0.25)
DISTANCE = Measure("distance", "distance driven", "m", "diff_time_tolerance", 2.0, True)
SPEEDING = Measure("speed", "top speed in speeding", "m/s", "diff_time_tolerance", 0.3)
OF_RIDES = (
    Measure("acceleration", "peak acceleration", "m/s²", "diff_comfort_tolerance", 0.3),
    Measure("jerk", "jerk", "m/s³", "diff_comfort_tolerance", 0.2),
    Measure("gap", "least gap", "m", "diff_gap_tolerance", 0.2, True, ample=3.0),
    Measure("headway", "least headway", "s", "diff_gap_tolerance", 0.1, True, ample=2.0),
    SPEEDING,
)
MEASURES = (TRAVEL_TIME, DISTANCE, *OF_RIDES)


class Reading(NamedTuple):
    """One vehicle's value in each run."""

    measure: Measure
    vehicle: int
    before: float
    after: float

    @property
    def loss(self) -> float:
        return (self.before - self.after) * (1 if self.measure.is_more_better else -1)


class Drives(NamedTuple):
    """Of one vehicle."""

    old: Drive
    new: Drive


def readings_of(drives: Sequence[Drives], old: Outcome, new: Outcome) -> Iterator[Reading]:
    """Only of vehicles that drove to their end both times, as a crash cuts a ride short."""
    rides = [{ride.vehicle: ride for ride in outcome.rides} for outcome in (old, new)]
    speeders = set.intersection(*map(_speeders, (old, new)))
    for then, now in drives:
        if then.ending not in _WHOLE or now.ending not in _WHOLE:
            continue
        vehicle = then.vehicle
        if then.ending == now.ending == "arrived":
            times = (round(drive.last_step * STEP, 1) for drive in (then, now))
            yield Reading(TRAVEL_TIME, vehicle, *times)
        elif then.ending == now.ending:
            yield Reading(DISTANCE, vehicle, round(then.distance, 2), round(now.distance, 2))
        if all(vehicle in side for side in rides):
            readings = _of_rides(*(side[vehicle] for side in rides))
            yield from (r for r in readings if r.measure is not SPEEDING or vehicle in speeders)


def _speeders(outcome: Outcome) -> set[int]:
    return {found.vehicles[0] for found in outcome.findings if found.kind == SpeedingOracle.kind}


def _of_rides(old: Ride, new: Ride) -> Iterator[Reading]:
    for measure in OF_RIDES:
        before, after = (measure.capped(getattr(ride, measure.name)) for ride in (old, new))
        if before is not None and after is not None and {before, after} != {measure.ample}:
            yield Reading(measure, old.vehicle, before, after)


def arrival_changes(drives: Sequence[Drives]) -> Iterator[Change]:
    """One that arrives where it used to crash is told by the failure that is fixed."""
    for then, now in drives:
        if then.ending == "arrived" != now.ending:
            text = f"vehicle {now.vehicle} no longer arrives: {_ENDINGS[now.ending]}"
            yield _of_arrival(now, text, STANDING)
        elif then.ending != "arrived" == now.ending:
            yield _of_arrival(now, f"vehicle {now.vehicle} now arrives", MEASURE)


def _of_arrival(now: Drive, text: str, weight: int) -> Change:
    is_worse = now.ending != "arrived"
    return Change(
        what="arrival", is_worse=is_worse, weight=weight, vehicles=(now.vehicle,), text=text
    )


def measure_changes(readings: Sequence[Reading], settings: DiffSettings) -> list[Change]:
    """The one that is furthest beyond its tolerance comes first, as it is given as the reason."""
    return [change for _, change in sorted(_beyond(readings, settings), key=lambda one: -one[0])]


def _beyond(readings: Sequence[Reading], settings: DiffSettings) -> Iterator[tuple[float, Change]]:
    """The vehicles' changes are summed, so two that only swap their turns are no change."""
    for measure in MEASURES:
        share = getattr(settings, measure.tolerance)
        changed = [
            one
            for one in readings
            if one.measure is measure and abs(one.loss) > measure.slack(one.before, share)
        ]
        loss, whole = sum(one.loss for one in changed), sum(one.before for one in changed)
        if abs(loss) <= measure.slack(whole, share):
            continue
        alike = [one for one in changed if (one.loss > 0) == (loss > 0)]
        most, *others = sorted(alike, key=lambda one: -abs(one.loss))
        is_long = measure in (TRAVEL_TIME, DISTANCE) and loss > _LONG * whole
        weight = LONG_DELAY if is_long else MEASURE
        change = Change(
            what=measure.name,
            is_worse=loss > 0,
            weight=SpeedingOracle.severity if measure is SPEEDING else weight,
            vehicles=(most.vehicle, *(one.vehicle for one in others)),
            text=_in_words(most, len(others)),
            before=most.before,
            after=most.after,
        )
        yield abs(loss) / measure.slack(whole, share), change


def _in_words(reading: Reading, others: int) -> str:
    measure, vehicle, *values = reading
    before, after = map(measure.shown, values)
    also = f" (and {counted(others, 'other')})" if others else ""
    return f"vehicle {vehicle}'s {measure.label} goes from {before} to {after}{also}"

"""Whether a road user responded properly to a danger.

A response is judged by the speed or the way that it allows, not by each step's acceleration: that
is all the safe distances rest on, and it bears a log's noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.triage.rss.distances import drift
from evita_ros.triage.rss.encounter import ASKEW, Danger, Encounter, Party
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import seconds, told_apart

_SPEED_NOISE = 0.3  # m/s
_LEAST_DRIFT = 0.005  # m
_TELLING = 2.0  # s of braking; with more, the danger might have been over


class Response(NamedTuple):
    party: Party
    is_proper: bool
    sentence: str


def _elapsed(encounter: Encounter, danger: Danger) -> Floats:
    return (encounter.steps[danger.span] - encounter.step(danger.first)) * STEP


def _course(party: Party, along: Floats, first: int, last: int) -> tuple[float, float, str]:
    """Two speeds and their unit: its own, unless it drove at an angle to the way."""
    judged = abs(float(along[first])), abs(float(along[last]))
    true = party.speed(first), party.speed(last)
    if np.abs(np.subtract(true, judged)).max() <= ASKEW:
        return *true, "m/s"
    return *judged, "m/s along the way"


def _went(encounter: Encounter, party: Party, along: Floats, first: int, last: int) -> str:
    start, end, unit = _course(party, along, first, last)
    when = seconds(encounter.step(last))
    if f"{start:.1f}" == f"{end:.1f}":
        return f"still drove at {end:.1f} {unit} at {when}"
    return f"went from {start:.1f} to {end:.1f} {unit} by {when}"


def _most_telling(excess: Floats, *windows: NDArray[np.bool_]) -> int:
    """The greatest excess in the first of the windows that has one."""
    for window in windows:
        if (within := np.where(window, excess, 0.0)).max() > _SPEED_NOISE:
            return int(np.argmax(within))
    return int(np.argmax(excess))


def braking_response(
    encounter: Encounter,
    party: Party,
    along: Floats,
    danger: Danger,
    rss: RssSettings,
    braking: float | None = None,
) -> Response:
    """After the response time, it must brake for as long as the danger lasts."""
    danger = encounter.judged(party, danger)
    braking, delay = braking or rss.rss_min_braking, rss.rss_response_time
    elapsed, speeds = _elapsed(encounter, danger), np.abs(np.maximum(along[danger.span], 0.0))
    gained = rss.rss_max_acceleration * np.minimum(elapsed, delay)
    allowed = np.maximum(speeds[0] + gained - braking * np.maximum(elapsed - delay, 0.0), 0.0)
    excess, who = speeds - allowed, party.name.capitalize()
    is_proper = bool(excess.max() <= _SPEED_NOISE)
    is_soon = elapsed <= delay + _TELLING
    is_past = encounter.steps[danger.span] <= encounter.step(encounter.now)
    i = len(speeds) - 1 if is_proper else _most_telling(excess, is_soon & is_past, is_past, is_soon)
    went = _went(encounter, party, along, danger.first, danger.first + i)
    due = seconds(encounter.step(danger.first) + delay / STEP)
    if _stood(party, danger):
        sentence = f"{who} stood."
    elif not is_proper:
        limit = f"at most {allowed[i]:.1f} m/s was proper"
        limit = limit if allowed[i] >= STANDING else "it should have stood"
        sentence = (
            f"{who} had to brake at {braking:g} m/s² from {due} on, but {went}, when {limit}."
        )
    elif elapsed[-1] <= delay:
        sentence = f"{who} had {elapsed[-1]:.1f} s to respond, and is allowed {delay:g} s."
    else:
        has_spare = allowed[i] > speeds[i] + ASKEW
        spare = f", when {allowed[i]:.1f} m/s would have done" if has_spare else ""
        sentence = f"{who} responded properly: it {went}{spare}."
    return Response(party, is_proper, sentence)


def _stood(party: Party, danger: Danger) -> bool:
    return all(abs(state.speed) < STANDING for state in party.states[danger.span])


def leading_response(
    encounter: Encounter, party: Party, along: Floats, danger: Danger, rss: RssSettings
) -> Response:
    """The one ahead must only not brake harder than its follower reckons with."""
    danger = encounter.judged(party, danger)
    elapsed, speeds = _elapsed(encounter, danger), along[danger.span]
    shortfall = np.maximum(speeds[0] - rss.rss_max_braking * elapsed, 0.0) - speeds
    who = party.name.capitalize()
    if speeds.min() < -_SPEED_NOISE:
        return Response(party, False, f"{who} came backwards, at up to {-speeds.min():.1f} m/s.")
    if shortfall.max() > _SPEED_NOISE:
        last = danger.first + int(np.argmax(shortfall))
        sentence = (
            f"{who} {_went(encounter, party, along, danger.first, last)}, "
            f"harder than the {rss.rss_max_braking:g} m/s² that a follower must reckon with."
        )
        return Response(party, False, sentence)
    if _stood(party, danger):
        return Response(party, True, f"{who} stood.")
    went = _went(encounter, party, along, *danger)
    return Response(party, True, f"{who} {went}, as a leader may.")


def sideways_response(
    encounter: Encounter,
    party: Party,
    edge: Floats,
    speeds: Floats,
    danger: Danger,
    rss: RssSettings,
    safe: float,
) -> Response:
    """It must end its drift. Its near `edge` and its `speeds` count towards the other.

    The way counts from the last safe frame, as one step's drift is more than the whole margin.
    A way that is small beside the `safe` gap is the wander of one that keeps its lane.
    """
    start = max(danger.first - 1, 0)
    moved = edge[start : encounter.judged(party, danger).last + 1] - edge[start]
    allowed = max(drift(speeds[start], rss), 0.0) + rss.rss_sideways_margin / 2
    who, i = party.name.capitalize(), int(np.argmax(moved))
    if moved[i] <= max(allowed, 2 * rss.rss_slack * safe):
        came = f"{moved[i]:.2f} m nearer, of {allowed:.2f} m allowed"
        came = came if moved[i] <= allowed else f"only {moved[i]:.2f} m nearer"
        came = came if moved[i] >= _LEAST_DRIFT else "no nearer"
        return Response(party, True, f"{who} responded properly: sideways it came {came}.")
    when = seconds(encounter.step(start + i))
    limit, way = told_apart(allowed, moved[i], 2)
    sentence = (
        f"{who} had to end its sideways motion of {max(0.0, speeds[start]):.1f} m/s within "
        f"{limit} m, but came {way} m nearer by {when}."
    )
    return Response(party, False, sentence)

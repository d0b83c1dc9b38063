"""Whether a road user responded properly to a danger.

A response is judged by the speed or the way that it allows, not by each step's acceleration: that
is all the safe distances rest on, and it bears a log's noise.
"""

from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.triage.rss.distances import drift
from evita_ros.triage.rss.encounter import Danger, Encounter, Party
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import seconds

_SPEED_NOISE = 0.3  # m/s
_LEAST_DRIFT = 0.005  # m


class Response(NamedTuple):
    party: Party
    is_proper: bool
    sentence: str


def _elapsed(encounter: Encounter, danger: Danger) -> Floats:
    return (encounter.steps[danger.span] - encounter.step(danger.first)) * STEP


def braking_response(
    encounter: Encounter,
    party: Party,
    speeds: Floats,
    danger: Danger,
    rss: RssSettings,
    braking: float | None = None,
) -> Response:
    """After the response time, it must brake for as long as the danger lasts."""
    danger = encounter.judged(party, danger)
    braking, delay = braking or rss.rss_min_braking, rss.rss_response_time
    elapsed, speeds = _elapsed(encounter, danger), np.abs(np.maximum(speeds[danger.span], 0.0))
    gained = rss.rss_max_acceleration * np.minimum(elapsed, delay)
    allowed = np.maximum(speeds[0] + gained - braking * np.maximum(elapsed - delay, 0.0), 0.0)
    excess, who = speeds - allowed, party.name.capitalize()
    is_proper = bool(excess.max() <= _SPEED_NOISE)
    i = len(speeds) - 1 if is_proper else int(np.argmax(excess))
    when = seconds(encounter.step(danger.first + i))
    went = f"went from {speeds[0]:.1f} to {speeds[i]:.1f} m/s by {when}"
    due = seconds(encounter.step(danger.first) + delay / STEP)
    if speeds.max() < STANDING:
        sentence = f"{who} stood."
    elif not is_proper:
        limit = f"at most {allowed[i]:.1f} m/s was proper" if allowed[i] else "it should have stood"
        sentence = (
            f"{who} had to brake at {braking:g} m/s² from {due} on, but {went}, when {limit}."
        )
    elif elapsed[-1] <= delay:
        sentence = f"{who} had {elapsed[-1]:.1f} s to respond, and is allowed {delay:g} s."
    else:
        sentence = (
            f"{who} responded properly: it {went}, when {allowed[i]:.1f} m/s would have done."
        )
    return Response(party, is_proper, sentence)


def leading_response(
    encounter: Encounter, party: Party, speeds: Floats, danger: Danger, rss: RssSettings
) -> Response:
    """The one ahead must only not brake harder than its follower reckons with."""
    danger = encounter.judged(party, danger)
    elapsed, speeds = _elapsed(encounter, danger), speeds[danger.span]
    shortfall = np.maximum(speeds[0] - rss.rss_max_braking * elapsed, 0.0) - speeds
    who = party.name.capitalize()
    if speeds.min() < -_SPEED_NOISE:
        return Response(party, False, f"{who} came backwards, at up to {-speeds.min():.1f} m/s.")
    if shortfall.max() > _SPEED_NOISE:
        i = int(np.argmax(shortfall))
        sentence = (
            f"{who} slowed from {speeds[0]:.1f} to {speeds[i]:.1f} m/s in {elapsed[i]:.1f} s, "
            f"harder than the {rss.rss_max_braking:g} m/s² that a follower must reckon with."
        )
        return Response(party, False, sentence)
    if speeds.max() < STANDING:
        return Response(party, True, f"{who} stood.")
    went = f"went from {abs(speeds[0]):.1f} to {abs(speeds[-1]):.1f} m/s"
    return Response(party, True, f"{who} {went}, as a leader may.")


def sideways_response(
    encounter: Encounter,
    party: Party,
    edge: Floats,
    speeds: Floats,
    danger: Danger,
    rss: RssSettings,
) -> Response:
    """It must end its drift. Its near `edge` and its `speeds` count towards the other.

    The way counts from the last safe frame, as one step's drift is more than the whole margin.
    """
    start = max(danger.first - 1, 0)
    moved = edge[start : encounter.judged(party, danger).last + 1] - edge[start]
    allowed = max(drift(speeds[start], rss), 0.0) + rss.rss_sideways_margin / 2
    who, i = party.name.capitalize(), int(np.argmax(moved))
    if moved[i] <= allowed:
        came = f"{moved[i]:.2f} m nearer, of {allowed:.2f} m allowed"
        came = came if moved[i] >= _LEAST_DRIFT else "no nearer"
        return Response(party, True, f"{who} responded properly: sideways it came {came}.")
    when = seconds(encounter.step(start + i))
    sentence = (
        f"{who} had to end its sideways motion of {max(0.0, speeds[start]):.1f} m/s within "
        f"{allowed:.2f} m, but came {moved[i]:.2f} m nearer by {when}."
    )
    return Response(party, False, sentence)

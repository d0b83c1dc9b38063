"""The rule for driving up to a wreck, which stops dead: no safe distance reckons with that."""

import numpy as np

from evita_ros.triage.rss.distances import emergency_distance
from evita_ros.triage.rss.encounter import Danger, Encounter, Party
from evita_ros.triage.rss.responses import braking_response
from evita_ros.triage.rss.same_road import SameRoad, conclude
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import Verdict, seconds, unclear


def wreck_verdict(
    encounter: Encounter, driver: Party, wreck: Party, crash: int, rss: RssSettings
) -> Verdict | None:
    """`crash` is the step at which it became a wreck. The response time starts no earlier."""
    road = SameRoad(encounter, rss, driver.way)
    if road.danger is None:
        return None
    crashed = int(np.searchsorted(encounter.steps, crash))
    i = min(max(road.danger.first, crashed), road.danger.last)
    if i == crashed < min(road.danger.last, encounter.now):
        i += 1  # the frame of a crash still has the speeds before it
    speeds, since = driver.motion.along, encounter.step(i)
    gap, least = max(0.0, float(road.gap[i])), emergency_distance(float(speeds[i]), rss)
    scene = f"{driver.moving(i, speeds[i])} was {gap:.1f} m from {wreck.name}"
    is_sudden = road.danger.first <= crashed + 1
    if is_sudden and gap < least and encounter.is_collision:
        return unclear(
            f"{wreck.name} stopped dead in an earlier crash, harder than RSS lets a leader brake, "
            f"and {driver.name} could not have stopped",
            f"At {seconds(since)}, {scene}, and needed {least:.1f} m to stop with full braking.",
            since=since,
        )
    if road.is_sideways and not is_sudden:
        return road.verdict()
    danger = Danger(i, road.danger.last)
    response = braking_response(encounter, driver, speeds, danger, rss)
    if is_sudden and response.is_proper:
        return unclear(
            f"{wreck.name} stopped dead in an earlier crash, harder than RSS lets a leader brake",
            f"At {seconds(since)}, {scene}.",
            response.sentence,
            since=since,
        )
    return conclude(
        encounter,
        danger,
        "lengthwise",
        f"did not brake in time for the wreck of {wreck.name}",
        f"{scene}, where {road.safe[i]:.1f} m was safe",
        [response],
        f"{wreck.name.capitalize()} had stood since it crashed at {seconds(crash)}.",
        *([f"With full braking, {driver.name} could stop in {least:.1f} m."] * (least < gap)),
    )

"""The rule for a pedestrian on a crosswalk, who has the right of way if it can still be given."""

import numpy as np
import shapely

from evita_ros.core.vehicle import STANDING
from evita_ros.triage.rss.distances import emergency_distance, stopping_distance, tolerated
from evita_ros.triage.rss.encounter import Encounter, Party
from evita_ros.triage.rss.responses import braking_response
from evita_ros.triage.rss.same_road import conclude
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import Verdict, guilty, seconds

_BESIDE = 0.5  # m outside a crosswalk that count as on it


def stepped_on(encounter: Encounter, walker: Party) -> int | None:
    """The first frame of its walk over the crosswalk that it is on at the finding, if any."""
    if encounter.road is None or walker.state.kind != "pedestrian":
        return None
    outlines = [crosswalk.outline for crosswalk in encounter.road.crosswalks.values()]
    here = shapely.Point(walker.state.x, walker.state.y)
    for outline in (each for each in outlines if shapely.dwithin(each, here, _BESIDE)):
        past = walker.states[: walker.now + 1]
        is_on = shapely.dwithin(outline, shapely.points([(s.x, s.y) for s in past]), _BESIDE)
        first = int(np.flatnonzero(~is_on).max(initial=-1)) + 1
        # One who waits at the kerb has not yet stepped out.
        return next((i for i in range(first, len(past)) if past[i].speed >= STANDING), first)
    return None


def crosswalk_verdict(
    encounter: Encounter, driver: Party, walker: Party, first: int, rss: RssSettings
) -> Verdict | None:
    """None if the vehicle could stop for the pedestrian all along, or had passed it."""
    own, theirs = driver.motion, walker.motion_on(driver.way)
    gap = theirs.s[walker.now] - theirs.half_length[walker.now] - own.s - own.half_length
    needed = np.array([stopping_distance(speed, rss) for speed in own.along.tolist()])
    is_dangerous = (gap < tolerated(needed, rss)) & (
        gap > -driver.state.length - walker.state.length
    )
    is_dangerous[:first] = False
    if (danger := encounter.danger(is_dangerous.tolist())) is None:
        return None
    i, least = danger.first, emergency_distance(float(own.along[danger.first]), rss)
    moving = f"{driver.moving(i, own.along[i])} was {max(0.0, gap[i]):.1f} m from"
    if i == first and gap[i] < least and walker.states[i].speed >= STANDING:
        since = encounter.step(i)
        return guilty(
            [walker.state],
            "right_of_way",
            f"it stepped onto the crosswalk when {driver.name} could no longer stop",
            f"It became dangerous at {seconds(since)}: {moving} the pedestrian's path, and needed "
            f"{least:.1f} m to stop with full braking.",
            since=since,
        )
    response = braking_response(encounter, driver, own.along, danger, rss)
    return conclude(
        encounter,
        danger,
        "right_of_way",
        f"did not give way to {walker.name} on a crosswalk",
        f"{moving} the pedestrian's path, and needed {needed[i]:.1f} m to stop",
        [response],
        f"{walker.name.capitalize()} was on the crosswalk from {seconds(encounter.step(first))}.",
    )

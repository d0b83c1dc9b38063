"""A map as Autoware's are drawn, and short drives on it that can be worked out by hand."""

import math

from autoware import writing as say
from logs.recording import times
from maps.lanelet2_samples import Osm, local, member

APPROACH, STRAIGHT, LEFT_TURN, EXIT = 1, 2, 3, 4
LIGHT = 12_345_678_901  # too long for an id of ours
HEADS = (2000, 2001)
LINE, LANE = 100.0, 2.0  # the stop line's x, and the lanes' y


def junction_map(place=local):
    """Eastward to a light, behind which one lane goes straight on and one turns left."""
    osm = Osm(place)
    heads = [member("refers", osm.way((120, y), (120, y + 1))) for y in (6, -3)]
    osm.lanelet(APPROACH, -20, speed_limit=50).lanelet(EXIT, 120, 300, speed_limit=50)
    osm.lanelet(STRAIGHT, 100, 120, rules=[LIGHT], turn_direction="straight")
    angles = [math.pi / 16 * i for i in range(9)]
    left, right = (
        osm.way(*((100 + r * math.sin(a), 14 - r * math.cos(a)) for a in angles)) for r in (10, 14)
    )
    members = member("left", left), member("right", right)
    rule = member("regulatory_element", LIGHT, "relation")
    osm.relation(LEFT_TURN, *members, rule, type="lanelet", subtype="road", turn_direction="left")
    line = member("ref_line", osm.way((LINE, 0), (LINE, 4)))
    return osm.rule(LIGHT, "traffic_light", line, *heads)


def ahead(x, speed=10.0, stop=math.inf):
    """A trajectory's rows from 5 m behind `x`, which brake at 2 m/s² for a stop."""
    marks = (x + metres for metres in range(-5, 121, 5))
    return [(s, LANE, 0.0, min(speed, 2 * math.sqrt(max(stop - s, 0)))) for s in marks]


def driving(seconds, start=0.0, speed=10.0, each=lambda time, x: (), since=0.0):
    """The rear axle goes east from `start`. `each` gives what else is said at a time."""
    places = ((time, start + speed * (time - since)) for time in times(since, since + seconds))
    return [one for t, x in places for one in (say.odometry(t, x, LANE, speed=speed), *each(t, x))]


def standing(seconds, *more):
    """With a free road, and a plan to stay."""
    rows = ahead(20.0, 0.0)
    return [
        *driving(seconds, 20, 0.0, lambda t, _: [say.objects(t), say.trajectory(t, rows)]),
        *more,
    ]


def to_the_light(lamps, lanes=(), release=2025, light=LIGHT):
    """The front crosses the line between steps 10 and 11, and the centre before step 14."""
    shown = lambda t, _: [say.lights(t, {light: lamps}, release)]  # noqa: E731
    return [say.route(-0.01, lanes, release=release), *driving(2, 85.7, each=shown)]


def crashing(old=False):
    """At step 12 its front, 3.79 m before the axle, reaches the back of a parked car."""
    parked = say.thing(7, 17.5, LANE)
    return driving(2, each=lambda t, _: [say.objects(t, parked, old=old)])


def braking_for(reason, *things, stop=60.0):
    """From step 10 on, it plans to stop. `reason` gives that time's planning factors."""

    def each(time, x):
        is_late = time > 0.95
        said = reason(time) if is_late else [say.factors(time, "goal_planner")] * bool(reason(0))
        rows = ahead(x, stop=stop if is_late else math.inf)
        return [say.objects(time, *things), *said, say.trajectory(time, rows)]

    return driving(1.2, stop - 60, each=each)

"""Road users and roads for the tests of traffic."""

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.geometry import box_distance
from evita_ros.core.road import LanePosition
from evita_ros.core.scenario import Scenario
from support import LANE_WIDTH, line, make_lane, make_road


def human(lane=1, s=20.0, speed=10.0, goal=None, kind=None, **fields):
    start, goal = LanePosition(lane, float(s)), goal and LanePosition(goal[0], float(goal[1]))
    return AgentSpec(behaviour=Human(start=start, speed=speed, goal=goal, **fields), type=kind)


def parked(x, y, kind=None):
    return AgentSpec(behaviour=Parked(x=float(x), y=float(y), heading=0.0), type=kind)


def among(*users, **fields):
    """Specs or bare behaviours. Their ids count from 1."""
    specs = (one if isinstance(one, AgentSpec) else AgentSpec(behaviour=one) for one in users)
    return Scenario(agents=dict(enumerate(specs, 1)), **fields)


def street(length=300.0):
    """Lane 1 runs east along y = 0, and lane 2 comes back on its left."""
    there, back = line((0, 0), (length, 0)), line((length, LANE_WIDTH), (0, LANE_WIDTH))
    return make_road(make_lane(1, there, speed_limit=13.9), make_lane(2, back, speed_limit=13.9))


def path_of(trace, user):
    return [frame.everyone[user] for frame in trace.frames if user in frame.everyone]


def least_gap(trace, one, other):
    scenes = (frame.everyone for frame in trace.frames)
    return min(box_distance(s[one].box, s[other].box) for s in scenes if one in s and other in s)


def order_through(trace, x, y):
    """The road users, as they first come within 7 m of a point."""
    near = (
        i
        for frame in trace.frames
        for i, state in frame.everyone.items()
        if abs(state.x - x) < 7 and abs(state.y - y) < 7
    )
    return list(dict.fromkeys(near))

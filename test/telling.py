"""Short drives, and their messages as a simulator or a foreign system would send them."""

import functools
from dataclasses import replace
from itertools import islice

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.topics import table
from evita_ros.topics.message_builder import MessageBuilder
from evita_ros.topics.typestore import new_message
from support import LateBraker, make_scenario, make_state, make_task, straight_road

ROAD = straight_road()
SETTINGS = AnalysisSettings()


@functools.cache
def pile_up():
    """1 runs into 2 and both stay as wrecks, 3 arrives early, and 4 drives on to the time-out."""
    scenario = make_scenario(
        make_task(s=20, speed=18),
        make_task(s=40, speed=2),
        make_task(lane=2, s=100, goal=(2, 115)),
        make_task(lane=2, s=150),
    )
    trace = drive(ROAD, scenario, LateBraker, SimulationSettings(max_steps=30))
    frames = [
        replace(
            frame,
            others={9: replace(make_state(9, x=60, y=-9 + frame.step / 10), kind="pedestrian")},
            lights={50: "green" if frame.step < 12 else "red"},
            seen=None,  # as the pedestrian is new
        )
        for frame in trace.frames
    ]
    return replace(trace, frames=frames)


def told(*traces, new=new_message, map_file=None, settings=SETTINGS):
    message_builder = MessageBuilder(new, shows_lights=True)
    posts = message_builder.open(map_file)
    for number, trace in enumerate(traces, 1):
        posts += [post for batch in message_builder.tell(number, settings, trace) for post in batch]
    return posts


def tries(*plan):
    """The posts of each try at `pile_up`, given its number and the steps after which it fails."""
    message_builder, told_tries = MessageBuilder(new_message, shows_lights=True), []
    for number, steps in plan:
        batches = message_builder.tell(number, SETTINGS, pile_up())
        posts = [
            post
            for batch in islice(batches, None if steps is None else steps + 1)
            for post in batch
        ]
        if steps is not None:
            posts += message_builder.end((), f"lost after {steps} steps")
        told_tries.append(posts)
    return told_tries


def foreign(posts):
    """Only the vehicles' own topics."""
    return [post for post in posts if post.topic in table.VEHICLE_TOPICS]


def contents(frame):
    """All of a frame, in a form that can be compared."""
    plans = [
        (i, [column.tolist() for column in plan.columns], plan.decisions, plan.status)
        for i, plan in frame.plans.items()
    ]
    return frame.step, list(frame.vehicles.items()), plans, dict(frame.others), dict(frame.lights)

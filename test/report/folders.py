"""Campaign folders with made-up runs, whose every number is known."""

from dataclasses import replace

from evita_ros import Settings
from evita_ros.analysis.monitor import analyse
from evita_ros.core.outcome import Outcome
from evita_ros.results.record import Beginning, Record
from evita_ros.results.summary import Tally
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.results.writing import create_store
from evita_ros.search.contract import Attempts, Fitness
from evita_ros.share import share_folder
from support import (
    make_frame,
    make_interaction,
    make_outcome,
    make_scenario,
    make_state,
    make_task,
    make_trace,
    straight_plan,
)

HIGHWAY = share_folder() / "maps/highway.xml"
FIRST, SECOND = (f"collision@road-{k}:standing+straight" for k in (1, 2))


def crash(*, bystanders=0, origin=(0.0, 0.0), place="road-1", steps=100, speed=10, **changes):
    """At 10 m/s, vehicle 1 reaches the standing vehicle 2 in the last step but one."""
    x, y = origin
    frames = []
    for step in range(steps + 1):
        states = [
            make_state(1, x + step, y, speed=10),
            make_state(2, x + steps + 2.5, y),
            *(make_state(3 + k, x + step, y + 4 * (k + 1), speed=10) for k in range(bystanders)),
        ]
        frames.append(make_frame(step, *states, plans={1: straight_plan(states[0], step)}))
    outcome = make_outcome(make_interaction("B", step=steps // 2), vehicles=2 + bystanders)
    trace = make_trace(*frames, drives=outcome.drives)
    (collision,) = analyse(None, trace, Settings()).findings
    if speed != 10:  # for its rank and class alone
        impact = replace(collision.impact, speed=speed, speed_bin=int(speed * 0.36))
        collision = replace(collision, impact=impact)
    return replace(outcome, findings=(replace(collision, place=place, **changes),)), trace


def record_of(number, outcome, **fields):
    return Record(
        id=number,
        scenario=make_scenario(*(make_task() for _ in outcome.drives or "12")),
        attempts=Attempts(total=1, valid=1),
        outcome=outcome,
        fitness=None if outcome.error else Fitness(len(outcome.interactions), 1.0, 2),
        **fields,
    )


def stored(folder, runs, *, state="finished", map_name="highway", planner="reference", **settings):
    """A run is an outcome and its trace, or an outcome alone."""
    tally = Tally(folder=str(folder), map_name=map_name, planner=planner)
    with create_store(folder, HIGHWAY, Settings(**settings), Beginning()) as store:
        for number, run in enumerate(runs, 1):
            outcome, trace = (run, None) if isinstance(run, Outcome) else run
            tally.add(record := record_of(number, outcome))
            store.add(record, trace and pack_trace(trace), tally.summary(state, 1.0))
    return folder

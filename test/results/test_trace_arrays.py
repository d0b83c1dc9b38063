from dataclasses import replace

import numpy as np

from evita_ros.core.plan import Decision
from evita_ros.results.trace_arrays import pack_trace, unpack_trace
from support import make_frame, make_state, make_trace, straight_plan


def test_states_keep_every_bit_and_plans_a_millimetre():
    far = make_state(3, x=587_000.123456789, y=4_141_000.987654321, heading=1 / 3, speed=7.7)
    frames = [
        make_frame(0, far, make_state(9), plans={3: straight_plan(far)}),
        make_frame(1, far),
    ]
    again = unpack_trace(pack_trace(make_trace(*frames)), ()).frames
    assert [frame.vehicles for frame in again] == [frame.vehicles for frame in frames]
    assert [list(frame.plans) for frame in again] == [[3], []]
    assert np.abs(np.subtract(again[0].plans[3].columns, frames[0].plans[3].columns)).max() < 1e-3


def test_a_trace_with_no_plan_is_kept():
    (frame,) = unpack_trace(pack_trace(make_trace(make_frame(0, make_state()))), ()).frames
    assert (frame.vehicles, frame.plans) == ({1: make_state()}, {})


def test_a_town_keeps_its_pedestrians_lights_decisions_and_routes():
    car, walker = make_state(), replace(make_state(101, y=3.3), kind="pedestrian")
    decisions = (Decision("stop", "light", 64), Decision("yield", "pedestrian", "17"))
    plan = replace(straight_plan(car), decisions=decisions, status="emergency_stop")
    frames = [
        replace(make_frame(4, car, plans={1: plan}), lights={64: "red"}),
        replace(make_frame(5, car), lights={64: "red"}, others={101: walker}),
        replace(make_frame(6), lights={64: "green"}, others={101: walker}),
        make_frame(7),
    ]
    again = unpack_trace(pack_trace(replace(make_trace(*frames), routes={1: (3, 8)})), ())
    scenes = [[(f.step, f.vehicles, f.others, f.lights) for f in k] for k in (frames, again.frames)]
    assert scenes[0] == scenes[1]
    kept = again.frames[0].plans[1]
    assert (kept.decisions, kept.status, again.routes) == (decisions, plan.status, {1: (3, 8)})

"""A trace as compressed NumPy arrays, for the campaign's store."""

import io
from collections import defaultdict

import numpy as np

from evita_ros.model.plan import Plan
from evita_ros.model.trace import Drive, Frame, Trace
from evita_ros.model.vehicle import VehicleState

_STATE_COLUMNS = ("x", "y", "heading", "speed", "acceleration", "curvature", "length", "width")


def pack_trace(trace: Trace) -> bytes:
    """States keep every bit. Plans, nine tenths of the bulk, are kept to a thousandth."""
    states = [
        (frame.step, i, *(getattr(state, column) for column in _STATE_COLUMNS))
        for frame in trace.frames
        for i, state in frame.vehicles.items()
    ]
    plans = [(frame.step, i, plan) for frame in trace.frames for i, plan in frame.plans.items()]
    points = np.hstack([np.empty((5, 0)), *(plan.columns for _, _, plan in plans)])
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        states=np.array(states),
        plans=np.array([(step, i, len(plan.times)) for step, i, plan in plans], dtype=np.int64),
        plan_point_steps=np.diff(np.rint(points * 1000).astype(np.int64), prepend=0),
    )
    return packed.getvalue()


def unpack_trace(packed: bytes, drives: tuple[Drive, ...]) -> Trace:
    arrays = np.load(io.BytesIO(packed), allow_pickle=False)
    vehicles: dict[int, dict[int, VehicleState]] = defaultdict(dict)
    for step, i, *values in arrays["states"].tolist():
        state = dict(zip(_STATE_COLUMNS, values, strict=True))
        vehicles[int(step)][int(i)] = VehicleState(id=int(i), **state)
    plans: dict[int, dict[int, Plan]] = defaultdict(dict)
    points, first = np.cumsum(arrays["plan_point_steps"], axis=1) / 1000, 0
    for step, i, count in arrays["plans"].tolist():
        times, x, y, heading, speed = points[:, first : first + count]
        plans[step][i] = Plan(times=times, x=x, y=y, heading=heading, speed=speed)
        first += count
    frames = [
        Frame(step=step, vehicles=scene, plans=plans[step]) for step, scene in vehicles.items()
    ]
    return Trace(frames=frames, drives=drives)

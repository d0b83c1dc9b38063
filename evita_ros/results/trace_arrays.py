"""A trace as compressed NumPy arrays, for the campaign's store."""

import io
import operator
import zipfile
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from evita_ros.core.plan import Decision, Plan, PlanStatus
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import UserKind, VehicleState

_STATE_COLUMNS = ("x", "y", "heading", "speed", "acceleration", "curvature", "length", "width")
_state_row = operator.attrgetter(*_STATE_COLUMNS)
_KINDS = get_args(UserKind)
_PLAN_SCALE = 1000


@dataclass(frozen=True, slots=True)
class _Labels:
    """All that is not a table of numbers. `lights` has only the steps at which a colour changed."""

    steps: list[int]
    lights: dict[int, dict[int, Colour]]
    # A bag's decisions may have actions and kinds that we do not know.
    plans: list[tuple[PlanStatus, tuple[tuple[Any, Any, int | str], ...]]]
    routes: dict[int, tuple[int, ...]]
    reasons: dict[int, str] = field(default_factory=dict)  # of the vehicles whose planner failed


_LABELS_JSON = TypeAdapter(_Labels)


def pack_trace(trace: Trace) -> bytes:
    """States keep every bit. Plans, nine tenths of the bulk, are kept to a thousandth."""
    frames = trace.frames
    users = [(frame, i, state) for frame in frames for i, state in frame.everyone.items()]
    plans = [(frame.step, i, plan) for frame in frames for i, plan in frame.plans.items()]
    points = np.hstack([np.empty((5, 0)), *(plan.columns for _, _, plan in plans)])
    labels = _Labels(
        steps=[frame.step for frame in frames],
        lights={
            frame.step: dict(frame.lights)
            for k, frame in enumerate(frames)
            if not k or frame.lights != frames[k - 1].lights
        },
        plans=[(plan.status, plan.decisions) for _, _, plan in plans],
        routes=dict(trace.routes),
        reasons={i: plan.reason for _, i, plan in plans if plan.status == "failed"},
    )
    point_steps = np.diff(np.rint(points * _PLAN_SCALE).astype(np.int64), prepend=0)
    is_small = np.abs(point_steps).max(initial=0) < 2**31
    return _as_npz(
        users=np.array(
            [(f.step, i, _KINDS.index(state.kind), i in f.vehicles) for f, i, state in users],
            dtype=np.int64,
        ),
        states=np.array([_state_row(state) for _, _, state in users]),
        plans=np.array([(step, i, len(plan.times)) for step, i, plan in plans], dtype=np.int64),
        plan_point_steps=point_steps.astype(np.int32) if is_small else point_steps,
        labels=np.frombuffer(_LABELS_JSON.dump_json(labels), dtype=np.uint8),
    )


def _as_npz(**arrays: NDArray[Any]) -> bytes:
    """`np.savez_compressed` takes three times as long, to save a tenth."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return packed.getvalue()


def unpack_trace(packed: bytes, drives: tuple[Drive, ...]) -> Trace:
    arrays = np.load(io.BytesIO(packed), allow_pickle=False)
    labels = _LABELS_JSON.validate_json(arrays["labels"].tobytes())
    vehicles: dict[int, dict[int, VehicleState]] = {step: {} for step in labels.steps}
    others: dict[int, dict[int, VehicleState]] = {step: {} for step in labels.steps}
    rows = zip(arrays["users"].tolist(), arrays["states"].tolist(), strict=True)
    for (step, i, kind, is_judged), values in rows:
        columns = dict(zip(_STATE_COLUMNS, values, strict=True))
        state = VehicleState(id=i, kind=_KINDS[kind], **columns)
        (vehicles if is_judged else others)[step][i] = state
    plans: dict[int, dict[int, Plan]] = {step: {} for step in labels.steps}
    points, first = arrays["plan_point_steps"].cumsum(1, np.int64) / _PLAN_SCALE, 0
    for (step, i, count), (status, decisions) in zip(
        arrays["plans"].tolist(), labels.plans, strict=True
    ):
        times, x, y, heading, speed = points[:, first : first + count]
        plans[step][i] = Plan(
            times=times,
            x=x,
            y=y,
            heading=heading,
            speed=speed,
            decisions=tuple(map(Decision._make, decisions)),
            status=status,
            reason=labels.reasons.get(i, "") if status == "failed" else "",
        )
        first += count
    frames, lights = [], dict[int, Colour]()
    for step in labels.steps:
        lights = labels.lights.get(step, lights)
        frames.append(
            Frame(
                step=step,
                vehicles=vehicles[step],
                plans=plans[step],
                others=others[step],
                lights=lights,
            )
        )
    return Trace(frames=frames, drives=drives, routes=labels.routes)

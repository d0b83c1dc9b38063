"""A trace as compressed NumPy arrays, for the campaign's store."""

import io
import operator
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Decision, Plan, PlanStatus
from evita_ros.core.signals import Colour
from evita_ros.core.states import FIELDS, Integers, StateRows, States
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import VehicleState

_PLAN_SCALE = 1000
_AS_IT_WAS = -1


@dataclass(frozen=True, slots=True)
class _Labels:
    """All that is not a table of numbers. `lights` has only the steps at which a colour changed."""

    steps: list[int]
    lights: dict[int, dict[int, Colour]]
    # A bag's decisions may have actions and kinds that we do not know.
    plans: list[tuple[PlanStatus, tuple[tuple[Any, Any, int | str], ...]]]
    routes: dict[int, tuple[int, ...]]
    reasons: dict[int, str] = field(default_factory=dict)  # of the vehicles whose planner failed
    seen_lights: dict[int, dict[int, dict[int, Colour]]] = field(default_factory=dict)


_LABELS_JSON = TypeAdapter(_Labels)


def pack_trace(trace: Trace) -> bytes:
    """States keep every bit. Plans, nine tenths of the bulk, are kept to a thousandth."""
    frames, states = list(trace.frames), trace.states
    ids, kinds, values = states.rows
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
        seen_lights={
            frame.step: {i: dict(colours) for i, colours in frame.seen_lights.items()}
            for frame in frames
            if frame.seen_lights
        },
    )
    point_steps = np.diff(np.rint(points * _PLAN_SCALE).astype(np.int64), prepend=0)
    is_small = np.abs(point_steps).max(initial=0) < 2**31
    return _as_npz(
        users=np.column_stack(
            [np.array(labels.steps, np.int64)[states.indices], ids, kinds, states.is_judged]
        ),
        states=values,
        plans=np.array([(step, i, len(plan.times)) for step, i, plan in plans], dtype=np.int64),
        plan_point_steps=point_steps.astype(np.int32) if is_small else point_steps,
        labels=np.frombuffer(_LABELS_JSON.dump_json(labels), dtype=np.uint8),
        **_packed_perception(frames),
    )


def _packed_perception(frames: Sequence[Frame]) -> dict[str, NDArray[Any]]:
    """For each state that was seen: the step, the vehicle, the id, its kind or _AS_IT_WAS."""
    if any(frame.seen is None for frame in frames):
        return {}
    views, seen, true = [], list[VehicleState](), list[VehicleState | None]()
    for frame in frames:
        everyone = frame.everyone
        for i in frame.vehicles:
            states = frame.seen_by(i)
            views.append((frame.step, i, len(states)))
            seen += states
            true += [everyone.get(state.id) for state in states]
    table = np.array(views, np.int64).reshape(-1, 3)
    differs = np.fromiter(map(operator.is_not, seen, true), bool, len(seen))
    differing = StateRows.of(list(compress(seen, differs.tolist())))
    kinds = np.full(len(seen), _AS_IT_WAS, np.int64)
    kinds[differs] = differing.kinds
    ids = np.fromiter(map(operator.attrgetter("id"), seen), np.int64, len(seen))
    return {
        "seen": np.column_stack([table[:, :2].repeat(table[:, 2], axis=0), ids, kinds]),
        "seen_states": differing.values,
    }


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
    steps, ids, kinds, is_judged = arrays["users"].reshape(-1, 4).T
    states = States(
        starts=np.append(np.searchsorted(steps, labels.steps), len(steps)),
        rows=StateRows(ids, kinds, _with_heights(arrays["states"])),
        is_judged=is_judged.astype(bool),
    )
    plans: dict[int, dict[int, Plan]] = {step: {} for step in labels.steps}
    points, first = arrays["plan_point_steps"].cumsum(1, np.int64) / _PLAN_SCALE, 0
    for (step, i, count), (status, decisions) in zip(
        arrays["plans"].tolist(), labels.plans, strict=True
    ):
        plans[step][i] = Plan.of_columns(
            points[:, first : first + count],
            tuple(map(Decision._make, decisions)),
            status,
            labels.reasons.get(i, "") if status == "failed" else "",
        )
        first += count
    # All frames at once, so that damage shows here and not in some later reader.
    frames, lights = [], dict[int, Colour]()
    for index, step in enumerate(labels.steps):
        vehicles, others = states.at(index)
        lights = labels.lights.get(step, lights)
        frames.append(
            Frame(
                step=step,
                vehicles=vehicles,
                plans=plans[step],
                others=others,
                lights=lights,
                seen_lights=labels.seen_lights.get(step),
            )
        )
    if "seen" in arrays:
        frames = _with_perception(frames, arrays["seen"], _with_heights(arrays["seen_states"]))
    return Trace(frames=frames, drives=drives, routes=labels.routes)


def _with_heights(values: Floats) -> Floats:
    """Format 1 lacks that last column."""
    return values if values.shape[1] == len(FIELDS) else np.pad(values, ((0, 0), (0, 1)))


def _with_perception(frames: list[Frame], rows: Integers, values: Floats) -> list[Frame]:
    _, _, ids, kinds = rows[rows[:, 3] != _AS_IT_WAS].T
    differing = iter(StateRows(ids, kinds, values).states())
    everyone = {frame.step: frame.everyone for frame in frames}
    seen = defaultdict[tuple[int, int], list[VehicleState]](list)
    for step, vehicle, user, kind in rows.tolist():
        seen[step, vehicle].append(everyone[step][user] if kind == _AS_IT_WAS else next(differing))
    return [replace(f, seen={i: tuple(seen[f.step, i]) for i in f.vehicles}) for f in frames]

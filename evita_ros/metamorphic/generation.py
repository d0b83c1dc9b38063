"""Algorithm 1: generate follow-ups that are inside the ODD, and keep the lanes and objects."""

from typing import NamedTuple

import numpy as np

from evita_ros.metamorphic.admission import insist_on_inside
from evita_ros.metamorphic.conditions import conditions_after
from evita_ros.metamorphic.parameters import candidates
from evita_ros.metamorphic.samples import Data, FollowUp, Parameters, RejectedError
from evita_ros.metamorphic.windows import Window
from evita_ros.suites.odd import Odd
from evita_ros.suites.suite import Suite, Transformation
from evita_ros.suites.values import Conditions


class Generated(NamedTuple):
    """A follow-up for each frame of a window, or none if every attempt was rejected."""

    follow_ups: tuple[FollowUp, ...]
    parameters: dict[str, float | str]
    seed: int
    rejections: tuple[str, ...]


def generate(
    window: Window, conditions: Conditions, transformation: Transformation, suite: Suite, seed: int
) -> Generated:
    """`conditions` are the source's, and inside the ODD."""
    rejections: list[str] = []
    for parameters, its_seed in candidates(transformation, suite.odd, seed, suite.attempts):
        try:
            made = _attempt(window, conditions, transformation, suite.odd, parameters, its_seed)
        except RejectedError as rejection:
            rejections.append(str(rejection))
        else:
            return Generated(made, parameters, its_seed, tuple(rejections))
    return Generated((), {}, seed, tuple(rejections))


def is_promising(expected: Conditions, transformation: Transformation, odd: Odd) -> bool:
    """What a model paints can only be measured afterwards."""
    status = odd.judge(expected).status
    return status == "inside" or (status, transformation.kind) == ("unknown", "diffusion")


def _attempt(
    window: Window,
    conditions: Conditions,
    transformation: Transformation,
    odd: Odd,
    parameters: Parameters,
    seed: int,
) -> tuple[FollowUp, ...]:
    expected = conditions_after(conditions, transformation, parameters)
    if not is_promising(expected, transformation, odd):
        insist_on_inside(odd.judge(expected))
    follow_ups = []
    for index, frame in enumerate(window.frames):
        follow_up = window.changed(index, transformation.kind, parameters, seed)
        is_moved = not np.array_equal(follow_up.to_source, np.eye(3))  # and so not repainted
        is_moved |= follow_up.slide is not None
        measured = window.measured(frame if is_moved else follow_up.data)
        insist_on_inside(odd.judge({**measured, **expected}))
        # A measurement overrules the forecast, unless a declaration overruled it on the source.
        seen = odd.judge(measured)
        if seen.status == "outside" and odd.judge(window.measured(frame)).status != "outside":
            insist_on_inside(seen)
        follow_ups.append(follow_up)
    is_unchanged = all(map(_is_same, window.frames, (each.data for each in follow_ups)))
    if is_unchanged and transformation.kind not in ("identity", "mirror"):
        raise RejectedError("it changed nothing")
    return tuple(follow_ups)


def _is_same(one: Data, other: Data) -> bool:
    """Instants whose parts differ in size cannot be compared."""
    return (not one.dtype.names or one.dtype == other.dtype) and np.array_equal(one, other)

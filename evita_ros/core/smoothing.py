"""Turn a surveyed centre line, with its kinks and noise, into a curve that a car can follow."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from evita_ros.core.geometry import Floats, arc_lengths

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_SPACING = 1.0  # m between fitted points
_STIFFNESS = 8.0**6  # evens out features shorter than about 8 m
_TOLERANCE = 0.3  # m that the curve may leave the centre line by
_REVERSAL = -0.7  # the cosine of the angle between two segments
_LONGEST_FOLD = 5.0  # m
_THIRD_DIFFERENCE = np.array([-1.0, 3.0, -3.0, 1.0])


def unfolded(points: Floats) -> Floats:
    """The polyline without the stretches on which it doubles back briefly, and then goes on.

    Converted maps have such folds, and no car could follow one.
    """
    steps = np.diff(points, axis=0)
    lengths = np.hypot(*steps.T)
    turns = (steps[:-1] * steps[1:]).sum(axis=1) < _REVERSAL * lengths[:-1] * lengths[1:]
    for tip, heel in itertools.pairwise(np.flatnonzero(turns) + 1):
        if lengths[tip:heel].sum() < _LONGEST_FOLD:
            ahead = np.flatnonzero((points[heel:] - points[tip]) @ steps[tip - 1] > 0)
            if len(ahead):
                return unfolded(np.concatenate([points[: tip + 1], points[heel + ahead[0] :]]))
    return points


def smooth_curve(points: Floats) -> "CubicSpline":
    """A curve near the polyline, as a function of the distance along the polyline.

    This is Whittaker's smoother on third differences, which leaves arcs nearly as they are.
    Points that stray too far get more weight, so tight turns are not cut.
    """
    from scipy.interpolate import CubicSpline
    from scipy.linalg import solveh_banded

    distances = arc_lengths(points)
    knots = np.linspace(0.0, distances[-1], max(round(distances[-1] / _SPACING), 4) + 1)
    # Relative to the first point: UTM values would cost the solver its precision.
    target = np.column_stack([np.interp(knots, distances, axis) for axis in (points - points[0]).T])
    roughness = np.zeros((4, len(knots)))
    for band in range(4):
        products = _THIRD_DIFFERENCE[: 4 - band] * _THIRD_DIFFERENCE[band:]
        roughness[band, : len(knots) - band] = np.convolve(np.ones(len(knots) - 3), products)
    weights = np.ones(len(knots))
    for _ in range(24):
        system = _STIFFNESS * roughness
        system[0] += weights
        fitted = solveh_banded(system, weights[:, None] * target, lower=True)
        strays = np.hypot(*(fitted - target).T) > _TOLERANCE
        if not strays.any():
            break
        weights[np.convolve(strays, np.ones(5), mode="same") > 0] *= 2.0
    return CubicSpline(knots, fitted + points[0])

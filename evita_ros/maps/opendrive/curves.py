"""OpenDRIVE's numbers and curves, as functions of the distance `s` along a road."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from evita_ros.core.geometry import Floats

_FINE = 0.05  # m between the points at which a curve is integrated
_LARGEST = 1e9
_ROUNDING = 1e-3  # m


class UnusableError(ValueError):
    """Its text goes on from "left out for"."""


def number(element: Any, key: str, default: float | None = None) -> float:
    try:
        value = float(element.get(key, default))
    except (TypeError, ValueError):
        value = math.nan
    if not abs(value) < _LARGEST:
        raise UnusableError(f"lack of a number for {key} in <{element.tag}>")
    return value


def word(element: Any, key: str) -> str:
    """One of the standard's keywords, in lower case. Editors differ in how they spell them."""
    return str(element.get(key, "")).strip().lower()


def in_order(records: Iterable[Any], key: str, origin: float = 0.0) -> list[tuple[float, Any]]:
    """Each record with the `s` from which it holds.

    Of two that are out of order by a rounding error, the later in the file holds.
    """
    found: list[tuple[float, Any]] = []
    for record in records:
        s = origin + number(record, key, 0.0)
        found.append((found[-1][0] if found and 0 < found[-1][0] - s < _ROUNDING else s, record))
    return sorted(found, key=lambda pair: pair[0])


def record_at(records: list[tuple[float, Any]], s: float) -> Any:
    return next((one for start, one in reversed(records) if start <= s), None)


class Cubics:
    """Widths, offsets and heights. Before its first record a function is 0."""

    def __init__(self, records: list[tuple[float, Any]]) -> None:
        rows = [[start, *_powers(record)] for start, record in records]
        self._starts, *self._powers = np.array([[-_LARGEST, 0.0, 0.0, 0.0, 0.0], *rows]).T

    def __call__(self, s: Floats) -> Floats:
        which = np.searchsorted(self._starts[1:] - 1e-6, s, side="right")
        ds, (a, b, c, d) = s - self._starts[which], (power[which] for power in self._powers)
        return np.asarray(a + ds * (b + ds * (c + ds * d)))


def _powers(record: Any, axis: str = "") -> list[float]:
    return [number(record, power + axis, 0.0) for power in "abcd"]


def _cubic(record: Any, axis: str = "") -> Polynomial:
    return Polynomial(_powers(record, axis))


class ReferenceLine:
    def __init__(self, road: Any) -> None:
        pieces = [
            (start, piece)
            for start, piece in in_order(road.iterfind("planView/geometry"), "s")
            if number(piece, "length") > 0
        ]
        if not pieces:
            raise UnusableError("lack of a <geometry>")
        self._pieces = [_sampled(start, piece) for start, piece in pieces]
        self._starts = [start for start, _ in pieces]
        self.length = float(self._pieces[-1][0, -1])

    def pose(self, s: Floats) -> Floats:
        """Rows of x, y and heading."""
        which = np.maximum(np.searchsorted(self._starts, s, side="right") - 1, 0)
        poses = np.empty((3, len(s)))
        for k in np.unique(which):
            stations, *rows = self._pieces[k]
            poses[:, which == k] = [np.interp(s[which == k], stations, row) for row in rows]
        return poses

    def points(self, s: Floats, t: Floats) -> Floats:
        """`t` is to the left, and may have a row for each of several lines."""
        x, y, heading = self.pose(s)
        return np.stack([x - t * np.sin(heading), y + t * np.cos(heading)], axis=-1)


def _sampled(start: float, piece: Any) -> Floats:
    """Rows of s, x, y and heading."""
    length, turn = number(piece, "length"), number(piece, "hdg")
    shapes = piece.xpath("line | arc | spiral | poly3 | paramPoly3")
    if not shapes:
        raise UnusableError("a <geometry> of no known shape")
    shape = shapes[0]
    along = np.linspace(0, length, 2 if shape.tag == "line" else math.ceil(length / _FINE) + 1)
    if shape.tag in ("poly3", "paramPoly3"):
        along, local, heading = _polynomial(shape, along)
    else:
        first = number(shape, "curvStart", number(shape, "curvature", 0.0))
        last = number(shape, "curvEnd", first)
        heading = first * along + (last - first) * along**2 / (2 * length)
        local = _integral(np.exp(1j * heading), along)
    world = complex(number(piece, "x"), number(piece, "y")) + local * np.exp(1j * turn)
    return np.array([start + along, world.real, world.imag, turn + heading])


def _polynomial(shape: Any, along: Floats) -> tuple[Floats, Any, Floats]:
    """Distances, points as complex numbers, and headings. A parameter is not a distance."""
    length = along[-1]
    if shape.tag == "poly3":
        curve, p = Polynomial([0, 1]) + 1j * _cubic(shape), along
    else:
        curve = _cubic(shape, "U") + 1j * _cubic(shape, "V")
        p = along if word(shape, "pRange") == "arclength" else along / length
    slope = curve.deriv()(p)
    driven = _integral(np.abs(slope), p)
    if not driven[-1] > 0:
        raise UnusableError("a <paramPoly3> that does not move")
    if shape.tag == "poly3":
        p = np.interp(along, driven, p)
        return along, curve(p), np.angle(curve.deriv()(p))
    return driven * length / driven[-1], curve(p), np.unwrap(np.angle(slope))


def _integral(y: Any, x: Floats) -> Any:
    """By trapezoids. SciPy's own takes longer to import than a town takes to read."""
    return np.concatenate([[0.0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2.0)])

"""The collisions by their class: point, speed and angle of impact."""

from collections import Counter
from collections.abc import Iterable

from evita_ros.analysis.oracles.collision import ZONES
from evita_ros.triage.groups import Member

_SPEED_BIN, _FASTEST_BIN = 10 / 3.6, 10  # the paper's, in m/s; and the one with no upper end
_ANGLE_BIN, _ANGLE_BINS = 18, 10  # degrees
CLASS_LABELS = {
    "Point of impact": {zone: zone for zone in ZONES},
    "Relative speed, m/s, from about": {
        str(k): round(k * _SPEED_BIN) for k in range(_FASTEST_BIN + 1)
    },
    "Relative angle, degrees, from": {str(k): k * _ANGLE_BIN for k in range(_ANGLE_BINS)},
}
"""For each part of a class, its values and what stands for them on an axis."""


class Impacts:
    """`grid` counts by speed bin and angle bin, up to the fastest that was seen."""

    def __init__(self, members: Iterable[Member]) -> None:
        impacts = [m.finding.impact for m in members if m.finding.impact and not m.shrunk_from]
        self.classes = Counter(impact.collision_class for impact in impacts)
        self.points = Counter(impact.point for impact in impacts)
        bins = Counter((impact.speed_bin, impact.angle_bin) for impact in impacts)
        fastest = max([4, *(speed for speed, _ in bins)])
        self.grid = {
            speed: [bins[speed, angle] for angle in range(_ANGLE_BINS)]
            for speed in range(fastest, -1, -1)
        }
        self.angles = range(0, _ANGLE_BIN * _ANGLE_BINS, _ANGLE_BIN)
        self.largest = max(bins.values(), default=0)
        self.labels = {
            "points": ZONES,
            "speeds": [f"{_speeds(k)} m/s" for k in range(_FASTEST_BIN + 1)],
            "angles": [_angles(k) for k in range(_ANGLE_BINS)],
        }


def _speeds(bin_: int) -> str:
    low, high = (f"{k * _SPEED_BIN:.1f}" for k in (bin_, bin_ + 1))
    return f"over {low}" if bin_ == _FASTEST_BIN else f"{low}\N{EN DASH}{high}"


def _angles(bin_: int) -> str:
    return f"{bin_ * _ANGLE_BIN}\N{EN DASH}{(bin_ + 1) * _ANGLE_BIN}°"


def class_in_words(collision_class: tuple[str, int, int]) -> str:
    point, speed, angle = collision_class
    return f"{ZONES[point]}, {_speeds(speed)} m/s, {_angles(angle)}"

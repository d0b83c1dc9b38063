"""What a run has measured of a detector under each condition, as settings of a campaign."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.vehicle import UserKind
from evita_ros.errors import InputError
from evita_ros.metamorphic.camera.view import FOCAL_LENGTH
from evita_ros.metamorphic.differences import are_near, boxes_of
from evita_ros.metamorphic.fairness import is_plain
from evita_ros.metamorphic.folder import stored_cases
from evita_ros.metamorphic.mapping import Points
from evita_ros.metamorphic.results import Case
from evita_ros.metamorphic.samples import Data, Detection

FEWEST_SIGHTINGS = 10
# Changes of the weather or the sensor, which leave every road user where it is.
_WEATHER = ("fog", "rain", "dusk", "night", "glare", "diffusion")
_CONDITIONS = (*_WEATHER, "dropout", "range_noise", "lost_sensor", "degraded_sensor")
_KINDS: dict[str, UserKind] = {
    **dict.fromkeys(("car", "van", "vehicle"), "vehicle"),
    **dict.fromkeys(("person", "pedestrian", "cyclist"), "pedestrian"),
    "truck": "truck",
    "bus": "bus",
}
_SURE = 0.9  # on the source, or it may be no road user
_NEAR = {"camera": {"overlap": 0.3}, "lidar": {"distance": 2.0}, "fusion": {"distance": 2.0}}
_BONNET = 0.6  # of the picture's width; detectors take the own car for another
_SIDE = 0.01  # of the picture's width
_CLEAR_SHARE = 0.46  # of the visibility, up to which fog leaves a quarter of any contrast
_DEVIATIONS_PER_MEDIAN = 1.4826  # of a normal distribution
_EDGES = (10, 15, 20, 30, 45, 60, 90, 130)  # m


class Sighting(NamedTuple):
    """A road user that was found on the source. `found_at` is its distance under the condition."""

    distance: float
    found_at: float | None


class Band(NamedTuple):
    """Sightings at about one distance."""

    distance: float
    sightings: int
    misses: int

    @property
    def miss_rate(self) -> float:
        return self.misses / self.sightings


@dataclass
class Condition:
    """One transformation of a run."""

    sightings: list[Sighting] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)

    @property
    def bands(self) -> list[Band]:
        """Neighbours are pooled until the rate rises with the distance: isotonic regression."""
        groups = defaultdict[int, list[Sighting]](list)
        for one in sorted(self.sightings, key=lambda one: one.distance):
            groups[int(np.searchsorted(_EDGES, one.distance))].append(one)
        pools: list[list[Sighting]] = []
        for group in groups.values():
            pools.append(group)
            while len(pools) > 1 and not _rises(*map(_band, pools[-2:])):
                pools[-2:] = [pools[-2] + pools[-1]]
        return [_band(pool) for pool in pools]

    @property
    def distance_error(self) -> float:
        """As a share of the distance. From the median, as a few boxes hold half a car, or two."""
        errors = [abs(one.found_at / one.distance - 1) for one in self.sightings if one.found_at]
        return min(_DEVIATIONS_PER_MEDIAN * float(np.median(errors)), 1.0) if errors else 0.0

    def settings(self) -> dict[str, object]:
        """Nothing is known of nearer ones than were seen, so those are given the benefit."""
        curve = [[band.distance, round(band.miss_rate, 3)] for band in self.bands]
        return {
            "miss_rate_by_distance": [[0.0, 0.0], *curve],
            "distance_error": round(self.distance_error, 3),
        }

    def as_yaml(self, name: str, subject: str) -> str:
        heading = (
            f"# The sensing of {json.dumps(subject)} under {json.dumps(name)}.\n"
            f"# Sightings: {len(self.sightings):,}. Sources: {len(self.sources):,}.\n"
        )
        return heading + yaml.safe_dump(self.settings(), default_flow_style=None)


def _rises(near: Band, far: Band) -> bool:
    """Their distances are rounded, and may have become equal."""
    return near.miss_rate <= far.miss_rate and near.distance < far.distance


def _band(sightings: Sequence[Sighting]) -> Band:
    distance = round(float(np.mean([one.distance for one in sightings])), 1)
    return Band(distance, len(sightings), sum(one.found_at is None for one in sightings))


def conditions_in(folder: Path, confidence: float) -> dict[str, Condition]:
    """By transformation, and by sensor too where there are several.

    Under the condition, a detection counts from `confidence` on. Unlike in a verdict, what fog
    has hidden far off is missed, however excusable that is.
    """
    found = defaultdict[tuple[str, str], Condition](Condition)
    for case in stored_cases(folder):
        is_measured = case.kind in _CONDITIONS and case.sensor in _NEAR
        if is_measured and (sightings := list(_sightings(folder, case, confidence))):
            condition = found[case.transformation, case.sensor]
            condition.sightings += sightings
            condition.sources.add(case.source)
    is_mixed = len({sensor for _, sensor in found}) > 1
    return {f"{s}.{name}" if is_mixed else name: one for (name, s), one in found.items()}


def _sightings(folder: Path, case: Case, confidence: float) -> Iterator[Sighting]:
    """If the subject failed on the follow-up, it has missed them all."""
    if not (case.before and case.before.detections):
        return
    width, foggy = _follow_up(folder, case) if case.sensor == "camera" else (None, None)
    before = _road_users(case.before.detections, max(_SURE, confidence), width)
    after = _road_users((case.after and case.after.detections) or (), confidence, width)
    old, new = boxes_of(before), boxes_of(after)
    is_near = are_near(old, new, _NEAR[case.sensor])
    likeness = 1 + 1 / (1 + cdist(old, new))  # as many pairs as can be, and then the closest
    pairs = zip(*linear_sum_assignment(is_near * likeness, maximize=True), strict=True)
    partners = {row: after[column] for row, column in pairs if is_near[row, column]}
    for row, one in enumerate(before):
        other = partners.get(row)
        distance = _distance(one, one.label, width)
        if distance >= 1 and (width is None or _is_fair(old[row], distance, width, foggy, case)):
            yield Sighting(distance, other and _distance(other, one.label, width))


def _is_fair(box: Points, distance: float, width: int, foggy: Data | None, case: Case) -> bool:
    """Not what the picture's side cuts off, nor what fog drawn for a wrong depth has wiped out."""
    if min(box[0], width - box[2]) < _SIDE * width:
        return False
    if foggy is None or distance >= _CLEAR_SHARE * float(case.parameters["visibility"]):
        return True
    return is_plain(box, foggy)


def _road_users(
    detections: Sequence[Detection], confidence: float, width: int | None
) -> list[Detection]:
    """In a picture, a car that is now taken for a boat is lost. A scan's labels are not read."""
    sure = [one for one in detections if one.confidence >= confidence]
    if width is None:
        return sure
    known = (one for one in sure if one.label.lower() in _KINDS and one.box[3] > one.box[1])
    return [one for one in known if one.box[2] - one.box[0] < _BONNET * width]


def _distance(detection: Detection, label: str, width: int | None) -> float:
    """In a picture, from the height of its box and the usual height of its kind."""
    left, top, right, bottom = detection.box
    if width is None:
        return math.hypot(left + right, top + bottom) / 2
    return FOCAL_LENGTH * width * USER_TYPES[_KINDS[label.lower()]].height / (bottom - top)


def _follow_up(folder: Path, case: Case) -> tuple[int, Data | None]:
    """Its width, and in fog its pixels. Decoding all would be most of the work."""
    file = folder / (case.follow_up or "")
    try:
        with Image.open(file) as picture:
            return picture.width, np.asarray(picture.convert("RGB")) if case.kind == "fog" else None
    except OSError as error:
        raise InputError(
            f"{file} cannot be read. `evita metamorphic` with the same arguments makes it again"
        ) from error

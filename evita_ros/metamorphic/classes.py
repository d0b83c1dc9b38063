"""Whether a subject knows a class of object. It is owed no other."""

import re
from collections.abc import Collection, Mapping

_ANYTHING = frozenset({"object", "obstacle", "unknown", "cluster"})
_WORDS: Mapping[str, frozenset[str]] = {
    "vehicle": frozenset({"vehicle", "car", "automobile"}),
    "cone": frozenset({"cone", "trafficcone"}),
    "barrel": frozenset({"barrel", "drum"}),
    "sign": frozenset({"sign", "trafficsign", "roadsign"}),
}
_QUALIFIERS = frozenset({"traffic", "road", "construction", "movable", "regular", "passenger"})


def names(label: str, what: str) -> bool:
    """A `traffic_cone` is a cone, and `vehicle.car` a vehicle; a `stop sign` is not any sign."""
    words = {word.removesuffix("s") for word in re.findall("[a-z]+", label.lower())}
    words -= _QUALIFIERS | _ANYTHING
    return bool(words) and words <= _WORDS.get(what, {what})


def knows(labels: Collection[str], what: str, *, by_shape: bool) -> bool:
    """In a scan, a subject that finds any object by its shape knows them all."""
    return any(names(label, what) or (by_shape and label.lower() in _ANYTHING) for label in labels)

"""The remarks that any map's reader may make, and how remarks are put to users."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from apollo_bridge.mapmodel.remarks import Point, Remark, RemarkCode, listed
from evita_ros.printable import one_line

_BEARING = 30.0  # m; a light may hang so far from the line at which it holds the traffic


class MapRemark(RemarkCode):
    UNUSED_TYPE = "left_out", "{elements} of the type {type}"
    DUPLICATE_ID = "defect", "ids are used twice, and the first counts"
    SEVERAL_STOP_LINES = "loss", "lights and signs whose lane has another stop line, which counts"
    SELF_LINK = "flaw", "lanes whose link to themselves is dropped"
    UNJOINED = "loss", "links dropped, as their ends are over {gap:g} m apart"
    CROSSED_OUTLINE = "flaw", "lanes whose outline crosses itself"
    NARROW = "flaw", "lanes that are nowhere {width:g} m wide"
    UNLINKED = "flaw", "lanes that meet but are not linked"
    UNHELD_APPROACH = "flaw", "lanes that enter a signalled junction with no signal or sign"
    LATE_STOP_LINE = "flaw", "lights and signs whose stop line is past the middle of a junction"


def listing(text: str, elements: Sequence[str], most: int = 5) -> str:
    return one_line(listed(text, elements, most))


def losses_in(remarks: Iterable[Remark], places: Sequence[Point], reach: float) -> list[Remark]:
    """The losses, with just their subjects that may bear on a drive within `reach` of a place."""

    def is_near(at: Point | None) -> bool:
        return at is None or any(math.dist(at, one) <= reach + _BEARING for one in places)

    losses = []
    for remark in (one for one in remarks if one.kind == "loss"):
        placed = zip(remark.subjects, remark.places, strict=True)
        if near := {subject: at for subject, at in placed if is_near(at)}:
            losses.append(replace(remark, subjects=tuple(near), places=tuple(near.values())))
    return losses


def warnings_of(remarks: Iterable[Remark]) -> tuple[str, ...]:
    """For whoever drives on the map. Its losses count only where they drive."""
    defects = (remark for remark in remarks if remark.kind == "defect")
    return tuple(f"In the map, {listing(one.text, one.elements)}." for one in defects)

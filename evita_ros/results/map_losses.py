"""What was not understood of a map where vehicles drive, so that their verdicts may be wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict

from apollo_bridge.mapmodel.remarks import Point, Remark
from evita_ros.core.trace import Trace
from evita_ros.maps.remarks import listing, losses_in
from evita_ros.printable import storable

_GRID = 10.0  # m


class MapLoss(BaseModel):
    """`code` is its reader's, `what` says it in words, and `ids` are those of the map's file."""

    model_config = ConfigDict(frozen=True)

    code: str
    what: str
    ids: tuple[str, ...]

    def __str__(self) -> str:
        return listing(self.what, self.ids)


def losses_around(
    remarks: Iterable[Remark], places: Sequence[Point], reach: float
) -> tuple[MapLoss, ...]:
    return tuple(
        MapLoss(
            code=one.code.name.lower(),
            what=storable(one.text),
            ids=tuple(map(storable, one.elements)),
        )
        for one in losses_in(remarks, places, reach)
    )


def losses_along(remarks: Sequence[Remark], trace: Trace) -> tuple[MapLoss, ...]:
    """Where its judged vehicles drove."""
    if all(remark.kind != "loss" for remark in remarks):
        return ()
    states = (state for frame in trace.frames for state in frame.vehicles.values())
    squares = {(round(s.x / _GRID) * _GRID, round(s.y / _GRID) * _GRID) for s in states}
    return losses_around(remarks, list(squares), _GRID)


def joined(losses: Iterable[MapLoss]) -> tuple[MapLoss, ...]:
    """Of several drives."""
    ids = defaultdict[tuple[str, str], dict[str, None]](dict)
    for loss in losses:
        ids[loss.code, loss.what] |= dict.fromkeys(loss.ids)
    return tuple(MapLoss(code=code, what=what, ids=tuple(its)) for (code, what), its in ids.items())

"""What results leave unjudged. No failure could have shown there, so none of it is a pass."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evita_ros.analysis.monitor import INTERACTIONS
from evita_ros.core.needs import Lack
from evita_ros.results.map_losses import MapLoss
from evita_ros.results.notes import Note, NoteCode

_RUNS_PER_CRASH = 10  # at least


class Gap(NamedTuple):
    """`waiver` is the line of a baseline that accepts it; None if nothing can."""

    waiver: str | None
    text: str


UNFINISHED = Gap(None, "it was not run to its end")


def waiver_for(name: str) -> str:
    return f"not_judged:{name}"


def waiver_for_loss(loss: MapLoss) -> str:
    return waiver_for(f"map:{loss.code}")


def loss_notes(losses: Iterable[MapLoss], *, has_region: bool) -> list[Note]:
    or_else = ", or set a region away from them" if has_region else ""
    return [
        NoteCode.MAP_LOSS(what=loss, or_else=or_else, waiver=waiver_for_loss(loss))
        for loss in losses
    ]


def cut_short(errors: int, failed: int, total: int, noun: str) -> Iterator[Gap]:
    """A planner's failure is a finding, which a baseline may accept; but not in many runs."""
    is_most = 2 * (errors + failed) >= total
    if errors:
        waiver = None if is_most else waiver_for("errors")
        yield Gap(waiver, f"{errors:,} of {total:,} {noun} ended in an error")
    if (failed > 1 and failed * _RUNS_PER_CRASH > total) or (failed and is_most):
        waiver = None if is_most else waiver_for("cut_short")
        yield Gap(waiver, f"a planner's failure cut {failed:,} of {total:,} {noun} short")


def is_missed(kind: str, lack: Lack) -> bool:
    return kind != INTERACTIONS and not lack.is_harmless

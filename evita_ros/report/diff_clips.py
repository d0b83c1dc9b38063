"""Two runs of a scenario on one clock, each with a mark where the change that decides shows."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from evita_ros.analysis.rides import extremes_of
from evita_ros.core.outcome import Finding
from evita_ros.core.trace import Trace
from evita_ros.report.clip import clip_data
from evita_ros.report.packing import packed
from evita_ros.report.shell import words
from evita_ros.triage.diff.change import Change
from evita_ros.triage.diff.driving import Side
from evita_ros.triage.diff.measures import OF_RIDES
from evita_ros.triage.diff.pair import Pair

_FURTHEST_APART = 1200  # steps between the marks that a clip reaches


class _Mark(NamedTuple):
    step: int
    x: float
    y: float
    label: str
    parties: tuple[int, ...]
    is_failure: bool = False


def paired_clips(pair: Pair, old: Side | None, new: Side) -> list[dict[str, Any] | None]:
    change = next(iter(pair.changes), None)
    sides = [side for side in (old, new) if side]
    marks = [_mark(side, change, pair) for side in sides]
    steps = [mark.step for mark in marks]
    opening = _opening(marks, change)
    span = max(min(steps), opening - _FURTHEST_APART), min(max(steps), opening + _FURTHEST_APART)
    # Each vehicle has one colour in both.
    parties = tuple(sorted({i for mark in marks for i in mark.parties}))
    clips = [_clip(side, mark, span, parties) for side, mark in zip(sides, marks, strict=True)]
    first, last = min(clip["first"] for clip in clips), max(clip["last"] for clip in clips)
    shared = {"first": first, "last": last, "opening": opening}
    return [*([] if old else [None]), *(clip | shared for clip in clips)]


def _opening(marks: Sequence[_Mark], change: Change | None) -> int:
    """At the failure, at the extreme of the run that rides worse, or at the first arrival."""
    if change and any(measure.name == change.what for measure in OF_RIDES):
        return marks[-1 if change.is_worse else 0].step
    return min(mark.step for mark in [one for one in marks if one.is_failure] or marks)


def _clip(
    side: Side, mark: _Mark, span: tuple[int, int], parties: tuple[int, ...]
) -> dict[str, Any]:
    around = Finding(kind=mark.label, step=span[0], vehicles=parties, x=mark.x, y=mark.y, lane=None)
    clip = clip_data(side.trace, side.outcome, around, until=span[1])
    clip["failure"] |= {
        "step": mark.step,
        "at": packed([[mark.x, mark.y]]),
        "label": mark.label,
        "tone": "fatal" if mark.is_failure else "soft",
    }
    return clip


def _mark(side: Side, change: Change | None, pair: Pair) -> _Mark:
    trace = side.trace
    if change and change.finding:
        return _of_failure(side, change.finding, pair)
    vehicle = change.vehicles[0] if change else trace.drives[0].vehicle
    drive = next(one for one in side.outcome.drives if one.vehicle == vehicle)
    measure = next((one for one in OF_RIDES if change and one.name == change.what), None)
    if measure and (extreme := extremes_of(trace, drive).get(measure.name)):
        rows, step = trace.states.rows, int(trace.states.indices[extreme.own])
        others = () if extreme.other is None else (int(rows.ids[extreme.other]),)
        label = "Most jerk" if measure.name == "jerk" else measure.label.capitalize()
        return _at(trace, step, label, vehicle, *others)
    return _at(trace, drive.last_step, words(drive.ending).capitalize(), vehicle)


def _of_failure(side: Side, failure: Finding, pair: Pair) -> _Mark:
    """In the run that lacks it, the mark is where its vehicle comes nearest to its place."""
    twins = next((both for both in pair.findings.kept if failure in both), (failure,))
    parties = failure.parties or failure.vehicles
    for own in (one for one in twins if one in side.outcome.findings):
        return _Mark(own.step, own.x, own.y, words(own.kind).capitalize(), parties, True)
    vehicle, place = failure.vehicles[0], (failure.x, failure.y)
    ways = {f.step: f.everyone[vehicle] for f in side.trace.frames if vehicle in f.everyone}
    step = min(ways, key=lambda step: math.dist((ways[step].x, ways[step].y), place))
    return _at(side.trace, step, "Nearest to the failure", vehicle)._replace(parties=parties)


def _at(trace: Trace, step: int, label: str, *parties: int) -> _Mark:
    state = trace.frames[min(step, len(trace.frames) - 1)].everyone[parties[0]]
    return _Mark(step, state.x, state.y, label, parties)

"""End each drive soon after its last meeting, since a planner's steps are what costs."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evita_ros.search.contract import Genome
from evita_ros.search.guided.cast import Cast
from evita_ros.search.guided.driving import DISTANCE, LEG
from evita_ros.search.guided.meetings import CONTEST, STEP_OF
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Drives
from evita_ros.search.guided.situations import situations

_LONGEST_CONTEST, _AFTERMATH = 25, 15  # steps
_ROOM = 20.0  # m after a meeting


def trimmed(genome: Genome, needed: Sequence[int], cast: Cast, prospects: Prospects) -> Genome:
    """With nearer goals; or with less time, if a planner's pace depends on its goal.

    Each vehicle is `needed` up to some step, or up to 0. One beyond that list stays as it is.
    """
    drives = cast.rehearsal.of(genome)
    lasts = _last_steps(genome, drives, cast, prospects)
    lasts = [max(pair) for pair in zip(lasts, needed, strict=False)]
    if any(cast.rehearsal.habits_of(av).arrival_time for av in genome.avs):
        steps = max(lasts) + _AFTERMATH
        is_cut = _AFTERMATH < steps < cast.placer.settings.max_steps
        return replace(genome, max_steps=steps if is_cut else None)
    avs = list(genome.avs)
    for i, last in enumerate(lasts):
        rows = drives.of(i)
        if last + _AFTERMATH < len(rows):
            end = rows[last + _AFTERMATH]
            distance = max(end[DISTANCE], rows[last, DISTANCE] + _ROOM)
            nearer = cast.ending_at(avs[i], math.ceil(end[LEG]), distance)
            if nearer and not cast.placer.validator.fault(nearer, avs[:i] + avs[i + 1 :]):
                avs[i] = nearer
    return replace(genome, avs=tuple(avs))


def _last_steps(genome: Genome, drives: Drives, cast: Cast, prospects: Prospects) -> list[int]:
    """A meeting counts if it is the first of one of its two, or follows at once."""
    lasts, colours = [0] * len(genome.avs), cast.rehearsal.colours(genome.lights)
    for *pair, meeting in sorted(cast.rehearsal.meetings(drives), key=lambda one: one[2][STEP_OF]):
        if any(not lasts[i] or meeting[STEP_OF] < lasts[i] for i in pair):
            end = int(meeting[STEP_OF] + min(meeting[CONTEST], _LONGEST_CONTEST))
            for i in pair:
                lasts[i] = max(lasts[i], end)
    for i, role in enumerate(drives.roles):
        rare = filter(prospects.is_rare, situations(role, drives.of(i), colours))
        lasts[i] = max([lasts[i], *(one.step for one in rare)])
    return lasts

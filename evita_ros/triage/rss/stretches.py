"""Where the ways of two road users cross or merge."""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core.frenet import COS, HEADING, SIN, SPACING, X, Y, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.lazy import deferred
from evita_ros.core.routes import pass_on_one_level
from evita_ros.core.vehicle import STEP
from evita_ros.triage.rss.encounter import Encounter, Party
from evita_ros.triage.rss.settings import RssSettings

_KDTree = deferred("scipy.spatial:KDTree")
CLEARANCE = 0.3  # m beside a vehicle that still count as its way
_REACH = 60.0  # m before a shared stretch, within which it can have to do with a finding
_PAST = 3.0  # m outside it, within which a collision belongs to it
_ALIGNED = math.cos(math.radians(30))
_ON_ITS_WAY = 1.5  # m


class Stretch(NamedTuple):
    """From where to where along its own way a party's centre is, while it blocks the other's."""

    start: float
    end: float
    is_merge: bool


def shared_stretches(encounter: Encounter, rss: RssSettings) -> tuple[Stretch, Stretch] | None:
    """None unless the finding has to do with a place where their ways come together."""
    one, two = parties = encounter.parties
    reach = _PAST if encounter.is_collision else _REACH
    first, second = _stretch(one, two, reach), _stretch(two, one, reach)
    if first is None or second is None:
        return None
    stretches, now = (first, second), encounter.now
    headings = [
        party.way.line[row_at(party.way.line, max(party.motion.s[now], stretch.start)), HEADING]
        for party, stretch in zip(parties, stretches, strict=True)
    ]
    alignment = math.cos(headings[0] - headings[1])
    if abs(alignment) < _ALIGNED:
        return stretches
    if not (one.way.path and two.way.path):
        return None
    entered = []
    for party, stretch in zip(parties, stretches, strict=True):
        is_in = party.motion.s[: now + 1] > stretch.start
        index = int(np.argmax(is_in)) if is_in.any() else now
        if is_in[0] or abs(party.motion.d[index]) > _ON_ITS_WAY:
            return None
        entered.append(index)
    since = (encounter.step(now) - encounter.step(max(entered))) * STEP
    return None if alignment > 0 and since >= rss.rss_settling_time else stretches


def _stretch(party: Party, other: Party, reach: float) -> Stretch | None:
    line, state, theirs = party.way.line, party.state, other.way.line
    ahead, left = line[:, [COS, SIN]], line[:, [SIN, COS]] * (-1, 1)
    outline = [
        line[:, [X, Y]] + along * state.length / 2 * ahead + side * state.width / 2 * left
        for along in (-1, 0, 1)
        for side in (-1, 0, 1)
    ]
    within = other.state.width / 2 + CLEARANCE
    tree = _KDTree(theirs[:, [X, Y]])
    is_near = np.isfinite(tree.query(outline, distance_upper_bound=within)[0]).any(axis=0)
    rows, s = np.flatnonzero(is_near), party.motion.s[party.now]
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 2) + 1) if len(rows) else ():
        start, end = run[0] * SPACING, run[-1] * SPACING
        middle = line[(run[0] + run[-1]) // 2]
        if run[0] > 0 and start - reach <= s <= end + _PAST and _are_level(party, other, middle):
            turn = middle[HEADING] - theirs[tree.query(middle[[X, Y]])[1], HEADING]
            return Stretch(float(start), float(end), math.cos(turn) > _ALIGNED)
    return None


def _are_level(party: Party, other: Party, row: Floats) -> bool:
    road, own, theirs = party.road, party.way.path, other.way.path
    if not (road and own and theirs):
        return True
    return pass_on_one_level(road, own.lanes, theirs.lanes, row[X], row[Y])

"""The seconds around a failure, as the data of a player."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evita_ros.core.outcome import Finding, Interaction, Outcome
from evita_ros.core.plan import X, Y
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.report.packing import packed
from evita_ros.report.shell import words
from evita_ros.triage.reasons import Replanning, stated_reason

_BEFORE, _AFTER = 300, 50  # steps
_MOST_USERS = 48
_PLAN_POINTS = 13
_VISIBLE = 0.1  # m
_PLAN_INTERVAL = 3  # steps between a party's plans that are kept, unless one is an interaction

_Track = dict[int, VehicleState]


def clip_data(
    trace: Trace, outcome: Outcome, finding: Finding, until: int | None = None
) -> dict[str, Any]:
    """With `until`, it goes on to that step and beyond."""
    steps = range(finding.step - _BEFORE, (until or finding.step) + _AFTER + 1)
    frames = [f for f in trace.frames if f.step in steps]
    frames = frames or list(trace.frames[-1:])
    first, last = frames[0].step, frames[-1].step
    interactions = [found for found in outcome.interactions if first <= found.step <= last]
    parties = list(dict.fromkeys([*finding.vehicles, *finding.parties]))
    judged = {drive.vehicle for drive in outcome.drives}
    viewer = next((i for i in parties if i in judged), None)
    sightings = _sightings(frames, viewer)
    return {
        "viewer": viewer,
        "first": first,
        "last": last,
        "failure": {
            "step": min(max(finding.step, first), last),
            "at": packed([[finding.x, finding.y]]),
            "label": words(finding.kind).capitalize(),
        },
        "users": [
            {
                **_motion(track),
                **_misperceived(track, sightings),
                "isParty": user in parties,
                "isJudged": user in judged,
                "plans": _plans(frames, user, interactions if user in parties else None),
                "interactions": [
                    [f.step, _told(trace, f) if user in parties else ""]
                    for f in interactions
                    if f.vehicle == user
                ],
            }
            for user, track in _nearest_tracks(frames, finding, parties)
        ],
        "lights": list(_light_changes(frames)),
    }


def _nearest_tracks(
    frames: Sequence[Frame], finding: Finding, parties: Sequence[int]
) -> list[tuple[int, _Track]]:
    """The parties come first. A log may have hundreds of bystanders."""
    tracks = defaultdict[int, _Track](dict)
    for frame in frames:
        for user, state in frame.everyone.items():
            tracks[user][frame.step] = state

    def distance(user: int) -> float:
        gaps = (math.hypot(s.x - finding.x, s.y - finding.y) for s in tracks[user].values())
        return -1.0 if user in parties else min(gaps)

    nearest = sorted(tracks, key=distance)[:_MOST_USERS]
    return [(user, tracks[user]) for user in sorted(nearest, key=lambda i: (i not in parties, i))]


def _motion(track: _Track) -> dict[str, Any]:
    state = track[max(track)]
    rows = np.array([(step / 100, s.x, s.y, s.heading, s.speed, s.z) for step, s in track.items()])
    rows[:, 3] = np.unwrap(rows[:, 3])
    return {
        "id": state.id,
        "kind": state.kind,
        "size": packed([[state.length, state.width]]),
        "states": packed(rows),
    }


def _sightings(frames: Sequence[Frame], viewer: int | None) -> dict[int, dict[int, VehicleState]]:
    """Everyone as it saw them, by step and id, where that is known."""
    return {
        frame.step: {one.id: one for one in (frame.vehicles[viewer], *frame.seen_by(viewer))}
        for frame in frames
        if frame.seen is not None and viewer is not None and viewer in frame.vehicles
    }


def _misperceived(track: _Track, sightings: dict[int, dict[int, VehicleState]]) -> dict[str, Any]:
    """The steps at which it went unseen, and where it seemed to be when that was wrong."""
    seen = {step: sightings[step].get(s.id) for step, s in track.items() if step in sightings}
    wrong = [
        (step / 100, one.x, one.y)
        for step, one in seen.items()
        if one and math.hypot(one.x - track[step].x, one.y - track[step].y) > _VISIBLE
    ]
    return {
        "unseen": [step for step, one in seen.items() if one is None],
        "seenAt": packed(wrong) if wrong else [],
    }


def _plans(
    frames: Sequence[Frame], vehicle: int, interactions: Sequence[Interaction] | None
) -> list[tuple[int, list[int]]]:
    """With no `interactions` it is a bystander, of whose plans fewer are kept."""
    interval = 2 * _PLAN_INTERVAL if interactions is None else _PLAN_INTERVAL
    changes = {found.step for found in interactions or () if found.vehicle == vehicle}
    plans: list[tuple[int, list[int]]] = []
    for frame in frames:
        is_due = not plans or frame.step - plans[-1][0] >= interval or frame.step in changes
        if is_due and (plan := frame.plans.get(vehicle)):
            last = len(plan.times) - 1
            kept = sorted({k * last // (_PLAN_POINTS - 1) for k in range(_PLAN_POINTS)})
            plans.append((frame.step, packed(plan.columns[X : Y + 1, kept].T)))
    return plans


def _told(trace: Trace, interaction: Interaction) -> str:
    """It is for an element only on the planner's word. Otherwise that was merely the nearest."""
    ways = (
        (interaction.forward, "further ahead", "further back"),
        (interaction.left, "to the left", "to the right"),
    )
    by, more, less = max(ways, key=lambda way: abs(way[0]))
    step, near = interaction.step, interaction.cause
    stated = stated_reason(trace, Replanning(interaction.vehicle, step, step, near))
    element = f"{words((stated or near).kind)} {(stated or near).id}"[:60]
    move = f"its plan ends {abs(by):.1f}\N{NO-BREAK SPACE}m {more if by > 0 else less}"
    return f"replans for {element}: {move}" if stated else f"replans: {move} (nearness: {element})"


def _light_changes(frames: Sequence[Frame]) -> Iterator[tuple[int, dict[str, list[int]]]]:
    """The lights of each colour, at each step at which any has changed."""
    for k, frame in enumerate(frames):
        if not k or frame.lights != frames[k - 1].lights:
            lights = defaultdict[str, list[int]](list)
            for light, colour in frame.lights.items():
                lights[colour].append(light)
            yield frame.step, lights

"""A source and its follow-up as two pictures, with both outputs drawn on each."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.report.canvas import WHITE, Canvas, Colour, Pen, Points, mapped
from evita_ros.metamorphic.report.overhead import draw_scans, framing
from evita_ros.metamorphic.samples import Box, Data, Detection, Edit, FollowUp, Output
from evita_ros.suites.values import Sensor

# Blue and orange differ for every common kind of colour blindness. metamorphic.css has them too.
SOURCE_COLOUR: Colour = (64, 190, 255)
FOLLOW_UP_COLOUR: Colour = (255, 150, 30)
_RIG_REACH = 25.0  # m
_LEAST_CONFIDENCE, _FAINT_BELOW = 0.25, 0.7
_MOST_BOXES, _MOST_LABELS, _MOST_PATH_POINTS, _MOST_VELOCITIES = 100, 8, 200, 5


class _Side(NamedTuple):
    name: str
    output: Output | None
    colour: Colour
    fault: str
    """What a detection at fault is, if it is this side's."""


def draw_pair(
    sensor: Sensor,
    source: Data,
    follow_up: FollowUp,
    before: Output | None,
    after: Output | None,
    at_fault: Collection[Detection] = (),
) -> tuple[Image.Image, Image.Image]:
    """An output of None says that the subject raised. `at_fault` were lost, or are new."""
    sides = (
        _Side("source", before, SOURCE_COLOUR, "lost"),
        _Side("follow-up", after, FOLLOW_UP_COLOUR, "new"),
    )
    faults = frozenset(at_fault)
    inputs = source, follow_up.data
    if sensor == "camera":
        views = [_photograph(picture) for picture in inputs]
    else:
        corners = np.reshape([one.box for one in (*faults, follow_up.edit) if one], (-1, 2))
        rigs = [
            Instant.of(one) if sensor == "fusion" else Instant(**{sensor: one}) for one in inputs
        ]
        scans = [scan for rig in rigs for scan in (rig.lidar, rig.radar) if scan is not None]
        if sensor == "fusion":  # its sensors overlap only near by
            scans = [scan[np.abs(scan[:, :2]).max(axis=1) < _RIG_REACH] for scan in scans]
        to_pixels = framing(scans, corners)
        views = [(draw_scans(rig.lidar, rig.radar, to_pixels), to_pixels) for rig in rigs]
    from_other = follow_up.to_source, np.linalg.inv(follow_up.to_source)
    for index, (canvas, to_pixels) in enumerate(views):
        other = _slid(sides[1 - index], follow_up, is_back=not index)
        _draw_output(canvas, sides[index], to_pixels, faults, is_own=True)
        _draw_output(canvas, other, to_pixels @ from_other[index], faults, is_own=False)
        if follow_up.edit and index:
            _draw_edit(canvas, follow_up.edit, to_pixels)
        for side in sides:
            for note in _notes(side.output):
                canvas.note(f"{side.name}: {note}", side.colour)
    first, second = (canvas.finished() for canvas, _ in views)
    if sensor == "fusion" and (picture := rigs[0].camera) is not None:
        return _under(picture, first, picture), _under(rigs[1].camera, second, picture)
    return first, second


def _under(picture: Data | None, scans: Image.Image, like: Data) -> Image.Image:
    """A rig's picture over its scans."""
    canvas = Canvas(Image.fromarray(np.zeros_like(like) if picture is None else picture))
    if picture is None:
        canvas.note("no picture", WHITE)
    top = canvas.finished()
    both = Image.new("RGB", (scans.width, top.height + scans.height))
    both.paste(top)
    both.paste(scans, (0, top.height))
    return both


def _slid(side: _Side, follow_up: FollowUp, is_back: bool) -> _Side:
    """Rows that slide are no homography. Of such a pair, only the paths are compared."""
    if follow_up.slide is None or not (side.output and side.output.path):
        return side
    path = (follow_up.path_back if is_back else follow_up.path_forth)(side.output.path)
    return side._replace(output=Output(path=path.tolist()))


def _draw_edit(canvas: Canvas, edit: Edit, to_pixels: NDArray[np.float64]) -> None:
    outline = _grown(_corners(edit.box, to_pixels), 6)
    canvas.line(np.vstack([outline, outline[0]]), Pen(WHITE, 1, is_dashed=True))
    extent = (*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    canvas.label(f"{'inserted' if edit.is_added else 'removed'} {edit.what}", WHITE, extent)


def _corners(box: Box, to_pixels: NDArray[np.float64]) -> Points:
    left, top, right, bottom = box
    return mapped(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), to_pixels)


def _photograph(picture: Data) -> tuple[Canvas, NDArray[np.float64]]:
    canvas = Canvas(Image.fromarray(picture))
    height, width = picture.shape[:2]
    return canvas, np.diag([canvas.size[0] / width, canvas.size[1] / height, 1])


def _notes(output: Output | None) -> list[str]:
    if output is None:
        return ["the subject raised an error"]
    notes = ["no path"] if output.path == () else []
    if output.velocities == ():
        notes.append("no velocity")
    elif output.velocities:
        speeds = ", ".join(f"{one:z.4g}" for one in output.velocities[:_MOST_VELOCITIES])
        notes.append(f"{speeds}{', ...' if output.velocities[_MOST_VELOCITIES:] else ''} m/s")
    return notes


def _draw_output(
    canvas: Canvas,
    side: _Side,
    to_pixels: NDArray[np.float64],
    faults: frozenset[Detection],
    is_own: bool,
) -> None:
    if side.output is None:
        return
    if path := side.output.path:
        chosen = np.linspace(0, len(path) - 1, min(len(path), _MOST_PATH_POINTS)).round()
        points = np.array([path[int(index)] for index in chosen])
        canvas.line(mapped(points, to_pixels), Pen(side.colour, 3.5 if is_own else 2, not is_own))

    detections = side.output.detections or ()
    shown = [one for one in detections if one.confidence >= _LEAST_CONFIDENCE or one in faults]
    shown.sort(key=lambda one: (one not in faults, -one.confidence))
    is_quiet = not faults and sum(one.confidence >= _FAINT_BELOW for one in shown) <= _MOST_LABELS
    for rank, detection in enumerate(shown[:_MOST_BOXES]):
        corners = _corners(detection.box, to_pixels)
        if len(corners) < 4:
            continue
        is_at_fault = detection in faults
        is_faint = detection.confidence < _FAINT_BELOW and not is_at_fault
        # Outside the box, to hide nothing of a far car, and so that two that agree are both seen.
        outline = _grown(corners, 1.5 if is_own else 4)
        pen = Pen(side.colour, 2 if is_at_fault else 1, not is_own, 110 if is_faint else 255)
        canvas.line(np.vstack([outline, outline[0]]), pen)
        outline = _grown(corners, 8 if is_at_fault else 4)
        if is_at_fault:
            _draw_brackets(canvas, outline)
        if is_faint:
            continue
        extent = (*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
        canvas.keep_clear(extent)
        if rank < _MOST_LABELS and (is_at_fault or (is_own and is_quiet)):
            text = f"{detection.label[:24]} {detection.confidence:.0%}"
            text = f"{side.fault}: {text}" if is_at_fault else text
            canvas.label(text, side.colour, extent, is_needed=is_at_fault)


def _grown(corners: Points, margin: float) -> Points:
    if (corners == corners[0]).all():
        corners = corners + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    one_way, other_way = _towards_neighbours(corners)
    return corners - margin * (one_way + other_way)


def _draw_brackets(canvas: Canvas, corners: Points) -> None:
    one_way, other_way = _towards_neighbours(corners)
    for bracket in np.stack([corners + 7 * one_way, corners, corners + 7 * other_way], axis=1):
        canvas.line(bracket, Pen(WHITE, 2))


def _towards_neighbours(corners: Points) -> tuple[Points, Points]:
    """Unit vectors along both sides of each corner."""
    sides = corners[[1, 2, 3, 0]] - corners
    sides /= np.maximum(np.hypot(*sides.T), 1e-9)[:, None]
    return sides, -sides[[3, 0, 1, 2]]

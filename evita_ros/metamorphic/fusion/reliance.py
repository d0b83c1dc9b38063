"""Which of its sensors a fused subject really uses."""

import contextlib
from collections.abc import Collection, Sequence

import numpy as np

from evita_ros.metamorphic.differences import boxes_of
from evita_ros.metamorphic.fusion.moving import rotation_by, with_moved_scans
from evita_ros.metamorphic.instant import Instant, Part
from evita_ros.metamorphic.samples import Data, Output
from evita_ros.metamorphic.subjects.calls import Subject, SubjectError

_TURN = 0.5  # rad
_ROUNDING = 1e-3  # of a box or a confidence; a GPU does not repeat itself more closely


def reliance(
    subject: Subject, frames: Sequence[Data], before: Sequence[Output], known: Collection[str]
) -> dict[str, bool]:
    """By each sensor that is not `known` to be used, whether it is. Missing if nothing tells.

    The sensor is given data that look sound, but contradict the others'. A subject that only asks
    whether a sensor is there does not notice that. One that keeps it as a fallback notices once
    another sensor is lost.
    """
    instants = [Instant.of(frame) for frame in frames]
    parts, found = instants[0].parts, dict[str, bool]()
    for part in parts:
        if part in known:
            continue
        losses = [(), *((other,) for other in parts if other != part)]
        if any(_notices(subject, instants, before, part, lost) for lost in losses):
            found[part] = True
        elif any(_has_a_say(part, *each) for each in zip(instants, before, strict=True)):
            found[part] = False
    return found


def _notices(
    subject: Subject,
    instants: Sequence[Instant],
    before: Sequence[Output],
    part: Part,
    lost: Collection[str],
) -> bool:
    left = [instant.without(lost) for instant in instants]
    with contextlib.suppress(SubjectError):  # the suite's own cases report that
        usual = subject.outputs(one.packed() for one in left) if lost else before
        other = subject.outputs(_misled(one, part).packed() for one in left)
        return not all(map(_is_same, usual, other))
    return False


def _misled(instant: Instant, part: Part) -> Instant:
    if part != "camera":
        turned = with_moved_scans(instant, rotation_by(_TURN))
        return instant._replace(**{part: getattr(turned, part)})
    assert instant.camera is not None
    return instant._replace(camera=np.roll(instant.camera, instant.camera.shape[1] // 3, axis=1))


def _is_same(one: Output, other: Output) -> bool:
    sides = [sorted(side.detections or (), key=lambda each: each.box) for side in (one, other)]
    if [each.label for each in sides[0]] != [each.label for each in sides[1]]:
        return False
    numbers = (
        [*(number for each in found for number in (*each.box, each.confidence)), *speeds]
        for found, speeds in zip(sides, (one.velocities or (), other.velocities or ()), strict=True)
    )
    first, second = numbers
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=_ROUNDING)


def _has_a_say(part: Part, instant: Instant, output: Output) -> bool:
    """An empty scan, or a camera that looks away from all that was found, may rightly have none."""
    if not output.detections:
        return False
    if part != "camera":
        return len(getattr(instant, part)) > 0
    boxes = boxes_of(output.detections)
    return bool(instant.is_in_view((boxes[:, :2] + boxes[:, 2:]) / 2).any())

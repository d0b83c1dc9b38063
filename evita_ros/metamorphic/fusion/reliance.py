"""Which of its sensors a fused subject really uses."""

import contextlib
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from evita_ros.metamorphic.differences import boxes_of
from evita_ros.metamorphic.fusion.faults import degraded
from evita_ros.metamorphic.fusion.moving import rotation_by, with_moved_scans
from evita_ros.metamorphic.instant import Instant, Part
from evita_ros.metamorphic.samples import Data, Detection, Output
from evita_ros.metamorphic.subjects.calls import Subject, SubjectError

_TURN = 0.5  # rad
_THINNINGS = (8, 32)
# Less than these would change no verdict, and hardly what a planner does.
_BOX = 0.25  # m, half of what `objects` allows
_SPEED = 0.25  # m/s, half of what `velocity` allows
_CONFIDENCE = 0.05  # half the way from a confident detection to a certain one
_DOUBT = 0.25  # a rise, half the way from no uncertainty to the usual gate


def reliance(
    subject: Subject, frames: Sequence[Data], before: Sequence[Output], known: Collection[str]
) -> dict[str, bool]:
    """By each sensor that is not `known` to be used, whether it is. Missing if nothing tells.

    The sensor is given data that look sound, but contradict the others'. A subject that only asks
    whether a sensor is there does not notice that. One that keeps it as a fallback notices once
    another sensor is lost, and one that the LiDAR makes sure of everything once that gives less.
    """
    instants = [Instant.of(frame) for frame in frames]
    parts, found = instants[0].parts, dict[str, bool]()
    for part in parts:
        if part in known:
            continue
        if _notices(subject, instants, part, before) or any(
            _notices(subject, left, part) for left in _with_less(instants, part)
        ):
            found[part] = True
        elif any(_has_a_say(part, *each) for each in zip(instants, before, strict=True)):
            found[part] = False
    return found


def _with_less(instants: Sequence[Instant], part: Part) -> Iterator[list[Instant]]:
    """Of the other sensors."""
    for other in instants[0].parts:
        if other != part:
            yield [one.without([other]) for one in instants]
    for step in _THINNINGS if part != "lidar" else ():
        yield [_thinned(one, step) for one in instants]


def _thinned(instant: Instant, step: int) -> Instant:
    return degraded(instant, "lidar", 1 - 1 / step, np.random.default_rng(0))


def _notices(
    subject: Subject, instants: Sequence[Instant], part: Part, usual: Sequence[Output] = ()
) -> bool:
    with contextlib.suppress(SubjectError):  # the suite's own cases report that
        usual = usual or subject.outputs(one.packed() for one in instants)
        other = subject.outputs(_misled(one, part).packed() for one in instants)
        return any(map(differs_materially, usual, other))
    return False


def _misled(instant: Instant, part: Part) -> Instant:
    if part != "camera":
        turned = with_moved_scans(instant, rotation_by(_TURN))
        return instant._replace(**{part: getattr(turned, part)})
    assert instant.camera is not None
    return instant._replace(camera=np.roll(instant.camera, instant.camera.shape[1] // 3, axis=1))


def differs_materially(usual: Output, misled: Output) -> bool:
    old, new = (sorted(side.velocities or ()) for side in (usual, misled))
    return (
        misled.uncertainty - usual.uncertainty >= _DOUBT
        or _has_another(usual.detections or (), misled.detections or ())
        or _has_another(misled.detections or (), usual.detections or ())
        or len(old) != len(new)
        or not np.allclose(old, new, rtol=0, atol=_SPEED)
    )


def _has_another(some: Sequence[Detection], others: Sequence[Detection]) -> bool:
    """A detection that is missing has a confidence of 0."""
    own, theirs = (np.array([one.confidence for one in side]) for side in (some, others))
    labels = (np.array([one.label for one in side], object) for side in (some, others))
    is_alike = np.abs(boxes_of(some)[:, None] - boxes_of(others)).max(axis=-1) < _BOX
    is_alike &= np.equal.outer(*labels).astype(bool)
    is_alike &= np.abs(own[:, None] - theirs) < _CONFIDENCE
    return bool(((own >= _CONFIDENCE) & ~is_alike.any(axis=1)).any())


def _has_a_say(part: Part, instant: Instant, output: Output) -> bool:
    """An empty scan, or a camera that looks away from all that was found, may rightly have none."""
    if not output.detections:
        return False
    if part != "camera":
        return len(getattr(instant, part)) > 0
    boxes = boxes_of(output.detections)
    return bool(instant.is_in_view((boxes[:, :2] + boxes[:, 2:]) / 2).any())

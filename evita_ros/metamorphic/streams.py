"""Cut a source into windows, and give each its transformations."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator

from evita_ros.errors import InputError
from evita_ros.metamorphic.results import Event, Omission
from evita_ros.metamorphic.samples import Frame, Source
from evita_ros.metamorphic.validation import Validator, WindowTest
from evita_ros.suites.reading import read_conditions
from evita_ros.suites.suite import Suite, Transformation
from evita_ros.suites.values import Conditions, Sensor
from evita_ros.suites.vocabulary import TRANSFORMATIONS


def transformations_for(sensor: Sensor, suite: Suite) -> list[Transformation]:
    return [one for one in suite.transformations if sensor in TRANSFORMATIONS[one.kind].sensors]


def source_events(
    source: Source, validator: Validator, every: int, advance: Callable[[int], None] | None
) -> Iterator[Event]:
    """A still gets every draw. A stream's windows take them in turn, as in Algorithm 2.

    The controls have turns of their own, so that every window demands some change.

    `advance` hears of the frames that are done.
    """
    suite = validator.suite
    its = [one for one in transformations_for(source.sensor, suite) if _has_its_sensor(source, one)]
    draws = [(one, draw) for one in its for draw in range(one.draws)]
    size = int(suite.relations.get("temporal", {}).get("window", 1))
    windows = 1
    if source.is_stream:
        windows = max(_length(source, most=len(draws) * size * every) // (size * every), 1)
    controls = [one for one in draws if TRANSFORMATIONS[one[0].kind].is_control]
    others = [one for one in draws if not TRANSFORMATIONS[one[0].kind].is_control]
    # More than one at once, if the stream is too short for all to get a turn.
    turns = [(itertools.cycle(its), math.ceil(len(its) / windows)) for its in (others, controls)]
    for number, window in enumerate(_windows(source, size)):
        if isinstance(window, Omission):
            yield window
            return
        frames, declared = window
        if number % every == 0:
            test = WindowTest(validator, source, frames, {**suite.source, **declared})
            yield from test.events([one for turn in turns for one in itertools.islice(*turn)])
        if advance:
            advance(len(frames))


def _has_its_sensor(source: Source, transformation: Transformation) -> bool:
    sensors = transformation.parameters.get("sensor")
    return not (isinstance(sensors, frozenset) and sensors.isdisjoint(source.parts))


def _length(source: Source, most: int) -> int:
    """Counted, as a bag does not state it and a video may state it wrongly."""
    count = 0
    with contextlib.suppress(InputError):  # it is met again, and told then
        for _ in itertools.islice(source.frames(), most):
            count += 1
    return count


def _windows(source: Source, size: int) -> Iterator[tuple[list[Frame], Conditions] | Omission]:
    """The frames before any damage are tested."""
    frames: list[Frame] = []
    declared: Conditions = {}
    damage = None
    try:
        declared = _merged(map(read_conditions, source.conditions_files))
        for frame in source.frames():
            if frames and (len(frames) == size or _size(frame) != _size(frames[0])):
                yield frames, declared
                frames = []
            frames.append(frame)
    except InputError as error:
        damage = Omission(source=source.name, kind="unreadable", reason=str(error))
    if frames:
        yield frames, declared
    if damage:
        yield damage


def _merged(declarations: Iterable[Conditions]) -> Conditions:
    return {name: value for conditions in declarations for name, value in conditions.items()}


def _size(frame: Frame) -> tuple[int, ...] | None:
    data = frame.data["camera"] if "camera" in (frame.data.dtype.names or ()) else frame.data
    return data.shape if data.ndim == 3 else None

"""Calls a subject on the clock, and makes an `Output` of what it gives."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from pydantic_core import to_jsonable_python

from evita_ros import user_code
from evita_ros.errors import InputError, SetupError
from evita_ros.files.documents import validated
from evita_ros.metamorphic.instant import Instant, for_a_subject
from evita_ros.metamorphic.samples import Data, Output
from evita_ros.planners import deadline

SUBJECT = 1
"""On the clock, where the step is the frame's index."""


class SubjectError(Exception):
    """The subject raised, hung, died, or gave what is no output, at the frame `index`."""

    def __init__(self, problem: str, index: int) -> None:
        super().__init__(problem)
        self.index = index


class Subject(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sensors(self) -> tuple[str, ...]:
        """What it says that it is for. Several are fused."""

    @property
    def labels(self) -> frozenset[str] | None:
        """The classes that it says it knows."""

    def outputs(self, frames: Iterable[Data]) -> list[Output]:
        """For frames that follow each other, and no earlier ones. Raises SubjectError."""


class LocalSubject(NamedTuple):
    """A `Subject` in this process."""

    name: str
    function: Callable[..., object]

    @property
    def sensors(self) -> tuple[str, ...]:
        given = getattr(self.function, "sensor", None)
        if isinstance(given, list | tuple | set | frozenset):
            return tuple(sorted(set(map(str, given))))
        return () if given is None else (str(given),)

    @property
    def labels(self) -> frozenset[str] | None:
        labels = getattr(self.function, "labels", None)
        if labels is None:
            return None
        names = labels.values() if isinstance(labels, Mapping) else labels
        if isinstance(names, str):
            return frozenset({names})
        # An attribute of that name may be there for the subject's own ends.
        return frozenset(map(str, names)) if isinstance(names, Collection) else None

    def outputs(self, frames: Iterable[Data]) -> list[Output]:
        outputs: list[Output] = []
        try:
            with user_code.printing_to_stderr():
                with deadline.timed(SUBJECT, 0):
                    if reset := getattr(self.function, "reset", None):
                        reset()
                for index, frame in enumerate(frames):
                    with deadline.timed(SUBJECT, index):
                        outputs.append(_as_output(self.function(for_a_subject(frame))))
        except SetupError:
            raise
        except InputError as error:
            raise SubjectError(str(error), len(outputs)) from error
        except (Exception, SystemExit) as error:
            problem = f"the subject raised {user_code.described(error)}{_advice(error)}"
            raise SubjectError(problem, len(outputs)) from error
        return outputs


def _advice(error: BaseException) -> str:
    """For one that took a frame for an instant of a rig, or the other way round."""
    if not isinstance(error, AttributeError):
        return ""
    if isinstance(error.obj, np.ndarray) and hasattr(Instant, error.name or ""):
        return '; if it fuses sensors, give it the attribute `sensor = "fusion"`'
    if isinstance(error.obj, Instant):
        return f"; a fused subject gets an instant, which has {', '.join(Instant._fields)}"
    return ""


def _as_output(given: object) -> Output:
    if isinstance(given, Output):
        return given
    if not isinstance(given, Mapping):
        raise InputError(
            f"the subject returned {type(given).__name__}, not a dict with path, detections "
            "or velocities"
        )
    plain = to_jsonable_python(dict(given), fallback=_listed)
    return validated(Output, plain, "the subject's output")


def _listed(value: Any) -> object:
    """Arrays and numbers of numpy and torch."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)

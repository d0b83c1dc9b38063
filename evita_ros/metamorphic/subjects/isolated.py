"""A user's subject in a worker process."""

import functools
import threading
from collections.abc import Iterable, Sequence

from evita_ros import user_code
from evita_ros.errors import InputError, SetupError
from evita_ros.metamorphic.samples import Data, Output
from evita_ros.metamorphic.subjects.calls import SUBJECT, LocalSubject, SubjectError
from evita_ros.planners import deadline
from evita_ros.planners.deadline import LOADING
from evita_ros.run.isolation.host import Host
from evita_ros.run.isolation.process import STOP_GRACE_SECONDS, DiedError, Timeout

_MOST_DEATHS_WITH_NO_ANSWER = 3


class IsolatedSubject:
    """A `Subject`. After a death, a new process loads it again."""

    def __init__(
        self, name: str, source: str, timeout: float, stop: threading.Event | None
    ) -> None:
        self.name = name
        self._host = Host(
            functools.partial(_Guest, source),
            user_code.read_files([source]),
            Timeout(timeout, "--subject-timeout"),
            stop=stop,
            grace=STOP_GRACE_SECONDS,
        )
        self._has_answered, self._deaths = False, 0
        self.sensors: tuple[str, ...] = ()
        self.labels: frozenset[str] | None = None

    def read_attributes(self) -> None:
        """Raises InputError if it cannot be loaded."""
        try:
            self.sensors, self.labels = self._host.call("attributes")
        except DiedError as error:
            raise InputError(f"{self.name} cannot be loaded: it {error}") from None

    def outputs(self, frames: Iterable[Data]) -> list[Output]:
        answer = self._answer(list(frames))
        self._has_answered = True
        if isinstance(answer, tuple):
            raise SubjectError(*answer)
        return answer

    def _answer(
        self, frames: Sequence[Data], *, is_retry: bool = False
    ) -> list[Output] | tuple[str, int]:
        try:
            answer: list[Output] | tuple[str, int] = self._host.call("outputs", frames)
        except InputError as error:  # it passed the check, so something has changed since
            raise SetupError(f"a new worker could not load the subject: {error}") from error
        except DiedError as error:
            if error.may_be_chance and not is_retry:  # a busy machine must make no violation
                return self._answer(frames, is_retry=True)
            raise self._failure(error) from None
        return answer

    def _failure(self, error: DiedError) -> Exception:
        problem = f"the subject {self.name} {error}"
        self._deaths += 1
        if not error.turn or error.turn.step == LOADING:
            return SetupError(f"{problem}, outside any frame")
        if not self._has_answered and self._deaths == _MOST_DEATHS_WITH_NO_ANSWER:
            return SetupError(f"{problem}; it has answered none of {self._deaths} inputs")
        return SubjectError(problem, error.turn.step)

    def close(self) -> None:
        self._host.close()


class _Guest:
    def __init__(self, source: str) -> None:
        with deadline.timed(SUBJECT, LOADING):
            self._subject = LocalSubject(source, user_code.load_callable(source))

    def attributes(self) -> tuple[tuple[str, ...], frozenset[str] | None]:
        with deadline.timed(SUBJECT, LOADING):
            return self._subject.sensors, self._subject.labels

    def outputs(self, frames: Sequence[Data]) -> list[Output] | tuple[str, int]:
        try:
            return self._subject.outputs(frames)
        except SubjectError as error:
            return str(error), error.index

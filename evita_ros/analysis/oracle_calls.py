"""Calls a user's oracle on the clock, and makes plain data of its answers."""

import contextlib
import operator
import re
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from evita_ros import user_code
from evita_ros.analysis.contract import Snapshot, UserOracle
from evita_ros.errors import InputError, SetupError
from evita_ros.planners import deadline
from evita_ros.planners.deadline import LOADING, Turn
from evita_ros.printable import printable

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_EXPECTED = 'expected {vehicle id: "why"}, or None'
_LONGEST_DETAIL = 500  # characters
_FIRST_ORACLE = -2  # on the clock, where they count down

Faults: TypeAlias = dict[int, tuple[tuple[int, ...], str]]
"""By the vehicle at fault: all who are involved, and why."""


class Calls(Protocol):
    """To one oracle, in this process or another. Each is as in `OracleCalls`."""

    def begin(self) -> str: ...
    def faults(self, snapshot: Snapshot) -> Faults: ...
    def code(self) -> bytes: ...


def oracle_index(turn: Turn) -> int | None:
    """Which of the setting's oracles has the turn, if one has."""
    return _FIRST_ORACLE - turn.who if turn.who <= _FIRST_ORACLE else None


def died_in(source: str, turn: Turn | None, how: str) -> str:
    """The message for an oracle that hung, or took its process with it."""
    if turn and turn.step == LOADING:
        return printable(f"{source} cannot be loaded: it {how}")
    return _message(source, turn.step if turn else None, how)


class _AnswerError(Exception):
    """The text goes on from the oracle's name."""


class OracleCalls:
    """In this process."""

    _theirs: UserOracle

    def __init__(self, source: str, index: int = 0) -> None:
        self._source, self._who = source, _FIRST_ORACLE - index
        self._seen: set[int] = set()

    def begin(self) -> str:
        """Makes an instance for the next scenario, and returns its kind. Raises InputError."""
        source, self._seen = self._source, set()
        with deadline.timed(self._who, LOADING), user_code.printing_to_stderr():
            new = user_code.load_class(source, "judge")
            try:
                self._theirs = new()
                kind = getattr(self._theirs, "kind", None)
            except (Exception, SystemExit) as error:
                cause = user_code.described(error)
                raise InputError(f"{source} cannot be made: {cause}") from error
        if kind is None:
            name = source.rpartition(":")[2]
            kind = _WORD_START.sub("_", name.removesuffix("Oracle") or name).lower()
        if not (isinstance(kind, str) and kind.isidentifier()):
            raise InputError(
                f"{source} has the kind {kind!r:.60}: expected a name such as too_close"
            )
        return str.__str__(kind)

    def faults(self, snapshot: Snapshot) -> Faults:
        """Raises SetupError if the oracle raises, or answers in another shape."""
        self._seen.update(snapshot.vehicles, snapshot.others)
        try:
            with deadline.timed(self._who, snapshot.step), user_code.printing_to_stderr():
                return self._understood(self._theirs.judge(snapshot))
        except _AnswerError as error:
            raise SetupError(_message(self._source, snapshot.step, str(error))) from error
        except (Exception, SystemExit) as error:
            what = f"raised {user_code.described(error)}"
            raise SetupError(_message(self._source, snapshot.step, what)) from error

    def code(self) -> bytes:
        """Its module, or its file with those that it imports from beside it. Raises InputError."""
        for file, content in user_code.read_files([self._source]).items():
            beside = user_code.imported_beside(Path(file).parent, content)
            return b"".join([content, *(beside[name] for name in sorted(beside))])
        with deadline.timed(self._who, LOADING), user_code.printing_to_stderr():
            module = sys.modules.get(user_code.load_class(self._source).__module__)
        with contextlib.suppress(OSError):  # not every module lies in a file of its own
            return Path(getattr(module, "__file__", None) or "").read_bytes()
        return b""

    def _understood(self, answer: object) -> Faults:
        """Of several faults for one vehicle, the first counts."""
        if answer is None:
            return {}
        if isinstance(answer, str) or not isinstance(answer, Iterable):
            raise _AnswerError(f"returned {_shown(answer)}: {_EXPECTED}")
        faults: Faults = {}
        for pair in answer.items() if isinstance(answer, Mapping) else answer:
            if not (isinstance(pair, tuple | list) and len(pair) == 2):
                is_lazy = isinstance(answer, Iterator)
                what = f"gave {_shown(pair)}" if is_lazy else f"returned {_shown(answer)}"
                raise _AnswerError(f"{what}: {_EXPECTED}")
            who, why = pair
            named = who if isinstance(who, tuple | list) and who else [who]
            vehicles = tuple(dict.fromkeys(map(self._known_id, named)))
            if not isinstance(why, str):
                raise _AnswerError(f"gave {_shown(why)} as the reason: {_EXPECTED}")
            faults.setdefault(vehicles[0], (vehicles, _sentence(why)))
        return faults

    def _known_id(self, value: Any) -> int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise _AnswerError(f"named {_shown(value)}: expected a vehicle's id, a whole number")
        if (number := operator.index(value)) not in self._seen:
            raise _AnswerError(f"named vehicle {number}, which it was never shown")
        return number


def _message(source: str, step: int | None, what: str) -> str:
    when = "" if step is None else f", at step {step},"
    return printable(f"the oracle {source.rpartition(':')[2]}{when} {what}")


def _shown(value: object) -> str:
    return " ".join(reprlib.repr(value).split())


def _sentence(why: str) -> str:
    return printable(" ".join(why.split())[:_LONGEST_DETAIL])

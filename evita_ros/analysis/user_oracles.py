"""The user's own checks, which the setting `oracle` names."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar

from evita_ros.analysis.contract import Snapshot
from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.oracle_calls import Calls, OracleCalls
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Finding
from evita_ros.errors import InputError, SetupError

_on_failure = ContextVar[Callable[[str, str], None] | None]("on_failure", default=None)
_elsewhere = ContextVar[Mapping[str, Calls] | None]("elsewhere", default=None)


def user_oracles(settings: AnalysisSettings) -> list[Oracle]:
    """New ones, for one scenario. Raises InputError if one cannot be loaded."""
    if not settings.oracles:
        return []
    from evita_ros.analysis.monitor import NEEDS  # which imports this module

    owners = dict.fromkeys([*NEEDS, "planner_failure"], "a built-in check")
    oracles: list[Oracle] = []
    for source, calls in _calls(settings).items():
        try:
            kind = calls.begin()
        except (InputError, SetupError) as error:
            if not (listener := _on_failure.get()):
                raise
            listener("oracle", str(error))
            continue
        if kind in owners:
            raise InputError(
                f"{source} has the kind {kind}, as has {owners[kind]}; "
                f'give the class another, as in kind = "my_{kind}"'
            )
        owners[kind] = source
        oracles.append(_Adapter(settings, calls, kind))
    return oracles


def code_digest(settings: AnalysisSettings) -> str:
    """Changes with the file or module of any oracle. Raises InputError."""
    return hashlib.sha256(b"".join(calls.code() for calls in _calls(settings).values())).hexdigest()


@contextlib.contextmanager
def failures_told_to(listener: Callable[[str, str], None]) -> Iterator[None]:
    """An oracle made within does not raise: it tells its kind and why, and judges no more."""
    token = _on_failure.set(listener)
    try:
        yield
    finally:
        _on_failure.reset(token)


@contextlib.contextmanager
def called_through(calls: Mapping[str, Calls]) -> Iterator[None]:
    """Within, the oracles of these names are not run in this process."""
    token = _elsewhere.set(calls)
    try:
        yield
    finally:
        _elsewhere.reset(token)


def _calls(settings: AnalysisSettings) -> dict[str, Calls]:
    elsewhere = _elsewhere.get() or {}
    return {
        source: elsewhere.get(source) or OracleCalls(source, index)
        for index, source in enumerate(settings.oracles)
    }


class _Adapter(Oracle):
    needs = ()

    def __init__(self, settings: AnalysisSettings, calls: Calls, kind: str) -> None:
        super().__init__(settings)
        self.kind = kind  # type: ignore[misc]
        self._calls, self._on_failure = calls, _on_failure.get()
        self._episodes = Episodes(0.0)
        self._has_failed = False

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if self._has_failed:
            return
        try:
            faults = self._calls.faults(_snapshot(scene))
        except SetupError as error:
            if self._on_failure is None:
                raise
            self._has_failed = True
            self._on_failure(self.kind, str(error))
            return
        for i in sorted(scene.tracks):
            if self._episodes.begins(scene.tracks[i], i in faults):
                vehicles, why = faults[i]
                yield self.finding(scene, why, *vehicles)


def _snapshot(scene: JudgedScene) -> Snapshot:
    """Copies, so that the oracle can change no result; sorted, so that every source agrees."""
    frame, judged = scene.frame, sorted(scene.tracks)
    return Snapshot(
        step=frame.step,
        vehicles={i: frame.vehicles[i] for i in judged},
        plans={i: frame.plans[i] for i in judged if i in frame.plans},
        others={i: one for i, one in sorted(frame.everyone.items()) if i not in scene.tracks},
        lights=dict(sorted(frame.lights.items())),
        road=scene.road,
    )

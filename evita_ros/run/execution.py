"""What is asked of whatever runs scenarios, and the plainest answer: this process runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, Self

from evita_ros import user_code
from evita_ros.analysis.approaches import sketch_of
from evita_ros.analysis.coverage.reached import Reached, reached_in
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.rides import rides_of
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.sketch import NO_SKETCH, Sketch
from evita_ros.core.trace import Trace
from evita_ros.errors import DiskFullError, EvitaError, SetupError, StoppedError
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.apollo.lease import NO_LEASES, InstanceFaultError, Leases
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.replanning import Showing


class Request(NamedTuple):
    """One that `wants_trace` gets it unpacked, and is never fitted to a fleet that has shrunk."""

    scenario: Scenario
    quota: TraceQuota = ANY_TRACE
    wants_trace: bool = False
    leases: Leases | None = None  # a fleet adds them
    showing: Showing | None = None  # then only plans are made, and nothing is judged


class Result(NamedTuple):
    """`scenario` is what was run: a fleet that has shrunk leaves the last vehicles out."""

    scenario: Scenario
    outcome: Outcome
    packed_trace: bytes | None = None  # if it is to be stored
    logs: Mapping[int, str] | None = None
    trace: Trace | None = None  # if it was wanted
    error: EvitaError | None = None
    reached: Reached | None = None  # unless the trace was wanted
    sketch: Sketch = NO_SKETCH  # likewise

    @classmethod
    def of_error(cls, scenario: Scenario, error: EvitaError) -> Self:
        return cls(scenario, Outcome(error=str(error)), error=error)

    def whole(self) -> tuple[Trace, Outcome]:
        """Of a request that wanted the trace. Raises the error that it ended in."""
        if self.error:
            raise self.error
        assert self.trace is not None
        return self.trace, self.outcome


class Slots(Protocol):
    """Where scenarios run: this process, worker processes, an Apollo fleet or a cluster."""

    @property
    def notes(self) -> Sequence[str]:
        """What a user must know about their health so far."""
        return ()

    @property
    def logs(self) -> Mapping[str, str]:
        """What each part that has failed had logged, by the part's name."""
        return {}

    def check(self) -> None:
        """Raises an EvitaError if they could not run a campaign."""

    def execute(self, request: Request, observer: Observer | None = None) -> Result:
        """An error of this one scenario is a result. One that would hit the next too is raised."""


class InProcess(Slots):
    """One slot, which calls the planners itself."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def check(self) -> None:
        """Its planners were loaded when its simulator was made."""

    def execute(self, request: Request, observer: Observer | None = None) -> Result:
        try:
            trace, outcome, reached = self._run(request, observer)
        except (StoppedError, DiskFullError, InstanceFaultError):
            raise
        except EvitaError as error:
            return Result.of_error(request.scenario, error)
        if request.wants_trace:
            return Result(request.scenario, outcome, trace=trace)
        is_kept = self._simulator.settings.keeps_every_trace or request.quota.takes(outcome)
        packed = pack_trace(trace) if is_kept else None
        sketch = sketch_of(trace)
        return Result(request.scenario, outcome, packed, trace.logs, reached=reached, sketch=sketch)

    def _run(
        self, request: Request, observer: Observer | None
    ) -> tuple[Trace, Outcome, Reached | None]:
        simulator = self._simulator
        road, settings = simulator.road, simulator.settings
        try:
            leases = request.leases or NO_LEASES
            trace = simulator.drive(request.scenario, observer, leases, request.showing)
            if request.showing:
                return trace, Outcome(), None
            outcome = replace(analyse(road, trace, settings), rides=rides_of(trace))
            reached = None if request.wants_trace else reached_in(road, trace, settings)
        except EvitaError:
            raise
        except Exception as error:  # a fault of ours must not cost the night's campaign either
            DiskFullError.raise_for(error)
            raise SetupError(user_code.described(error)) from error
        return trace, outcome, reached


def run_scenario(road: RoadMap, scenario: Scenario, settings: RunSettings) -> tuple[Trace, Outcome]:
    """Once, with planners that need no instance."""
    return InProcess(Simulator(road, settings)).execute(Request(scenario, wants_trace=True)).whole()

"""Run and judge one scenario in this process."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from evita_ros import user_code
from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import DiskFullError, EvitaError, SetupError, StoppedError
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.apollo.lease import NO_LEASES, InstanceFaultError, Leases
from evita_ros.simulation.observer import Observer


class Result(NamedTuple):
    """`scenario` is what was run: a fleet that has shrunk leaves the last vehicles out."""

    scenario: Scenario
    outcome: Outcome
    packed_trace: bytes | None = None  # if it is to be stored
    logs: Mapping[int, str] | None = None


class InProcess:
    """A `Runner` that calls the planners itself."""

    notes: Sequence[str] = ()
    logs: Mapping[str, str] = MappingProxyType({})

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def check(self) -> None:
        """Its planners were loaded when its simulator was made."""

    def run(
        self, scenario: Scenario, leases: Leases = NO_LEASES, observer: Observer | None = None
    ) -> tuple[Trace, Outcome]:
        simulator = self._simulator
        try:
            trace = simulator.drive(scenario, observer, leases)
            return trace, analyse(simulator.road, trace, simulator.settings)
        except EvitaError:
            raise
        except Exception as error:  # a fault of ours must not cost the night's campaign either
            DiskFullError.raise_for(error)
            raise SetupError(user_code.described(error)) from error

    def execute(
        self,
        scenario: Scenario,
        observer: Observer | None = None,
        quota: TraceQuota = ANY_TRACE,
        leases: Leases = NO_LEASES,
    ) -> Result:
        """For a campaign, where an error is a result too."""
        try:
            trace, outcome = self.run(scenario, leases, observer)
        except (StoppedError, DiskFullError, InstanceFaultError):
            raise
        except EvitaError as error:
            return Result(scenario, Outcome(error=str(error)))
        is_kept = self._simulator.settings.keeps_every_trace or quota.takes(outcome)
        return Result(scenario, outcome, pack_trace(trace) if is_kept else None, trace.logs)


def run_scenario(road: RoadMap, scenario: Scenario, settings: RunSettings) -> tuple[Trace, Outcome]:
    """Once, with planners that need no instance."""
    return InProcess(Simulator(road, settings)).run(scenario)

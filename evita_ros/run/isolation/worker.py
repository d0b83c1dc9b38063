"""The worker process that runs scenarios."""

import contextlib
import importlib
import itertools
import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from evita_ros import user_code
from evita_ros.analysis.user_oracles import user_oracles
from evita_ros.config.settings import RunSettings
from evita_ros.core.collector import loading, spare_what_is_loaded, tune_for_own_planners
from evita_ros.core.plan import Plan
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.errors import EvitaError
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.deadline import LOADING, CallClock
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.planners.remote.interpreter import share_fate
from evita_ros.run.execution import InProcess, Result
from evita_ros.run.isolation.child import Supervisor, plain
from evita_ros.run.isolation.journal import LONGEST_LOG, Files, last_words, read_journal
from evita_ros.run.isolation.messages import ALL_PLANNERS, Answer, Crash, Job, ObserverCall
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.apollo.lease import NO_LEASES, InstanceFaultError, Leases
from evita_ros.simulation.drivers import Drivers, PlannerError
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.replanning import Showing


class _Journalled(Simulator):
    """Keeps the clock and the journal while it drives."""

    def __init__(
        self, road: RoadMap, settings: RunSettings, files: Files, clock: CallClock
    ) -> None:
        super().__init__(road, settings)
        self.files, self.clock = files, clock
        self.crash: Crash | None = None
        self.is_spent = False
        self._printed = defaultdict[int, bytearray](bytearray)

    def drivers(self, planners: Mapping[int, LoadedPlanner]) -> Drivers:
        if not self.crash:
            return _JournalledDrivers(planners, self)
        plans, prints = read_journal(self.crash.dump.journal)
        for vehicle, printed in [*prints, (self.crash.vehicle, self.crash.dump.printed)]:
            self.keep(vehicle, printed)
        return _CrashedDrivers(planners, plans, self.crash)

    def keep(self, vehicle: int, printed: bytes) -> None:
        self._printed[vehicle] += printed
        del self._printed[vehicle][:-LONGEST_LOG]

    def drive(
        self,
        scenario: Scenario,
        observer: Observer | None = None,
        leases: Leases = NO_LEASES,
        showing: Showing | None = None,
    ) -> Trace:
        self._printed.clear()
        self.files.clear_journal()
        trace = super().drive(scenario, observer, leases, showing)
        logs = {i: text.decode(errors="replace") for i, text in self._printed.items() if text}
        return replace(trace, logs=logs)


class _JournalledDrivers(Drivers):
    def __init__(self, planners: Mapping[int, LoadedPlanner], simulator: _Journalled) -> None:
        super().__init__(planners)
        self._simulator = simulator

    def plans(
        self, step: int, missions: Mapping[int, Mission], seen: Mapping[int, Observation]
    ) -> dict[int, Plan]:
        plans = super().plans(step, missions, seen)
        self._simulator.files.note_plans(plans)
        return plans

    def _call(self, vehicle: int, method: Callable[[Any], Any], argument: object) -> Any:
        simulator = self._simulator
        simulator.clock.start(vehicle)
        try:
            return super()._call(vehicle, method, argument)
        except BaseException as error:
            simulator.is_spent |= vehicle not in self._concurrent  # whose state lies elsewhere
            if isinstance(error, KeyboardInterrupt):  # no key reaches this process
                reason = "raised KeyboardInterrupt, or started a debugger, which needs --debug"
                raise PlannerError(vehicle, reason) from None
            raise
        finally:
            simulator.clock.stop()
            if printed := simulator.files.take_output():
                simulator.files.note_print(vehicle, printed)
                simulator.keep(vehicle, printed)


class _CrashedDrivers(Drivers):
    """Gives the plans that a dead worker's planners gave, and then fails as they did."""

    def __init__(
        self, planners: Mapping[int, LoadedPlanner], plans: list[dict[int, Plan]], crash: Crash
    ) -> None:
        super().__init__(planners)
        self._plans, self._crash = plans, crash

    def plans(self, step: int, *_: object) -> dict[int, Plan]:
        if step == len(self._plans):
            self.dismiss()
        return self._plans[step]

    def dismiss(self) -> None:
        raise PlannerError(self._crash.vehicle, self._crash.reason, self._crash.dump.traceback)


class _RemoteObserver:
    """An observer that tells the supervisor."""

    def __init__(self, supervisor: Supervisor) -> None:
        self.send = supervisor.send

    def begin(
        self, vehicles: Mapping[int, VehicleState], routes: Mapping[int, tuple[int, ...]]
    ) -> None:
        self.send(ObserverCall("begin", (vehicles, routes)))

    def step(self, frame: Frame, leaving: Collection[int]) -> None:
        self.send(ObserverCall("step", (frame, leaving)))

    def abandon(self, error: str) -> None:
        self.send(ObserverCall("abandon", (error,)))


def _serve(supervisor: Supervisor, job: Job) -> None:
    road, settings = pickle.loads(job.payload)
    if not settings.has_foreign_code:
        tune_for_own_planners()
    with loading():  # numba, and a large map, take seconds, which are no planner's
        road.on_road([(0.0, 0.0, 0.0, 1.0, 1.0)])
    files, clock = supervisor.files, supervisor.clock
    share_fate(files.clock, files.traceback)
    clock.start(ALL_PLANNERS, LOADING)
    try:
        simulator = _Journalled(road, settings, files, clock)
        user_oracles(settings)
    except EvitaError as error:
        supervisor.send(plain(error, last_words(files.take_output())))
        return
    clock.stop()
    files.take_output()
    supervisor.send(None)
    slot = InProcess(simulator)
    for number in itertools.count():
        request, is_watched, simulator.crash = supervisor.receive()
        answer: Result | EvitaError
        try:
            answer = slot.execute(request, _RemoteObserver(supervisor) if is_watched else None)
            if answer.error:
                answer = answer._replace(error=plain(answer.error))
        except InstanceFaultError as error:
            answer = error
        except EvitaError as error:
            answer = plain(error)
        with contextlib.suppress(OSError):
            os.write(supervisor.standard_error, files.take_output())  # an oracle's
        supervisor.send(Answer(answer, simulator.is_spent))
        if not number:  # all is imported by now
            spare_what_is_loaded()


def serve(supervisor: Supervisor) -> None:
    with loading():  # every scenario needs these, and the job may not be ready yet
        for library in ("networkx", "numba", "scipy.interpolate", "shapely"):
            importlib.import_module(library)
    job: Job = supervisor.receive()
    with user_code.provided(job.files):
        _serve(supervisor, job)

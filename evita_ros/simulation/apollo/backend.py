"""Scenario to trace on a fleet, with a second try after a fault."""

import contextlib
import logging
import threading
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from apollo_bridge import ApolloDataError
from apollo_bridge.instances.contract import Instance, InstanceError
from apollo_bridge.instances.presets import Preset, load_preset
from apollo_bridge.live.driver import Driver
from evita_ros.errors import InputError, SetupError
from evita_ros.formats.apollo_states import shape_of
from evita_ros.model.road import RoadMap
from evita_ros.model.scenario import Scenario
from evita_ros.model.trace import Trace
from evita_ros.simulation.apollo.fleet import Fleet, open_fleet
from evita_ros.simulation.apollo.health import DriveError
from evita_ros.simulation.apollo.missions import Atlas, Mission
from evita_ros.simulation.apollo.relay import Relay
from evita_ros.simulation.apollo.run import Run
from evita_ros.simulation.apollo.settings import ApolloSettings
from evita_ros.simulation.observer import Observer

_log = logging.getLogger(__name__)


class ApolloBackend:
    def __init__(
        self,
        atlas: Atlas,
        fleet: Fleet,
        preset: Preset,
        settings: ApolloSettings,
        stop: threading.Event,
    ) -> None:
        self._atlas, self._fleet, self._preset = atlas, fleet, preset
        self._settings, self._stop, self._shape = settings, stop, shape_of(settings)
        self._reconnections = 0

    @property
    def notes(self) -> list[str]:
        mended = f"Connections that broke and were made anew in time: {self._reconnections}."
        return self._fleet.notes + [mended] * bool(self._reconnections)

    @property
    def logs(self) -> Mapping[str, str]:
        return self._fleet.logs

    def room(self, least: int) -> int:
        return self._fleet.room(least)

    def drive(self, scenario: Scenario, observer: Observer | None = None) -> Trace:
        missions = {
            i: self._atlas.mission(i, task, self._settings, self._shape)
            for i, task in sorted(scenario.tasks.items())
        }
        try:
            return self._try(scenario, missions, observer, suspects=())
        except DriveError as first:
            if not first.faults:
                _log.warning("The scenario is tried again: %s", first)
            if observer:
                observer.abandon(str(first))
            suspects = [i for i, fault in first.faults.items() if fault.kind == "planning"]
            try:
                return self._try(scenario, missions, observer, suspects)
            except DriveError as second:
                before = "the same" if str(first) == str(second) else first
                raise SetupError(f"{second}; at the first try, {before}") from second

    def _try(
        self,
        scenario: Scenario,
        missions: Mapping[int, Mission],
        observer: Observer | None,
        suspects: Collection[int],
    ) -> Trace:
        with contextlib.closing(Relay(observer)) as relay, contextlib.ExitStack() as hang_up:
            run, crew, drivers = self._ready(scenario, missions, hang_up)
            try:
                # One that was killed for memory, say, did not stop by any fault of Apollo's.
                trace = run.drive(relay, lambda i: i in suspects and not crew[i].fault())
            except DriveError as error:
                self._blame(crew, error)
                raise
        self._reconnections += sum(driver.connection.breaks for driver in drivers.values())
        for instance in crew.values():
            self._fleet.note_drive(instance)
        failed = [drive.vehicle for drive in trace.drives if drive.ending == "failed"]
        return replace(trace, logs={i: _log_of(crew[i], drivers[i]) for i in failed})

    def _ready(
        self, scenario: Scenario, missions: Mapping[int, Mission], hang_up: contextlib.ExitStack
    ) -> tuple[Run, dict[int, Instance], dict[int, Driver]]:
        """Tries until each vehicle has a working instance, or too many have been given up."""
        fleet = self._fleet
        while True:
            hang_up.close()
            fleet.start()
            fleet.room(len(missions))
            crew = dict(zip(missions, fleet.working, strict=False))
            try:
                addresses = fleet.reset({crew[i]: missions[i].pose for i in crew})
            except InstanceError:
                continue
            drivers = {
                i: Driver(instance.name, addresses[instance], self._preset, self._shape)
                for i, instance in crew.items()
            }
            for driver in drivers.values():
                hang_up.callback(driver.connection.close)
            run = Run(self._atlas, scenario, missions, drivers, self._settings, self._stop)
            try:
                run.warm_up(fresh=[i for i in crew if crew[i].can_reset])
            except DriveError as error:
                self._blame(crew, error)
                for i in crew.keys() - error.faults.keys():
                    fleet.note_start(crew[i])
            else:
                return run, crew, drivers

    def _blame(self, crew: Mapping[int, Instance], error: DriveError) -> None:
        for i, fault in error.faults.items():
            cause = "; ".join(filter(None, [crew[i].fault(), fault.cause]))
            self._fleet.blame(crew[i], cause, came_up=fault.kind != "start")


def _log_of(instance: Instance, driver: Driver) -> str:
    unknown = f"Its own log is in data/log of the Apollo at {driver.connection.address}.\n"
    heading = f"Planning stopped on {instance.name}, for the second time in this scenario.\n"
    return heading + (instance.logs() or unknown)


def preset_of(settings: ApolloSettings) -> Preset:
    try:
        return load_preset(settings.apollo_preset)
    except ApolloDataError as error:
        raise InputError(str(error)) from error


@contextlib.contextmanager
def open_apollo(
    map_path: Path, road: RoadMap, settings: ApolloSettings, stop: threading.Event
) -> Iterator[ApolloBackend]:
    atlas, preset = Atlas(map_path, road), preset_of(settings)
    with open_fleet(settings, preset, map_path, stop) as fleet:
        fleet.call_the_roll()
        yield ApolloBackend(atlas, fleet, preset, settings, stop)

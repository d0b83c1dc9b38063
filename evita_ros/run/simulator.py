"""The simulation loop, with the planners that the settings name."""

import contextlib
import functools
import threading
from collections.abc import Mapping

from evita_ros.config.settings import RunSettings
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import SensorSettings
from evita_ros.core.trace import Trace
from evita_ros.errors import SetupError
from evita_ros.maps.side import with_side
from evita_ros.planners import APOLLO
from evita_ros.planners.calls import seed_global_generators
from evita_ros.planners.loading import LoadedPlanner, load_planner
from evita_ros.planners.remote.interpreter import seed_guests
from evita_ros.simulation import loop
from evita_ros.simulation.apollo.lease import NO_LEASES, Leases
from evita_ros.simulation.drivers import Drivers, PlannerError
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.replanning import Showing, replan


class Simulator:
    """It calls the planners from this process. Raises InputError."""

    def __init__(
        self, road: RoadMap, settings: RunSettings, stop: threading.Event | None = None
    ) -> None:
        self.road = with_side(road, settings.traffic_side)
        self.settings, self._stop = settings, stop
        self._planners = {
            choice.name: load_planner(choice)
            for choice in settings.planners
            if choice.source != APOLLO
        }

    def drive(
        self,
        scenario: Scenario,
        observer: Observer | None = None,
        leases: Leases = NO_LEASES,
        showing: Showing | None = None,
    ) -> Trace:
        """Each vehicle that Apollo drives needs a lease. With a `showing`, nothing moves."""
        planners = {i: self._planner_of(i, av.planner, leases) for i, av in scenario.avs.items()}
        if self.settings.has_foreign_code:
            seed_global_generators(scenario.seed)
            seed_guests(scenario.seed)
        drivers = self.drivers(planners)
        try:
            if showing:
                trace = replan(self.road, scenario, drivers, self.settings, showing)
            else:
                trace = loop.simulate(self.road, scenario, drivers, self.settings, observer)
        except SetupError:
            with contextlib.suppress(PlannerError):  # the first error says more
                drivers.dismiss()
            raise
        try:
            drivers.dismiss()
        except PlannerError as error:
            if all(drive.ending != "failed" for drive in trace.drives):
                who = planners[error.vehicle].name
                raise SetupError(f"as it was closed, the planner {who} {error.reason}") from error
        return trace

    def drivers(self, planners: Mapping[int, LoadedPlanner]) -> Drivers:
        return Drivers(planners)

    def _planner_of(self, vehicle: int, name: str, leases: Leases) -> LoadedPlanner:
        settings = self.settings
        choice = settings.choice_for(name, vehicle)
        if choice.source != APOLLO:
            return self._planners[choice.name]
        # Imported here because it takes a second.
        from evita_ros.simulation.apollo.planner import ApolloPlanner, tracking

        new = functools.partial(ApolloPlanner, leases[vehicle], settings, self._stop)
        return LoadedPlanner(choice.name, new, SensorSettings(**choice.options), tracking(settings))

"""Starts that a scenario's file may not have, however unfair its author wants it to be."""

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.heights import Heights
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario, start_state
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.trace import touching_pairs
from evita_ros.core.traffic.lanes import lane_of, open_to
from evita_ros.core.traffic.starts import human_state
from evita_ros.core.vehicle import VehicleState
from evita_ros.errors import InputError
from evita_ros.scenarios.entries import type_name


def check_lanes(road: RoadMap, scenario: Scenario, source: object) -> None:
    """An AV goes where cars do. A human keeps to the lanes that are open to its type."""
    for i, human in scenario.behaviours(Human).items():
        kind = scenario.agents[i].type or "vehicle"
        for part, place in (("start", human.start), ("goal", human.goal)):
            if place and place.lane not in open_to(road, kind).lanes:
                lane = lane_of(road, place.lane)
                raise InputError(
                    f"{source}: the {part} of human {i} is on lane {lane.id}, which no "
                    f"{type_name(kind)} may use: it is of the type {lane.use}, for "
                    + (", ".join(sorted(lane.users)) or "nobody")
                )


def overlaps(
    road: RoadMap, scenario: Scenario, settings: DrivingSettings
) -> list[tuple[VehicleState, VehicleState]]:
    """At step 0, of whoever drives with anyone but a second AV, which is only unfair.

    What stands or replays may overlap, as the parts of a barrier and perceived boxes do.
    """
    drivers, others, routes = {}, {}, {}
    for i, spec in scenario.agents.items():
        if isinstance(one := spec.behaviour, AV):
            if route := find_route(road, one.start, one.goal, settings.lane_change_room):
                drivers[i] = spec.shaped(start_state(road, i, one, route, settings))
                routes[i] = route.lanes
        elif isinstance(one, Human):
            drivers[i] = human_state(road, i, spec)
        elif state := one.controller(i, road).state_at(0, None, list(drivers.values())):
            others[i] = spec.shaped(state)
    everyone = drivers | others
    if road.has_heights:
        heights = Heights(road, routes)
        everyone = {i: heights.placed(state) for i, state in everyone.items()}
    pairs = touching_pairs({i: everyone[i] for i in drivers}, [everyone[i] for i in others])
    return [(everyone[a], everyone[b]) for a, b in pairs if not {a, b} <= routes.keys()]


def check_room(
    road: RoadMap, scenario: Scenario, settings: DrivingSettings, source: object
) -> None:
    if found := overlaps(road, scenario, settings):
        names = (
            f"{type_name(one.kind)} {one.id} ({one.length:g} by {one.width:g} m)"
            for one in found[0]
        )
        more = f", and so do {len(found) - 1:,} more pairs" if found[1:] else ""
        raise InputError(
            f"{source}: {' and '.join(names)} overlap at the start, near "
            f"x = {found[0][0].x:.1f}, y = {found[0][0].y:.1f}{more}"
        )

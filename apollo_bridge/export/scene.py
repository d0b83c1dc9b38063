"""From a map, and a drive on it, to a CommonRoad scenario."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import shapely
from commonroad.common.common_scenario import (
    FileInformation,
    ScenarioID,
)
from commonroad.planning.planning_problem import PlanningProblemSet
from commonroad.scenario.scenario import Scenario, Tag

from apollo_bridge.drive.model import Drive
from apollo_bridge.errors import ApolloDataError
from apollo_bridge.export import cycles, traffic
from apollo_bridge.export.remarks import ExportRemark
from apollo_bridge.export.xml_file import AUTHOR, write_xml
from apollo_bridge.hdmap.links import with_links
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.mapmodel.commonroad import add_map
from apollo_bridge.mapmodel.model import MapModel
from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.units import STEP

_MAX_DISTANCE_FROM_ROAD = 50.0  # m


@dataclass(frozen=True, eq=False, kw_only=True)
class CommonRoadScene:
    """A map, and perhaps a drive on it, as commonroad-io objects.

    Attributes:
        planning_problems: One for each recording vehicle, or else one placeholder.
        track_of_obstacle: For each obstacle's id, the index of its track in `Drive.tracks`.
        notes: What this conversion left out or made up; the map and the drive have their own.
    """

    scenario: Scenario = field(repr=False)
    planning_problems: PlanningProblemSet = field(repr=False)
    track_of_obstacle: Mapping[int, int]
    notes: tuple[str, ...]

    def write_xml(self, path: str | PathLike[str], *, overwrite: bool = False) -> tuple[str, ...]:
        """Write XSD-valid XML. Returns notes on what the XSD forced.

        It replaces a file of its own, and any other only with `overwrite`.
        """
        return write_xml(self.scenario, self.planning_problems, Path(path), overwrite=overwrite)


def to_commonroad(
    hd_map: HdMap, drive: Drive | None = None, *, with_undeclared_links: bool = False
) -> CommonRoadScene:
    """Convert a map, with the road users and light colours of a drive if one is given.

    Args:
        with_undeclared_links: Also link the lanes in `hd_map.undeclared_links`. Leave it off if
            Apollo is to drive the routes, as its router does not know those links.

    Raises:
        ApolloDataError: The drive did not take place on this map.
    """
    notes = Remarks()
    free_ids = itertools.count(len(hd_map.apollo_ids) + 1)
    tracks = drive.tracks if drive else ()
    own_tracks = [tracks[r.track] for r in drive.recordings if r.track is not None] if drive else []
    if drive:
        _check_same_place(hd_map, drive)

    made_up = [] if own_tracks else ["the planning problem is a placeholder"]
    if drive is None and hd_map.signal_groups:
        made_up.append("the signal cycles are defaults")
    source = "; ".join([f"Apollo {'record' if drive else 'HD map'}", *made_up])
    scenario = Scenario(
        STEP,
        ScenarioID(map_name=_map_name(hd_map.path), obstacle_behavior="T" if drive else None),
        FileInformation(author=AUTHOR, source=source),
        tags={Tag.URBAN},
    )
    model = hd_map._model
    if with_undeclared_links:
        model = with_links(model, hd_map.undeclared_links)
    _note_losses(model, notes)
    lights = (
        cycles.recorded_cycles(hd_map, drive, notes) if drive else cycles.default_cycles(hd_map)
    )
    add_map(scenario, model, free_ids, lights)

    track_of_obstacle = {}
    for index, track in enumerate(tracks):
        for obstacle in traffic.obstacles(track, free_ids):
            scenario.add_objects(obstacle)
            track_of_obstacle[obstacle.obstacle_id] = index
    problems = [traffic.driven_problem(track, next(free_ids)) for track in own_tracks]
    return CommonRoadScene(
        scenario=scenario,
        planning_problems=PlanningProblemSet(
            problems or [traffic.placeholder_problem(hd_map, next(free_ids))]
        ),
        track_of_obstacle=track_of_obstacle,
        notes=(*made_up, *map(str, notes.all())),
    )


def _note_losses(model: MapModel, notes: Remarks) -> None:
    for id_, junction in model.junctions.items():
        if not junction.entries:
            notes.add(ExportRemark.NO_INCOMING, id_)
    for lane, stops in model.stops.items():
        if len(model.stop_line(lane)[1]) < len(stops):
            notes.add(ExportRemark.SEVERAL_STOP_LINES, lane)


def _check_same_place(hd_map: HdMap, drive: Drive) -> None:
    if not drive.tracks:
        return
    roads = shapely.STRtree([shapely.LineString(line) for line in hd_map.centre_lines.values()])
    places = shapely.points(np.vstack([track.positions[::10] for track in drive.tracks]))
    distance = roads.query_nearest(places, return_distance=True)[1].min()
    if distance > _MAX_DISTANCE_FROM_ROAD:
        raise ApolloDataError(
            drive.recordings[0].path,
            f"was not driven on {hd_map.path}: nothing comes within {distance:.0f} m of a lane",
        )


def _map_name(path: Path) -> str:
    name = path.absolute().parent.name if path.stem.lower() == "base_map" else path.stem
    return "".join(word.capitalize() for word in re.findall("[a-zA-Z0-9]+", name)) or "Apollo"

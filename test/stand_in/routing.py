"""Apollo's router, on the map file as Apollo reads it: only declared links count."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np
from apollo_modules.modules.common_msgs.map_msgs.map_lane_pb2 import Lane, LaneBoundaryType
from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import (
    RoutingRequest,
    RoutingResponse,
)
from google.protobuf import text_format

from evita_ros.model.geometry import arc_lengths, nearest_on_polyline

_DOTTED = (LaneBoundaryType.DOTTED_YELLOW, LaneBoundaryType.DOTTED_WHITE)
_CHANGE_PENALTY = 500.0  # m
_SHORTEST_CHANGE = 1.0  # m
_SLACK = 0.01  # m past a lane's end


class NoRouteError(Exception):
    pass


class Match(NamedTuple):
    distance: float
    lane: str
    s: float
    heading: float


class Segment(NamedTuple):
    lane: str
    start: float
    entry: str = "FORWARD"  # or the side to which the route changed to get here


class Router:
    def __init__(self, file):
        data = file.read_bytes()
        is_text = file.suffix.lower() == ".txt"
        hd_map = (
            text_format.Parse(data, Map(), allow_unknown_field=True)
            if is_text
            else Map.FromString(data)
        )
        self._version = hd_map.header.version
        self._roads = {
            lane.id: road.id.id
            for road in hd_map.road
            for section in road.section
            for lane in section.lane_id
        }
        self._centres, self._lengths, self._links = {}, {}, {}
        for lane in hd_map.lane:
            parts = lane.central_curve.segment
            centre = np.array([(p.x, p.y) for part in parts for p in part.line_segment.point])
            if len(centre) < 2:
                continue
            self._centres[lane.id.id] = centre
            self._lengths[lane.id.id] = lane.length or float(arc_lengths(centre)[-1])
            if lane.type == Lane.CITY_DRIVING:
                self._links[lane.id.id] = list(_links_of(lane))

    def knows(self, lane):
        return lane in self._centres

    def pose_at(self, lane, s):
        centre = self._centres[lane]
        along = arc_lengths(centre)
        x, y = (float(np.interp(s, along, axis)) for axis in centre.T)
        return x, y, nearest_on_polyline(centre, x, y)[1]

    def first_pose(self):
        return self.pose_at(next(iter(self._centres)), 0.0)

    def matches(self, x, y, lanes=None):
        """The nearest point of each lane, nearest first."""
        found = []
        for lane in lanes or self._centres:
            s, heading, offset = nearest_on_polyline(self._centres[lane], x, y)
            found.append(Match(abs(offset), lane, s, heading))
        return sorted(found, key=lambda match: match.distance)

    def waypoint_at(self, x, y, heading):
        """As Apollo 9 turns a pose into a waypoint: by place and heading alone."""
        for match in self.matches(x, y):
            turn = 0.0 if heading is None else math.remainder(heading - match.heading, math.tau)
            if heading is None or (match.distance <= 3.0 and abs(turn) <= 1.0):
                return {"id": match.lane, "s": match.s, "pose": {"x": x, "y": y}}
        raise NoRouteError(f"no lane within 3 m of ({x}, {y}) has the heading {heading}")

    def respond(self, request):
        """The response, without its header, and the route's segments. Raises NoRouteError."""
        if len(request.waypoint) < 2:
            raise NoRouteError("fewer than two waypoints")
        found, cause = [], None
        for places in itertools.product(*map(self._places_of, request.waypoint)):
            try:
                segments = self._through(places)
                found.append((self._response(request, places, segments), segments))
            except NoRouteError as error:
                cause = error
        if not found:
            raise cause
        return min(found, key=lambda answer: answer[0].measurement.distance)

    def _places_of(self, waypoint):
        if waypoint.HasField("id"):
            return [(waypoint.id, waypoint.s)]
        x, y = waypoint.pose.x, waypoint.pose.y
        matches = self.matches(x, y) if math.isfinite(x + y) else []
        if not matches or matches[0].distance > 6.0:
            raise NoRouteError(f"no lane within 6 m of ({x}, {y})")
        radius = 0.3 * max(math.ceil(matches[0].distance / 0.3), 1)
        return [(match.lane, match.s) for match in matches if match.distance <= radius]

    def _through(self, places):
        for lane, s in places:
            if lane not in self._links:
                raise NoRouteError(f"{lane} is no driving lane of the map")
            if not 0.0 <= s <= self._lengths[lane] + _SLACK:
                raise NoRouteError(f"s = {s} is not on {lane}")
        segments = [Segment(*places[0])]
        for start, end in itertools.pairwise(places):
            segments += self._search(start, end)[1:]
        return segments

    def _search(self, start, end):
        queue, seen = [(0.0, (Segment(*start),))], set()
        while queue:
            cost, way = heapq.heappop(queue)
            lane, s, _ = way[-1]
            if lane == end[0] and s <= end[1]:
                return way
            if (lane, s == 0) in seen:
                continue
            seen.add((lane, s == 0))
            rest = self._lengths[lane] - s
            for entry, onto in self._links[lane]:
                if onto not in self._links:
                    continue
                if entry == "FORWARD":
                    heapq.heappush(queue, (cost + rest, (*way, Segment(onto, 0.0))))
                elif rest >= _SHORTEST_CHANGE:
                    beside = Segment(onto, s / self._lengths[lane] * self._lengths[onto], entry)
                    heapq.heappush(queue, (cost + _CHANGE_PENALTY, (*way, beside)))
        raise NoRouteError(f"no declared links lead from {start} to {end}")

    def _response(self, request, places, segments):
        response = RoutingResponse(
            map_version=self._version, status={"error_code": "OK", "msg": "Success!"}
        )
        response.routing_request.CopyFrom(request)
        for waypoint, (lane, s) in zip(response.routing_request.waypoint, places, strict=True):
            if not waypoint.HasField("id"):
                waypoint.id, waypoint.s = lane, s
        for (lane, start, entry), following in itertools.zip_longest(segments, segments[1:]):
            if entry == "FORWARD":
                road = response.road.add(id=self._roads.get(lane, ""))
            end = self._lengths[lane] if following else places[-1][1]
            leaving = following.entry if following else "FORWARD"
            road.passage.add(
                segment=[{"id": lane, "start_s": start, "end_s": end}],
                can_exit=leaving == "FORWARD",
                change_lane_type=leaving,
            )
            if leaving == "FORWARD":
                response.measurement.distance += end - start
        return response

    def adapted(self, request, car):
        """What Apollo 9's old-routing adapter makes of a request: from the car, by poses."""
        waypoints = [self.waypoint_at(*car)]
        for waypoint in request.waypoint[1:] or request.waypoint:
            x, y, heading = waypoint.pose.x, waypoint.pose.y, None
            if waypoint.HasField("heading"):
                heading = waypoint.heading
            elif waypoint.HasField("id"):
                heading = self.matches(x, y, [waypoint.id])[0].heading
            waypoints.append(self.waypoint_at(x, y, heading))
        return RoutingRequest(waypoint=waypoints)


def _links_of(lane):
    for successor in lane.successor_id:
        yield "FORWARD", successor.id
    for side, boundary, neighbours in (
        ("LEFT", lane.left_boundary, lane.left_neighbor_forward_lane_id),
        ("RIGHT", lane.right_boundary, lane.right_neighbor_forward_lane_id),
    ):
        if any(kind in _DOTTED for part in boundary.boundary_type for kind in part.types[:1]):
            yield from ((side, neighbour.id) for neighbour in neighbours)

"""Lanelet2's loader, routing graph and traffic rules, for a car.

The facts are lanes in each direction, links, lane changes, limits, and which lights, all-way
stops and stop signs hold some lane.
"""

import tempfile
from pathlib import Path

import numpy as np
from lanelet2 import core, io, projection, routing, traffic_rules
from lxml import etree

from peers.own_facts import read
from peers.survey import NoAnswerError

_STOP_SIGNS = ("de206", "usR1-1", "stop_sign")


def ours(path):
    model, facts = read(path)
    subtypes = {
        rule.get("id"): rule.xpath("string(tag[@k='subtype']/@v)")
        for rule in etree.parse(path).iterfind("relation")
    }
    facts["controls"] = {
        (kind, name)
        for _, kind, name in facts["stops"]
        if kind != "yield_sign" and subtypes[name] != "right_of_way"
    }
    # A lane goes by the corners where it starts, as each reader picks its own first direction.
    starts = {name: _start(lane.left[[0, -1]]) for name, lane in model.lanes.items()}

    def named(part):
        return f"{part.partition(':')[0]}{starts[part]}" if part in starts else part

    kinds = ("lanes", "links", "lane changes", "limits")
    return facts | {kind: {tuple(map(named, fact)) for fact in facts[kind]} for kind in kinds}


def _start(ends):
    """Whether a bound runs to the north-east or away from it; no projection changes that."""
    east, north = np.subtract(ends[-1], ends[0])
    return "+" if east + 0.618 * north > 0 else "-"


def theirs(path):
    loaded = _loaded(path)
    rules = traffic_rules.create(
        traffic_rules.Locations.Germany, traffic_rules.Participants.VehicleCar
    )
    whole = [one for one in loaded.laneletLayer if min(len(one.leftBound), len(one.rightBound)) > 1]
    graph = routing.RoutingGraph(core.createSubmapFromLanelets(whole), rules)
    kinds = ("lanes", "links", "lane changes", "limits", "controls")
    facts = {kind: set() for kind in kinds}
    in_file = etree.parse(path).xpath("relation[tag[@k='type'][@v='lanelet']]/@id")
    failed = set(in_file) - {str(one.id) for one in whole}
    facts["unread"] = {name + sign for name in failed for sign in "+-"}
    for lanelet in (way for one in whole for way in (one, one.invert()) if rules.canPass(way)):
        name = _name(lanelet)
        facts["lanes"].add((name,))
        facts["links"] |= {(name, _name(after)) for after in graph.following(lanelet)}
        for side in ("left", "right"):
            if other := getattr(graph, side)(lanelet):
                facts["lane changes"].add((name, side, _name(other)))
        try:
            limit = rules.speedLimit(lanelet)
            if limit.isMandatory and limit.speedLimitMPS > 0:
                facts["limits"].add((name, round(limit.speedLimitMPS, 2)))
        except RuntimeError:
            facts["unread"].add(name)
        facts["controls"] |= set(_controls(lanelet))
    return facts


def _name(lanelet):
    bound = lanelet.leftBound
    return f"{lanelet.id}{_start([(bound[i].x, bound[i].y) for i in (0, len(bound) - 1)])}"


def _controls(lanelet):
    yield from (("signal", str(light.id)) for light in lanelet.trafficLights())
    yield from (("stop_sign", str(stop.id)) for stop in lanelet.allWayStop())
    for sign in lanelet.trafficSigns():
        try:
            if sign.type() in _STOP_SIGNS:
                yield "stop_sign", str(sign.id)
        except RuntimeError:  # it has no type
            continue


def _loaded(path):
    """Autoware puts `local_x` and `local_y` in place of what the loader projects; so do we."""
    tree = etree.parse(path)
    nodes, origin = tree.findall("node"), io.Origin(0.0, 3.0)
    local = [[node.xpath(f"string(tag[@k='local_{a}']/@v)") for a in "xy"] for node in nodes]
    if all(map(all, local)):
        projector = projection.UtmProjector(origin)
        for node, (x, y) in zip(nodes, local, strict=True):
            place = projector.reverse(core.BasicPoint3d(float(x), float(y), 0.0))
            node.attrib.update({"lat": repr(place.lat), "lon": repr(place.lon)})
    else:
        origin = io.Origin(*(float(nodes[0].get(key) or 0) for key in ("lat", "lon")))
    with tempfile.TemporaryDirectory() as folder:
        tree.write(copy := Path(folder, "map.osm"))
        try:
            return io.loadRobust(str(copy), projection.UtmProjector(origin))[0]
        except RuntimeError as error:
            raise NoAnswerError(str(error)) from error

"""Where CARLA 0.9.16 reads a file otherwise than ASAM's standard says. Our reader has no say."""

from maps.carla_answers import root_of


class Departures:
    def __init__(self, path):
        self.root = root_of(path)
        self.roads = {road.get("id"): road for road in self.root.iterfind("road")}

    def behind(self, difference):
        """The departure that bears on this kind of difference at this place, if any does."""
        road, section, lane = difference.lane.rsplit(".", 2)
        if (element := self.roads.get(road)) is None:
            return None
        sections = "laneSection" if section == "*" else f"laneSection[{int(section) + 1}]"
        lanes = element.xpath(f"lanes/{sections}/*/lane[@id=$lane]", lane=lane)
        return getattr(self, f"_{difference.kind}")(element, lanes, difference)

    def faced_lanes(self, types):
        """Each signal of these types that has only an orientation, with each lane that it faces."""
        known = {one.get("id") for one in self.root.iter("signal") if one.get("type") in types}
        for name, road in self.roads.items():
            for placed in road.xpath("signals/*[not(validity)]"):
                if (
                    (placed.get("type") in types)
                    if placed.get("type")
                    else placed.get("id") in known
                ):
                    s = float(placed.get("s"))
                    passed = [one for one in road.iter("laneSection") if float(one.get("s")) <= s]
                    for lane in passed[-1].xpath("left/lane/@id | right/lane/@id"):
                        if _faces(placed, road, lane):
                            yield f"{name}.{len(passed) - 1}.{lane}", placed.get("id")

    def _lane(self, road, lanes, difference):
        if difference.only == "CARLA's" and any(lane.xpath("access") for lane in lanes):
            return "it ignores <access>"
        return None

    def _place(self, road, lanes, difference):
        if any(lane.xpath("../lane[border and not(width)]") for lane in lanes):
            return "it ignores <border>"
        spirals = road.iterfind("planView/geometry/spiral")
        if any(abs(float(s.get("curvStart")) - float(s.get("curvEnd"))) < 1e-9 for s in spirals):
            return "it misplaces a spiral of constant curvature"
        return None

    def _direction(self, road, lanes, difference):
        if any(lane.get("direction") in ("reversed", "both") for lane in lanes):
            return "it ignores a lane's direction"
        return None

    def _height(self, road, lanes, difference):
        records = road.iterfind("lateralProfile/superelevation")
        if any(float(one.get(power, 0)) for one in records for power in "abcd"):
            return "it ignores <superelevation>"
        return None

    def _link(self, road, lanes, difference):
        onward = self.roads[difference.other.rsplit(".", 2)[0]]
        if road is not onward:
            for junction in road.xpath("link/*[@elementType='junction']/@elementId"):
                if self.root.xpath("junction[@id=$id and @type='direct']", id=junction):
                    return "it ignores direct junctions"
                if junction in self.roads:
                    return "it takes a junction for the road with the same id"
        return self._direction(road, lanes, difference)

    def _signal(self, road, lanes, difference):
        if road.xpath("objects/object[@id=$id]", id=difference.other) and difference.only != "ours":
            return "it takes an object named Speed_30 for a sign"
        lane, only = difference.lane.rpartition(".")[2], difference.only
        for placed in road.xpath("signals/*[@id=$id and not(validity)]", id=difference.other):
            if only != "the standard's" and _faces(placed, road, lane) == (only == "ours"):
                return "without <validity>, it takes orientation the wrong way round"
        return None

    _limit = _signal


def _faces(placed, road, lane):
    is_forward = (int(lane) < 0) != (road.get("rule") == "LHT")
    return placed.get("orientation") != ("-" if is_forward else "+")

"""OpenDRIVE files, small enough to work out by hand."""

from evita_ros.maps.reading import read_map_file


class Read:
    """A map, by the names of its file."""

    def __init__(self, path):
        file = read_map_file(path)
        self.road, self.remarks = file.road, {one.text: one.elements for one in file.remarks}
        self.losses = {one.code: one.elements for one in file.remarks if one.kind == "loss"}
        self.lanes = {self.name(i): one for i, one in self.road.lanes.items()}
        self.others = {self.name(i): one for i, one in self.road.other_lanes.items()}
        self.limits = {name: one.speed_limit for name, one in self.lanes.items()}
        self.held = {(self.name(at.id), self.name(at.position.lane)) for at in self.road.stop_lines}

    def name(self, number):
        return self.road.source_ids.get(number, str(number))

    def after(self, name):
        return set(map(self.name, self.lanes[name].successors))


def lane(number, inside="", kind="driving", width='a="4"'):
    return f'<lane id="{number}" type="{kind}"><width sOffset="0" {width}/>{inside}</lane>'


def section(right=None, left="", s=0):
    right = lane(-1) if right is None else right
    return f'<laneSection s="{s}"><left>{left}</left><right>{right}</right></laneSection>'


def road(name=1, lanes=None, inside="", shape="<line/>", start=(0, 0, 0), length=100, more=""):
    """It runs along +x from the origin, so its lane -1 lies at y = -2."""
    x, y, heading = start
    return (
        f'<road id="{name}" {more}><planView>'
        f'<geometry s="0" x="{x}" y="{y}" hdg="{heading}" length="{length}">{shape}</geometry>'
        f"</planView><lanes>{section() if lanes is None else lanes}</lanes>{inside}</road>"
    )


def signal(name, kind, s=90, more='orientation="+"', inside=""):
    return f'<signal id="{name}" type="{kind}" s="{s}" t="-6" {more}>{inside}</signal>'


def signals(*each):
    return f"<signals>{''.join(each)}</signals>"


def opendrive(*elements):
    return f"<OpenDRIVE><header/>{''.join(elements)}</OpenDRIVE>"


def fork():
    """Road 1 ends at junction 9, where road 2 goes on, and road 3 comes the other way."""
    into = '<link><successor elementType="junction" elementId="9"/></link>'
    connections = "".join(
        f'<connection incomingRoad="1" connectingRoad="{name}" contactPoint="{contact}">'
        f'<laneLink from="-1" to="{to}"/></connection>'
        for name, contact, to in ((2, "start", -1), (3, "end", 1))
    )
    bend = {"shape": '<arc curvature="0.05"/>', "start": (120, -20, 1.570796), "length": 31.41593}
    return opendrive(
        road(1, section(lane(-1, '<speed max="10"/>')), into + signals(signal(7, 1000001))),
        road(2, start=(100, 0, 0), length=40, more='junction="9"'),
        road(3, section("", lane(1)), more='junction="9"', **bend),
        f'<junction id="9">{connections}</junction>',
    )

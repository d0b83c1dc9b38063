"""Lanelet2 files, small enough to work out by hand."""


def tags(**pairs):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in pairs.items())


def member(role, ref, kind="way"):
    return f'<member type="{kind}" role="{role}" ref="{ref}"/>'


def local(x, y):
    return f'lat="" lon="">{tags(local_x=x, local_y=y)}'


class Osm:
    """Points at one place are one node, and ways through the same points are one way."""

    def __init__(self, place=local):
        self._place, self._nodes, self._ways, self._elements = place, {}, {}, []

    def way(self, *points, **pairs):
        if points not in self._ways:
            self._ways[points] = name = 2000 + len(self._ways)
            nodes = (self._nodes.setdefault(at, 1000 + len(self._nodes)) for at in points)
            inside = "".join(f'<nd ref="{node}"/>' for node in nodes) + tags(**pairs)
            self._elements.append(f'<way id="{name}">{inside}</way>')
        return self._ways[points]

    def lanelet(self, name, first=0, last=100, y=0, rules=(), **pairs):
        """Along +x, from `y` to 4 m left of it."""
        left, right = (self.way((first, side), (last, side)) for side in (y + 4, y))
        members = (member("regulatory_element", rule, "relation") for rule in rules)
        sides = member("left", left), member("right", right)
        return self.relation(
            name, *sides, *members, **{"type": "lanelet", "subtype": "road"} | pairs
        )

    def rule(self, name, subtype, *members, **pairs):
        return self.relation(name, *members, type="regulatory_element", subtype=subtype, **pairs)

    def relation(self, name, *members, **pairs):
        self._elements.append(f'<relation id="{name}">{"".join(members)}{tags(**pairs)}</relation>')
        return self

    @property
    def text(self):
        nodes = (f'<node id="{i}" {self._place(*at)}</node>' for at, i in self._nodes.items())
        return f"<osm>{''.join(nodes)}{''.join(self._elements)}</osm>"


def road_with_a_light():
    osm = Osm().lanelet(1, rules=[7]).lanelet(2, 100, 200, speed_limit=36)
    return osm.rule(7, "traffic_light", member("ref_line", osm.way((90, 0), (90, 4)))).text

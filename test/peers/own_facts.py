"""What we make of a map, in the terms of a comparison."""

from collections import defaultdict

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.reading import read_model
from evita_ros.maps.road import road_of


def read(path):
    """The model, and the facts of the lanes on which cars are driven.

    Lane changes are the model's, as the road closes junctions to them whatever the map says.
    """
    model = read_model(path, Remarks())
    road, facts = road_of(model, str(path), Remarks()), defaultdict(set)
    names = {i: name for (kind, name), i in model.ids.items() if kind == "lane" and i in road.lanes}
    for i, name in names.items():
        lane, drawn = road.lanes[i], model.lanes[name]
        facts["lanes"].add((name,))
        facts["links"] |= {(name, names[after]) for after in lane.successors}
        facts["neighbours"] |= {(name, names[other]) for other in lane.alongside}
        for side, one in (("left", drawn.left_neighbour), ("right", drawn.right_neighbour)):
            if one and one.can_change and model.ids.get(("lane", one.lane)) in lane.alongside:
                facts["lane changes"].add((name, side, one.lane))
        if lane.speed_limit:
            facts["limits"].add((name, round(lane.speed_limit, 2)))
        facts["stops"] |= {(name, *element) for element in model.stops.get(name, ())}
    return model, facts

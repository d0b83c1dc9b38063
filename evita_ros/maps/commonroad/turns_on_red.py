"""What a CommonRoad file says of turning at a red light: its country, and two signs."""

from dataclasses import replace
from typing import Any

from apollo_bridge.mapmodel.countries import allows_turn_on_red
from apollo_bridge.mapmodel.model import MapModel
from evita_ros.maps.commonroad.signs import CODES, ON_RED_SIGNS, sign_name, stated_country


def with_turns_on_red(model: MapModel, root: Any) -> MapModel:
    """From the tree, as commonroad-io knows each sign in one country only."""
    signs = {
        code.getparent().getparent().get("id"): ON_RED_SIGNS[name]
        for code in root.iterfind(CODES)
        if (name := sign_name(code)) in ON_RED_SIGNS
    }
    lanes = dict(model.lanes)
    for lanelet in root.iterfind("lanelet") if signs else ():
        named = (one.get("ref") for one in lanelet.iterfind(".//trafficSignRef"))
        said = [signs[ref] for ref in named if ref in signs]
        if said and (name := lanelet.get("id")) in lanes:
            lanes[name] = replace(lanes[name], turn_on_red=all(said))
    return replace(model, lanes=lanes, allows_turn_on_red=allows_turn_on_red(stated_country(root)))

"""commonroad-io on the file as it is: lanes, links, neighbours, limits, lights and signs.

It has no notion of a lane for cars, so that is taken from the types and users that it reads.
"""

from collections import defaultdict

from commonroad.common.file_reader import CommonRoadFileReader
from commonroad.scenario.traffic_sign import SupportedTrafficSignCountry, TrafficSignIDCountries
from commonroad.scenario.traffic_sign_interpreter import TrafficSignInterpreter

from evita_ros.maps.commonroad.document import quietly
from peers.own_facts import read
from peers.survey import NoAnswerError

_CLOSED = {"sidewalk", "crosswalk", "bicycleLane", "busLane", "busStop", "shoulder", "parking"}
_CLOSED |= {"border", "restricted", "restricted_area"}
_SIGNS = {"STOP": "stop_sign", "STOP_4_WAY": "stop_sign", "YIELD": "yield_sign"}


def ours(path):
    facts = read(path)[1]
    # Of a second direction, they know only that it exists.
    plain = {
        kind: {fact for fact in found if not any(str(part).endswith(":reverse") for part in fact)}
        for kind, found in facts.items()
    }
    return defaultdict(set, plain | {"lanes": facts["lanes"]})


def theirs(path):
    try:
        with quietly():
            scenario, _ = CommonRoadFileReader(str(path)).open()
    except Exception as error:
        raise NoAnswerError(repr(error)) from error
    network, country = scenario.lanelet_network, scenario.scenario_id.country_id
    countries = {one.value: one for one in SupportedTrafficSignCountry}
    signs = TrafficSignInterpreter(countries.get(country, countries["ZAM"]), network)
    # By itself it looks for German signs in half the countries whose signs the reader knows.
    signs.traffic_sign_ids = TrafficSignIDCountries[signs.country.value]
    driven = {one.lanelet_id: one for one in network.lanelets if _is_for_cars(one)}
    facts = {kind: set() for kind in ("lanes", "links", "neighbours", "limits", "stops", "unread")}
    for i, lanelet in driven.items():
        name = str(i)
        facts["lanes"].add((name,))
        if _has_cars(lanelet.user_bidirectional):
            facts["lanes"].add((f"{name}:reverse",))
        facts["links"] |= {(name, str(k)) for k in lanelet.successor if k in driven}
        facts["links"] |= {(str(k), name) for k in lanelet.predecessor if k in driven}
        for side in ("left", "right"):
            other = getattr(lanelet, f"adj_{side}")
            if other in driven and getattr(lanelet, f"adj_{side}_same_direction"):
                facts["neighbours"].add((name, str(other)))
        try:
            if limit := signs.speed_limit(frozenset({i})):
                facts["limits"].add((name, round(limit, 2)))
        except (ValueError, AttributeError, IndexError):  # a unit, an absent sign, no value
            facts["unread"].add(name)
        facts["stops"] |= {(name, *control) for control in _controls(lanelet, network)}
    return facts


def _has_cars(users):
    return any(user.value in ("vehicle", "car") for user in users)


def _is_for_cars(lanelet):
    users = lanelet.user_one_way | lanelet.user_bidirectional
    is_closed = any(kind.value in _CLOSED for kind in lanelet.lanelet_type)
    return not is_closed and (not users or _has_cars(users))


def _controls(lanelet, network):
    line = lanelet.stop_line
    for i in lanelet.traffic_lights | ((line and line.traffic_light_ref) or set()):
        if (light := network.find_traffic_light_by_id(i)) and light.active:
            yield "signal", str(i)
    for i in lanelet.traffic_signs | ((line and line.traffic_sign_ref) or set()):
        for part in getattr(network.find_traffic_sign_by_id(i), "traffic_sign_elements", ()):
            if kind := _SIGNS.get(part.traffic_sign_element_id.name):
                yield kind, str(i)

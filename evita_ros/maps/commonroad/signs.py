"""Signs as real files write them: with another country's codes, and limits with a unit."""

import functools
import math
import re
from typing import Any

from apollo_bridge.mapmodel.countries import country_with_german_signs, side_in
from apollo_bridge.mapmodel.model import ElementKind

SIGNS: dict[str, ElementKind] = {
    "STOP": "stop_sign",
    "STOP_4_WAY": "stop_sign",
    "YIELD": "yield_sign",
}
LIMIT_SIGNS = {"MAX_SPEED", "MAX_SPEED_ZONE_START"}
PRIORITY_SIGNS = {"PRIORITY", "RIGHT_OF_WAY"}
ON_RED_SIGNS = {"GREEN_ARROW": True, "NO_TURN_ON_RED": False}
USED_SIGNS = {*SIGNS, *LIMIT_SIGNS, *PRIORITY_SIGNS}
SPEED_LIMIT = "274"  # commonroad-io reads it in every country
CODES = "trafficSign/trafficSignElement/trafficSignID"
STATED_COUNTRY = "statedCountry"  # our own attribute, of a map that has been moved to another

_GERMAN_NAMES = {"STOP_4_WAY": "STOP"}
_UNITS = {"kmh": 1 / 3.6, "km/h": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "mps": 1.0, "m/s": 1.0}


@functools.cache
def _catalogue(country: str) -> dict[str, str]:
    """The signs' names by their codes."""
    from commonroad.scenario.traffic_sign import TrafficSignIDCountries

    signs = TrafficSignIDCountries.get(country, TrafficSignIDCountries["ZAM"])
    return {sign.value: sign.name for sign in signs} | {SPEED_LIMIT: "MAX_SPEED"}


@functools.cache
def _every_catalogue() -> dict[str, str]:
    from commonroad.scenario.traffic_sign import TrafficSignIDCountries

    names = (_catalogue(country) for country in (*TrafficSignIDCountries, "DEU"))
    return {code: name for some in names for code, name in some.items()}


def _country(root: Any) -> str:
    return str(root.get("benchmarkID", "")).removeprefix("C-")[:3]


def stated_country(root: Any) -> str:
    return str(root.get(STATED_COUNTRY) or _country(root))


def sign_name(code: Any) -> str:
    """Of a `trafficSignID`: what it means in the map's country, or else in any."""
    own = _catalogue(_country(code.getroottree().getroot()))
    return own.get(code.text) or _every_catalogue().get(code.text, "UNKNOWN")


def german_code(name: str) -> str | None:
    name = _GERMAN_NAMES.get(name, name)
    return next((code for code, german in _catalogue("DEU").items() if german == name), None)


def make_signs_german(root: Any) -> None:
    """The map moves to a country with such signs, on its side. A sign with no twin stays."""
    for code in root.iterfind(CODES):
        code.text = german_code(sign_name(code)) or code.text
    country = _country(root)
    stand_in = country_with_german_signs(side_in(country))
    root.set("benchmarkID", root.get("benchmarkID", "").replace(country, stand_in, 1))


def fix_signs(root: Any) -> None:
    """commonroad-io knows few signs of most countries, and limits only in m/s."""
    codes = root.findall(CODES)
    for code in codes:
        code.text = (code.text or "").strip()
        for value in code.itersiblings("additionalValue"):
            if sign_name(code) in LIMIT_SIGNS:
                value.text = _without_unit(value.text or "")
    foreign = (code for code in codes if code.text not in _catalogue(_country(root)))
    if any(sign_name(code) in USED_SIGNS for code in foreign):
        root.set(STATED_COUNTRY, _country(root))
        make_signs_german(root)


def _without_unit(text: str) -> str:
    found = re.fullmatch(r"\s*(\d+(?:\.\d*)?)\s*(\S+)\s*", text)
    unit = found and _UNITS.get(found[2].lower())
    return repr(float(found[1]) * unit) if found and unit else text


def speed_of(values: list[str | None]) -> float | None:
    """Of a limit's sign, if it can be read."""
    try:
        speed = float(values[0] or "")
    except (IndexError, ValueError):
        return None
    return speed if 0 < speed < math.inf else None

"""Small files, written by hand as text so that they owe nothing to our own writers."""

from importlib import resources

from lxml import etree

REAR_END = """\
map: highway
settings: {planner: reference, sensing_range: 0, max_steps: 40}
vehicles:
  - {id: 7, start: {lane: 2, s: 10}, speed: 25, goal: {lane: 22, s: 90}}
  - {id: 3, start: {lane: 2, s: 18}, speed: 0, goal: {lane: 22, s: 90}, offset: 0.25}
"""
"""No car can avoid this collision: 3.5 m are left, at 25 m/s."""


def point(x, y):
    return f"<point><x>{x}</x><y>{y}</y></point>"


def lanelet(number, first=0, last=200, y=0, links="", after="", marking="dashed", kind="urban"):
    """3.5 m wide, along +x. `links` go before the lanelet's type and `after` behind it."""
    bounds = "".join(
        f"<{side}Bound>{point(first, y + d)}{point(last, y + d)}"
        f"<lineMarking>{marking}</lineMarking></{side}Bound>"
        for side, d in (("left", 1.75), ("right", -1.75))
    )
    return (
        f'<lanelet id="{number}">{bounds}{links}<laneletType>{kind}</laneletType>{after}</lanelet>'
    )


def sign(number, code, value=None):
    extra = f"<additionalValue>{value}</additionalValue>" if value else ""
    return (
        f'<trafficSign id="{number}"><trafficSignElement><trafficSignID>{code}</trafficSignID>'
        f"{extra}</trafficSignElement><position>{point(0, -3)}</position></trafficSign>"
    )


def problem(number, x=10, y=0, speed="<exact>8</exact>", goal=""):
    exact = "".join(
        f"<{name}><exact>0</exact></{name}>"
        for name in ("orientation", "time", "yawRate", "slipAngle")
    )
    return (
        f'<planningProblem id="{number}"><initialState><position>{point(x, y)}</position>{exact}'
        f"<velocity>{speed}</velocity></initialState><goalState>"
        + (f"<position>{goal}</position>" if goal else "")
        + "<time><intervalStart>0</intervalStart><intervalEnd>99</intervalEnd></time>"
        "</goalState></planningProblem>"
    )


def document(*elements, country="ZAM", author="Test"):
    return (
        f'<commonRoad commonRoadVersion="2020a" benchmarkID="{country}_Test-1_1_T-1" '
        f'date="2020-01-02" author="{author}" affiliation="" source="" timeStepSize="0.2">'
        "<location><geoNameId>-999</geoNameId><gpsLatitude>999</gpsLatitude>"
        "<gpsLongitude>999</gpsLongitude></location><scenarioTags><urban/></scenarioTags>"
        f"{''.join(elements)}</commonRoad>"
    )


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def assert_fits_xsd(path):
    xsd = resources.files("commonroad.common") / "xml_definition_files/XML_commonRoad_XSD.xsd"
    etree.XMLSchema(etree.parse(str(xsd))).assertValid(etree.parse(str(path)))

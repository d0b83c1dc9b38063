"""The command that tells what was understood of a map."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from evita_ros.cli.options import MAP_HELP, JsonFlag, PictureFile

_MOST_IDS = 12
_SIDE_SOURCES = {
    "setting": "as set",
    "file": "as the file says",
    "lanes": "as the opposing lanes show",
    "default": "by default: neither the file nor opposing lanes tell, but traffic_side sets it",
}


def describe_map(
    road: Annotated[str, typer.Argument(metavar="MAP", help=MAP_HELP)],
    picture: PictureFile = None,
    traffic_side: Annotated[
        str | None,
        typer.Option(metavar="SIDE", help="left or right; by default as the map shows."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List what was understood of a map, what was left out and its defects, and draw it.

    Example: evita map town --picture town.png
    """
    from evita_ros.cli.screen import print_json
    from evita_ros.maps.facts import map_facts
    from evita_ros.maps.reading import find_map, map_name, read_map_file
    from evita_ros.maps.side import with_side

    path = find_map(road)
    map_file = read_map_file(path)
    if traffic_side is not None:
        from evita_ros.analysis.settings import AnalysisSettings
        from evita_ros.files.documents import validated

        given = validated(AnalysisSettings, {"traffic_side": traffic_side}, "--traffic-side")
        sided = replace(with_side(map_file.road, given.traffic_side), side_source="setting")
        map_file = replace(map_file, road=sided)
    facts = map_facts(map_file, map_name(path))
    if picture:
        from evita_ros.pictures.map_picture import draw_map

        faulty = {lane for defect in facts["defects"] for lane in defect["lanes"]}
        draw_map(map_file.road, facts["map"], picture, sorted(faulty))
    if as_json:
        print_json(facts)
        return
    counts = (_counted(count, name) for name, count in facts["counts"].items() if count)
    print(f"{facts['map']}: {', '.join(counts)}")
    limits = (_limit(entry["limit"], len(entry["lanes"])) for entry in facts["speed_limits"])
    print(f"Speed limits: {', '.join(limits)}")
    if others := [_other_lanes(**entry) for entry in facts["other_lanes"]]:
        print(f"Not for cars: {'; '.join(others)}")
    source = _SIDE_SOURCES[facts["traffic_side_source"]]
    print(f"Traffic keeps to the {facts['traffic_side']}, {source}")
    for junction in facts["junctions"]:
        _print_junction(junction, facts["names"])
    _print_turns(facts["permissive_phases"], facts["turns_on_red"])
    _print_remarks("Left out", facts["left_out"])
    _print_remarks("Defects", facts["defects"])
    print(f"\nDrawn in {picture}." if picture else "\n--picture FILE draws it, with its ids.")


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {(plural.removesuffix('s') if count == 1 else plural).replace('_', ' ')}"


def _other_lanes(use: str, users: list[str], lanes: list[int]) -> str:
    kind = "" if use == "unknown" else f" of the type {use}"
    return f"{_counted(len(lanes), 'lanes')}{kind}, for {', '.join(users) or 'nobody'}"


def _limit(limit: float | None, lanes: int) -> str:
    return f"{'none' if limit is None else f'{limit * 3.6:.0f} km/h'} on {_counted(lanes, 'lanes')}"


def _print_remarks(title: str, remarks: list[dict[str, Any]]) -> None:
    from evita_ros.maps.remarks import listing

    print(f"\n{title}, by the ids of the file:" if remarks else f"\n{title}: none found")
    for remark in remarks:
        print(f"  {listing(remark['what'], remark['ids'], _MOST_IDS)}")
        if remark.get("is_loss"):
            print("    so verdicts near them may be wrong, and a gate fails there")
        if (lanes := [*map(str, remark.get("lanes", ()))]) and lanes != remark["ids"]:
            print(f"    {listing('in pictures and results, the lanes', lanes, _MOST_IDS)}")
    if any(len(remark["ids"]) > _MOST_IDS for remark in remarks):
        print("  --json lists all.")


def _print_turns(cycles: list[list[list[int]]], on_red: list[list[int]]) -> None:
    from evita_ros.maps.remarks import listing

    if cycles:
        print("\nWith permissive turns:")
    for cycle in cycles:
        phases = (f"light {', '.join(map(str, one))}" if one else "all red" for one in cycle)
        print("  " + "; ".join(f"phase {number}: {one}" for number, one in enumerate(phases)))
    if lanes := [*dict.fromkeys(str(way[0]) for way in on_red)]:
        what = "With right_on_red=by_map, these lanes may be entered at red"
        print(f"\n{listing(what, lanes, _MOST_IDS)}")


def _print_junction(junction: dict[str, Any], names: dict[int, str]) -> None:
    from evita_ros.printable import one_line

    def named(*ids: int) -> str:
        return one_line(", ".join(f"{i} ({names[i]})" if i in names else str(i) for i in ids))

    title = "Junction" if junction["lanes"] else "Lights"
    title += "" if junction["id"] is None else f" {named(junction['id'])}"
    place = f"; in signatures, {one_line(junction['place'])}" if junction["place"] else ""
    print(f"\n{title} at {junction['x']:z.0f},{junction['y']:z.0f}{place}")
    for number, phase in enumerate(junction["phases"]):
        served = f"light {named(*phase['lights'])} for lane {named(*phase['lanes'])}"
        print(f"  phase {number}: {served if phase['lights'] else 'all red'}")
    for sign, kind in junction["signs"].items():
        print(f"  {kind.replace('_', ' ')} {named(sign)}")
    if not junction["phases"] and not junction["signs"]:
        print("  no light, stop sign or yield sign")

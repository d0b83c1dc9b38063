"""The command that tells whether a campaign has run long enough."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.errors import InputError
from evita_ros.printable import counted

if TYPE_CHECKING:
    from evita_ros.results.coverage import Risk
    from evita_ros.triage.coverage.measure import Coverage, Row

_MOST_ROWS = 15
_LINE = 100  # characters


def coverage(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign's folder.")],
    everything: Annotated[
        bool, typer.Option("--all", help=f"List all that was never reached, not {_MOST_ROWS}.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tell what a campaign never reached, and how likely more scenarios show a new cause.

    It covers the region's conflicts and manoeuvres, and the ODD. Nothing is driven.

    Example: evita coverage campaigns/first
    """
    from evita_ros.cli.screen import print_json, print_warnings
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.folder import is_log_folder
    from evita_ros.triage.causes.investigation import causes_of
    from evita_ros.triage.commands import command_line
    from evita_ros.triage.coverage.measure import coverage_of
    from evita_ros.triage.coverage.risk import risk_of

    if is_log_folder(folder):
        raise InputError(f"{folder} holds logs, which have no region to cover; name a campaign")
    with open_campaign(folder) as store:
        found, causes, summary = coverage_of(store), causes_of(store), store.summary
        risk = risk_of(causes, summary.executed_scenarios, summary.errors)
        names, map_path = store.road.source_ids, store.map_path
    if as_json:
        print_json(_fields(found, risk, names))
    else:
        _print_risk(risk, folder)
        _print_coverage(found, None if everything else _MOST_ROWS)
        picture = command_line("map", map_path, "--picture", "map.png")
        print(f"\nTo find the lanes, crosswalks and coordinates: {picture}")
    print_warnings([*filter(None, [found.caveat]), *summary.warnings])


def _fields(found: "Coverage", risk: "Risk", names: Mapping[int, str]) -> dict[str, Any]:
    from evita_ros.triage.coverage.risk import ASSUMPTIONS

    def entry(row: "Row") -> dict[str, Any]:
        item = row.item
        return {
            **{key: getattr(item, key) for key in ("kind", "place", "name", "lanes", "x", "y")},
            "lane_names": [names.get(lane) for lane in item.lanes],
            "scenario_count": row.scenario_count,
            "scenario": row.scenario,
            "hindrance": item.hindrance or None,
        }

    odd = [
        {
            "attribute": part.attribute,
            "name": part.name,
            "scenario_count": part.scenario_count,
            "hindrance": part.hindrance or None,
        }
        for part in found.odd or ()
    ]
    return {
        "residual_risk": risk.model_dump(),
        "assumptions": ASSUMPTIONS,
        "counts": found.counts.model_dump(),
        "conflicts": [entry(row) | {"least_gap": row.least_gap} for row in found.conflicts],
        "manoeuvres": [entry(row) for row in found.manoeuvres],
        "odd": None if found.odd is None else odd,
        "unknown_attributes": found.unknown_attributes,
    }


def _print_risk(risk: "Risk", folder: Path) -> None:

    from evita_ros.triage.commands import command_line
    from evita_ros.triage.coverage.risk import ASSUMPTIONS, grounds_of

    print(f"The chance of a new cause: {risk}.")
    print(textwrap.fill(grounds_of(risk), _LINE, initial_indent="  ", subsequent_indent="  "))
    if risk.unsettled_count:
        print(f"  To examine them: {command_line('causes', folder)}")
    print("  It assumes:")
    for line in ASSUMPTIONS:
        print(f"  - {line}")


def _print_coverage(found: "Coverage", most: int | None) -> None:
    from evita_ros.cli.screen import print_table
    from evita_ros.triage.coverage.measure import CLOSE

    if not found.told:
        print("\nWhich conflicts and manoeuvres were reached cannot be told of any scenario.")
    else:
        known = (
            f" in the {counted(found.told, 'scenario')} that can be told" if found.untold else ""
        )
        _print_rows("Conflicts", f"met within {CLOSE:g} s{known}", found.conflicts, most)
        _print_rows("Manoeuvres", f"driven{known}", found.manoeuvres, most)
    if found.odd is not None:
        missed = [part for part in found.odd if not part.scenario_count]
        reached = f"{len(found.odd) - len(missed)} of {len(found.odd)} parts reached"
        print(f"\nODD: {reached}." + " Never reached:" * bool(missed))
        if missed:
            print_table([(f"  {part.attribute}", part.name, part.hindrance) for part in missed])
        if found.unknown_attributes:
            unknown = ", ".join(found.unknown_attributes)
            print(f"  Neither the runs nor the ODD's `source` block tell of: {unknown}.")


def _print_rows(title: str, deed: str, rows: Sequence["Row"], most: int | None) -> None:
    from evita_ros.cli.screen import print_table
    from evita_ros.triage.coverage.measure import by_place_and_kind, never_reached, share_of

    if not rows:
        print(f"\n{title}: the region has none.")
        return
    missed = never_reached(rows)
    print(f"\n{title}: {len(rows) - len(missed):,} of {len(rows):,} {deed}.")
    places = [
        (f"  {place}", ", ".join(f"{kind} {share_of(its)}" for kind, its in kinds.items()))
        for place, kinds in by_place_and_kind(rows).items()
    ]
    print_table(places[:most])
    if most and places[most:]:
        print(f"  and {len(places) - most:,} more places")
    if missed:
        print("Never reached:")
        lines = ((f"  {r.item.place}", r.item.spot, r.item.name, r.remark) for r in missed[:most])
        print_table(list(lines))
    if most and missed[most:]:
        print(f"  and {len(missed) - most:,} more; --all lists them")

"""The command that converts maps, and Apollo's records, to CommonRoad."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.errors import DiskFullError, InputError
from evita_ros.maps.formats import COMMONROAD, FORMATS, described, suffixes

_CONVERTED = [one for one in FORMATS if one != COMMONROAD]


def convert(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="IN",
            help=f"A map in {described(_CONVERTED)}, or a record for each vehicle of a run.",
        ),
    ],
    to: Annotated[Path, typer.Option(metavar="OUT.xml", help="The CommonRoad file to write.")],
    road: Annotated[
        Path | None,
        typer.Option("--map", metavar="MAP", help="For records: their Apollo map, or town."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output files if they exist.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Convert a map, or Apollo's records of one run, to CommonRoad.

    OUT.ids.json tells which id of the map became which CommonRoad id, both ways.

    Example: evita convert car_0.record car_1.record --map path/to/borregas_ave --to run.xml
    """
    from apollo_bridge import ApolloDataError, read_drive, read_map
    from evita_ros.cli.screen import print_json
    from evita_ros.export.conversion import write_apollo, write_other_map
    from evita_ros.maps.reading import map_format, map_name

    try:
        _check_outputs(to, overwrite, inputs)
        path = _find_map(road) if road else _only_map(inputs)
        if map_format(path) == "Apollo":
            hd_map = read_map(path)
            report = write_apollo(hd_map, read_drive(inputs, hd_map=hd_map) if road else None, to)
        elif road:
            raise InputError(f"{path}: records are converted only with their Apollo map")
        else:
            report = write_other_map(path, to)
    except ApolloDataError as error:
        DiskFullError.raise_for(error.__cause__ or error, to)
        raise InputError(str(error)) from error
    except OSError as error:
        DiskFullError.raise_for(error, to)
        raise InputError(f"{error.filename or to}: {error.strerror}") from error
    (print_json if as_json else _print_report)({"map": map_name(path), **report})


def _check_outputs(to: Path, overwrite: bool, inputs: list[Path]) -> None:
    from evita_ros.export.conversion import TABLE_SUFFIX

    if to.suffix.lower() != ".xml":
        raise InputError(f"--to {to}: expected the name of an .xml file")
    if to.parent.is_file():
        raise InputError(f"--to {to}: {to.parent} is not a folder")
    for path in (to, to.with_suffix(TABLE_SUFFIX)):
        if path.is_dir():
            raise InputError(f"{path} is a folder; choose another name")
        if path.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{path} is an input; choose another name")
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} exists; choose another name, or add --overwrite")


def _only_map(inputs: list[Path]) -> Path:
    """Without --map, the input is the map itself."""
    from evita_ros.maps.reading import map_suffix

    first = _find_map(inputs[0])
    if map_suffix(first) != first.suffix.lower():
        raise InputError(
            f"{first}: not a {suffixes(_CONVERTED)} map; if it is a record, add --map MAP"
        )
    if len(inputs) > 1:
        raise InputError("convert takes one map, or records and --map MAP")
    return first


def _find_map(name: Path) -> Path:
    from evita_ros.files.openscenario import refuse_openscenario
    from evita_ros.maps.reading import bundled_maps, find_map

    path = find_map(name)
    refuse_openscenario(path)
    if path.suffix.lower() == ".xml":
        is_bundled = path in bundled_maps().values()
        bundled = f"{name} is a bundled CommonRoad map already; " if is_bundled else ""
        raise InputError(f"{bundled}{path}: .xml is not converted; give a {suffixes(_CONVERTED)}")
    return path


def _print_report(report: dict[str, Any]) -> None:
    print(f"Wrote {report['file']}, and its table of ids, {report['id_table']}")
    for part, counts in (("Map", report["counts"]), ("Drive", report["drive"])):
        if counts:
            listed = [
                f"{count:,} {(name if count > 1 else name.removesuffix('s')).replace('_', ' ')}"
                for name, count in counts.items()
                if count
            ]
            print(f"{part}: {', '.join(listed)}")
    for note in report["notes"]:
        print(f"Note: {note}")

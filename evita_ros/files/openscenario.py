"""OpenSCENARIO is only written. Whoever gives such a file as input is told what to use of it."""

import os
import re
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.files.xml_reading import read_xml
from evita_ros.printable import one_line

_SUFFIXES = (".xosc", ".osc")  # of the XML and of the later language
_ROOT = re.compile(rb"<OpenSCENARIO[\s>]")
_HEAD = 4096  # bytes


def refuse_openscenario(path: Path) -> None:
    """For a file that turned out not to be what a command wanted."""
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            head = file.read(_HEAD).strip(b"\xef\xbb\xbf \t\r\n")
    except OSError:
        return
    if path.suffix.lower() in _SUFFIXES or (head.startswith(b"<") and _ROOT.search(head)):
        told = f"{path} is OpenSCENARIO, which is exported but not imported"
        raise InputError(one_line(told + _about_its_map(path))) from None


def _about_its_map(path: Path) -> str:
    try:
        root = read_xml(path)
    except InputError:
        return ""
    logic = root.find("{*}RoadNetwork/{*}LogicFile")
    if logic is None:
        logic = root.find("{*}RoadNetwork/{*}Logics")  # before 1.0
    if logic is None or not (name := logic.get("filepath")):
        return "; it names no map"
    for declared in root.iterfind("{*}ParameterDeclarations/{*}ParameterDeclaration"):
        if name == "$" + declared.get("name", "").removeprefix("$"):
            name = declared.get("value", "")
    named = path.parent / name
    if named.suffix.lower() == ".xodr" and os.path.isfile(named):  # noqa: PTH113 (it never raises)
        return f"; its map is {named}, which you can use as a map"
    return f"; it names the map {name:.200}, which you can use as an OpenDRIVE file"

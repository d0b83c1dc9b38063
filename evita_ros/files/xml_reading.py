"""The one way in for XML that users bring."""

import re
from pathlib import Path
from typing import Any

from evita_ros.errors import InputError

LARGEST_MAP = 256 * 2**20  # bytes
# A licence pasted above the declaration. XML forbids that, but CARLA and esmini read it.
_LATE_DECLARATION = re.compile(rb"\A(<!--(?>.*?-->)\s*)(<\?xml[^>]*>)", re.DOTALL)


def check_map_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if size > LARGEST_MAP:
        raise InputError(
            f"{path} has {size / 2**20:,.0f} MB, and the limit for a map is "
            f"{LARGEST_MAP // 2**20} MB; cut out the part that you test on"
        )


def read_xml(path: Path) -> Any:
    """The root element."""
    from lxml import etree  # here, as most commands read no XML

    check_map_size(path)
    try:
        content = path.read_bytes().lstrip()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not content:
        raise InputError(f"{path}: the file is empty")
    try:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(_LATE_DECLARATION.sub(rb"\2\1", content), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: not valid XML: {' '.join(error.msg.split())}") from error
    # The parser would still expand them in attributes, where OpenDRIVE and Lanelet2 keep all.
    if (dtd := root.getroottree().docinfo.internalDTD) is not None and dtd.entities():
        raise InputError(f"{path}: XML entities are not expanded; write out their values")
    return root

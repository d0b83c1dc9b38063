"""Building XML whose bytes follow from its content alone."""

from typing import Any

from evita_ros.printable import one_line

_DECIMALS = 6


def add(parent: Any, path: str, /, **attributes: object) -> Any:
    """New elements, nested as in the `path` "A/B/C". Returns the last, with the `attributes`."""
    for tag in path.split("/"):
        parent.append(child := parent.makeelement(tag))
        parent = child
    for name, value in attributes.items():
        parent.set(name, _text(value))
    return parent


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:z.{_DECIMALS}f}".rstrip("0").rstrip(".")
    return one_line(str(value))


def document(root: Any) -> bytes:
    from lxml import etree  # here, as most commands write no XML

    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True))

"""What every picture shares: its key, and how it is written."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from evita_ros import __version__
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.files.sealed_files import PICTURE
from evita_ros.files.whole_file import followed
from evita_ros.printable import one_line

WIDTH = 14.0  # inches


def road_key(road: RoadMap) -> str:
    kinds = {line.kind for line in road.stop_lines}
    parts = {
        "x and y in m, grey number: lane": True,
        "thick bar and boxed number: light": "light" in kinds,
        "octagon: stop sign": "stop_sign" in kinds,
        "triangle: yield sign": "yield_sign" in kinds,
        "hatched, with a blue number: crosswalk": road.crosswalks,
        "blue and beige: not for cars": road.other_lanes,
        "darker: bridge": road.levels,
    }
    return ", ".join(text for text, is_shown in parts.items() if is_shown)


def layer_at(z: float) -> float:
    """The `zorder` of bridges and road users: above the road's paint, and below ids."""
    return 2.7 + z / 1e5


def save(figure: Figure, heading: list[str], path: Path) -> None:
    """The file's ending chooses its format, such as .png, .svg or .pdf."""
    figure.suptitle("\n".join(map(one_line, heading)), parse_math=False, size=10)
    content, kind = io.BytesIO(), path.suffix.lower().removeprefix(".")
    maker = {"Software" if kind == "png" else "Creator": f"evita_ros {__version__}"}
    try:
        figure.savefig(content, format=kind, dpi=110, metadata=maker)
    except ValueError as error:
        raise InputError(f"{path}: the picture cannot be written: {error}") from error
    PICTURE.write(followed(path), content.getvalue())

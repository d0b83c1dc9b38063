"""What every report shares: its templates' filters, its inlined assets, and how it is written."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import jinja2
from jinja2.filters import do_truncate
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from evita_ros import __version__
from evita_ros.files.sealed_files import REPORT
from evita_ros.local_paths import without_folders
from evita_ros.printable import counted, printable

_HERE = Path(__file__).parent
_SHARED_ASSETS = ("shell.css", "parts.css", "charts.css", "shell.js")


def words(name: str) -> str:
    return name.replace("_", " ")


def as_json(value: object) -> Markup:
    """No text in it can end the script element that holds it."""
    return htmlsafe_json_dumps(without_folders(value), separators=(",", ":"), allow_nan=False)


def _shown(value: object) -> object:
    """Every text that a template puts out passes here, so that none can forget it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(without_folders(value))
    return value


def _truncated(text: str, length: int, _kills_words: bool) -> str:
    """A path that was cut short would end in a folder's name."""
    return str(do_truncate(_templates(), without_folders(text), length, killwords=True))


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60:,} h {minutes % 60} min"


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        words=words,
        duration=_duration,
        number="{:,}".format,
        as_json=as_json,
        truncate=_truncated,
    )
    return environment


def _inlined(names: Sequence[str], suffix: str) -> tuple[Markup, str]:
    """The files as one text, and the hash by which the page's policy allows just that text."""
    paths = (_HERE / "assets" / name for name in names if name.endswith(suffix))
    text = "\n".join(path.read_text("utf-8") for path in paths)
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def write_page(path: Path, template: str, assets: Sequence[str], **content: object) -> None:
    """`template` extends base.html. `assets` are its own styles and scripts, in order."""
    style, style_hash = _inlined([*_SHARED_ASSETS, *assets], ".css")
    script, script_hash = _inlined([*_SHARED_ASSETS, *assets], ".js")
    page = _templates().get_template(template)
    text = page.render(
        content,
        style=style,
        style_hash=style_hash,
        script=script,
        script_hash=script_hash,
        version=__version__,
        written=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
    )
    REPORT.write(path, text.encode(errors="backslashreplace"))

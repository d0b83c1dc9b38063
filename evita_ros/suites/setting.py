"""The setting `odd`. It is given as a suite's file and held as text, so a folder needs no file."""

import functools
import os
import re
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from evita_ros.core.settings import BaseSettings
from evita_ros.errors import InputError
from evita_ros.files.home import expanded
from evita_ros.suites.attributes import ATTRIBUTES
from evita_ros.suites.odd import Odd
from evita_ros.suites.suite import Suite
from evita_ros.suites.wording import odd_text, worded_against

_TEXT = re.compile(r"\s*odd\s*\{")


class OddSettings(BaseSettings):
    odd: str | None = Field(None, description="A suite file. Every scenario stays inside its ODD.")

    @model_validator(mode="before")
    @classmethod
    def _read_odd(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(values.get("odd"), str | Path):
            return values
        try:
            return {**values, "odd": _as_text(str(values["odd"]))}
        except InputError as error:
            raise ValueError(str(error)) from error

    @property
    def suite(self) -> Suite:
        """With only the ODD, and the conditions that are declared for its attributes."""
        return _parsed(self.odd) if self.odd else Suite()


def odd_beside(value: str, folder: Path) -> str:
    """A file is sought first in `folder`."""
    is_there = not _TEXT.match(value) and os.path.exists(folder / value)  # noqa: PTH110 - Path's may raise
    return str(folder / value) if is_there else value


@functools.lru_cache(maxsize=16)
def _parsed(text: str) -> Suite:
    # Imported here, so that a campaign with no ODD does not load the parser.
    from evita_ros.suites.reading import parse_suite

    return parse_suite(text, "odd")


def _as_text(given: str) -> str:
    from evita_ros.suites.reading import read_suite

    is_text = _TEXT.match(given)
    path = expanded(given)
    suite, name = (_parsed(given), "odd") if is_text else (read_suite(path), given)
    if not suite.odd.allowed:
        raise InputError(f"{name}: it has no ODD: expected an `odd` block with at least one rule")
    declared = []
    for attribute in sorted(suite.source.keys() & suite.odd.allowed.keys()):
        allowed, unit = suite.odd.allowed[attribute], ATTRIBUTES[attribute].unit
        value, wanted = worded_against(suite.source[attribute], allowed, unit)
        if Odd({attribute: allowed}).judge(suite.source).status == "outside":
            raise InputError(
                f"{name}: its source declares {attribute} {value}, but its ODD allows only {wanted}"
            )
        declared.append(f"{attribute} {value}")
    return odd_text(suite.odd) + (f"; source {{ {'; '.join(declared)} }}" if declared else "")

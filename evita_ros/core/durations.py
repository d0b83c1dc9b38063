"""Times as people type them: 90, 90s, 10m, 1h30m or 2 hours."""

import re
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

_UNITS = {
    "d|days?": 86_400,
    "h|hrs?|hours?": 3600,
    "m|mins?|minutes?": 60,
    "s|secs?|seconds?": 1,
    "ms": 0.001,
}
_DURATION = re.compile("".join(rf"(?:([\d.]+) *(?:{unit}) *)?" for unit in _UNITS))


def seconds_in(text: str) -> float:
    """Raises ValueError, also for 1:30 and 1h30, which may mean two things."""
    text = text.strip().lower()
    try:
        if text and (parts := _DURATION.fullmatch(text)):
            amounts = (float(part or 0) for part in parts.groups())
            return sum(amount * unit for amount, unit in zip(amounts, _UNITS.values(), strict=True))
        return float(text)
    except ValueError:
        raise ValueError("expected a time such as 90s, 10m or 1h30m") from None


def _read(value: object) -> object:
    return seconds_in(value) if isinstance(value, str) else value


Seconds: TypeAlias = Annotated[float, BeforeValidator(_read)]
"""The type of a setting that is a time."""

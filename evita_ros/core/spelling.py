"""What a user meant by a name that is none of the choices."""

import difflib
from collections.abc import Iterable

_LONGEST_NAME = 80  # the comparison takes quadratic time


def closest(typed: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(typed[:_LONGEST_NAME].lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """To end a message with. It is empty if nothing is close."""
    meant = closest(typed, choices)
    return f" (did you mean {meant}?)" if meant else ""

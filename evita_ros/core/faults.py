"""Names a planner's failure for its signature.

Only a sentence can arrive: the planner's own reason, or its exception's text, perhaps by way of a
ROS message. This is the one place that reads it, and the name depends on nothing but that text.
"""

import functools
import re

from evita_ros.local_paths import without_evident_folders

_TELLING_WORDS = 8
_RAISED_AT = re.compile(r" \((?P<file>[^()]+), line \d+(?:, in (?P<function>\S+))?\)\.$")
_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1""")
_HALF_CHARACTER = re.compile(r"\\ud[89a-f][0-9a-f]{2}")  # as `storable` spells it
_WORD = re.compile(r"\b[^\W\d]+\b")


@functools.lru_cache(maxsize=1024)
def fault_in(detail: str) -> str:
    """Without the numbers, values, folders and lines that vary."""
    return fault_with_folders(without_evident_folders(detail))


def fault_with_folders(detail: str) -> str:
    """As release 0.1.0 named it."""
    reason = _HALF_CHARACTER.sub("?", detail.removeprefix("The planner "))
    raised_at = _RAISED_AT.search(reason)
    if raised_at:
        reason = reason[: raised_at.start()]
    words = _WORD.findall(_QUOTED.sub("", reason))[:_TELLING_WORDS] or ["failed"]
    # Where a planner hangs or dies is partly chance, and then no function is named.
    if raised_at and raised_at["function"]:
        words += ["in", *raised_at["file"].split(), raised_at["function"]]
    return "-".join(words)

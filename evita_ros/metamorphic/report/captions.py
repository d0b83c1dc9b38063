"""A case in words, and how bad it is: the same on the page and in JUnit."""

import math

from evita_ros.metamorphic.results import Case, Check
from evita_ros.suites.values import Unit
from evita_ros.suites.vocabulary import TRANSFORMATIONS, Quantity
from evita_ros.suites.wording import worded

OMISSIONS = {
    "unreadable": "Could not be read",
    "error": "Ended in an error",
    "outside": "Outside the ODD",
    "unknown": "Not known to be inside the ODD",
    "no_road": "No road is to be seen",
    "exhausted": "No follow-up could be made",
}
ERRORS = frozenset({"unreadable", "error"})
"""The omissions that leave a run incomplete."""


def amount(number: float, unit: Unit) -> str:
    """Nobody typed it, so a speed is always in the unit that subjects give."""
    return f"{worded(number, '')} m/s" if unit == "m/s" else worded(number, unit)


def parameters(case: Case) -> dict[str, str]:
    term = TRANSFORMATIONS.get(case.kind)
    known = term.parameters if term else {}
    units = {name: one.unit for name, one in known.items() if isinstance(one, Quantity)}
    return {
        name: value if isinstance(value, str) else amount(value, units.get(name, ""))
        for name, value in case.parameters.items()
    }


def excess(check: Check) -> float:
    """The distance in tolerances. A violation with no number, as of a lost path, is the worst."""
    if check.distance is None:
        return math.inf if check.verdict == "violation" else 0.0
    if check.tolerance > 0:
        return check.distance / check.tolerance
    return check.distance and 1 + check.distance


def deciding_check(case: Case) -> Check | None:
    """The worst of those that give the case its verdict."""
    return max(
        (one for one in case.checks if one.verdict == case.verdict), key=excess, default=None
    )


def severity(case: Case) -> tuple[bool, float]:
    """Compares cases of one verdict."""
    check = deciding_check(case)
    return case.verdict == "inconclusive" and case.turned_uncertain, excess(check) if check else 0.0


def check_in_words(check: Check) -> str:
    parts = [check.detail] if check.detail else []
    if check.distance is not None:
        numbers = {"distance": check.distance, "tolerance": check.tolerance, "noise": check.noise}
        known = (f"{name} {amount(n, check.unit)}" for name, n in numbers.items() if n is not None)
        parts.append(", ".join(known))
    return f"{check.relation}: {'; '.join(parts) or check.verdict}"

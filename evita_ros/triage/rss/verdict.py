"""Who is to blame, and the words that all sentences share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP, VehicleState

Rule: TypeAlias = Literal["lengthwise", "sideways", "right_of_way", "own"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """The first sentence is the verdict. With nobody `blamed` it is unclear, and has no `rule`."""

    sentences: tuple[str, ...]
    blamed: tuple[int, ...] = ()
    rule: Rule | None = None
    dangerous_step: int | None = None
    parties: tuple[int, ...] = ()  # between whom it was judged
    cited: tuple[Finding, ...] = ()  # the other findings that its sentences tell of


def unclear(reason: str, *facts: str, since: int | None = None) -> Verdict:
    return Verdict(
        sentences=(f"Responsibility is unclear: {reason}.", *facts), dangerous_step=since
    )


def guilty(
    users: Sequence[VehicleState], rule: Rule, deed: str, *facts: str, since: int | None = None
) -> Verdict:
    users = sorted(users, key=lambda user: user.id)
    verb = "is" if len(users) == 1 else "are both"
    return Verdict(
        sentences=(f"{listed(map(name, users)).capitalize()} {verb} responsible: {deed}.", *facts),
        blamed=tuple(user.id for user in users),
        rule=rule,
        dangerous_step=since,
    )


def name(user: VehicleState) -> str:
    return f"{user.kind} {user.id}"


def listed(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def told_apart(less: float, more: float, digits: int = 1) -> tuple[str, str]:
    """With another decimal or two, if a sentence would else call a number less than itself."""
    for each in range(digits, digits + 3):
        if (texts := (f"{less:.{each}f}", f"{more:.{each}f}"))[0] != texts[1]:
            return texts
    return f"{less:.{digits}f}", f"{more:.{digits}f}"


def seconds(steps: float) -> str:
    return f"{steps * STEP:.1f} s"

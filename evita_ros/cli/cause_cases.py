"""JUnit cases that lead with root causes: one for each, and then the cases of its signatures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evita_ros.files.junit import Case, Result
from evita_ros.printable import counted

if TYPE_CHECKING:
    from evita_ros.triage.causes.listing import RootCause

_GRAVEST_FIRST: tuple[Result, ...] = ("failure", "error", "skipped", "passed")
_STATES = {"failure": "failing", "error": "not judged", "skipped": "accepted", "passed": "passing"}


def led_by_causes(causes: Sequence["RootCause"], cases: Sequence[Case]) -> list[Case]:
    """A cause has the gravest result of its signatures, so it fails only if one of those does."""
    by_name = {case.name: case for case in cases}
    leading, ordered = [], dict[str, Case]()
    for cause in causes:
        if its := [by_name[name] for name in cause.signatures if name in by_name]:
            its.sort(key=lambda case: _GRAVEST_FIRST.index(case.result))
            leading.append(_case_of(cause, its))
            ordered |= {case.name: case for case in its}
    return [*leading, *(ordered | by_name).values()]


def _case_of(cause: "RootCause", cases: Sequence[Case]) -> Case:
    first = cases[0]
    count = sum(case.result == first.result for case in cases)
    message = (
        f"{cause.title}. {count:,} of its {counted(len(cases), 'group')} {_STATES[first.result]}, "
        f"such as {first.name}: {first.message}"
    )
    lines = [
        first.details,
        f"Needs: {'; '.join(cause.needs)}" if cause.needs else "",
        cause.evidence,
        *(f"{_STATES[case.result]}: {case.name}" for case in cases),
    ]
    return Case(
        f"cause: {cause.id}", first.result, message, "\n".join(filter(None, lines)), "causes"
    )

"""The relation `latency`: a change shows in the answer to the frame that has it.

All other relations start the subject afresh on each side, so a delay would cancel out.
"""

from collections.abc import Sequence

from evita_ros.metamorphic import relations
from evita_ros.metamorphic.differences import Pair
from evita_ros.metamorphic.results import Check, Verdict
from evita_ros.metamorphic.samples import FollowUp, Output
from evita_ros.metamorphic.subjects.calls import Subject, SubjectError
from evita_ros.printable import counted
from evita_ros.suites.suite import Suite
from evita_ros.suites.values import Sensor


def latency_check(
    subject: Subject, pairs: Sequence[Pair], sensor: Sensor, suite: Suite
) -> Check | None:
    """The source, and then at once its follow-up. None if that tells nothing.

    Any move beyond a tolerance will do, so a subject that smooths need not have settled.
    """
    last, allowed = pairs[-1], int(suite.relations["latency"]["frames"])

    def differ(one: Output, other: Output) -> bool:
        pair = Pair(one, other, last.source, FollowUp(last.source))
        return any(
            each.is_exceeded for each in relations.comparisons([pair], sensor, suite, "path")
        )

    if not differ(last.before, last.after):
        return None
    # The source's last frame comes twice, so that nothing but the change is left to arrive.
    sources = [*(pair.source for pair in pairs), last.source]
    try:
        outputs = subject.outputs([*sources, *[last.follow_up.data] * (allowed + 2)])
    except SubjectError:  # a frame that comes twice is our doing
        return None
    old, due, later = outputs[len(pairs)], *outputs[-2:]
    verdict: Verdict = "passed"
    detail = ""
    if not differ(old, due):
        if not (differ(old, later) or differ(old, last.after)):
            return None
        if old.uncertainty <= suite.max_uncertainty < due.uncertainty:
            verdict, detail = "inconclusive", "the subject keeps its answer, but turns uncertain"
        else:
            verdict = "violation"
            detail = (
                f"when the change comes at once, the answer stays the source's for more than "
                f"{counted(allowed, 'frame')}"
                if allowed
                else "when the change comes at once, the subject still answers the frame before"
            )
    return Check(
        relation="latency", verdict=verdict, distance=None, tolerance=allowed, detail=detail
    )

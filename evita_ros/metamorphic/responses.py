"""Which checks of a window could have failed, and whether the subject heeded what it was given."""

import contextlib
import statistics
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from evita_ros.metamorphic import relations
from evita_ros.metamorphic.classes import knows
from evita_ros.metamorphic.differences import Difference, Pair
from evita_ros.metamorphic.fusion.reliance import reliance
from evita_ros.metamorphic.relations import Comparison
from evita_ros.metamorphic.results import Cause, Places, Response
from evita_ros.metamorphic.sameness import layout_of, moves_a_box, places_of
from evita_ros.metamorphic.samples import Matter, Output
from evita_ros.metamorphic.subjects.calls import Subject, SubjectError
from evita_ros.metamorphic.windows import Window
from evita_ros.suites.suite import Suite
from evita_ros.suites.vocabulary import TRANSFORMATIONS

_UNMOVED = "it could not have failed, as the right answer hardly changes"
_BLANK = "it could not have failed, as the subject gives the same answer to a blank input"
_UNJUDGED = "the change that is due could not be judged"


@dataclass
class Memory:
    """What need be asked of a subject only once."""

    blanks: dict[object, Output | None] = field(default_factory=dict)
    """By the shape of a blank frame, its output. None if it fails on that, as it may."""
    used: set[str] = field(default_factory=set)
    """The sensors of a rig that have altered its answer."""


class Responses:
    def __init__(self, window: Window, subject: Subject, suite: Suite, memory: Memory) -> None:
        self._window, self._subject, self._suite, self._memory = window, subject, suite, memory
        self._before: Sequence[Output] = ()
        self._probes: Sequence[Sequence[Pair]] = ()
        self._blank: tuple[object, ...] | None = None
        self._is_constant = self._is_empty = True
        self._demands: list[tuple[str, bool]] = []
        self._answers: set[object] = set()
        self._has_stayed = False

    def begin(self, before: Sequence[Output], probes: Sequence[Sequence[Pair]]) -> None:
        self._probes = probes
        frame, blanks = self._window.blank(), self._memory.blanks
        if (shape := (frame.shape, frame.dtype)) not in blanks:
            blanks[shape] = None
            with contextlib.suppress(SubjectError):
                (blanks[shape],) = self._subject.outputs([frame])
        self._before = before
        self._blank = output.answer if (output := blanks[shape]) else None
        self._note(before)

    def idle(
        self, kind: str, pairs: Sequence[Pair], compared: Sequence[Comparison], path_relation: str
    ) -> dict[tuple[str, int], str]:
        """By relation and frame, those that hold and could not have failed, each with why.

        That is decided by comparing the source's answer in place of the follow-up's.
        """
        sensor, effect = self._window.sensor, TRANSFORMATIONS[kind].effect
        self._note([pair.after for pair in pairs])
        # A mirror changes no speed.
        must_move = effect == "moves" and (sensor, kind) != ("radar", "mirror")
        due = set()
        if must_move or effect == "edits":
            unmoved = [pair._replace(after=pair.before) for pair in pairs]
            stills = list(relations.comparisons(unmoved, sensor, self._suite, path_relation))
            demanding = [one for one in stills if _is_demanding(one)]
            # A mean has a narrower tolerance, but makes no idle frame a test.
            singles = [one for one in stills if one.first == one.last]
            if not singles or any(map(_is_demanding, singles)):
                due = {(one.relation, one.last) for one in demanding}
            self._note_demand(kind, pairs, unmoved, path_relation)
        if must_move:
            self._note_staying(pairs, {index for _, index in due})
        idle = {
            (one.relation, one.last): _UNMOVED if must_move else _BLANK
            for one in compared
            if not one.is_exceeded and (one.relation, one.last) not in due
            if must_move or pairs[one.last].before.answer == self._blank
        }
        is_an_edit = effect == "edits" and TRANSFORMATIONS[kind].is_control
        return idle | _unjudged(compared) if is_an_edit else idle

    def in_sum(self) -> Response:
        uses: dict[str, bool] = {}
        if self._window.sensor == "fusion":
            uses = reliance(self._subject, self._window.frames, self._before, self._memory.used)
            self._memory.used |= {part for part, is_used in uses.items() if is_used}
        return Response(
            self._window.sensor,
            self._is_constant or self._is_empty,
            self._is_empty,
            self._cause(),
            tuple(self._demands),
            tuple(uses.items()),
            self._places(),
        )

    def _places(self) -> Places:
        sensor, frames = self._window.sensor, self._window.frames
        sides = zip(frames, self._before, strict=True)
        layouts = (layout_of(sensor, frame) for frame, output in sides if any(output.answer))
        size = frames[0].shape if sensor == "camera" else ()
        return Places(size, frozenset(self._answers), self._has_stayed, next(layouts, None))

    def _note_staying(self, pairs: Sequence[Pair], due: Container[int]) -> None:
        self._has_stayed |= any(
            index in due or moves_a_box(pair)
            for index, pair in enumerate(pairs)
            if any(pair.before.answer) and places_of(pair.before) == places_of(pair.after)
        )

    def _note(self, outputs: Sequence[Output]) -> None:
        self._is_constant &= all(one.answer == self._blank for one in outputs)
        self._is_empty &= not any(any(one.answer) for one in outputs)
        self._answers.update(filter(None, map(places_of, outputs)))

    def _note_demand(
        self, kind: str, pairs: Sequence[Pair], unmoved: Sequence[Pair], path_relation: str
    ) -> None:
        """Neither doubt nor low confidence is a place to hide, if there is something to see."""
        window, suite = self._window, self._suite
        if self._has_matter():
            confidences = (one.confidence for pair in pairs for one in pair.before.detections or ())
            suite = relations.holding_to(max(confidences, default=1), window.sensor, suite)
        elif any(pair.before.uncertainty > suite.max_uncertainty for pair in pairs):
            return
        given, stills = (
            relations.comparisons(each, window.sensor, suite, path_relation)
            for each in (pairs, unmoved)
        )
        actual = {(one.relation, one.last): one for one in given}
        noises = [
            one
            for probe in self._probes
            for one in relations.comparisons(probe, window.sensor, suite, path_relation)
        ]
        followed = [
            _has_followed(one, still, noises)
            for still in stills
            if _is_demanding(still) and still.first == still.last
            if (one := actual.get((still.relation, still.last)))
        ]
        if followed:
            self._demands.append((kind, 2 * sum(followed) >= len(followed)))

    def _has_matter(self) -> bool:
        return self._window.sensor != "camera" or self._shows("lane") or self._shows("vehicle")

    def _shows(self, what: Matter) -> bool:
        """And the subject is one that should report it."""
        labels = self._subject.labels
        if what == "lane":
            is_meant = any(one.path is not None for one in self._before)
        else:
            is_meant = any(one.detections is not None for one in self._before)
            is_meant &= labels is None or knows(labels, what, by_shape=what == "object")
        return is_meant and self._window.shows(what)

    def _cause(self) -> Cause:
        if self._demands or any(one.detections for one in self._before):
            return "certain"
        if self._is_empty and (self._shows("lane") or self._shows("object")):
            return "certain"
        if self._is_empty and self._shows("vehicle"):
            return "traffic" if self._window.shows("traffic") else "vehicle"
        return "none"


def _unjudged(compared: Sequence[Comparison]) -> dict[tuple[str, int], str]:
    """That the rest of the scene stayed is no pass for a control whose object was not judged."""
    presence = {one.last: one.difference for one in compared if one.relation == "presence"}
    idle = {}
    for one in compared:
        its = presence.get(one.last, Difference(0, "the suite has no `presence`", is_vacuous=True))
        if its.is_vacuous and not (one.is_exceeded or one.difference.is_vacuous):
            idle[one.relation, one.last] = f"{_UNJUDGED}, as {its.detail}"
    return idle


def _has_followed(given: Comparison, unmoved: Comparison, noises: Sequence[Comparison]) -> bool:
    """Roughly will do. But one that moves as far with no real change is right only by chance."""
    due = unmoved.difference.distance
    alike = "velocity" if given.relation == "presence" else given.relation
    distances = [one.difference.distance for one in noises if one.relation == alike]
    if distances and 2 * statistics.median_high(distances) > due:
        return False
    return not given.is_exceeded or 2 * given.difference.distance < due


def _is_demanding(unmoved: Comparison) -> bool:
    """Nearer than that, one answer would be within the tolerance of both right ones."""
    return unmoved.difference.distance > 2 * unmoved.tolerance

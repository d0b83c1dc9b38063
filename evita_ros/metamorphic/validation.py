"""Algorithm 2: run the subject on a source and on its follow-ups, and judge each pair."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from evita_ros.metamorphic import relations
from evita_ros.metamorphic.conditions import conditions_after
from evita_ros.metamorphic.differences import Pair
from evita_ros.metamorphic.folder import FOLLOW_UPS
from evita_ros.metamorphic.generation import Generated, generate, is_promising
from evita_ros.metamorphic.latency import latency_check
from evita_ros.metamorphic.parameters import id_of, ruled_out, seed_for
from evita_ros.metamorphic.report.pairs import draw_pair
from evita_ros.metamorphic.responses import Memory, Responses
from evita_ros.metamorphic.results import (
    PICTURE_EDITION,
    Case,
    Check,
    Event,
    Omission,
    Rejection,
    Trial,
    verdict_of,
)
from evita_ros.metamorphic.samples import Detection, FollowUp, Frame, Output, Source
from evita_ros.metamorphic.saved import SavedCases, digest_of, file_of, name_for
from evita_ros.metamorphic.subjects.calls import Subject, SubjectError
from evita_ros.metamorphic.windows import window_of
from evita_ros.suites.suite import Suite, Transformation
from evita_ros.suites.values import Conditions
from evita_ros.suites.vocabulary import TRANSFORMATIONS


@dataclass(frozen=True)
class Validator:
    """What is the same for all sources of one sensor."""

    suite: Suite
    subject: Subject
    saved: SavedCases
    seed: int
    memory: Memory = field(default_factory=Memory)


class WindowTest:
    """`declared` overrules what is measured."""

    def __init__(
        self, validator: Validator, source: Source, frames: Sequence[Frame], declared: Conditions
    ) -> None:
        self._validator, self._source, self._frames, self._declared = (
            validator,
            source,
            frames,
            declared,
        )
        self._suite = validator.suite
        self._window = window_of(source.sensor, frames)
        self._before: Sequence[Output] = ()
        self._probes: Sequence[Sequence[Pair]] = ()
        self._responses = Responses(self._window, validator.subject, self._suite, validator.memory)
        self._awaits_latency = "latency" in self._suite.relations

    def events(self, draws: Sequence[tuple[Transformation, int]]) -> Iterator[Event]:
        """`draws` are transformations, each with the number of its draw."""
        window, subject = self._window, self._validator.subject
        is_declared_a_road = "drivable_area_type" in self._declared
        if window.sensor == "camera" and not (is_declared_a_road or window.shows("road")):
            yield self._omission("no_road", "it shows no road")
            return
        known = [{**window.measured(data), **self._declared} for data in window.frames]
        for status, _, reason in map(self._suite.odd.judge, known):
            if status != "inside":
                yield self._omission(status, reason)
                return
        try:
            self._before = subject.outputs(window.frames)
            self._probes = [
                self._pairs(subject.outputs(probe), [FollowUp(data) for data in probe])
                for probe in window.probes()
            ]
        except SubjectError as error:
            yield self._omission("error", str(error))
            return
        worst = sorted(self._floor("path"), key=lambda one: one.difference.distance)
        yield from {(one.relation, one.last): one.noise for one in worst}.values()
        self._responses.begin(self._before, self._probes)
        for transformation, draw in draws:
            if self._suits_the_subject(transformation):
                yield from self._events_of(transformation, draw, known[0])
        yield self._responses.in_sum()

    def _suits_the_subject(self, transformation: Transformation) -> bool:
        needs = TRANSFORMATIONS[transformation.kind].needs
        if not needs or self._source.sensor != "camera":
            return True
        return any(getattr(output, needs) is not None for output in self._before)

    def _events_of(
        self, transformation: Transformation, draw: int, conditions: Conditions
    ) -> Iterator[Event]:
        suite, saved = self._suite, self._validator.saved
        place = (self._source.name, self._frames[0].number, transformation.name, draw)
        seed = seed_for(self._validator.seed, *place)
        # What was measured is left out, so that a case outlives a change to the measuring.
        recipe = (transformation.kind, transformation.parameters, transformation.gives, seed)
        domain = (suite.odd.allowed, self._declared)
        has_pictures = self._source.sensor == "camera" or "camera" in self._source.parts
        is_drawn = has_pictures and transformation.kind != "diffusion"
        edition = (PICTURE_EDITION,) if is_drawn else ()
        name = name_for("-".join(map(str, place[:3])), self._digest, *recipe, *domain, *edition)
        reused = saved.load(name)
        if reused:
            expected = conditions_after(conditions, transformation, reused.parameters)
            reused = reused if is_promising(expected, transformation, suite.odd) else None
        generated = reused or generate(self._window, conditions, transformation, suite, seed)
        if generated.follow_ups and not reused:
            saved.save(name, generated)
        yield from (Rejection(transformation.name, reason) for reason in generated.rejections)
        if generated.follow_ups:
            for event in self._judged(transformation, generated, name):
                yield event._replace(is_reused=bool(reused)) if isinstance(event, Trial) else event
        elif parameter := ruled_out(transformation, suite.odd):
            reason = f"the suite's range of {parameter} has nothing in common with the ODD"
            yield self._omission("exhausted", reason, transformation)
        else:
            reason = f"every attempt was rejected, the last as {generated.rejections[-1]}"
            yield self._omission("exhausted", reason, transformation)

    def _judged(
        self, transformation: Transformation, generated: Generated, name: str
    ) -> Iterator[Trial | Omission]:
        sensor, suite = self._source.sensor, self._suite
        trial = functools.partial(self._trial, transformation, generated, name)
        try:
            after = self._validator.subject.outputs(each.data for each in generated.follow_ups)
        except SubjectError as error:
            failed = {
                "verdict": "violation",
                "distance": None,
                "tolerance": 0,
                "detail": str(error),
            }
            yield trial(error.index, None, [Check.model_validate({"relation": "output", **failed})])
            return
        pairs = self._pairs(after, generated.follow_ups)
        path_relation = "mirrored_path" if transformation.kind == "mirror" else "path"
        compared = list(relations.comparisons(pairs, sensor, suite, path_relation))
        is_tail = self._source.is_stream and "temporal" in suite.relations
        if not (compared or (is_tail and len(pairs) < suite.relations["temporal"]["window"])):
            given = ", ".join(key for key, value in after[0] if isinstance(value, tuple))
            reason = f"no relation of the suite judges what the subject gives: {given or 'nothing'}"
            reason += (
                "; a mirror needs mirrored_path"
                if path_relation != "path" and "path" in given
                else ""
            )
            yield self._omission("error", reason, transformation)
        # Noise is no excuse for another answer to the very same input.
        is_identity, is_weakened = transformation.kind == "identity", pairs[0].follow_up.is_weakened
        floor = [] if is_identity else self._floor(path_relation, is_weakened)
        idle = self._responses.idle(transformation.kind, pairs, compared, path_relation)
        for index in sorted({one.last for one in compared}):
            its = relations.telling([one for one in compared if one.last == index], idle)
            checks = [
                relations.check(
                    one, floor, pairs, sensor, suite, idle.get((one.relation, index), "")
                )
                for one in its
            ]
            if index == len(pairs) - 1:
                checks += self._latency(transformation, pairs)
            at_fault = [each.detection for one in its for each in one.difference.unmatched]
            yield trial(index, after[index], checks, at_fault)

    def _latency(self, transformation: Transformation, pairs: Sequence[Pair]) -> list[Check]:
        """Once for a window, at the first change that changes the subject's answer."""
        if not self._awaits_latency or TRANSFORMATIONS[transformation.kind].effect == "none":
            return []
        check = latency_check(self._validator.subject, pairs, self._source.sensor, self._suite)
        self._awaits_latency = check is None
        return [check] if check else []

    def _trial(
        self,
        transformation: Transformation,
        generated: Generated,
        name: str,
        index: int,
        after: Output | None,
        checks: Sequence[Check],
        at_fault: Sequence[Detection] = (),
    ) -> Trial:
        source, frame, before = self._source, self._frames[index], self._before[index]
        follow_up, gate = generated.follow_ups[index], self._suite.max_uncertainty
        case = Case(
            id=id_of(
                self._digest, index, transformation.kind, generated.parameters, generated.seed
            ),
            source=source.name,
            sensor=source.sensor,
            frame=frame.number if source.is_stream else None,
            transformation=transformation.name,
            kind=transformation.kind,
            parameters=generated.parameters,
            seed=generated.seed,
            verdict=verdict_of(checks),
            checks=tuple(checks),
            turned_uncertain=after is not None and before.uncertainty <= gate < after.uncertainty,
            before=before,
            after=after,
            follow_up=f"{FOLLOW_UPS}/{name}/{file_of(index, follow_up.data)}",
        )
        return Trial(
            case, lambda: draw_pair(source.sensor, frame.data, follow_up, before, after, at_fault)
        )

    @functools.cached_property
    def _digest(self) -> str:
        return digest_of(self._window.frames)

    def _pairs(self, after: Sequence[Output], follow_ups: Sequence[FollowUp]) -> list[Pair]:
        sides = zip(self._before, after, self._window.frames, follow_ups, strict=True)
        return [Pair(*each, self._validator.subject.labels) for each in sides]

    def _floor(self, path_relation: str, is_weakened: bool = False) -> list[relations.Comparison]:
        compare = functools.partial(relations.comparisons, suite=self._suite)
        probes = (
            [p._replace(follow_up=replace(p.follow_up, is_weakened=is_weakened)) for p in pairs]
            for pairs in self._probes
        )
        return [
            one
            for pairs in probes
            for one in compare(pairs, self._source.sensor, path_relation=path_relation)
        ]

    def _omission(
        self,
        kind: Literal["outside", "unknown", "no_road", "exhausted", "error"],
        reason: str,
        transformation: Transformation | None = None,
    ) -> Omission:
        return Omission(
            source=self._source.name,
            kind=kind,
            reason=reason,
            transformation=transformation.name if transformation else None,
            frame=self._frames[0].number if self._source.is_stream else None,
        )

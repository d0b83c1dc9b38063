"""Reads the numbers back out of an explanation, and holds them against the trace.

PYTHONPATH=test python -m triage.claims FOLDER...   # every finding whose run is stored

It shares no code with the explanations, and knows only their words.
"""

import math
import re
import sys
from collections import Counter
from pathlib import Path

from evita_ros.core.geometry import box_distance
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.results.store import open_store
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings

_WORDS = {
    "WHO": r"(?i:vehicle|truck|bus|motorcycle|bicycle|pedestrian|obstacle) (\d+)",
    "NUM": r"(\d+\.\d+)",
    "ASKEW": r"(?: \(\S+ m/s along the way\))?",
}
_ROUNDING = 0.0501
_CLAIMS = []


def _pattern(text):
    return re.compile(re.sub("|".join(_WORDS), lambda word: _WORDS[word[0]], text))


def claim(text):
    """The method gets the numbers of each match, and says whether the trace bears them out."""

    def register(method):
        _CLAIMS.append((_pattern(text), method))
        return method

    return register


_MOMENT = _pattern(r"(?:^At|dangerous (?:already )?at|1\.5 s at| s, at|warning: at) NUM s")
_EARLIER, _SPEED = _pattern("NUM s earlier"), _pattern("NUM m/s(?!²)")


class Reader:
    """`now` is the step that the text last named. `checked` counts the claims by their kind."""

    def __init__(self, trace, outcome, finding, told):
        self.frames = {frame.step: frame.everyone for frame in trace.frames}
        self.outcome, self.finding, self.told = outcome, finding, told
        self.now, self.own, self.checked = finding.step, finding.vehicles[0], Counter()

    def untruths(self):
        texts = self.finding.detail, *self.told.responsibility, *self.told.closeness
        for sentence in (part for text in texts for part in re.split(r"(?<=\.) ", text)):
            if moment := _MOMENT.search(sentence):
                self.now = _step(float(moment[1]))
            elif earlier := _EARLIER.search(sentence):
                self.now = self.finding.step - _step(float(earlier[1]))
            unread = {speed.start() for speed in _SPEED.finditer(sentence)}
            for pattern, holds in _CLAIMS:
                for match in pattern.finditer(sentence):
                    numbers = [float(number) for number in match.groups() if number]
                    unread -= {match.start(k + 1) for k in range(pattern.groups)}
                    self.checked[holds.__name__] += 1
                    if not holds(self, *numbers):
                        yield f"{holds.__name__}: {sentence}"
            if unread or "km/h" in sentence:
                yield f"a speed that was not checked: {sentence}"

    def state(self, user, step=None):
        return self.frames[self.now if step is None else step][int(user)]

    def drove(self, user, speed, step=None):
        return abs(abs(self.state(user, step).speed) - speed) < _ROUNDING

    @claim("WHO at NUM m/s")
    def speed(self, user, speed):
        return self.drove(user, speed)

    @claim(r"WHO at \S+ m/s \(NUM m/s along the way\)")
    def part_of_a_speed(self, user, along):
        return along < abs(self.state(user).speed)

    @claim("(?:at red, at|^Drove at|the road at|emergency stop at) NUM m/s")
    def speed_at_the_finding(self, speed):
        return self.drove(self.own, speed, self.finding.step)

    @claim("Drove at NUM m/s where the limit is NUM m/s")
    def speeding(self, speed, limit):
        return speed > limit

    @claim("never under NUM m/s")
    def least_speed(self, speed):
        steps = (step for step, scene in self.frames.items() if self.own in scene)
        was_reached = any(self.drove(self.own, speed, step) for step in steps if step <= self.now)
        return was_reached and self.state(self.own).speed > speed - _ROUNDING

    @claim("at NUM m/s² for the last NUM s, from NUM to NUM m/s")
    def harshness(self, rate, time, start, end):
        then = self.now - _step(time)
        change = abs(self.state(self.own).speed - self.state(self.own, then).speed)
        are_its = self.drove(self.own, start, then) and self.drove(self.own, end)
        return are_its and abs(change / time - rate) < _ROUNDING

    @claim("^WHO at NUM m/s hit .* at NUM m/s")
    def the_faster_hits(self, _, speed, its_speed):
        return speed >= its_speed

    @claim("degrees and a relative NUM m/s")
    def impact(self, speed):
        return abs(self.finding.impact.speed - speed) < _ROUNDING

    @claim("^WHO .*went from NUM to NUM m/s by NUM s")
    def course(self, user, start, end, time):
        since = self.told.dangerous_step
        return self.drove(user, start, since) and self.drove(user, end, _step(time))

    @claim("^WHO .*still drove at NUM m/s at NUM s")
    def steady_course(self, user, speed, time):
        return self.course(user, speed, speed, time)

    @claim(r"^WHO .*(?:went from \S+ to|still drove at) NUM m/s along the way (?:by|at) NUM s")
    def course_at_an_angle(self, user, end, time):
        return end < abs(self.state(user, _step(time)).speed) + _ROUNDING

    @claim(r"NUM m/s[ a-z]+\S+ s, when at most NUM m/s was proper")
    def too_fast(self, speed, limit):
        return speed > limit

    @claim(r"NUM m/s[ a-z]+\S+ s, when NUM m/s would have done")
    def slow_enough(self, speed, limit):
        return speed <= limit

    @claim("^WHO stood.$")
    def standing(self, user):
        steps = range(self.told.dangerous_step, self.finding.step + 1)
        return all(abs(self.state(user, step).speed) < STANDING for step in steps)

    @claim("^WHO (?:had to end its sideways motion of|came backwards, at up to) NUM m/s")
    def sideways_or_backwards(self, user, speed):
        steps = range(self.told.dangerous_step - 1, self.finding.step + 30)
        scenes = (self.frames.get(step, {}) for step in steps)
        return any(speed < abs(one[user].speed) + _ROUNDING for one in scenes if user in one)

    @claim("within NUM m, but came NUM m nearer")
    def drift(self, allowed, way):
        return way > allowed

    @claim(r"NUM m(?:(?! m[ ,]).)*, (?:where NUM m was safe|and needed NUM m to stop)")
    def too_short(self, gap, needed):
        return gap < needed

    @claim(r"WHO at \S+ m/sASKEW was NUM m behind WHO")
    def gap(self, user, gap, other, aside=0.0):
        """A gap is measured along the lane, which may bend, between outlines as they are turned."""
        true = box_distance(self.state(user).box, self.state(other).box)
        return gap < 1.1 * true + 0.5 and true < 1.1 * math.hypot(gap, aside) + 1.5

    @claim(r"WHO at \S+ m/s was NUM m ahead of WHO .*sideways gap (?:was|fell under the safe) NUM")
    def gap_across_lanes(self, user, gap, other, aside):
        return self.gap(user, gap, other, aside)

    @claim("WHO and WHO were NUM m apart at a relative NUM m/s")
    def closeness(self, user, other, gap, speed):
        one, two = self.state(user), self.state(other)
        true = box_distance(one.box, two.box), math.dist(one.velocity, two.velocity)
        return abs(true[0] - gap) < _ROUNDING and abs(true[1] - speed) < _ROUNDING

    @claim("with the two NUM m apart at a relative NUM m/s")
    def closeness_before_impact(self, gap, speed):
        return self.closeness(*self.finding.vehicles, gap, speed)

    @claim("under NUM s at NUM s, NUM s before the impact: it was NUM s")
    def warning(self, limit, time, lead, then):
        return then < limit and _step(time + lead) == self.finding.step

    @claim("dangerous for NUM s before the impact")
    def duration(self, time):
        return self.told.dangerous_step + _step(time) == self.finding.step

    @claim("dangerous (?:already )?at NUM s")
    def onset(self, time):
        return _step(time) == self.told.dangerous_step

    @claim("WHO ran a red light at NUM s")
    def red_light(self, user, time):
        """No finding has another time for it."""
        found = (one for one in self.outcome.findings if one.kind == "red_light")
        lags = (one.step - _step(time) for one in found if one.vehicles == (user,))
        return all(lag == 0 or abs(lag) > 20 for lag in lags)


def _step(time):
    return round(time / STEP)


def untruths(road, trace, outcome, checked):
    """Of all findings of a run. It adds the claims that it held against the trace to `checked`."""
    for finding in outcome.findings:
        told = explain(road, trace, outcome, finding, RssSettings())
        reader = Reader(trace, outcome, finding, told)
        yield from (f"{finding.kind} at {finding.step}: {text}" for text in reader.untruths())
        checked.update(reader.checked)


def main(*folders):
    checked, findings, untrue = Counter(), 0, 0
    for folder in folders:
        with open_store(Path(folder)) as store:
            for entry in store.entries(only_findings=True):
                first = entry.outcome.findings[0]
                if run := store.stored_run(entry.scenario, first, entry.source):
                    findings += len(run.outcome.findings)
                    for text in untruths(*run, checked):
                        untrue += 1
                        print(f"{folder} {entry.scenario}: {text}")
    print(f"{untrue} of {checked.total()} claims are untrue, in {findings} findings")


if __name__ == "__main__":
    main(*sys.argv[1:])

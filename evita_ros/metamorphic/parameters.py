"""The first step of Algorithm 1: draw a transformation's parameters within the ODD."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence

from evita_ros.suites.odd import Odd
from evita_ros.suites.suite import Transformation
from evita_ros.suites.values import Span, Value
from evita_ros.suites.vocabulary import TRANSFORMATIONS, Quantity

_ALWAYS_ALIKE = ("identity", "mirror")


def seed_for(*parts: object) -> int:
    """So that a case does not depend on which others are run."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:4])


def id_of(*inputs: object) -> str:
    """Of plain data. Sets count in no order."""
    text = json.dumps(inputs, sort_keys=True, default=sorted)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def ruled_out(transformation: Transformation, odd: Odd) -> str | None:
    """A parameter whose range has nothing in common with the ODD."""
    ranges = transformation.parameters.items()
    return next((n for n, at in ranges if not isinstance(at, str) and not odd.within(n, at)), None)


def candidates(
    transformation: Transformation, odd: Odd, seed: int, attempts: int
) -> Iterator[tuple[dict[str, float | str], int]]:
    """The parameters and the seed of each attempt; none if one is `ruled_out`."""
    if ruled_out(transformation, odd):
        return
    terms = TRANSFORMATIONS[transformation.kind].parameters
    for attempt in range(1 if transformation.kind in _ALWAYS_ALIKE else attempts):
        its_seed = seed_for(seed, attempt)
        chance, drawn = random.Random(its_seed), dict[str, float | str]()
        for name, given in sorted(transformation.parameters.items()):
            value = given if isinstance(given, str) else _one_of(odd.within(name, given), chance)
            is_whole = isinstance(term := terms[name], Quantity) and term.is_whole
            drawn[name] = float(round(float(value))) if is_whole else value
        yield drawn, its_seed


def _one_of(parts: Sequence[Value], chance: random.Random) -> float | str:
    if isinstance(parts[0], frozenset):
        return chance.choice(sorted(parts[0]))
    spans = [part for part in parts if isinstance(part, Span)]
    widths = [high - low for low, high in spans]
    low, high = chance.choices(spans, widths if any(widths) else None)[0]
    # Three digits can be typed into a suite again.
    return float(min(max(float(f"{chance.uniform(low, high):.3g}"), low), high))

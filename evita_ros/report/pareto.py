"""The scenarios that no other beats in all three of the search's objectives."""

from collections.abc import Sequence
from dataclasses import dataclass

from evita_ros.report.charts import Plot, plot
from evita_ros.report.survey import Scored

_DOT_SPACING = 4  # pixels


@dataclass(frozen=True, slots=True)
class ParetoChart:
    """`cloud` is a path with a dot wherever any scenario lies."""

    plot: Plot
    front: list[Scored]
    cloud: str


def pareto_front(scored: Sequence[Scored]) -> list[Scored]:
    """Of equals, the earliest. Those with the fewest vehicles come first."""
    front: list[Scored] = []
    # In this order, whatever beats a scenario comes before it.
    for one in sorted(scored, key=lambda s: (s.fitness[2], -s.fitness[0], -s.fitness[1])):
        interactions, diversity, _ = one.fitness
        if not any(
            other.fitness.interactions >= interactions and other.fitness.diversity >= diversity
            for other in front
        ):
            front.append(one)
    return front


def pareto_chart(scored: Sequence[Scored]) -> ParetoChart | None:
    if not scored:
        return None
    scores = [one.fitness for one in scored]
    area = plot(
        ("interactions", max(score.interactions for score in scores)),
        ("diversity", max(score.diversity for score in scores)),
        height=380,
    )
    pixels = ((area.x.at(score.interactions), area.y.at(score.diversity)) for score in scores)
    dots = {(x // _DOT_SPACING, y // _DOT_SPACING): f"M{x} {y}h0" for x, y in pixels}
    return ParetoChart(area, pareto_front(scored), "".join(dots.values()))

"""The numbers behind the charts and maps."""

import json
from itertools import accumulate

import shapely
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core.junctions import with_junctions
from evita_ros.report import roads
from evita_ros.report.bridges import bridges_of
from evita_ros.report.charts import plot
from evita_ros.report.impacts import class_in_words
from evita_ros.report.packing import packed
from evita_ros.report.pareto import pareto_front
from evita_ros.report.survey import Scored
from evita_ros.search.contract import Fitness
from search.test_bridges import crossing
from support import make_road, straight_road

small = st.integers(0, 4)


@given(st.lists(st.builds(Fitness, small, small, small), max_size=25))
def test_the_front_is_all_that_nothing_beats(scores):
    def beats(one, other):
        return one != other and one[0] >= other[0] and one[1] >= other[1] and one[2] <= other[2]

    front = pareto_front([Scored(k, score, False) for k, score in enumerate(scores)])
    unbeaten = {one for one in scores if not any(beats(other, one) for other in scores)}
    assert sorted(one.fitness for one in front) == sorted(unbeaten)


@given(st.floats(0, 1e7))
def test_an_axis_holds_its_values_with_few_ticks(largest):
    axis = plot(("x", largest), ("y", 1)).x
    assert axis.start <= axis.at(largest) <= axis.end
    assert 2 <= len(axis.ticks) <= 6


@given(st.lists(st.floats(-1e7, 1e7), min_size=1))
def test_packing_keeps_centimetres_and_does_not_drift(values):
    unpacked = accumulate(packed([[value] for value in values]))
    assert all(abs(a / 100 - b) < 0.0051 for a, b in zip(unpacked, values, strict=True))


def test_a_class_is_worded_by_its_bins():
    assert class_in_words(("BL", 2, 9)).replace("\N{EN DASH}", "-") == (
        "back left, 5.6-8.3 m/s, 162-180°"
    )
    assert "over 27.8 m/s" in class_in_words(("FC", 10, 0))


def test_of_a_huge_map_the_lanes_near_the_failures_are_kept(monkeypatch):
    monkeypatch.setattr(roads, "MOST_LANES", 2)
    road_table = roads.RoadTable([(790.0, 0.0)])
    road_table.index_of(straight_road(lanes=1, length=1000.0, sections=10))
    assert [lane["left"][0] / 100 for lane in json.loads(road_table.maps[0])["lanes"]] == [700, 800]


def test_a_bridge_is_one_deck_over_the_road_below():
    road = make_road(*with_junctions(crossing(8.0), []).values())
    (bridge,) = bridges_of(road, list(road.lanes.values()))
    (outline,) = bridge.outlines
    assert 0 < bridge.underside < 8
    assert shapely.contains_xy(shapely.Polygon(outline), [0, 5], [0, 0]).tolist() == [True, False]

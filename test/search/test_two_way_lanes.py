from evita_ros.config.settings import Settings
from evita_ros.maps.reading import read_map
from evita_ros.search.validity import Rule, Validator
from maps.samples import document, lanelet, written
from support import make_task


def test_no_two_cars_take_one_lane_in_opposite_directions(tmp_path):
    both_ways = lanelet(1, 0, 400, after="<userBidirectional>vehicle</userBidirectional>")
    validator = Validator(read_map(written(tmp_path / "a.xml", document(both_ways))), Settings())
    east, west = (make_task(lane, 10, 5, goal=(lane, 390)) for lane in (1, 2))
    assert validator.fault(west, []) is None
    assert validator.fault(make_task(1, 100, 5, goal=(1, 390)), [east]) is None
    assert validator.fault(west, [east]) == Rule.HEAD_ON

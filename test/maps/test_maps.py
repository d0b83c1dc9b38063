import pytest

from evita_ros.errors import InputError
from evita_ros.maps.reading import bundled_maps, find_map, read_map
from maps.samples import document, lanelet, sign, written


@pytest.fixture
def road_of(tmp_path):
    return lambda *elements: read_map(written(tmp_path / "map.xml", document(*elements)))


def test_a_file_wins_over_the_bundled_map_of_its_name(tmp_path):
    assert find_map("merge", tmp_path) == bundled_maps()["merge"]
    assert find_map("merge", written(tmp_path / "merge", "").parent) == tmp_path / "merge"


def test_a_link_counts_from_either_end_if_the_lanelets_meet(road_of):
    road = road_of(
        lanelet(1, 0, 50, links='<successor ref="3"/>'),
        lanelet(2, 50, 90, links='<predecessor ref="1"/>'),
        lanelet(3, 60, 90, y=20),
    )
    assert road.lanes[1].successors == (2,)


def test_links_to_absent_elements_and_a_sign_of_no_lanelet_do_no_harm(road_of):
    links = '<predecessor ref="77"/><successor ref="78"/><adjacentLeft ref="79" drivingDir="same"/>'
    signs = '<trafficSignRef ref="5"/><trafficSignRef ref="80"/>'
    road = road_of(lanelet(1, links=links, after=signs), sign(5, 274, 13.5), sign(6, 274, 5))
    lane = road.lanes[1]
    assert (lane.successors, lane.left, lane.speed_limit) == ((), None, 13.5)


def test_faulty_recorded_cars_and_planning_problems_are_not_looked_at(road_of):
    road = road_of(lanelet(1), '<dynamicObstacle id="8"/>', '<planningProblem id="9"/>')
    assert road.lanes[1].length == 200


@pytest.mark.parametrize(
    ("marking", "direction", "kind", "left"),
    [
        ("dashed", "same", "urban", 2),
        ("solid", "same", "urban", None),
        ("dashed", "opposite", "urban", None),
        ("dashed", "same", "sidewalk", None),
    ],
)
def test_lane_changes_cross_only_open_lines_to_a_car_lane(road_of, marking, direction, kind, left):
    link = f'<adjacentLeft ref="2" drivingDir="{direction}"/>'
    road = road_of(lanelet(1, links=link, marking=marking), lanelet(2, y=3.5, kind=kind))
    assert road.lanes[1].left == left


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "gb2312"])
def test_any_declared_encoding_is_read(tmp_path, encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    path = tmp_path / "ROAD.XML"
    path.write_bytes((declaration + document(lanelet(1), author="Noé")).encode(encoding))
    assert read_map(path).lanes[1].length == 200


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", "<OpenDRIVE/>", "its root element is <OpenDRIVE>"),
        ("a.xml", document(lanelet(1)).replace("2020a", "2017a"), "commonRoadVersion is 2017a"),
        ("a.xml", document('<lanelet id="1"/>'), "a damaged CommonRoad file"),
        ("a.xml", document(lanelet(1, last="nan")), "not finite"),
        ("a.xml", document(lanelet(1, kind="sidewalk")), "no lanelet for cars"),
        ("a.xml", document(lanelet(1), lanelet(1, y=9)), "2 lanelets have the id 1"),
        ("a.pb", "\n", "save it as XML"),
    ],
    ids=["other format", "version", "hollow", "nan", "no lane", "id twice", "protobuf"],
)
def test_an_unusable_map_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_map(written(tmp_path / name, text))


@pytest.mark.parametrize("content", ["", "not a map"])
@pytest.mark.parametrize("name", ["base_map.bin", "BASE_MAP.TXT"])
def test_a_faulty_apollo_map_is_bad_input_as_a_file_or_a_folder(tmp_path, name, content):
    path = written(tmp_path / name, content)
    assert find_map(tmp_path) == path
    for given in (path, tmp_path):
        with pytest.raises(InputError, match=f"{name}: "):
            read_map(given)


def test_a_folder_that_is_no_map_does_not_hide_the_bundled_one(tmp_path):
    (tmp_path / "town").mkdir()
    assert find_map("town", tmp_path) == bundled_maps()["town"]
    with pytest.raises(InputError, match=r"is a folder with no base_map\.bin"):
        find_map(tmp_path / "town")

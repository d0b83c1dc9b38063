"""The real maps, as we read them and as their formats' own readers do."""

import pytest

from peers.survey import NoAnswerError, differences

AGREEING = [
    "lanelet2/urban-1_lanelets_utm.osm",
    "autoware/left_hand_lanelet2_map.osm",
    "commonroad/paper/CHN_Cho-2_2_I-1-1.cr.xml",
    "commonroad/paper/DEU_Cologne-79_2_I-1.cr.xml",
    "commonroad/paper/USA_US101-23_1_T-1.xml",
    "commonroad/other/DEU_A9-3_1_T-1.xml",
    "commonroad/other/USA_Peach-4_8_T-1.xml",
    "apollo/maps/apollo_hdmap_test/base_map.bin",
    "apollo/maps/borregas_ave/base_map.bin",
    "apollo/maps/cube_town/base_map.bin",
]
DIFFERING = {
    # The lanelet names an absent sign, and we lend it that of its approach.
    "commonroad/other/DEU_AachenBendplatz-1.xml": {"stops": ([], [("0", "stop_sign", "28")])},
    # These ends are over 3 m apart.
    "apollo/maps/apollo_kml/base_map.bin": {"links": ([("l133", "l141"), ("l40", "l45")], [])},
}


@pytest.mark.parametrize("name", [*AGREEING, *DIFFERING])
def test_we_differ_only_where_we_mean_to(real_data, name):
    if name.endswith(".osm"):
        pytest.importorskip("lanelet2")
    try:
        assert differences(real_data / name) == DIFFERING.get(name, {})
    except NoAnswerError as error:
        if not name.startswith("apollo"):
            raise
        pytest.skip(str(error))

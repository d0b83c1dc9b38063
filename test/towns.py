"""The real maps with junctions, and the bundled town, each read once."""

import functools

from evita_ros.maps.reading import bundled_maps, read_map_file

APOLLO_MAPS = [
    f"apollo/maps/{name}"
    for name in (
        "apollo_hdmap_test",
        "apollo_kml",
        "borregas_ave",
        "borregas_ave_doppeltest",
        "cube_town",
        "demo",
        "san_francisco",
        "single_lane_road",
    )
]
COMMONROAD_MAPS = [
    f"commonroad/{name}.xml"
    for name in (
        "paper/CHN_Cho-2_2_I-1-1.cr",
        "paper/DEU_Cologne-79_2_I-1.cr",
        "paper/USA_US101-9_1_T-1",
        "paper/USA_US101-15_2_T-1",
        "paper/USA_US101-23_1_T-1",
        "other/ARG_Carcarana-4_5_T-1",
        "other/DEU_A9-3_1_T-1",
        "other/DEU_AachenBendplatz-1",
        "other/USA_Peach-4_8_T-1",
        "other/USA_US101-3_3_T-1",
        "other/ZAM_Over-1_1",
        "other/ZAM_Tjunction-1_42_T-1",
    )
]
BORREGAS, SAN_FRANCISCO = "apollo/maps/borregas_ave", "apollo/maps/san_francisco"
PEACH = "commonroad/other/USA_Peach-4_8_T-1.xml"
AACHEN = "commonroad/other/DEU_AachenBendplatz-1.xml"
APOLLO_TOWN = bundled_maps()["town"].parent
"""The town in Apollo's format, which names its elements."""

map_file = functools.cache(read_map_file)


def town():
    return map_file(APOLLO_TOWN).road


def road_at(request, name):
    """`name` is "town", or a path in the real data."""
    return town() if name == "town" else map_file(request.getfixturevalue("real_data") / name).road

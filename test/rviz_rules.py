"""What rviz2 demands of a marker, from its manual ("Marker: Display types") and its source.

The files named are in rviz_default_plugins/src/rviz_default_plugins/displays/marker, as of Jazzy.
"""

import math

import numpy as np

FARTHEST = 16384  # m; beyond it, float32 is coarser than a millimetre


def xyz(value):
    return [value.x, value.y, value.z]


def check_markers(array, fixed_frame):
    # marker_common.cpp: the same ns and id twice is an error, whatever the action.
    keys = [(marker.ns, marker.id) for marker in array.markers]
    assert len(set(keys)) == len(keys)
    clear, *markers = array.markers
    # marker_common.cpp: with an ns, DELETEALL clears only that one.
    assert (clear.action, clear.ns) == (clear.DELETEALL, "")
    for marker in markers:
        assert (marker.action, marker.header.frame_id) == (marker.ADD, fixed_frame)
        _check_numbers(marker)
        _check_type(marker)


def _check_numbers(marker):
    turn = marker.pose.orientation
    assert math.isclose(math.hypot(*xyz(turn), turn.w), 1)
    # marker_common.cpp refuses NaN and infinity, and both fail this comparison.
    places = np.array([xyz(each) for each in (marker.pose.position, marker.scale, *marker.points)])
    assert (np.abs(places) < FARTHEST).all()
    assert len(marker.colors) in (0, len(marker.points))
    colours = np.array([[c.r, c.g, c.b, c.a] for c in (marker.color, *marker.colors)])
    assert ((colours >= 0) & (colours <= 1)).all()
    assert (colours[:, 3] > 0).all()  # or it is invisible
    assert bool(marker.text) == (marker.type == marker.TEXT_VIEW_FACING)


def _check_type(marker):
    count, scale = len(marker.points), xyz(marker.scale)
    if marker.type in (marker.CUBE, marker.SPHERE, marker.CYLINDER):
        assert min(scale) > 0  # shape_marker.cpp
        assert count == 0
    elif marker.type == marker.SPHERE_LIST:
        assert min(*scale, count) > 0
    elif marker.type == marker.LINE_LIST:
        assert min(scale[0], count) > 0  # scale.x is the width
        assert count % 2 == 0  # line_list_marker.cpp
    elif marker.type == marker.TRIANGLE_LIST:
        assert scale == [1, 1, 1]  # triangle_list_marker.cpp scales the points by it
        assert count > 0
        assert count % 3 == 0
    else:
        assert marker.type == marker.TEXT_VIEW_FACING
        assert 0 < scale[0] < scale[2]  # text_view_facing_marker.cpp: a space, and the height
        assert marker.text.isascii()

import numpy as np
import pytest

from evita_ros.metamorphic.ranging.changes import change
from evita_ros.metamorphic.ranging.preservation import checked
from evita_ros.metamorphic.samples import FollowUp, RejectedError
from evita_ros.suites.vocabulary import TRANSFORMATIONS
from metamorphic.sensor_samples import lidar_scan, radar_cycles

KINDS = [
    (kind, sensor)
    for kind, term in TRANSFORMATIONS.items()
    for sensor in ("lidar", "radar")
    if sensor in term.sensors and not term.is_control
]
PARAMETERS = {"angle": 1.0, "share": 0.2, "deviation": 0.02}
SCAN = np.column_stack([np.random.default_rng(0).uniform(-30, 30, (1000, 3)), np.arange(1000)])
TRACKS = np.array([(30, 0, -1, 1), (30.1, 0.1, -1.1, 2), (50, 3, 2, 3)])


def changed(kind, sensor, scan=SCAN, seed=1, frame=0):
    return change(kind, sensor, scan, PARAMETERS, seed, frame)


@pytest.mark.parametrize(("kind", "sensor"), KINDS)
def test_a_change_is_seeded_maps_back_and_leaves_its_source_alone(kind, sensor):
    scan = SCAN.copy()
    follow_up = changed(kind, sensor, scan)
    assert np.array_equal(scan, SCAN)
    assert np.array_equal(follow_up.data, changed(kind, sensor).data)
    assert np.array_equal(follow_up.data, SCAN) == (kind == "identity")
    if kind in ("mirror", "turn"):
        assert np.allclose(follow_up.data[:, :2] @ follow_up.to_source[:2, :2].T, SCAN[:, :2])
        assert np.array_equal(follow_up.data[:, 2:], SCAN[:, 2:])
    else:
        assert np.array_equal(follow_up.to_source, np.eye(3))


@pytest.mark.parametrize(("kind", "sensor"), KINDS)
def test_an_empty_scan_stays_empty(kind, sensor):
    assert checked(sensor, SCAN[:0], changed(kind, sensor, SCAN[:0])).data.shape == (0, 4)


def test_a_mirror_swaps_left_and_right_and_a_turn_goes_left():
    point = np.array([[2, 1, 3, 9]])
    assert changed("mirror", "lidar", point).data.tolist() == [[2, -1, 3, 9]]
    turned = change("turn", "lidar", point, {"angle": np.pi / 2}, 0, 0)
    assert np.allclose(turned.data, [[-1, 2, 3, 9]])


@pytest.mark.parametrize(("sensor", "axes"), [("lidar", 3), ("radar", 2)])
def test_noise_is_along_the_ray_and_new_in_each_frame(sensor, axes):
    noisy = changed("range_noise", sensor).data
    old, new = (np.linalg.norm(scan[:, :axes], axis=1, keepdims=True) for scan in (SCAN, noisy))
    assert np.allclose(noisy[:, :axes] / new, SCAN[:, :axes] / old)
    assert np.std(new - old) == pytest.approx(0.02, rel=0.1)
    assert np.array_equal(noisy[:, axes:], SCAN[:, axes:])
    assert not np.array_equal(noisy, changed("range_noise", sensor, frame=1).data)
    assert not changed("range_noise", sensor, np.zeros((1, 4))).data.any()


@pytest.mark.parametrize("sensor", ["lidar", "radar"])
def test_dropout_takes_its_share_and_only_a_dropped_track_stays_dropped(sensor):
    kept = set(changed("dropout", sensor).data[:, 3])
    assert 760 < len(kept) < 840
    assert kept != set(changed("dropout", sensor, seed=2).data[:, 3])
    later = set(changed("dropout", sensor, SCAN[:499:-1], frame=1).data[:, 3])
    assert (later == kept & set(range(500, 1000))) == (sensor == "radar")
    assert (kept == set(changed("dropout", sensor, frame=1).data[:, 3])) == (sensor == "radar")


def test_renumbering_shuffles_and_holds_its_new_ids_through_a_window():
    first = changed("renumber", "radar").data
    assert not np.array_equal(first[:, :3], SCAN[:, :3])
    ids = {tuple(row[:3]): row[3] for row in first}
    assert len(set(ids.values())) == len(SCAN)
    assert all(ids[tuple(row[:3])] != row[3] for row in SCAN)
    later = changed("renumber", "radar", SCAN[300:400], frame=3).data
    assert all(ids[tuple(row[:3])] == row[3] for row in later)


def test_another_sensors_change_is_refused():
    with pytest.raises(ValueError, match="renumber is no transformation of lidar"):
        changed("renumber", "lidar")


def test_only_a_redundant_track_may_be_dropped():
    follow_up = FollowUp(TRACKS[1:])
    assert checked("radar", TRACKS, follow_up) is follow_up
    for kept in (TRACKS[:2], TRACKS[:0]):
        with pytest.raises(RejectedError, match="an object was lost"):
            checked("radar", TRACKS, FollowUp(kept))
    with pytest.raises(RejectedError, match="an object appeared"):
        checked("radar", TRACKS[:2], FollowUp(TRACKS))


@pytest.mark.parametrize("shift", [(2, 0, 0, 0), (0, 2, 0, 0), (0, 0, 1, 0)])
def test_a_track_must_keep_its_place_and_speed(shift):
    with pytest.raises(RejectedError):
        checked("radar", TRACKS, FollowUp(TRACKS + shift))


def test_stray_points_may_go_but_an_object_may_not():
    thing = np.random.default_rng(0).normal((5, 2, 0, 0), 0.1, (200, 4))
    scan = np.vstack([SCAN, thing])
    checked("lidar", scan, FollowUp(thing[::2]))
    for kept in (SCAN, SCAN[:0], thing[::10], scan + np.array([0, 0, 1, 0])):
        with pytest.raises(RejectedError, match="an object was lost"):
            checked("lidar", scan, FollowUp(kept))
    with pytest.raises(RejectedError, match="an object appeared"):
        checked("lidar", SCAN, FollowUp(scan))


@pytest.mark.parametrize(("kind", "sensor"), [k for k in KINDS if k != ("dropout", "radar")])
def test_real_scans_are_preserved_once_mapped_back(real_data, kind, sensor):
    scan = lidar_scan(real_data, "source") if sensor == "lidar" else radar_cycles(real_data)[1][5]
    follow_up = changed(kind, sensor, scan)
    assert checked(sensor, scan, follow_up) is follow_up
    if kind in ("mirror", "turn"):
        with pytest.raises(RejectedError):
            checked(sensor, scan, FollowUp(follow_up.data))

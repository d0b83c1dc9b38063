"""Rigs in folders and bags: matched by time, and brought into the LiDAR's frame."""

import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from bags import rewriting
from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.rigs import find_rigs
from evita_ros.metamorphic.inputs.sources import find_sources
from evita_ros.metamorphic.instant import Instant
from metamorphic import made_rigs
from metamorphic.made_rigs import LENS, RADAR_TO_LIDAR, TO_CAMERA, write_folder

MADE = made_rigs.instant()
OWN_RADAR = made_rigs.as_the_radar_has_it(MADE.radar)
TYPES = get_typestore(Stores.ROS2_JAZZY)
for _name, _fields in {
    "RadarReturn": "".join(
        f"float32 {one}\n"
        for one in ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")
    ),
    "RadarScan": "std_msgs/Header header\nRadarReturn[] returns",
    "RadarTrack": "unique_identifier_msgs/UUID uuid\ngeometry_msgs/Point position\n"
    + "".join(f"geometry_msgs/Vector3 {one}\n" for one in ("velocity", "acceleration", "size"))
    + "uint16 classification\n"
    + "".join(f"float32[6] {one}\n" for one in "abcd"),
    "RadarTracks": "std_msgs/Header header\nRadarTrack[] tracks",
}.items():
    TYPES.register(get_types_from_msg(_fields, f"radar_msgs/msg/{_name}"))


def read(path, topics=(), needed=(), skew=0.05, warnings=None):
    warn = [].append if warnings is None else warnings.append
    (source,) = find_rigs(path, topics, (), frozenset(needed), skew, warn)
    return [Instant.of(frame.data) for frame in source.frames()]


def assert_is_the_made_one(instant):
    assert np.array_equal(instant.camera[1:], MADE.camera[1:])
    assert np.allclose(instant.lidar, MADE.lidar)
    assert np.allclose(instant.radar[:, :3], MADE.radar[:, :3], atol=1e-4)
    assert np.allclose(instant.projection, MADE.projection)


def test_each_scan_gets_the_nearest_picture_and_one_with_none_is_told(tmp_path):
    warnings = []
    folder = write_folder(tmp_path, (9.9, 10.0, 10.3), camera_times=(9.87, 9.91, 9.98, 10.03, 10.2))
    instants = read(folder, warnings=warnings)
    assert [one.camera[0, 0, 0] for one in instants] == [1, 2]
    assert_is_the_made_one(instants[0])
    (warning,) = warnings
    assert "1 of 3 LiDAR scans" in warning
    assert "camera" in warning
    assert len(read(folder, skew=0.11)) == 3


def test_times_since_1970_may_be_in_any_unit(tmp_path):
    folder = write_folder(tmp_path, (1700000000.5,), camera_times=(1700000000520000000,))
    assert len(read(folder)) == 1


def test_clocks_that_disagree_are_named(tmp_path):
    with pytest.raises(InputError, match="best match is 37 s apart"):
        read(write_folder(tmp_path, camera_times=(47,)))


def test_a_subject_gets_only_the_sensors_that_it_names(tmp_path):
    folder = write_folder(tmp_path)
    assert read(folder, needed=("camera", "lidar"))[0].parts == ("camera", "lidar")
    (folder / "radar.csv").unlink()
    assert read(folder)[0].parts == ("camera", "lidar")
    with pytest.raises(InputError, match="has no radar"):
        read(folder, needed=("lidar", "radar"))


def test_a_damaged_picture_costs_only_its_instant(tmp_path):
    (write_folder(tmp_path, (1, 2)) / "camera" / "1.png").write_text("no picture")
    frames = find_rigs(tmp_path, (), (), frozenset(), 0.05, print)[0].frames()
    assert next(frames).number == 1
    with pytest.raises(InputError, match=r"camera/1\.png"):
        next(frames)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("P2:", "P1:", "expected a line `P2:`"),
        ("P2: 576.0", "P2: 576,0", "line 1: .*found '576,0'"),
        ("P2: 576.0", "P2:", "expected 12 numbers, found 11"),
        ("P2: 576.0", "P2: 0", "no camera's matrix"),
        ("Tr_radar_to_velo: 0.8", "Tr_radar_to_velo: 8", "no rotation"),
        ("Tr_radar_to_velo", "P2", "a second time"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, old, new, words):
    file = write_folder(tmp_path) / "calib.txt"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        read(tmp_path)


def test_view_of_delfts_layout_is_kittis_twice(tmp_path):
    radar_to_camera = TO_CAMERA @ np.vstack([RADAR_TO_LIDAR, (0, 0, 0, 1)])
    returns = np.zeros((len(OWN_RADAR), 7), np.float32)
    returns[:, [0, 1, 4]] = OWN_RADAR[:, :3]
    scans = {"lidar": MADE.lidar * np.float32([1, 1, 1, 255]), "radar": returns}
    for sensor, motion in (("lidar", TO_CAMERA), ("radar", radar_to_camera)):
        split = tmp_path / sensor / "training"
        for name in ("velodyne", "calib", "image_2"):
            (split / name).mkdir(parents=True)
        scans[sensor].tofile(split / "velodyne/00007.bin")
        Image.fromarray(MADE.camera).save(split / "image_2/00007.png")
        lens = made_rigs.calibration_text().splitlines()[0]
        text = f"{lens}\nTr_velo_to_cam: {' '.join(map(str, motion.flat))}\nTr_imu_to_velo:"
        (split / "calib/00007.txt").write_text(text)
    assert_is_the_made_one(*read(tmp_path))
    assert [one.sensor for one in find_sources(tmp_path)] == ["camera", "lidar", "camera", "radar"]
    shutil.rmtree(tmp_path / "radar")
    assert read(tmp_path)[0].parts == ("camera", "lidar")


def new(kind, *values):
    package, name = kind.split("/")
    return TYPES.types[f"{package}/msg/{name}"](*values)


def header(frame, time=5.0):
    return new(
        "std_msgs/Header", new("builtin_interfaces/Time", int(time), round(time % 1 * 1e9)), frame
    )


def cloud(frame, rows, names, time=5.0):
    fields = [new("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate(names)]
    data, step = np.ascontiguousarray(rows, np.float32).view(np.uint8).ravel(), 4 * len(names)
    layout = (1, len(rows), fields, False, step, len(data))
    return new("sensor_msgs/PointCloud2", header(frame, time), *layout, data, True)


def picture(pixels=MADE.camera, time=5.02):
    layout = (360, 640, "rgb8", 0, 3 * 640)
    return new("sensor_msgs/Image", header("optical", time), *layout, pixels.ravel())


def info(distortion=(0,) * 5):
    matrices = (LENS.ravel(), np.eye(3).ravel(), np.column_stack([LENS, np.zeros(3)]).ravel())
    region = new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    lens = (360, 640, "plumb_bob", np.array(distortion, float), *matrices)
    return new("sensor_msgs/CameraInfo", header("optical"), *lens, 0, 0, region)


def transforms():
    """The LiDAR and the camera hang from the car, and the radar from the LiDAR."""
    lidar = np.eye(4)
    lidar[:3, :3], lidar[:3, 3] = Rotation.from_euler("z", 0.3).as_matrix(), (1, 0, 1.7)
    camera = lidar @ np.linalg.inv(np.vstack([TO_CAMERA, (0, 0, 0, 1)]))
    links = ("base", "top", lidar), ("base", "optical", camera), ("top", "front", RADAR_TO_LIDAR)
    stamped = []
    for parent, child, motion in links:
        turn = new("geometry_msgs/Quaternion", *Rotation.from_matrix(motion[:3, :3]).as_quat())
        both = new("geometry_msgs/Transform", new("geometry_msgs/Vector3", *motion[:3, 3]), turn)
        stamped.append(new("geometry_msgs/TransformStamped", header(parent), child, both))
    return new("tf2_msgs/TFMessage", stamped)


def radar_cloud():
    return cloud("front", OWN_RADAR[:, :3], ("x", "y", "Doppler"))


def radar_scan():
    polar = [(np.hypot(x, y), np.arctan2(y, x), 0, speed, 1) for x, y, speed, _ in OWN_RADAR]
    returns = [new("radar_msgs/RadarReturn", *one) for one in polar]
    return new("radar_msgs/RadarScan", header("front"), returns)


def radar_tracks():
    tracks = [
        new(
            "radar_msgs/RadarTrack",
            new("unique_identifier_msgs/UUID", np.full(16, number, np.uint8)),
            new("geometry_msgs/Point", x, y, 0),
            *[new("geometry_msgs/Vector3", speed, 0, 0)] * 3,
            2,
            *[np.ones(6, np.float32)] * 4,
        )
        for x, y, speed, number in OWN_RADAR
    ]
    return new("radar_msgs/RadarTracks", header("front"), tracks)


def bag(folder, changes=()):
    """A topic that `changes` sets to None is left out."""
    topics = {
        "/points": [cloud("top", MADE.lidar, ("x", "y", "z", "intensity"))],
        # It is received last, and was taken nearest to the scan.
        "/camera/image_raw": [picture(MADE.camera // 2, 4.96), picture()],
        "/camera/camera_info": [info()],
        "/radar": [radar_cloud()],
        "/tf_static": [transforms()],
    } | dict(changes)
    messages = (
        (name, one.__msgtype__, one, TYPES) for name, its in topics.items() for one in its or ()
    )
    rewriting.write(folder / "bag", messages)
    return folder / "bag"


@pytest.mark.parametrize("radar", [radar_cloud, radar_scan, radar_tracks])
def test_a_bag_is_matched_by_its_stamps_and_calibrated_by_its_own_messages(tmp_path, radar):
    assert_is_the_made_one(*read(bag(tmp_path, {"/radar": [radar()]})))
    assert [one.sensor for one in find_sources(tmp_path)] == ["camera", "lidar", "radar"]


def test_fixed_frames_may_be_on_tf(tmp_path):
    assert_is_the_made_one(*read(bag(tmp_path, {"/tf_static": None, "/tf": [transforms()]})))


def test_a_raw_picture_is_undistorted(tmp_path):
    distortion, point = np.array([-0.3, 0, 0, 0, 0]), np.array([[0.45, 0.2, 1]])
    spot = cv2.projectPoints(point, np.zeros(3), np.zeros(3), LENS, distortion)[0].ravel()
    raw = cv2.circle(
        np.zeros_like(MADE.camera), spot.round().astype(int).tolist(), 3, (255,) * 3, -1
    )
    changes = {"/camera/image_raw": [picture(raw)], "/camera/camera_info": [info(distortion)]}
    (instant,) = read(bag(tmp_path, changes))
    assert np.argwhere(instant.camera[..., 0]).mean(axis=0) == pytest.approx(
        (LENS @ point[0])[1::-1], abs=1
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"/tf_static": None}, "neither /tf_static nor /tf leads from 'front' to 'top'"),
        ({"/camera/camera_info": None}, "no CameraInfo for /camera/image_raw"),
        ({"/points": None}, "has no LiDAR"),
        ({"/back/image": [picture()]}, "2 camera topics; choose one with --topic"),
    ],
)
def test_what_a_bag_lacks_is_named(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        read(bag(tmp_path, changes))


def test_a_topic_chooses_among_those_of_its_sensor(tmp_path):
    folder = bag(tmp_path, {"/back/image": [picture(MADE.camera // 3)]})
    assert_is_the_made_one(*read(folder, ["camera/image_raw"]))

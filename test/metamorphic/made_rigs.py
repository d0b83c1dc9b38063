"""A made rig on the drawn road: a camera, a LiDAR and a radar that all see the same parked cars."""

import numpy as np
from PIL import Image

from evita_ros.metamorphic.instant import Instant
from metamorphic.drawn_roads import CAMERA_HEIGHT, CENTRE, FOCAL_LENGTH, HORIZON, draw_road

CARS = ((3.6, 13), (-3.2, 19))
"""Metres to the right, and ahead."""
LIDAR_HEIGHT = 1.7
LENS = np.array([[FOCAL_LENGTH, 0, CENTRE], [0, FOCAL_LENGTH, HORIZON], [0, 0, 1]])
TO_CAMERA = np.array([[0, -1, 0, 0], [0, 0, -1, CAMERA_HEIGHT - LIDAR_HEIGHT], [1, 0, 0, 0]])
RADAR_TO_LIDAR = np.array([[0.8, -0.6, 0, 2], [0.6, 0.8, 0, 0.5], [0, 0, 1, -1]])
"""It is mounted askew, so that a missing or inverted calibration shows."""


def lidar_scan(cars=CARS):
    bearings, dips = np.meshgrid(np.radians(np.arange(-45, 45, 0.3)), np.radians(np.r_[1:20:0.6]))
    rays = np.column_stack([np.cos(bearings.flat), np.sin(bearings.flat), -np.tan(dips.flat)])
    lengths = -LIDAR_HEIGHT / rays[:, 2]
    for right, ahead in cars:
        _, y, z = (rays * (ahead / rays[:, :1])).T
        hits = (np.abs(y + right) < 0.9) & (np.abs(z + LIDAR_HEIGHT - 0.75) < 0.75)
        lengths[hits] = np.minimum(lengths, ahead / rays[:, 0])[hits]
    return np.column_stack([rays * lengths[:, None], np.full(len(rays), 0.5)]).astype(np.float32)


def radar_scan(cars=CARS):
    places = [(ahead, aside - right) for right, ahead in cars for aside in (-0.6, -0.2, 0.2, 0.6)]
    rows = [(*place, -5, number) for number, place in enumerate(places)]
    return np.reshape(rows, (-1, 4)).astype(float)


def instant(cars=CARS):
    return Instant(draw_road(cars=cars), lidar_scan(cars), radar_scan(cars), LENS @ TO_CAMERA)


def as_the_radar_has_it(scan):
    places = (scan[:, :2] - RADAR_TO_LIDAR[:2, 3]) @ RADAR_TO_LIDAR[:2, :2]
    return np.column_stack([places, scan[:, 2:]])


def calibration_text():
    lines = {
        "P2": np.column_stack([LENS, np.zeros(3)]),
        "Tr_velo_to_cam": TO_CAMERA,
        "Tr_radar_to_velo": RADAR_TO_LIDAR,
    }
    return "".join(f"{name}: {' '.join(map(str, rows.flat))}\n" for name, rows in lines.items())


def write_folder(folder, times=(10.0,), camera_times=None, cars=CARS):
    """The radar's clock is 10 ms ahead. Each picture's first pixel is its number."""
    one = instant(cars)
    for name in ("camera", "lidar"):
        (folder / name).mkdir(parents=True)
    rows = ["time,x,y,speed,id"]
    for time in times:
        one.lidar.tofile(folder / "lidar" / f"{time}.bin")
        rows += [",".join(map(str, (time + 0.01, *row))) for row in as_the_radar_has_it(one.radar)]
    for number, time in enumerate(camera_times or times):
        one.camera[0, 0] = number
        Image.fromarray(one.camera).save(folder / "camera" / f"{time}.png", compress_level=1)
    (folder / "radar.csv").write_text("\n".join(rows))
    (folder / "calib.txt").write_text(calibration_text())
    return folder

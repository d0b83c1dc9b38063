"""Survey the bundled subjects: PYTHONPATH=test python -m metamorphic.subjects_survey DATA"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

from evita_ros.metamorphic.subjects.clusters import find_clusters
from evita_ros.metamorphic.subjects.lanes import find_lane
from evita_ros.metamorphic.subjects.radar_speed import find_speeds
from metamorphic import sensor_samples as samples


def timed(subject, data):
    start = time.process_time()
    return subject(data), 1000 * (time.process_time() - start)


def survey_lanes(name, pictures):
    rows = []
    for picture in pictures:
        (output, milliseconds), width = timed(find_lane, picture), picture.shape[1]
        mirrored = np.multiply(find_lane(picture[:, ::-1]).path, (-1, 1)) + np.array([width, 0])
        paths = mirrored, find_lane(samples.resaved(picture, 75)).path
        gaps = np.linalg.norm(np.subtract(paths, output.path), axis=2).max(axis=1)
        rows.append([milliseconds, output.uncertainty, *100 * gaps / width])
    print(len(rows), name, "(ms, uncertainty, % mirrored, % re-saved)")
    print("  median", np.median(rows, axis=0), "largest", np.max(rows, axis=0))


def survey_scans(sensor, subject, scans):
    outputs, milliseconds = zip(*(timed(subject, scan) for scan in scans), strict=True)
    print(sensor, f"{np.mean(milliseconds):.1f} ms")
    return outputs


def main(data):
    cv2.setNumThreads(1)
    np.set_printoptions(precision=3, suppress=True)
    survey_lanes("stills", samples.stills(data).values())
    survey_lanes("frames", samples.video_frames(data))
    scans = [samples.lidar_scan(data, name) for name in ("source", "target")]
    for output in survey_scans("lidar", find_clusters, scans):
        print(" ", len(output.detections), "clusters", len(samples.centres(output, 0.9)), "strong")
    times, scans = samples.radar_cycles(data)
    errors = samples.speed_errors(times, scans, survey_scans("radar", find_speeds, scans))
    print(" ", len(errors), "errors, median and largest:", np.percentile(errors, [50, 100]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

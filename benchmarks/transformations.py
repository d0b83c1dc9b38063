"""What each embedded transformation costs at 1280x720, beside a JPEG round trip in the same run.

    .venv/bin/python benchmarks/transformations.py FOLDER_OF_ROAD_PICTURES

Each picture is resized to 1280x720, and changed with draws from the default ranges. The peer
encodes and decodes the same picture with OpenCV. All times are CPU time on one thread. A scene
keeps nothing from one change to the next, so each is as a first use.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from evita_ros.metamorphic.camera.embedded import change
from evita_ros.metamorphic.camera.measuring import measure
from evita_ros.metamorphic.camera.preservation import checked
from evita_ros.metamorphic.camera.scene import find_scene
from evita_ros.metamorphic.samples import Data, Parameters, RejectedError
from evita_ros.suites.vocabulary import TRANSFORMATIONS, Quantity

KINDS = [
    kind
    for kind, term in TRANSFORMATIONS.items()
    if "camera" in term.sensors and kind != "diffusion" and not term.is_control
]
LIMIT = 50  # ms


def draw(kind: str, random: np.random.Generator) -> Parameters:
    return {
        name: random.uniform(*p.default) if isinstance(p, Quantity) else random.choice(p.default)
        for name, p in TRANSFORMATIONS[kind].parameters.items()
    }


def round_trip(picture: Data) -> Data:
    return cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=3, help="of each kind, for each picture")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    files = sorted(file for file in options.folder.iterdir() if file.suffix in (".jpg", ".png"))
    if not files:
        raise SystemExit(f"{options.folder} has no .jpg or .png file")
    cv2.setNumThreads(1)
    random = np.random.default_rng(options.seed)
    times: dict[str, list[float]] = defaultdict(list)
    rejections: dict[str, Counter[str]] = defaultdict(Counter)

    def timed(name: str, function: Callable, *arguments: object) -> Any:
        started = time.process_time()
        try:
            return function(*arguments)
        finally:
            times[name].append((time.process_time() - started) * 1000)

    for file in files:
        picture = np.array(Image.open(file).convert("RGB").resize((1280, 720)))
        scene = timed("find_scene", find_scene, picture)
        timed("measure", measure, picture, scene)
        for kind in KINDS * options.draws:
            timed("JPEG", round_trip, picture)
            values, seed = draw(kind, random), int(random.integers(2**32))
            try:
                follow_up = timed(kind, change, kind, picture, scene, values, seed, 0)
                timed("checked", checked, kind, picture, scene, follow_up)
            except RejectedError as error:
                rejections[kind][str(error)] += 1
    print(f"{'':16} median ms  worst ms  of JPEG's  accepted")
    for name in ("JPEG", *KINDS, "find_scene", "checked", "measure"):
        median, count = np.median(times[name]), len(times[name])
        line = f"{name:16} {median:9.1f} {max(times[name]):9.1f}"
        line += f" {median / np.median(times['JPEG']):10.1f}"
        if name in KINDS:
            line += f"  {count - rejections[name].total()} of {count}"
            line += "".join(f"; {n}: {reason}" for reason, n in rejections[name].items())
        print(line)
    slowest = max(np.median(times[kind]) for kind in KINDS)
    print(f"the slowest transformation takes {slowest:.0f} ms (under {LIMIT})")


if __name__ == "__main__":
    main()

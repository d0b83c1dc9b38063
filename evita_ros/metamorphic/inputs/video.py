"""Videos, frame by frame, through OpenCV's FFmpeg."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.inputs.pictures import check_size
from evita_ros.metamorphic.samples import Frame

ENDINGS = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"),
    *(".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc"),
)
_OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
# FFmpeg goes by a file's content, and would follow a playlist to other files.
_ONLY_VIDEOS = "format_whitelist;mov,avi,matroska,mpeg,mpegts,asf,h264,hevc"
# Seconds that may be missing, in the formats that state a length. A duration is also the sound's.
_SLACK = dict.fromkeys((".mp4", ".m4v", ".mov", ".avi"), 0.0) | {".mkv": 0.5, ".webm": 0.5}
_TRIES_PAST_A_FAILURE = 250
_SILENT = 0

# OpenCV reads it once, when it first uses FFmpeg. This is FFmpeg's AV_LOG_QUIET.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def video_frames(file: Path) -> Iterator[Frame]:
    """Stops at damage, as the frames that follow it are built on what was lost."""
    with _capture(file) as capture:
        sides = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if all(sides):
            check_size(*map(int, sides))
        count = 0
        while (picture := capture.read()[1]) is not None:
            yield Frame(count, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            count += 1
        if not count:
            raise InputError("the video has no frame that OpenCV can decode")
        if any(capture.grab() for _ in range(_TRIES_PAST_A_FAILURE)):
            raise InputError(f"the video is damaged after {count:,} frames")
        stated = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    if count < stated and _is_cut(file):
        raise InputError(f"the video is cut off after {count:,} of its {stated:,.0f} frames")


def _is_cut(file: Path) -> bool:
    """The stated count includes frames that were trimmed or dropped, so these must count too."""
    if (slack := _SLACK.get(file.suffix.lower())) is None:
        return False
    with _capture(file, f"{_ONLY_VIDEOS}|ignore_editlist;1") as capture:
        stated, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        reached = 0
        while capture.grab():
            reached = 1 + max(reached, round(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * rate))
        return bool(reached + slack * rate < stated)


def stated_length(file: Path) -> int | None:
    with contextlib.suppress(InputError), _capture(file) as capture:
        if (count := capture.get(cv2.CAP_PROP_FRAME_COUNT)) > 0:
            return int(count)
    return None


@contextlib.contextmanager
def _capture(file: Path, options: str = _ONLY_VIDEOS) -> Iterator[Any]:
    with opened(file) as stream:
        # By its descriptor, since FFmpeg may take a name for a URL or a pattern.
        with _quiet_with(options):
            capture = cv2.VideoCapture(f"/dev/fd/{stream.fileno()}", cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise InputError("is not a video that OpenCV can open, or has lost its index")
            yield capture
        finally:
            capture.release()


@contextlib.contextmanager
def _quiet_with(options: str) -> Iterator[None]:
    """Only for a moment, since a subject may use OpenCV too."""
    logging = getattr(cv2.utils, "logging", cv2)  # OpenCV 4.10 has these at its root
    level, before = logging.getLogLevel(), os.environ.get(_OPTIONS)
    logging.setLogLevel(_SILENT)
    os.environ[_OPTIONS] = options
    try:
        yield
    finally:
        logging.setLogLevel(level)
        if before is None:
            del os.environ[_OPTIONS]
        else:
            os.environ[_OPTIONS] = before

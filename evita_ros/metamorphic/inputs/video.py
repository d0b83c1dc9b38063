"""Videos, frame by frame, through OpenCV's FFmpeg."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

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
_SIZED = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_MATROSKA = b"\x1a\x45\xdf\xa3"
_SEGMENT = b"\x18\x53\x80\x67"  # the id of the element that holds all of a Matroska file
_GLIMPSE = 1024  # bytes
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
    if count < stated and file.suffix.lower() in _SIZED and _is_cut(file):
        raise InputError(f"the video is cut off after {count:,} of its {stated:,.0f} frames")


def _is_cut(file: Path) -> bool:
    """By its bytes: the count includes hidden frames, or is a duration that is also the sound's."""
    with opened(file) as stream:
        end = stream.seek(0, os.SEEK_END)
        stream.seek(max(end - _GLIMPSE, 0))
        is_blank = not any(stream.read())  # as a download leaves the room that it has reserved
        place = 0
        while place < end and (size := _size_at(stream, place)):
            place += size
        return place > end or is_blank


def _size_at(stream: IO[bytes], place: int) -> int:
    """Of one of a container's outermost parts; 0 if it states none, as a live recording."""
    stream.seek(place)
    head = stream.read(_GLIMPSE)
    if head.startswith(b"RIFF"):
        return 8 + int.from_bytes(head[4:8], "little")
    if head.startswith(_MATROSKA):
        before, _, rest = head.partition(_SEGMENT)
        width = 9 - int.from_bytes(rest[:1]).bit_length()
        unknown = 2 ** (7 * width) - 1
        size = int.from_bytes(rest[:width]) & unknown
        return 0 if size == unknown else len(before) + len(_SEGMENT) + width + size
    if not head[4:8].isalpha():  # what some cameras append is no box of MP4's
        return 0
    size = int.from_bytes(head[:4])
    return int.from_bytes(head[8:16]) if size == 1 else size


def stated_length(file: Path) -> int | None:
    with contextlib.suppress(InputError), _capture(file) as capture:
        if (count := capture.get(cv2.CAP_PROP_FRAME_COUNT)) > 0:
            return int(count)
    return None


@contextlib.contextmanager
def _capture(file: Path) -> Iterator[Any]:
    with opened(file) as stream:
        # By its descriptor, since FFmpeg may take a name for a URL or a pattern.
        with _quiet_with(_ONLY_VIDEOS):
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

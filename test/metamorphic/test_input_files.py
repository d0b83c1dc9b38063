"""Folders, pictures and videos as sources."""

import os
import struct
import subprocess
import sys
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.sources import find_sources

QUARTERS = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [120, 120, 120]]], np.uint8)
PICTURE = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)
GREY = PICTURE[..., 0]


def save(file, pixels=PICTURE, mode=None, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).convert(mode).save(file, **options)
    return file


def names(path, **options):
    return [source.name for source in find_sources(path, **options)]


def only_frame(file):
    (source,) = find_sources(file)
    ((number, data, _),) = source.frames()
    assert (number, source.is_stream, data.dtype) == (0, False, np.uint8)
    return data


def quarters(picture):
    assert picture.shape == PICTURE.shape
    return picture[16::32, 24::48].astype(int)


def write_video(file, count, codec="MJPG", size=(96, 64)):
    """Frame n has a red of 4 n in its top half, and noise below."""
    rng = np.random.default_rng(1)
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*codec), 25, size)
    for number in range(count):
        frame = rng.integers(0, 256, (size[1], size[0], 3), np.uint8)
        frame[: size[1] // 2] = (0, 0, 4 * number % 256)
        writer.write(frame)
    writer.release()
    return file


def read_until_error(file, message):
    (source,) = find_sources(file)
    frames = []
    with pytest.raises(InputError, match=message):
        frames.extend(source.frames())
    return frames


def test_the_samples_are_twelve_stills_a_video_two_scans_and_a_radar_stream(real_data):
    found = [(s.sensor, s.is_stream, s.length) for s in find_sources(real_data / "sensors")]
    stills, scans = [("camera", False, None)] * 12, [("lidar", False, None)] * 2
    assert found == [*stills, *scans, ("radar", True, None), ("camera", True, 221)]


def test_a_folder_is_searched_in_natural_order_and_named_from_its_root(tmp_path):
    expected = ["a/frame2.png", "a/frame10.png", "B.JPG", "run2/côte d'été.PNG", "run10/x.bmp"]
    for name in reversed(expected):
        save(tmp_path / "in" / name)
    assert names(tmp_path / "in") == expected
    assert names((tmp_path / "in").rename(tmp_path / "moved")) == expected
    assert names(tmp_path / "moved" / expected[3]) == ["côte d'été.PNG"]


def test_what_is_no_input_is_passed_over(tmp_path):
    for name in ("a/kept.png", ".hidden/x.png", "._kept.png", "out/x.png", "earlier/cases/x.png"):
        save(tmp_path / name)
    for name in ("earlier/metamorphic.json", "notes.txt", "speed_t.npy", "firmware.bin"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "to_out").symlink_to(tmp_path / "out")
    os.mkfifo(tmp_path / "pipe.png")
    assert names(tmp_path, leave_out=[tmp_path / "out"]) == ["a/kept.png"]


def test_what_may_be_sensor_data_is_named_as_it_is_passed_over(tmp_path):
    save(tmp_path / "a.png")
    suspects = ["car.record.00000", "points.npy", "scan.bin", "tracks.csv"]
    for name in [*suspects, "README.md"]:
        (tmp_path / name).write_text("t,x,y,v\n")
    (tmp_path / "gone.csv").symlink_to("nowhere")
    heard = {}
    assert names(tmp_path, pass_over=heard.__setitem__) == ["a.png", "gone.csv"]
    assert list(heard) == suspects
    assert "time, x, y, speed and id" in heard["tracks.csv"]


@pytest.mark.parametrize("name", ["x.tif", "x.png", "x.webp"])
def test_every_page_of_a_picture_is_read(tmp_path, name):
    first, *rest = (Image.new("RGB", (64, 48), (red, 0, 0)) for red in (0, 100, 200))
    thumbnails = [Image.new("RGB", (8, 6))] if name == "x.tif" else []
    first.save(tmp_path / name, save_all=True, append_images=rest + thumbnails, lossless=True)
    (source,) = find_sources(tmp_path)
    assert source.is_stream
    assert [(f.number, f.data[0, 0, 0]) for f in source.frames()] == [(0, 0), (1, 100), (2, 200)]


def test_a_relative_path_and_a_name_that_is_not_utf8(tmp_path, monkeypatch):
    save(tmp_path / os.fsdecode(b"caf\xe9.png"))
    monkeypatch.chdir(tmp_path)
    assert names(tmp_path.relative_to(tmp_path)) == ["caf\\xe9.png"]


def test_a_path_with_no_source_is_refused_at_once(tmp_path):
    (tmp_path / "notes.txt").write_text("none")
    os.mkfifo(tmp_path / "pipe.png")
    causes = {"no": "No such file", "": "holds no", "notes.txt": "holds no", "pipe.png": "neither"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            find_sources(tmp_path / name)
    with pytest.raises(InputError, match="folder for results"):
        find_sources(tmp_path, leave_out=[tmp_path])


def test_conditions_files_go_from_the_root_to_the_source(tmp_path):
    file = save(tmp_path / "in/a/b/x.png")
    own = ["in/a/b/folder", "in/a/b/x", "in/a/b/x.png"]
    for name in ("folder", "in/folder", "in/a/x", "in/a/b/y", *own):
        (tmp_path / f"{name}.conditions").touch()
    for path, expected in ((tmp_path / "in", ["in/folder", *own]), (file, own)):
        (source,) = find_sources(path)
        assert list(source.conditions_files) == [tmp_path / f"{n}.conditions" for n in expected]


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"x.{ending}", "RGB") for ending in ("jpg", "png", "bmp", "webp", "tiff", "ppm")),
        ("alpha.png", "RGBA"),
        ("print.jpg", "CMYK"),
        ("print.tif", "CMYK"),
    ],
)
def test_every_format_gives_the_same_colours(tmp_path, name, mode):
    picture = only_frame(save(tmp_path / name, mode=mode))
    assert quarters(picture) == pytest.approx(QUARTERS, abs=4)


def test_a_palette_is_looked_up(tmp_path):
    Image.fromarray(PICTURE).quantize(4).save(tmp_path / "x.png", transparency=b"\x80")
    assert (only_frame(tmp_path / "x.png") == PICTURE).all()


@pytest.mark.parametrize("name", ["x.png", "x.tif", "x.pgm"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_grey_is_scaled_to_8_bits_and_not_clipped(tmp_path, name, scale):
    cv2.imwrite(str(tmp_path / name), GREY * scale)
    assert (only_frame(tmp_path / name) == np.dstack([GREY] * 3)).all()


@pytest.mark.parametrize("name", ["x.png", "x.tif", "x.ppm"])
def test_16_bit_colour_is_scaled(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), PICTURE[..., ::-1] * np.uint16(257))
    assert (only_frame(tmp_path / name) == PICTURE).all()


@pytest.mark.parametrize("name", ["x.jpg", "x.png", "x.webp", "x.tif"])
def test_a_picture_taken_on_its_side_is_set_upright(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    picture = only_frame(save(tmp_path / name, np.rot90(PICTURE), exif=exif))
    assert quarters(picture) == pytest.approx(QUARTERS, abs=4)


def test_each_unreadable_file_is_listed_and_gives_its_cause(tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    for name in ("cut.jpg", "cut.png"):
        file = save(tmp_path / name, noise)
        file.write_bytes(file.read_bytes()[:1500])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "link.png").symlink_to(tmp_path / "gone.png")
    for name in ("page.jpg", "phone.HEIC", "page.mp4"):
        (tmp_path / name).write_text("<html>")
    save(tmp_path / "icon.png", noise[:16])
    save(tmp_path / "depth.tif", GREY.astype(np.float32))
    causes = {
        "cut.jpg": "cut off",
        "cut.png": "cut off",
        "depth.tif": "depths",
        "empty.jpg": "empty",
        "icon.png": "64 by 16 pixels",
        "link.png": "No such file",
        "page.jpg": "not a JPEG",
        "page.mp4": "not a video",
        "phone.HEIC": "convert it to PNG",
    }
    sources = list(find_sources(tmp_path))
    assert [source.name for source in sources] == list(causes)
    for source in sources:
        with pytest.raises(InputError, match=causes[source.name]):
            next(source.frames())


@pytest.mark.parametrize("side", [7000, 10_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side, recwarn):
    file = save(tmp_path / "x.png")
    content = bytearray(file.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    file.write_bytes(content)
    assert not read_until_error(file, "at most 40 megapixels")
    assert not recwarn


@pytest.mark.parametrize(("ending", "codec"), [("avi", "MJPG"), ("mp4", "mp4v"), ("mkv", "mp4v")])
def test_a_video_gives_its_frames_in_order_and_again(tmp_path, ending, codec):
    (source,) = find_sources(write_video(tmp_path / f"x.{ending}", 20, codec))
    assert (source.is_stream, source.length) == (True, 20)
    for _ in range(2):
        seen = np.array([(number, *data[8, 8]) for number, data, _ in source.frames()], int)
        assert seen[:, 0].tolist() == list(range(20))
        assert seen[:, 1:] == pytest.approx(np.outer(range(20), [4, 0, 0]), abs=8)


@pytest.mark.parametrize("name", [b"concat:other.avi", b"frame%02d.AVI", b"caf\xe9 ?.avi"])
def test_the_name_of_a_video_means_nothing_to_ffmpeg(tmp_path, monkeypatch, name):
    write_video(tmp_path / "other.avi", 2)
    file = write_video(tmp_path / "x.avi", 5).rename(tmp_path / os.fsdecode(name))
    monkeypatch.chdir(tmp_path)
    (source,) = find_sources(file.relative_to(tmp_path))
    assert len(list(source.frames())) == 5


def test_a_playlist_is_not_followed(tmp_path):
    """Beside its descriptor, this finds the other video's."""
    with write_video(tmp_path / "other.avi", 2).open("rb") as other:
        (tmp_path / "x.mp4").write_text(f"ffconcat version 1.0\nfile {other.fileno()}\n")
        assert not read_until_error(tmp_path / "x.mp4", "not a video")
    assert "OPENCV_FFMPEG_CAPTURE_OPTIONS" not in os.environ


@pytest.mark.parametrize("name", ["x.avi", "x.mkv"])
def test_a_cut_video_gives_what_it_has_and_then_says_so(tmp_path, name):
    file = write_video(tmp_path / name, 60)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert 25 <= len(read_until_error(file, r"cut off after \d+ of its 60 frames")) <= 31


@pytest.mark.parametrize("is_filled", [False, True])
def test_a_broken_download_of_an_mp4(tmp_path, real_data, is_filled):
    whole = (real_data / "sensors/video/solidWhiteRight.mp4").read_bytes()
    (tmp_path / "x.mp4").write_bytes(whole[:200_000].ljust(len(whole) * is_filled, b"\0"))
    assert 5 < len(read_until_error(tmp_path / "x.mp4", "of its 221 frames")) < 25


def test_a_trimmed_video_is_whole_though_it_counts_the_frames_that_it_hides(tmp_path):
    file = write_video(tmp_path / "x.mp4", 50, "mp4v")
    content = bytearray(file.read_bytes())
    struct.pack_into(">I", content, content.rindex(b"elst") + 12, 400)  # milliseconds to show
    file.write_bytes(content)
    (source,) = find_sources(file)
    assert (source.length, len(list(source.frames()))) == (50, 10)


def test_a_video_whose_sound_outlasts_its_picture_is_whole(tmp_path):
    file = write_video(tmp_path / "x.mkv", 50, "mp4v")
    content = bytearray(file.read_bytes())
    struct.pack_into(">d", content, content.index(b"\x44\x89\x88") + 3, 5000)  # its duration, ms
    file.write_bytes(content)
    (source,) = find_sources(file)
    assert (source.length, len(list(source.frames()))) == (125, 50)


def test_an_mp4_that_lacks_only_its_last_frames_says_so(tmp_path, real_data):
    content = (real_data / "sensors/video/solidWhiteRight.mp4").read_bytes()
    (tmp_path / "x.mp4").write_bytes(content[: -len(content) // 20])
    assert 200 < len(read_until_error(tmp_path / "x.mp4", "of its 221 frames")) < 221


def test_a_video_stops_at_a_hole(tmp_path, real_data):
    content = bytearray((real_data / "sensors/video/solidWhiteRight.mp4").read_bytes())
    content[200_000:300_000] = bytes(100_000)
    (tmp_path / "x.mp4").write_bytes(content)
    assert 5 < len(read_until_error(tmp_path / "x.mp4", "damaged after")) < 25


def test_ffmpeg_says_nothing_about_damage(tmp_path):
    for file in (write_video(tmp_path / f"x.{e}", 60, "mp4v") for e in ("mp4", "avi")):
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    script = """
import pathlib, sys
from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.sources import find_sources
for source in find_sources(pathlib.Path(sys.argv[1])):
    try:
        list(source.frames())
    except InputError:
        print(source.name)
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENCV")}
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("x.avi\nx.mp4\n", "")


def test_ten_times_the_frames_take_the_same_memory(tmp_path):
    peaks = []
    for count in (10, 100):
        (source,) = find_sources(write_video(tmp_path / f"{count}.avi", count, size=(320, 240)))
        tracemalloc.start()
        assert sum(1 for _ in source.frames()) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]

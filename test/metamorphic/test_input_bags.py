"""The topics of bags, written by rosbags, as sources."""

import io
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag2 import CompressionMode, StoragePlugin

from bags import rewriting
from evita_ros.errors import InputError
from evita_ros.logs.bags import mcap_file
from evita_ros.metamorphic.inputs.sources import find_sources
from evita_ros.topics.typestore import new_message, typestore

COLOUR = (200, 100, 30)
PICTURE = np.full((32, 48, 3), COLOUR, np.uint8)
STORAGES = pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])


def message(kind, **fields):
    stamp = new_message("builtin_interfaces/msg/Time", sec=0, nanosec=0)
    header = new_message("std_msgs/msg/Header", stamp=stamp, frame_id="sensor")
    return new_message(f"sensor_msgs/msg/{kind}", header=header, **fields)


def padded(array, padding):
    rows = np.ascontiguousarray(array).reshape(len(array), -1).view(np.uint8)
    return np.pad(rows, ((0, 0), (0, padding)), constant_values=255)


def image(pixels=PICTURE, encoding="rgb8", padding=0):
    rows, (height, width) = padded(pixels, padding), pixels.shape[:2]
    layout = {"step": rows.shape[1], "is_bigendian": int(pixels.dtype.byteorder == ">")}
    return message(
        "Image", height=height, width=width, encoding=encoding, data=rows.ravel(), **layout
    )


def compressed(pixels, text):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG" if "jpeg" in text else "PNG")
    return message("CompressedImage", format=text, data=np.frombuffer(stream.getvalue(), np.uint8))


def cloud(points, padding=0):
    codes = {"u1": 2, "u2": 4, "f4": 7, "f8": 8}
    fields = [
        new_message(
            "sensor_msgs/msg/PointField",
            name=name,
            offset=at,
            datatype=codes[kind.str[1:]],
            count=1,
        )
        for name, (kind, at) in points.dtype.fields.items()
    ]
    rows = padded(points, padding)
    return message(
        "PointCloud2",
        height=points.shape[0],
        width=points.shape[1],
        fields=fields,
        is_bigendian=points.dtype[0].byteorder == ">",
        point_step=points.itemsize,
        row_step=rows.shape[1],
        data=rows.ravel(),
        is_dense=False,
    )


def mosaic(pattern):
    return np.tile(np.uint8([COLOUR["rgb".index(c)] for c in pattern]).reshape(2, 2), (16, 24))


def write(folder, *messages, **options):
    """Each is a topic and a message; bytes pass for an Image."""
    typed = (
        (topic, getattr(one, "__msgtype__", "sensor_msgs/msg/Image"), one, typestore())
        for topic, one in messages
    )
    rewriting.write(folder, typed, **options)
    return folder


def through_a_bag(folder, one):
    (source,) = find_sources(write(folder / "bag", ("/sensor", one)))
    ((_, data, _),) = source.frames()
    return data


def mixed(folder, **options):
    point = np.ones((1, 1), [(axis, "f4") for axis in "xyz"])
    depth = np.ones((32, 48), np.uint16)
    return write(
        folder,
        *(("/front", image(PICTURE + number)) for number in range(3)),
        ("/chat", new_message("std_msgs/msg/String", data="hello")),
        ("/depth", image(depth, "16UC1")),
        ("/depth/packed", compressed(depth, "16UC1; compressedDepth png")),
        ("/points", cloud(point)),
        ("/back", compressed(PICTURE, "jpeg")),
        **options,
    )


def noisy(folder, count, **options):
    rng = np.random.default_rng(1)
    frames = (("/front", image(rng.integers(0, 256, (240, 320, 3), "u1"))) for _ in range(count))
    return write(folder, *frames, **options)


def numbers_until_error(path, cause):
    (source,) = find_sources(path)
    numbers = []
    with pytest.raises(InputError, match=cause):
        numbers.extend(frame.number for frame in source.frames())
    return numbers


@STORAGES
@pytest.mark.parametrize("compression", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_each_camera_and_lidar_topic_is_a_stream(tmp_path, storage, compression):
    mixed(tmp_path / "drive", storage=storage, compression=compression)
    back, front, points = sources = list(find_sources(tmp_path))
    assert [source.name for source in sources] == ["drive:/back", "drive:/front", "drive:/points"]
    assert (back.sensor, points.sensor, points.is_stream) == ("camera", "lidar", True)
    for _ in range(2):
        assert [(f.number, f.data[0, 0, 0]) for f in front.frames()] == [
            (0, 200),
            (1, 201),
            (2, 202),
        ]


def test_depth_images_are_named_as_they_are_passed_over(tmp_path):
    heard = {}
    list(find_sources(mixed(tmp_path / "bag"), pass_over=heard.__setitem__))
    assert list(heard) == ["bag:/depth", "bag:/depth/packed"]


def test_a_bag_by_its_folder_its_metadata_or_its_file(tmp_path):
    bag = write(tmp_path / "drive", ("/front", image()))
    inner, beside = bag / "folder.conditions", tmp_path / "drive.conditions"
    inner.touch()
    beside.touch()
    for path in (tmp_path, bag, bag / "metadata.yaml"):
        (source,) = find_sources(path)
        assert (source.name, source.conditions_files) == ("drive:/front", (inner, beside))
    file = next(bag.glob("*.mcap")).rename(tmp_path / "drive.mcap")
    (source,) = find_sources(file)
    assert (source.name, source.conditions_files) == ("drive.mcap:/front", (beside,))


def test_the_parts_of_a_split_bag_are_one_stream(tmp_path):
    (tmp_path / "drive").mkdir()
    for number in range(2):
        part = write(tmp_path / f".{number}", ("/front", image(PICTURE + number)))
        next(part.glob("*.mcap")).rename(tmp_path / f"drive/drive_{number}.mcap")
    (source,) = find_sources(tmp_path)
    assert source.name == "drive:/front"
    assert [(f.number, f.data[0, 0, 0]) for f in source.frames()] == [(0, 200), (1, 201)]


def test_topics_narrow_the_streams_and_need_be_in_only_one_bag(tmp_path):
    write(tmp_path / "a", ("/side", image()))
    mixed(tmp_path / "b")
    depth, front = find_sources(tmp_path, ["front", "/depth"])
    assert (depth.name, front.name) == ("b:/depth", "b:/front")
    with pytest.raises(InputError, match="depth images"):
        next(depth.frames())
    with pytest.raises(InputError, match=r"on /chat; there are /back, .*/points, /side"):
        find_sources(tmp_path, ["/front", "/chat"])


def yuv(*order):
    """By BT.601, the colour is 121, 82 and 177."""
    return np.tile(np.uint8(order), (32, 24)).reshape(32, 48, 2)


WITH_ALPHA = np.pad(PICTURE, ((0, 0), (0, 0), (0, 1)))
WIDE = PICTURE * np.uint16(256) + 7
LAYOUTS = [
    ("rgb8", PICTURE),
    ("bgr8", PICTURE[..., ::-1]),
    ("8UC3", PICTURE[..., ::-1]),
    ("rgba8", WITH_ALPHA),
    ("bgra8", WITH_ALPHA[..., [2, 1, 0, 3]]),
    ("rgb16", WIDE),
    ("bgr16", WIDE[..., ::-1].astype(">u2")),
    *((f"bayer_{pattern}8", mosaic(pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
    ("bayer_rggb16", mosaic("rggb") * np.uint16(256)),
    *((name, yuv(82, 121, 177, 121)) for name in ("yuv422", "uyvy")),
    *((name, yuv(121, 82, 121, 177)) for name in ("yuv422_yuy2", "yuyv")),
]


@pytest.mark.parametrize(("encoding", "pixels"), LAYOUTS, ids=[name for name, _ in LAYOUTS])
def test_every_encoding_gives_the_same_colour_whatever_the_padding(tmp_path, encoding, pixels):
    picture = through_a_bag(tmp_path, image(pixels, encoding, padding=5))
    assert (picture.dtype, picture.shape) == (np.uint8, PICTURE.shape)
    assert np.abs(picture.astype(int) - COLOUR).max() <= 1


@pytest.mark.parametrize(("kind", "scale"), [("u1", 1), ("<u2", 256), (">u2", 256)])
def test_grey_in_either_byte_order(tmp_path, kind, scale):
    grey = np.arange(32 * 48).reshape(32, 48) % 256
    one = image((grey * scale).astype(kind), "mono8" if scale == 1 else "mono16")
    assert (through_a_bag(tmp_path, one) == np.dstack([grey] * 3)).all()


@pytest.mark.parametrize(
    ("text", "pixels"),
    [
        ("jpeg", PICTURE),
        ("rgb8; jpeg compressed bgr8", PICTURE),
        ("rgb8; png compressed rgb8", PICTURE[..., ::-1]),
        ("bayer_grbg8; png compressed ", mosaic("grbg")),
    ],
)
def test_compressed_images_as_image_transport_writes_them(tmp_path, text, pixels):
    picture = through_a_bag(tmp_path, compressed(pixels, text))
    assert np.abs(picture.astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize("order", "<>")
def test_a_point_cloud_is_read_by_its_fields(tmp_path, order):
    formats = [order + kind for kind in ("f8", "f4", "f4", "u2", "u1")]
    names, offsets = ["z", "x", "y", "intensity", "ring"], [0, 8, 13, 20, 22]
    kind = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": 26})
    rows = [[(3, 1, 2, 300, 9), (0, 0, 0, 1, 9)], [(np.nan, 1, 1, 1, 9), (6, 4, 5, 7, 9)]]
    scan = through_a_bag(tmp_path, cloud(np.array(rows, kind), padding=3))
    assert (scan.dtype, scan.tolist()) == (np.float32, [[1, 2, 3, 300], [4, 5, 6, 7]])


def test_a_bad_message_costs_only_itself(tmp_path):
    short = image()
    short.data = short.data[:100]
    frames = (b"\0\1\0\0", image(), short, image())
    bag = write(tmp_path / "bag", *(("/front", one) for one in frames))
    assert numbers_until_error(bag, r"frame 0: is not a whole .* \(and 1 more\)") == [1, 3]


def test_an_unknown_encoding_is_named_without_reading_on(tmp_path):
    bag = write(tmp_path / "bag", *[("/front", image(encoding="nv24"))] * 30)
    assert not numbers_until_error(bag, "'nv24' is not read.*not read beyond frame 9")


@STORAGES
def test_a_cut_bag_gives_what_it_has_and_then_says_so(tmp_path, storage):
    file = next(noisy(tmp_path / "bag", 20, storage=storage).glob("bag*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert 4 <= len(numbers_until_error(tmp_path, "lost")) <= 10


def test_a_bag_that_does_not_open_is_a_source_that_says_why(tmp_path):
    next(write(tmp_path / "bag", ("/front", image())).glob("*.mcap")).write_text("<html>")
    assert not numbers_until_error(tmp_path, "neither MCAP nor SQLite")
    with pytest.raises(InputError, match=r"on /front; there are none; .*neither MCAP"):
        find_sources(tmp_path, ["/front"])


def test_listing_reads_only_the_first_chunk(tmp_path, monkeypatch):
    noisy(tmp_path / "bag", 20)
    read, blocks = mcap_file.McapFile._entries_of, []
    monkeypatch.setattr(
        mcap_file.McapFile, "_entries_of", lambda file, b: blocks.append(b) or read(file, b)
    )
    (source,) = find_sources(tmp_path)
    assert len(blocks) == 1
    assert len(list(source.frames())) == 20
    assert len(blocks) > 3


@STORAGES
def test_ten_times_the_messages_take_the_same_memory(tmp_path, storage):
    peaks = []
    for count in (15, 150):
        (source,) = find_sources(noisy(tmp_path / str(count), count, storage=storage))
        tracemalloc.start()
        assert sum(1 for _ in source.frames()) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]

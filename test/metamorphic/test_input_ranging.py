"""LiDAR scans and radar logs as sources."""

import numpy as np
import pytest

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.sources import find_sources

POINTS = np.array([[1, 2, 3, 0.5], [0, 0, 0, 1], [np.nan, 1, 1, 1], [0, -4, 0, 0.25]], np.float32)
KEPT = POINTS[[0, 3]]
TABLE = "time,x,y,speed,id\n0.5,10.25,-1,2.5,7\n0.5,20,1,-3,8\n0.55,10.5,-1,2.5,7\n"
SCANS = [[[10.25, -1, 2.5, 7], [20, 1, -3, 8]], [[10.5, -1, 2.5, 7]]]


def read(path):
    (source,) = find_sources(path)
    frames = list(source.frames())
    assert [frame.number for frame in frames] == list(range(len(frames)))
    return [frame.data for frame in frames]


def ply(points, layout="binary_little_endian", names=("x", "y", "z", "intensity")):
    properties = "".join(f"property float {name}\n" for name in names)
    header = f"ply\nformat {layout} 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    if layout == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for row in points)).encode()
    return header.encode() + points.astype(">f4" if "big" in layout else "<f4").tobytes()


@pytest.mark.parametrize("layout", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_file_loses_the_beams_that_did_not_return(tmp_path, layout):
    (tmp_path / "x.PLY").write_bytes(ply(POINTS, layout))
    (scan,) = read(tmp_path)
    assert (scan.dtype, scan.tolist()) == (np.float32, KEPT.tolist())


def test_a_missing_intensity_is_zero(tmp_path):
    (tmp_path / "x.ply").write_bytes(ply(POINTS[:, :3], names="xyz"))
    assert read(tmp_path)[0].tolist() == [[1, 2, 3, 0], [0, -4, 0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ply(POINTS)[:-5], "cut off"),
        (ply(POINTS)[:40], "cut off"),
        (ply(POINTS, "ascii")[:-9], "cut off"),
        (ply(POINTS, "ascii").rsplit(b"\n", 2)[0], "states 4 points"),
        (ply(POINTS, names="abcd"), "no x, y and z"),
        (ply(POINTS[:0]), "no points"),
        (ply(POINTS[1:3]), "no points but at the origin"),
        (b"<html>", "not a PLY file"),
    ],
    ids=range(8),
)
def test_a_bad_ply_file_gives_its_cause(tmp_path, content, cause):
    (tmp_path / "x.ply").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


def test_a_scan_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "x.ply").open("wb") as stream:
        stream.truncate(101_000_000)
    with pytest.raises(InputError, match="101 MB; the limit is 100"):
        read(tmp_path)


def test_a_scans_points_have_a_limit(tmp_path):
    (tmp_path / "velodyne").mkdir()
    np.tile(POINTS[0], 2_000_001).tofile(tmp_path / "velodyne/000001.BIN")
    with pytest.raises(InputError, match="2,000,001 points; the limit is 2,000,000"):
        read(tmp_path)


def test_the_sample_scan_keeps_its_intensities(real_data):
    (scan,) = read(real_data / "sensors/lidar/source.ply")
    assert scan.shape == (69_792 - 5_107, 4)
    assert scan[:, 3].max() > 0


def test_only_kittis_folders_make_a_bin_file_a_scan(tmp_path):
    for folder in ("velodyne", "other"):
        (tmp_path / folder).mkdir()
        POINTS.tofile(tmp_path / folder / "000001.bin")
    assert read(tmp_path)[0].tolist() == KEPT.tolist()
    np.tile(np.float32([5, 6, 7, 0.5, 31]), 4).tofile(tmp_path / "velodyne/000001.bin")
    with pytest.raises(InputError, match="not a whole KITTI scan"):
        read(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", ").upper(),
        "Radar, côté gauche\n\n" + TABLE.replace("\n", ",,\n,,\n"),
        "".join(",".join(f'"{c}"' for c in r.split(",")[::-1]) + "\n" for r in TABLE.split()),
    ],
    ids=range(9),
)
def test_a_radar_table_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "radar.csv").write_bytes(text.encode())
    (tmp_path / "states.csv").write_text("step,seconds,id,x,y,speed\n0,0,1,0,0,0\n")
    assert [scan.tolist() for scan in read(tmp_path)] == SCANS


def test_a_radar_table_in_a_folder_may_have_more_columns(tmp_path):
    header, *rows = TABLE.split()
    (tmp_path / "radar.csv").write_text("\n".join([f"{header},rcs", *(f"{r},3" for r in rows)]))
    assert [scan.tolist() for scan in read(tmp_path)] == SCANS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE.encode("utf-16"), "UTF-16"),
        (TABLE.replace(".", ",").encode(), "line 2: has more cells"),
        (TABLE.replace("20", '"1,234"').encode(), "line 3: x is '1,234', but the decimal mark"),
        (b"time;x;y;speed;id\n0,5;1.234;0;0;1", "line 2: x is '1.234', but the decimal mark"),
        (TABLE.replace("20", "nan").encode(), "line 3: x is 'nan'"),
        (TABLE[:-3].encode(), "line 4: id is ''"),
        (TABLE.replace("0.55", "0.45").encode(), "line 4: time goes back"),
        (b"time,x,y,speed,id\n", "no rows"),
        (b"time,x,y,speed,id\n" + b"0,1,1,1,1\n" * 10_001, "more than 10,000 rows"),
    ],
    ids=range(9),
)
def test_a_bad_radar_table_is_listed_and_gives_its_cause(tmp_path, content, cause):
    (tmp_path / "radar.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


def test_a_table_that_is_named_may_have_more_columns(tmp_path):
    (tmp_path / "x.csv").write_text("".join(f"other,{row}\n" for row in TABLE.split()))
    assert [scan.tolist() for scan in read(tmp_path / "x.csv")] == SCANS


def test_a_table_that_is_named_is_told_the_header(tmp_path):
    (tmp_path / "x.csv").write_text("t,range,angle\n0,1,2\n")
    with pytest.raises(InputError, match="header time,x,y,speed,id"):
        read(tmp_path / "x.csv")


@pytest.mark.parametrize("name", ["", "radar_t.npy", "radar_value.npy"])
def test_the_sample_radar_has_twenty_cycles_a_second_with_no_track_twice(real_data, name):
    scans = read(real_data / "sensors/radar" / name)
    assert (len(scans), sum(map(len, scans))) == (60 * 20, 10_100)
    assert all(len(set(scan[:, 3])) == len(scan) for scan in scans)
    assert scans[0][0] == pytest.approx([74.54, -2.76, 3.6, 528])


@pytest.mark.parametrize(
    ("times", "values", "cause"),
    [
        (np.zeros(2), None, "radar_value.npy cannot be read"),
        (None, np.zeros((2, 7)), "radar_t.npy cannot be read"),
        (np.zeros(2), np.zeros((3, 7)), r"shapes are \(3, 7\) and \(2,\)"),
        (np.array([1.0, 0.0]), np.zeros((2, 7)), "not in order"),
        (np.zeros(2), np.zeros((2, 7), object), "not a whole array of numbers"),
        (np.zeros(10_001), np.zeros((10_001, 7)), "more than 10,000 rows"),
    ],
)
def test_a_bad_pair_of_radar_arrays_gives_its_cause(tmp_path, times, values, cause):
    for name, array in (("radar_t.npy", times), ("radar_value.npy", values)):
        if array is not None:
            np.save(tmp_path / name, array)
    with pytest.raises(InputError, match=cause):
        read(tmp_path)

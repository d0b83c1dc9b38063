"""What holds for a map file in each XML format."""

import contextlib
import importlib.util
import random
import re
import sys
import types

import numpy as np
import pytest

from apollo_bridge.mapmodel.model import Lane
from damaging import allocating_less_than, damaged
from evita_ros.errors import InputError
from evita_ros.files.xml_reading import LARGEST_MAP
from evita_ros.maps import formats, reading
from evita_ros.maps.assembly import assembled
from evita_ros.maps.reading import read_map
from maps.lanelet2_samples import road_with_a_light
from maps.opendrive_samples import fork
from maps.samples import document, lanelet, written

TEXTS = {".xml": document(lanelet(1)), ".osm": road_with_a_light(), ".xodr": fork()}


@pytest.fixture(params=TEXTS)
def file(request, tmp_path):
    if request.param == ".osm" and not importlib.util.find_spec("lanelet2"):
        pytest.skip("the extra lanelet2 is not installed")
    return written(tmp_path / f"road{request.param}", TEXTS[request.param])


def centres(path):
    return {i: lane.centre.tolist() for i, lane in read_map(path).lanes.items()}


def test_an_untidy_copy_or_its_folder_gives_the_same_road(file):
    copy = file.parent / "my maps" / f"Allée 1{file.suffix.upper()}"
    copy.parent.mkdir()
    copy.write_bytes(file.read_text().replace("><", ">\r\n<").encode("utf-8-sig"))
    assert centres(copy) == centres(copy.parent) == centres(file)


def test_entities_are_refused(file):
    file.write_text('<!DOCTYPE a [<!ENTITY b "c">]>' + file.read_text())
    with pytest.raises(InputError, match="XML entities are not expanded"):
        read_map(file)


def test_a_file_past_the_limit_is_refused_unread(file):
    with file.open("ab") as opened:
        opened.truncate(LARGEST_MAP + 1)
    with allocating_less_than(2**25), pytest.raises(InputError, match="limit for a map is 256 MB"):
        read_map(file)


def test_a_wrong_ending_is_named_with_the_right_one(file):
    wrong = file.rename(file.with_suffix(".xodr" if file.suffix == ".xml" else ".xml"))
    with pytest.raises(InputError, match=re.escape(f"end its name in {file.suffix}")):
        read_map(wrong)


@pytest.mark.filterwarnings("ignore")
def test_damage_gives_a_road_or_our_own_error(file):
    text, rng, roads = file.read_text(), random.Random(1), 0
    values = list(re.finditer(r'(?<==")[^"]*(?=")|(?<=>)[^<>]+(?=<)', text))
    odd = ["", "0", "-1", "2", "1e-9", "999999999", "-999999999", "1e300", "nan", "x"]
    for _ in range(300):
        at = rng.choice(values)
        changed = (text[: at.start()] + rng.choice(odd) + text[at.end() :]).encode()
        file.write_bytes(damaged(changed, rng) if rng.random() < 0.3 else changed)
        with contextlib.suppress(InputError):
            roads += bool(read_map(file).lanes)
    assert 0 < roads < 300


def test_a_format_is_one_module_and_one_entry(tmp_path, monkeypatch):
    def read_model(path, remarks):
        middle, half = np.loadtxt(path, delimiter=","), np.array([0, 2])
        return assembled({"a": Lane(left=middle + half, right=middle - half)}, remarks)

    monkeypatch.setitem(
        sys.modules, "evita_ros.maps.line", types.SimpleNamespace(read_model=read_model)
    )
    known = (*formats.FORMATS, formats.MapFormat("Line", (".line",), "line"))
    for module in (formats, reading):
        monkeypatch.setattr(module, "FORMATS", known)
    with pytest.raises(InputError, match=r"\.xodr or \.line file"):
        read_map(tmp_path)
    (tmp_path / "road.line").write_text("0,0\n80,0")
    road = read_map(tmp_path)
    assert (road.source_ids, road.lanes[1].length) == ({1: "a"}, 80)

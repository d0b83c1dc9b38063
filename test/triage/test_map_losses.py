"""What was not understood of a map, where vehicles drive, passes no gate until it is accepted."""

from pathlib import Path

import pytest
from lxml import etree, html

from apollo_bridge.mapmodel.remarks import RemarkCode
from evita_ros.maps import reading, road
from evita_ros.maps.reading import find_map, read_map
from evita_ros.topics import facts

CAMPAIGN = "campaign highway --scenarios 1 --workers 1 --set max_vehicles=2 --out night --json"


class Made(RemarkCode):
    ODD_LIGHT = "loss", "lights of an unknown type"


@pytest.fixture
def _lossy(monkeypatch):
    """A light is lost every 20 m along each lane, and one far away."""
    lanes, road_of = read_map(find_map("highway")).lanes.values(), road.road_of

    def with_losses(model, name, remarks):
        remarks.add(Made.ODD_LIGHT, "far", at=(1e5, 1e5))
        for lane in lanes:
            for s in range(0, int(lane.length), 20):
                remarks.add(Made.ODD_LIGHT, f"{lane.id}-{s}", at=lane.point_at(s))
        return road_of(model, name, remarks)

    monkeypatch.setattr(road, "road_of", with_losses)
    monkeypatch.setattr(facts, "_read", facts._read.__wrapped__)  # it remembers maps
    monkeypatch.setattr(reading, "_bundled_file", reading._bundled_file.__wrapped__)  # likewise


def lost(summary):
    (loss,) = summary["map_losses"]
    assert loss["code"] == "odd_light"
    assert sum("not_judged:map:odd_light" in text for text in summary["warnings"]) == 1
    return set(loss["ids"])


def gate(evita, folder, flags=""):
    status = evita(f"groups {folder} --fail-on any --junit j.xml {flags}").status
    evita(f"report {folder} {flags}")
    tone = html.parse(f"{folder}/report.html").find(".//h1").getparent().get("class")
    return status, etree.parse("j.xml").find(".//testcase/*").tag, tone


@pytest.mark.usefixtures("_lossy")
def test_a_campaign_and_all_that_is_made_of_it_tell_of_the_losses_where_vehicles_drive(evita):
    everywhere = lost(evita(CAMPAIGN).json)
    assert "far" in everywhere
    assert lost(evita("show night --json").json) == everywhere
    assert lost(evita("analyze night --workers 1 --json").json) == everywhere
    evita("export night --all --format bag --to bags")
    evita("export night --all --format yaml --to files")
    on_the_way = lost(evita("analyze bags --out logs --json").json)
    assert on_the_way < everywhere - {"far"}
    assert lost(evita("simulate files/1.yaml --json").json) == on_the_way

    Path("accepted.txt").write_text("not_judged:map:odd_light")
    for folder in ("night", "logs"):
        assert gate(evita, folder) == (3, "error", "verdict doubtful")
        assert gate(evita, folder, "--baseline accepted.txt")[:2] == (0, "skipped")


@pytest.mark.usefixtures("_lossy")
def test_a_loss_outside_the_region_does_not_count(evita):
    assert "far" not in lost(evita(f"{CAMPAIGN} --set region=0,0,5000").json)

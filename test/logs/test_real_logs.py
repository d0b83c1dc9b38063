import re

import pytest
import shapely
from google.protobuf import text_format
from shapely.affinity import rotate

from apollo import builders
from evita_ros.analysis.monitor import NEEDS
from evita_ros.maps.reading import read_map
from logs.recording import analysed, found, noisy

DUMPS = {
    "pose": builders.LocalizationEstimate,
    "chassis": builders.Chassis,
    "obstacles": builders.PerceptionObstacles,
    "traffic_light": builders.TrafficLightDetection,
    "routing_request": builders.RoutingRequest,
    "routing_response": builders.RoutingResponse,
}
UP_TO_A_HEADER = r"(?ms)(?:.*?^header \{.*?^\}\n)"


@pytest.fixture(scope="module")
def dumped_run(real_data):
    """A real DoppelTest run. Its dumps lack the planning, and mark no message's end."""
    messages = []
    for name, message_type in DUMPS.items():
        text = (real_data / f"apollo/text_dumps/doppeltest_borregas_9_{name}.txt").read_text()
        is_first = text.startswith("header")
        texts = (
            re.split(r"(?m)^(?=header \{)", text)[1:]
            if is_first
            else re.findall(UP_TO_A_HEADER, text)
        )
        messages += [text_format.Parse(one, message_type()) for one in texts]
    return sorted(messages, key=lambda message: message.header.timestamp_sec)


@pytest.fixture(scope="module")
def borregas(real_data):
    return read_map(real_data / "apollo/maps/borregas_ave_doppeltest")


def first_contact(messages):
    """The time and the obstacle, from the raw polygons and without any of our code."""
    outline = None
    for message in messages:
        if isinstance(message, builders.LocalizationEstimate):
            place = message.pose.position
            outline = shapely.box(place.x - 1.043, place.y - 1.055, place.x + 3.89, place.y + 1.055)
            outline = rotate(outline, message.pose.heading, (place.x, place.y), use_radians=True)
        for seen in getattr(message, "perception_obstacle", ()) if outline else ():
            if outline.intersects(shapely.Polygon([(p.x, p.y) for p in seen.polygon_point])):
                return message.header.timestamp_sec, seen.id
    return None


@pytest.mark.slow
def test_in_a_real_run_a_pedestrian_walks_into_the_car(tmp_path, dumped_run, borregas):
    result = analysed(builders.write_record(tmp_path / "r", dumped_run), road=borregas)
    (finding,), (time, pedestrian) = result.outcome.findings, first_contact(dumped_run)
    assert (finding.kind, finding.impact.struck) == ("collision", 1)
    assert result.start_time + finding.step / 10 == pytest.approx(time, abs=0.15)
    assert list(result.perceived_ids.values()) == [(pedestrian,)]
    assert {"red_light", "speeding", "off_road"}.isdisjoint(result.outcome.not_judged)
    assert str(result.outcome.not_judged["interactions"]) == "needs /apollo/planning"


@pytest.mark.parametrize("seed", range(2))
def test_noise_adds_no_finding_to_the_real_run_before_that(tmp_path, dumped_run, borregas, seed):
    end = dumped_run[0].header.timestamp_sec + 17
    clean = [message for message in dumped_run if message.header.timestamp_sec < end]
    record = builders.write_record(tmp_path / "r", list(noisy(clean, seed)))
    assert found(analysed(record, road=borregas)) == []


def test_a_real_run_is_refused_on_another_map(evita, tmp_path, dumped_run):
    builders.write_record(tmp_path / "r", dumped_run[:400])
    evita("analyze r --map town").assert_refused("r: was not driven on this map")


def test_the_real_record_with_no_pose_is_loudly_not_judged(evita, real_data):
    record = real_data / "apollo/records/doppeltest_borregas_160.record.00000"
    answer = evita(f"analyze {record} --map {real_data}/apollo/maps/borregas_ave --json")
    assert answer.status == 3
    answer = answer._replace(status=0)
    reasons = answer.json["not_judged"]
    assert set(reasons) == set(NEEDS)
    assert reasons["interactions"] == "needs /apollo/localization/pose and /apollo/planning"
    assert (answer.json["total_collisions"], answer.json["valid_scenarios"]) == (None, 0)
    assert "NOTHING WAS JUDGED" in answer.err
    evita(f"analyze {record} --map town").assert_refused("was not driven on this map")


def test_the_real_record_with_one_plan_is_read(real_data):
    result = analysed(real_data / "apollo/records/cyber_record_example.record.00000")
    assert "interactions" not in result.outcome.not_judged
    assert str(result.outcome.not_judged["collision"]) == "needs /apollo/perception/obstacles"

"""A campaign as its viewers get it."""

import json

import pytest
from rosbags.highlevel import AnyReader

from evita_ros.share import share_folder
from evita_ros.topics import table
from nodes.test_controls import call

pytestmark = pytest.mark.slow

EXAMPLE = "map:=town", f"planner:={share_folder()}/examples/idm_planner.py:IdmPlanner"


@pytest.fixture
def brief(tmp_path):
    (tmp_path / "brief.yaml").write_text("{max_steps: 50, max_vehicles: 3, explain_time: 0}")
    return "config:=brief.yaml"


def test_with_no_arguments_a_failure_comes_at_once_and_is_explained(launch, listen, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    probe = listen()
    findings = probe.hear(table.FINDINGS)
    job = launch("campaign")
    probe.spin_until(lambda: findings)
    job.press_ctrl_c()

    assert job.finish() == 0
    assert findings[0].scenario <= 5
    assert "this is a demonstration. The example planner" in job.output


def test_the_search_ends_while_the_view_stands_and_then_each_kind_is_played(launch, listen, brief):
    probe = listen()
    findings, verdicts = probe.hear(table.FINDINGS), probe.hear(table.VERDICTS)
    aggregated = probe.hear(table.AGGREGATED)
    job = launch(
        "campaign", *EXAMPLE, brief, "scenarios:=12", "show:=failures", "pause_on_finding:=true"
    )
    kinds = json.loads(probe.wait_for("FINISHED").summary_json)["findings_by_kind"]
    probe.spin_until(lambda: findings)
    assert len({one.kind for one in findings}) < len(kinds)
    assert len(verdicts) <= 1

    def entries():
        return {one.name: one.message for one in aggregated[-1].status} if aggregated else {}

    probe.spin_until(lambda: entries().get("/evita/campaign", "").startswith("Finished"))
    assert {kind: int(entries()[f"/evita/findings/{kind}"]) for kind in kinds} == kinds
    assert "/evita/monitor" in entries()

    while {one.kind for one in findings} != kinds.keys():
        assert call(probe, "step").success
    assert call(probe, "stop").success
    assert job.finish() == 0


def test_a_bag_can_hold_the_view(launch, brief, tmp_path):
    words = "scenarios:=1", "record:=true", "record_view:=true", "bag:=bag"
    assert launch("campaign", *EXAMPLE, brief, *words).finish() == 0

    with AnyReader([tmp_path / "bag"]) as bag:
        heard = [(c.topic, bag.deserialize(data, c.msgtype)) for c, _, data in bag.messages()]
    assert {"/evita/map_markers", "/evita/board", "/evita/interaction_map"} <= dict(heard).keys()
    markers = [m for name, its in heard if name == "/evita/markers" for m in its.markers]
    cars = [complex(m.pose.position.x, m.pose.position.y) for m in markers if m.ns == "vehicles"]
    paths = [path for name, path in heard if name == "/av1/path" and path.poses]
    assert {path.header.frame_id for path in paths} == {"evita_local"}
    for start in (path.poses[0].pose.position for path in paths):
        assert min(abs(car - complex(start.x, start.y)) for car in cars) < 2

"""The launch files on stand-ins for Apollo."""

import json

import pytest

from apollo_fleet.driving import bridges
from bags.rewriting import messages_in, shared
from evita_ros.analysis.rows import interaction_rows
from evita_ros.results.store import open_store
from evita_ros.topics import decoding, table
from stand_in import bridge, modules
from stand_in.modules import StandIn
from stand_in.real_time import RealTime

pytestmark = pytest.mark.slow


def on_topic(bag, topic):
    return [message for name, _, message, _ in messages_in(bag) if name == topic.name()]


def test_a_campaign_on_borregas_avenue_is_the_same_online_and_offline(
    launch, evita, real_data, tmp_path
):
    borregas = real_data / "apollo/maps/borregas_ave_doppeltest"
    config = {"harsh_braking": 2, "max_steps": 30, "region": "junction:J_0,60"}
    (tmp_path / "short.yaml").write_text(json.dumps(config))
    with StandIn() as first, StandIn() as second, StandIn() as third:
        stand_ins = [first, second, third]
        first.inject(modules.fright, step=10, times=9)
        first.inject(modules.hang_up, step=20)
        job = launch(
            "campaign",
            *(f"map:={borregas}", "backend:=apollo", f"apollo:={bridges(stand_ins)}"),
            *("apollo_reset:=true", "config:=short.yaml", "scenarios:=3", "out:=run"),
            *("record:=true", "bag:=bag"),
        )
        assert job.finish() == 0
    with open_store(tmp_path / "run") as store:
        outcomes = {each.id: each.outcome for each in store.records(only_findings=False)}
    interactions = [(i, found) for i, each in outcomes.items() for found in each.interactions]
    findings = [(i, found) for i, each in outcomes.items() for found in each.findings]
    assert interactions
    assert findings

    # The first try at scenario 1 is published too, up to its error.
    scenarios = on_topic(tmp_path / "bag", table.SCENARIO)
    ends = [(each.scenario, bool(each.error)) for each in scenarios if each.has_ended]
    assert ends == [(1, True), (1, False), (2, False), (3, False)]
    retry = decoding.nanoseconds(scenarios[2].start)

    def live(topic, decode):
        heard = on_topic(tmp_path / "bag", topic)
        return [
            (m.scenario, decode(m)) for m in heard if decoding.nanoseconds(m.header.stamp) >= retry
        ]

    assert live(table.INTERACTIONS, decoding.interaction_of) == interactions
    assert live(table.FINDINGS, decoding.finding_of) == findings

    job = evita("analyze", "bag", "--workers", "1", "--interactions", "--json")
    assert job.finish() == 0
    analysed = json.loads(job.stdout)
    rows = [row for number, each in outcomes.items() for row in interaction_rows(number, each)]
    assert shared(analysed["interactions"], rows) == json.loads(json.dumps(rows))
    assert [(f["scenario"], f["kind"], f["step"]) for f in analysed["findings"]] == [
        (number, found.kind, found.step) for number, found in findings
    ]
    assert (analysed["total_scenarios"], analysed["errors"]) == (3, 0)


def test_the_monitor_watches_instances_that_another_drives_and_writes_nothing(launch, listen):
    listener = listen()
    findings, verdicts = map(listener.hear, (table.FINDINGS, table.VERDICTS))
    # On one lane of the town. The second creeps into the first once both are watched.
    with RealTime((1.75, -60)) as first, RealTime((1.75, -66)) as second:
        job = launch("monitor", f"apollo:={bridges([first, second])}", "map:=town")
        scenarios = listener.hear(table.SCENARIO)
        listener.spin_until(lambda: scenarios)
        second.speed = 0.5
        listener.spin_until(lambda: any(each.kind == "collision" for each in findings))
        job.press_ctrl_c()
        listener.spin_until(lambda: verdicts)
        assert job.finish() == 0
    sent = {frame[0] for each in (first, second) for one in each.clients for frame in one.frames}
    assert sent == {bridge.SUBSCRIBE}
    assert [list(each.vehicles) for each in findings if each.kind == "collision"] == [[1, 2]]


@pytest.mark.parametrize("name", ["campaign", "monitor"])
def test_a_bad_address_fails_the_launch(launch, name):
    job = launch(name, "apollo:=127.0.0.1:99999", "map:=town")
    assert job.finish() != 0
    assert "1 to 65535" in job.output

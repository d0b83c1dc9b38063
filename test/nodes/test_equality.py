"""The monitor node, `evita analyze` of the recorded bag, and the campaign itself must agree."""

import json
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from bags.rewriting import messages_in, shared
from evita_ros.analysis.rows import interaction_rows
from evita_ros.campaign.loop import run_search
from evita_ros.config.settings import load_settings
from evita_ros.core.needs import in_words
from evita_ros.results.store import open_store
from evita_ros.topics import decoding, table

pytestmark = pytest.mark.slow

# The low thresholds make sure of interactions and findings in few steps.
SETTINGS = """
max_steps: 60
max_vehicles: 5
max_pedestrians: 3
population_size: 4
cumulative_threshold: 2
harsh_acceleration: 1
seed: 1
explain_time: 1
"""
TAILGATING = f"{Path(__file__).parents[2]}/examples/headway_oracle.py:Tailgating"
# Its words change with any difference in what it is shown.
WITNESS = """
import zlib

class Witness:
    crc = 0

    def judge(self, now):
        print("not for standard output")
        plans = [(p.status, p.decisions, [c.tolist() for c in p.columns])
                 for p in now.plans.values()]
        states = [
            (s.id, s.kind, *map(float, (*s.box, s.speed, s.acceleration, s.curvature)))
            for s in (*now.vehicles.values(), *now.others.values())
        ]
        seen = now.step, states, plans, now.lights, len(now.road.lanes)
        self.crc = zlib.crc32(repr(seen).encode(), self.crc)
        return dict.fromkeys(now.vehicles, str(self.crc)) if now.step % 20 == 19 else None
"""


@pytest.fixture
def record(ros, evita, tmp_path):
    """Runs a live campaign, and returns its outcomes by id and its bag's messages by topic."""

    def run(road, scenarios, *arguments):
        config = tmp_path / "settings.yaml"
        (tmp_path / "witness.py").write_text(WITNESS)
        oracles = f"oracle: {TAILGATING},witness.py:Witness"
        config.write_text(f"{SETTINGS}scenarios: {scenarios}\n{oracles}")
        fixed = (f"map:={road}", f"config:={config}", "out:=live", "record:=true", "bag:=bag")
        job = evita("live", *fixed, *arguments, "--json")
        assert job.finish() == 0
        unwatched = run_search(road, load_settings(config, {}), tmp_path / "plain", workers=1)
        assert json.loads(job.stdout)["digest"] == unwatched.digest

        with open_store(tmp_path / "live") as store:
            outcomes = {each.id: each.outcome for each in store.records(only_findings=False)}
        messages = defaultdict(list)
        for name, _, message, _ in messages_in(tmp_path / "bag"):
            messages[name].append(message)
        return outcomes, messages

    return run


def assert_monitor_agrees(messages, outcomes):
    interactions, findings = (messages[t.name()] for t in (table.INTERACTIONS, table.FINDINGS))
    assert interactions
    assert {each.kind for each in findings} > {"witness"}
    assert [(each.scenario, decoding.interaction_of(each)) for each in interactions] == [
        (number, found) for number, outcome in outcomes.items() for found in outcome.interactions
    ]
    assert [(each.scenario, decoding.finding_of(each)) for each in findings] == [
        (number, found) for number, outcome in outcomes.items() for found in outcome.findings
    ]
    assert [
        (
            v.scenario,
            v.judged_steps,
            v.incomplete_steps,
            dict(zip(v.not_judged, v.reasons, strict=True)),
        )
        for v in messages[table.VERDICTS.name()]
    ] == [
        (number, len(each.checksums), 0, in_words(each.not_judged))
        for number, each in outcomes.items()
    ]


@pytest.mark.parametrize(("road", "factor"), [("town", 0), ("merge", 10)])
def test_monitor_bag_and_campaign_agree_on_every_scenario(record, evita, road, factor):
    outcomes, messages = record(road, 5, f"realtime_factor:={factor}")
    assert list(outcomes) == [1, 2, 3, 4, 5]
    assert_monitor_agrees(messages, outcomes)

    oracles = ("--oracle", TAILGATING, "--oracle", "witness.py:Witness")
    job = evita("analyze", "bag", *oracles, "--workers", "1", "--interactions", "--json")
    assert job.finish() == 0
    analysed = json.loads(job.stdout)
    rows = [row for number, each in outcomes.items() for row in interaction_rows(number, each)]
    assert shared(analysed["interactions"], rows) == json.loads(json.dumps(rows))
    assert [(f["scenario"], f["kind"], f["step"], f["detail"]) for f in analysed["findings"]] == [
        (number, f.kind, f.step, f.detail)
        for number, each in outcomes.items()
        for f in each.findings
    ]

    worlds = messages[table.WORLD.name()]
    for vehicle, steps in Counter(i for world in worlds for i in world.vehicles).items():
        counts = {
            topic.pattern: len(messages[topic.name(vehicle)]) for topic in table.VEHICLE_TOPICS
        }
        assert counts == dict.fromkeys(counts, steps)
    shown = messages[table.TRAFFIC_LIGHTS.name(1)]
    assert [each.lights for each in shown] == [each.lights for each in worlds if 1 in each.vehicles]
    assert bool(shown[0].lights) == (road == "town")
    times = [decoding.nanoseconds(each.clock) for each in messages[table.CLOCK.name()]]
    assert len(times) > len(worlds)
    assert all(earlier < later for earlier, later in pairwise(times))


def test_with_several_workers_each_generations_first_scenario_is_published(record):
    outcomes, messages = record("merge", 6, "workers:=2")
    assert_monitor_agrees(messages, {number: outcomes[number] for number in (1, 5)})

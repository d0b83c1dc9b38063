"""Which scenarios are exported, and under which names."""

import csv
from dataclasses import replace

import pytest
import yaml

from campaign import drivers
from evita_ros import InputError, Settings, run_campaign
from evita_ros.export.formats import export
from evita_ros.export.opendrive import opendrive_file
from evita_ros.results.record import Origin
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from evita_ros.triage.groups import groups_of


@pytest.fixture
def night(tmp_path, monkeypatch):
    drivers.register(monkeypatch)
    run_campaign("merge", Settings(**drivers.CRASHING), tmp_path / "night", workers=1)
    with open_store(tmp_path / "night") as store:
        yield store


def listed(path):
    with path.open(encoding="utf-8-sig") as file:
        return [(int(row["scenario"]), row["signature"]) for row in csv.DictReader(file)]


def test_one_table_has_the_findings_of_all_exported_scenarios(night, tmp_path):
    records = list(night.records(only_findings=True))
    assert len(records) > 1
    export(night, "csv", tmp_path / "all", (), everything=False)
    expected = [(one.id, found.signature) for one in records for found in one.outcome.findings]
    assert listed(tmp_path / "all/findings.csv") == expected

    firsts = list(dict.fromkeys(group.first.scenario for group in groups_of(night)))
    paths = export(night, "csv", tmp_path / "few", (), everything=False, by_group=True)
    assert [int(path.parent.name) for path in paths] == firsts
    few = sorted(row for row in expected if row[0] in firsts)
    assert sorted(listed(tmp_path / "few/findings.csv")) == few

    for record in records:  # one at a time, into one folder
        export(night, "csv", tmp_path / "each", [record.id], everything=False)
    assert not (tmp_path / "each/findings.csv").exists()


def test_each_group_gets_an_animation_of_its_own_finding(store, record, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "evita_ros.pictures.animation.run_gif", lambda _, f, __: f.signature.encode()
    )
    paths = export(store, "gif", tmp_path, (), everything=False, by_group=True)
    assert [path.read_text() for path in paths] == [g.signature for g in groups_of(store)]
    earlier = record.outcome.findings[0]
    (crash,) = (finding for finding in record.outcome.findings if finding.impact)
    assert (tmp_path / "1-1.gif").read_text() == earlier.signature != crash.signature
    (worst,) = export(store, "gif", tmp_path, (), everything=False)
    assert (worst.name, worst.read_text()) == ("1.gif", crash.signature)

    origin = Origin(scenario=1, signature=earlier.signature)
    monkeypatch.setattr(store, "record", lambda _: replace(record, id=9, origin=origin))
    (shrunk,) = export(store, "gif", tmp_path, [9], everything=False)
    assert shrunk.read_text() == origin.signature


@pytest.mark.parametrize(("scenarios", "everything"), [([1], False), ((), True)])
def test_groups_go_with_no_other_choice(store, tmp_path, scenarios, everything):
    with pytest.raises(InputError, match="--groups chooses the scenarios"):
        export(store, "csv", tmp_path, scenarios, everything=everything, by_group=True)


@pytest.mark.parametrize("file_format", ["openscenario", "csv"])
def test_an_export_may_be_repeated(store, tmp_path, file_format):
    paths = export(store, file_format, tmp_path, (), everything=False)
    opendrive_file.cache_clear()
    assert export(store, file_format, tmp_path, (), everything=False) == paths


def test_a_scenarios_own_time_out_goes_before_the_campaigns(store, record, tmp_path, monkeypatch):
    shrunk = replace(record, scenario=replace(record.scenario, max_steps=55))
    monkeypatch.setattr(store, "record", lambda _: shrunk)
    (path,) = export(store, "yaml", tmp_path, [1], everything=False)
    assert yaml.safe_load(path.read_text())["settings"]["max_steps"] == 55
    (path,) = export(store, "commonroad", tmp_path, [1], everything=False)
    assert "<intervalEnd>55</intervalEnd>" in path.read_text()
    assert simulate(path, {}, None)[0].trace.frames[-1].step == 55

import pytest
from commonroad.common.file_reader import CommonRoadFileReader

from campaign.drivers import CRASHING, braker
from evita_ros import InputError, Settings, SetupError, run_campaign
from evita_ros.export.formats import export
from evita_ros.planners import PLANNERS
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from maps.samples import assert_fits_xsd
from towns import COMMONROAD_MAPS


def assert_runs_as_stored(path, store):
    record = store.record(int(path.stem))
    run, summary = simulate(path, {}, None)
    assert run.scenario == record.scenario
    assert run.outcome == record.outcome
    assert not any("obstacles" in warning for warning in summary.warnings)
    if path.suffix == ".xml":
        assert_fits_xsd(path)
        scene, problems = CommonRoadFileReader(str(path)).open()
        vehicles = len(record.scenario.avs)
        assert len(scene.obstacles) == len(problems.planning_problem_dict) == vehicles


@pytest.fixture
def store(tmp_path):
    run_campaign("merge", Settings(**CRASHING, max_stored_traces=1), tmp_path / "out", workers=1)
    with open_store(tmp_path / "out") as store:
        yield store


@pytest.mark.parametrize("name", COMMONROAD_MAPS)
def test_an_export_of_a_real_map_is_valid_and_runs_the_same(real_data, tmp_path, name):
    settings = Settings(scenarios=1, max_steps=50, min_vehicles=4, sensing_range=0)
    run_campaign(real_data / name, settings, tmp_path / "out")
    with open_store(tmp_path / "out") as store:
        (path,) = export(store, "commonroad", tmp_path / "files", (), everything=True)
        assert_runs_as_stored(path, store)


@pytest.mark.parametrize("file_format", ["commonroad", "yaml"])
def test_each_scenario_with_a_finding_is_exported_and_fails_again(store, tmp_path, file_format):
    paths = export(store, file_format, tmp_path / "files", (), everything=False)
    failed = [r.id for r in store.records(only_findings=False) if r.outcome.findings]
    assert [int(path.stem) for path in paths] == failed
    assert len(failed) > 1  # one with a stored trace, and one without
    for path in paths:
        assert_runs_as_stored(path, store)


def test_an_export_may_be_repeated_but_never_replaces_an_edited_file(store, tmp_path):
    (path,) = export(store, "commonroad", tmp_path, [1], everything=False)
    assert export(store, "commonroad", tmp_path, [1], everything=False) == [path]
    path.write_text("edited")
    with pytest.raises(InputError, match="exists with other content"):
        export(store, "commonroad", tmp_path, [1], everything=False)
    assert path.read_text() == "edited"


def test_a_changed_planner_cannot_pass_its_driving_off_as_the_stored(store, tmp_path, monkeypatch):
    with_trace, without, *_ = (record.id for record in store.records(only_findings=True))
    monkeypatch.setitem(PLANNERS, "cruiser", braker(1.0, from_step=2))
    assert export(store, "commonroad", tmp_path, [with_trace], everything=False)
    with pytest.raises(SetupError, match="runs differently from step 2"):
        export(store, "commonroad", tmp_path, [without], everything=False)

"""What someone else's folder or scenario names does not run by itself."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from evita_ros import InputError, Settings, run_campaign
from evita_ros.config.trust import code_in
from evita_ros.logs.playlist import playlist
from evita_ros.logs.settings import LogSettings
from maps.samples import REAR_END
from run.running import FILE, SETS

pytestmark = pytest.mark.slow

MARKING = "\nPath({!r}).touch()\n"
ORACLE = "from pathlib import Path\nclass Calm:\n    def judge(self, scene): pass\n"


@pytest.fixture
def has_run(tmp_path):
    """Writes planner.py and oracle.py. Tells whether either was loaded since it last told."""
    mark = tmp_path / "mark"
    for name, text in {"planner.py": FILE.read_text(), "oracle.py": ORACLE}.items():
        (tmp_path / name).write_text(text + MARKING.format(str(mark)))

    def tell():
        was_there = mark.exists()
        mark.unlink(missing_ok=True)
        return was_there

    return tell


@pytest.fixture
def as_another_user(tmp_path, monkeypatch):
    @contextlib.contextmanager
    def switched():
        with monkeypatch.context() as patch:
            patch.setenv("XDG_STATE_HOME", str(tmp_path / "their state"))
            yield

    return switched


@pytest.fixture
def received(evita, has_run, as_another_user):
    with as_another_user():
        code = "--planner planner.py:Straight --oracle oracle.py:Calm"
        assert evita(f"simulate crash.yaml {code} --out theirs --json").json["total_findings"]
    assert has_run()


def change_settings(folder, **changes):
    """Only in the store, so that settings.yaml does not show it."""
    with contextlib.closing(sqlite3.connect(f"{folder}/campaign.sqlite")) as database, database:
        (text,) = database.execute("SELECT value FROM campaign WHERE key = 'settings'").fetchone()
        changed = json.dumps(json.loads(text) | changes)
        database.execute("UPDATE campaign SET value = ? WHERE key = 'settings'", [changed])


def listed(answer):
    assert answer.status == 2, answer
    assert "--trust" in answer.err
    return [line.strip() for line in answer.err.splitlines() if line.startswith("  ")]


def test_every_command_that_would_run_it_lists_it_and_trust_allows_it(evita, received, has_run):
    both = [f"planner: {Path.cwd()}/planner.py:Straight", f"oracle: {Path.cwd()}/oracle.py:Calm"]
    for command in (
        "replay theirs 1",
        "explain theirs",
        "check theirs --variants 1",
        "analyze theirs --workers 1",
        "export theirs --format bag --to bags",
        "metamorphic theirs --out relations",
        "shrink theirs --budget 1s",
    ):
        assert (listed(evita(command)), has_run()) == (both, False), command
        assert evita(f"{command} --trust").status != 2, command
        assert has_run(), command


def test_reading_results_needs_no_trust(evita, received, has_run):
    for command in (
        *(f"{name} theirs" for name in ("show", "findings", "interactions", "groups", "report")),
        *(f"export theirs --format {name} --to {name}" for name in ("yaml", "commonroad", "csv")),
    ):
        assert evita(command).status == 0, command
    assert "collision" in evita("explain theirs").out
    shown = evita("show theirs --code --json").json
    assert [code["role"] for code in shown["code"]] == ["planner", "oracle"]
    assert shown["copies"][str(Path("oracle.py").absolute())] == Path("oracle.py").read_text()
    assert not has_run()


def test_naming_one_part_allows_only_that_part(evita, received, has_run):
    (line,) = listed(evita("replay theirs 1 --planner reference"))
    assert line.startswith("oracle: ")
    assert evita("replay theirs 1 --planner reference --set oracle=").status == 0
    assert not has_run()
    assert evita("replay theirs 1 --planner reference --oracle oracle.py:Calm").status == 0
    assert has_run()


def test_naming_a_file_does_not_allow_the_folders_copy_of_it(evita, received, has_run):
    Path("planner.py").unlink()
    (line,) = listed(evita("replay theirs 1 --planner planner.py:Straight --set oracle="))
    assert "the folder's copy" in line
    assert not has_run()


def test_a_resumed_campaign_runs_its_copy_only_if_that_is_the_named_file(
    evita, has_run, as_another_user
):
    start = f"campaign highway --planner planner.py:Straight {SETS} --workers 1 --out theirs"
    with as_another_user():
        assert evita(f"{start} --scenarios 1").status == 0
    original = Path("planner.py").read_text()
    Path("planner.py").write_text(FILE.read_text())
    assert has_run()
    assert listed(evita("campaign --resume theirs --scenarios 2"))
    assert listed(evita(f"{start} --resume --scenarios 2"))
    with pytest.raises(InputError, match="--trust"):
        run_campaign("highway", Settings(scenarios=2), "theirs", resume=True)
    assert not has_run()
    Path("planner.py").write_text(original)
    assert evita(f"{start} --resume --scenarios 2 --json").json["executed_scenarios"] == 2


def test_ones_own_folder_never_asks_when_moved_edited_or_exported(evita, has_run):
    assert evita("simulate crash.yaml --planner planner.py:Straight --out mine").status == 0
    shutil.move("mine", "moved")
    Path("planner.py").write_text(Path("planner.py").read_text() + "# edited\n")
    assert evita("replay moved 1").status == 0
    assert evita("analyze moved --workers 1 --out again").status == 0
    assert evita("replay again 1").status == 0
    for name, file in {"yaml": "1.yaml", "commonroad": "1.xml"}.items():
        assert evita(f"export moved --format {name} --to {name}").status == 0
        assert evita(f"simulate {name}/{file}").status == 0


def test_ones_own_folder_asks_once_its_code_was_changed_by_someone_else(evita, has_run):
    assert evita("simulate crash.yaml --out mine").status == 0
    change_settings("mine", oracle="oracle.py:Calm")
    assert listed(evita("replay mine 1")) == ["oracle: oracle.py:Calm"]
    assert not has_run()


def test_a_name_that_one_has_used_oneself_is_not_trusted_in_anothers_folder(evita, received):
    assert evita("simulate crash.yaml --planner planner.py:Straight --out mine").status == 0
    assert listed(evita("replay theirs 1 --set oracle="))


def test_exporting_or_judging_anothers_folder_does_not_make_it_ones_own(evita, received, has_run):
    for name, file in {"yaml": "1.yaml", "commonroad": "1.xml"}.items():
        assert evita(f"export theirs --format {name} --to {name}").status == 0
        assert len(listed(evita(f"simulate {name}/{file}"))) == 2
    change_settings("theirs", keep_traces="all", oracle=None)
    assert evita("analyze theirs").status == 0
    (refused,) = listed(evita("analyze theirs --out again"))
    assert refused.endswith("planner.py:Straight")
    assert not has_run()
    assert not Path("again").exists()


def test_an_export_is_ones_own_by_the_content_of_its_code_and_not_by_its_place(evita, has_run):
    assert evita("simulate crash.yaml --planner planner.py:Straight --out mine").status == 0
    assert evita("export mine --format yaml --to .").status == 0
    Path("planner.py").write_text(Path("planner.py").read_text() + "# edited\n")
    assert evita("simulate 1.yaml").status == 0

    Path("planner.py").unlink()
    assert evita("export mine --format yaml --to sent").status == 0
    assert (evita("simulate sent/1.yaml").status, has_run()) == (0, True)
    copy = Path("sent/code/planner.py")
    copy.write_text(copy.read_text() + "# another's\n")
    assert listed(evita("simulate sent/1.yaml"))
    assert not has_run()


def test_a_scenario_file_runs_its_code_only_if_asked_to(evita, has_run):
    Path("sent.yaml").write_text(REAR_END.replace("planner: reference", "oracle: oracle.py:Calm"))
    assert listed(evita("simulate sent.yaml --planner reference"))
    with pytest.raises(InputError, match="trust:=true"):
        list(playlist([Path("sent.yaml")], LogSettings()))
    assert not has_run()
    Path("mine.yaml").write_text("oracle: oracle.py:Calm")
    for consent in ("--trust", "--oracle oracle.py:Calm", "--config mine.yaml"):
        assert (evita(f"simulate sent.yaml {consent}").status, has_run()) == (0, True)


def test_a_command_that_lies_dormant_is_not_woken_by_naming_the_ros_planner(evita):
    assert evita("simulate crash.yaml --out theirs").status == 0
    change_settings("theirs", planner="ros=reference", planner_options={"command": "touch mark"})
    assert listed(evita("replay theirs 1 --planner ros")) == ["command: touch mark"]


def test_an_apollo_fleet_is_listed_with_all_that_it_starts_or_drives(evita):
    assert evita("simulate crash.yaml --out theirs").status == 0
    fleet = {"apollo": "127.0.0.1:9,127.0.0.1:10", "apollo_reset": "touch mark\n\x1b[2K"}
    change_settings("theirs", backend="apollo", planner="apollo", apollo_preset="/p.yaml", **fleet)
    assert listed(evita("replay theirs 1")) == [
        "apollo: 127.0.0.1:9,127.0.0.1:10",
        "apollo_reset: touch mark  [2K",
        "apollo_preset: /p.yaml",
    ]


@pytest.mark.parametrize("planner", ["reference", "frenetix", "apollo"])
def test_the_packages_own_planners_need_no_trust(planner):
    assert code_in(Settings(planner=planner)) == []


def test_an_export_takes_along_what_ones_own_planner_imports(evita, has_run, as_another_user):
    Path("mine.py").write_text("from planner import Straight\n")
    assert evita("simulate crash.yaml --planner mine.py:Straight --out run").status == 0
    with as_another_user():
        evita("export run --format yaml --to theirs")
    assert [path.name for path in Path("theirs/code").iterdir()] == ["mine.py"]
    evita("export run --format yaml --to sent")
    Path("planner.py").unlink()
    with as_another_user():
        assert evita("simulate sent/1.yaml --trust").status == 0

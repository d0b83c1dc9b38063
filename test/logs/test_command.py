"""evita analyze, as it is typed."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from apollo.builders import car, chassis, obstacles, pose, write_record
from evita_ros import InputError
from evita_ros.logs.writing import writable_store
from evita_ros.results.store import open_store
from logs.recording import MANUAL, crashing, cruising, times

AGAIN = "analyze logs --out out --workers 1 --json"


@pytest.fixture
def logs(tmp_path):
    """A clean drive, a crash in two parts, a crash on another day, and two files that are none."""
    folder = tmp_path / "logs"
    (folder / "tuesday").mkdir(parents=True)
    write_record(folder / "clean.record", cruising(2))
    crash = crashing(start=100)
    write_record(folder / "split.00000", crash[:10])
    write_record(folder / "split.00001", crash[10:])
    write_record(folder / "tuesday/no_suffix", crashing(start=86_400))
    (folder / "broken.record").write_text("not a record")
    (folder / "README").write_text("not a record, nor named as one")
    return folder


def head_on(folder, name, start):
    """Two records of one run, whose cars meet after 1.3 s."""
    places = [lambda t: (10 * t, 0), lambda t: (30 - 10 * t, 0)]
    for me, other in ((0, 1), (1, 0)):
        messages = []
        for t in times(0, 3):
            messages.append(pose(start + t, places[me](t), 3.14 * me, 10))
            messages.append(obstacles(start + t, car(9, places[other](t), 3.14 * other, 10)))
        write_record(folder / f"car_{me}.{name}.00000", messages)


def test_a_folders_drives_are_kept_apart_and_bad_ones_listed(evita, logs):
    summary = evita(AGAIN).json
    counts = [summary[key] for key in ("total_scenarios", "valid_scenarios", "errors")]
    assert (counts, summary["total_collisions"], summary["unique_collisions"]) == ([4, 3, 1], 2, 1)
    assert [(row["file"], row["seconds"], row["utc"]) for row in summary["findings"]] == [
        (str(logs / "split.00001"), 1.1, "2023-11-14T22:15:01.100Z"),
        (str(logs / "tuesday/no_suffix"), 1.1, "2023-11-15T22:13:21.100Z"),
    ]
    assert evita("show out --json").json == summary
    assert evita("findings out --json").json == summary["findings"]
    assert "logs/broken.record: is not a Cyber record" in evita("show out").out
    listed = evita("findings out")
    assert re.search(r"collision +logs/split.00001 +1.1 .* 1, 2 \(id 7\)", listed.out)
    assert "not read: 1" in listed.err


@pytest.mark.slow
def test_only_what_changed_is_done_again(evita, logs):
    def skipped(more=""):
        return evita(f"{AGAIN} {more}").json["skipped_scenarios"]

    first, second = evita(AGAIN).json, evita(AGAIN).json
    assert (first["skipped_scenarios"], second["skipped_scenarios"]) == (0, 3)
    assert (second["digest"], second["findings"]) == (first["digest"], first["findings"])

    write_record(logs / "broken.record", crashing(start=500))
    write_record(logs / "split.00001", crashing(start=100)[10:14])
    write_record(logs / "a_new.record", crashing(start=900))
    third = evita(AGAIN).json
    assert (third["skipped_scenarios"], third["errors"]) == (2, 0)
    numbers = {Path(row["file"]).name: row["scenario"] for row in third["findings"]}
    assert numbers == {"broken.record": 1, "no_suffix": 4, "a_new.record": 5}

    assert [skipped("--set harsh_braking=3") for _ in range(2)] == [0, 5]
    assert skipped("--config out/settings.yaml") == 5
    assert [skipped(f"--map {name}") for name in ("town", "town", "out/map.bin")] == [0, 5, 5]
    assert (skipped(), list(Path("out").glob("map.*"))) == (0, [])


def test_drives_that_were_not_asked_for_are_hidden_but_kept(evita, logs):
    evita(AGAIN)
    assert evita("analyze logs/tuesday --out out --json").json["total_collisions"] == 1
    assert all("not shown (drives: " in evita(f"{verb} out").err for verb in ("show", "findings"))
    assert evita(AGAIN).json["skipped_scenarios"] == 3
    assert "not shown" not in evita("findings out").err


def test_logs_that_have_moved_keep_their_numbers_and_leave_no_results_behind(evita, logs):
    before = evita(AGAIN).json
    moved = logs.rename("moved").absolute()
    after = evita(AGAIN.replace("logs", "moved")).json
    assert (after["unread_parts"], after["digest"]) == (before["unread_parts"], before["digest"])
    assert [(row["scenario"], row["file"]) for row in after["findings"]] == [
        (row["scenario"], row["file"].replace(str(logs), str(moved))) for row in before["findings"]
    ]


def test_files_are_one_run_and_a_folder_needs_merge(evita, tmp_path):
    head_on(tmp_path, "first", 0)
    head_on(tmp_path, "second", 60)
    run = evita("analyze car_0.first.00000 car_1.first --json").json
    assert (run["total_vehicles"], [row["vehicles"] for row in run["findings"]]) == (2, [[1, 2]])
    evita("analyze car_0.first car_0.second").assert_refused("has ended", "folder")
    (tmp_path / "blank").touch()
    assert evita("analyze car_0.first blank").err.endswith("blank: is empty\n")
    apart = evita("analyze . --workers 1 --json")
    assert (apart.json["total_scenarios"], apart.json["total_collisions"]) == (4, 4)
    assert "--merge" in apart.err

    unclosed = tmp_path / "car_1.second.00000"
    unclosed.write_bytes(bytes(2064) + unclosed.read_bytes()[2064:-300])
    (tmp_path / "empty.record").touch()
    merged = evita("analyze . --merge --workers 1 --json").json
    assert [len(drive["files"]) for drive in merged["drives"]] == [2, 2, 1]
    assert (merged["total_collisions"], merged["errors"]) == (2, 1)
    assert merged["warnings"]
    assert all(warning.startswith(f"{unclosed}: ") for warning in merged["warnings"])


def test_the_text_names_what_was_left_out_and_not_judged(evita, tmp_path):
    write_record(tmp_path / "r", [*cruising(2), chassis(1.5, MANUAL)])
    out = evita("analyze r --map town").out
    assert re.search(r"manual driving +r +1.5 to 2.1 ", out)
    assert re.search(r"needs /apollo/perception/traffic_light +red_light", out)
    assert re.search(r"Interactions +not judged", out)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("absent", "absent: no such file"),
        ("logs/README", "not a Cyber record"),
        ("empty", "empty: no log"),
        ("logs --map absent", "no such map"),
        ("logs --workers 0", "at least 1"),
        ("logs --set harsh_brakin=3", "did you mean harsh_braking"),
        ("logs --set rear_overhang=9", "less than vehicle_length"),
        ("logs --out logs", "holds other files"),
        ("logs --out logs/README", "cannot be written"),
    ],
)
def test_bad_input_is_refused(evita, logs, line, words):
    Path("empty").mkdir()
    evita(f"analyze {line}").assert_refused(words)


def test_a_folder_that_is_busy_newer_or_damaged_is_refused(evita, logs):
    evita(AGAIN)
    with writable_store(Path("out")):
        evita(AGAIN).assert_refused("in use")
    evita("replay out 1").assert_refused("holds analysed logs")
    with contextlib.closing(sqlite3.connect("out/logs.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    evita(AGAIN).assert_refused("format 99")
    Path("out/logs.sqlite").write_text("damage" * 100)
    evita("show out").assert_refused("logs.sqlite is damaged")


def test_odd_names_and_links_cost_no_drive(evita, logs):
    (logs / "clean.record").rename(logs / os.fsdecode(b"caf\xe9 [red].record"))
    (logs / "tuesday/loop").symlink_to(logs)
    (logs / "gone.record").symlink_to("absent")
    os.mkfifo(logs / "pipe")
    summary = evita(AGAIN).json
    assert (summary["valid_scenarios"], summary["errors"]) == (3, 2)
    assert evita("show out").status == 0


@contextlib.contextmanager
def running(folder):
    """With two workers and 300 drives, in a process group of its own, as a terminal starts it."""
    (folder / "many").mkdir()
    content = write_record(folder / "one", crashing(10)).read_bytes()
    for number in range(300):
        (folder / f"many/{number}.record").write_bytes(content)
    command = [sys.executable, "-m", "evita_ros.cli", "analyze", "many", "--out=out", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*command, "--workers=2"], cwd=folder, start_new_session=True, **pipes
    ) as process:
        try:
            while not finished_drives(folder / "out"):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def finished_drives(folder):
    try:
        with open_store(folder) as store:
            return store.summary.executed_scenarios
    except InputError:
        return 0


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_after_a_signal_the_same_command_does_the_rest(evita, tmp_path, number):
    with running(tmp_path) as process:
        os.killpg(process.pid, number)
        out, err = process.communicate(timeout=300)
    stopped = json.loads(out)
    assert (process.returncode, stopped["state"], stopped["errors"]) == (0, "stopped", 0)
    assert "Traceback" not in err
    rest = evita("analyze many --out out --workers 1 --json").json
    assert (rest["skipped_scenarios"], rest["total_collisions"]) == (
        stopped["valid_scenarios"],
        300,
    )


@pytest.mark.slow
def test_a_workers_death_costs_no_drive(tmp_path):
    with running(tmp_path) as process:
        reaper = psutil.Process(process.pid).children()[0]
        reaper.children()[0].kill()
        summary = json.loads(process.communicate(timeout=300)[0])
    assert (summary["state"], summary["total_collisions"]) == ("finished", 300)


@pytest.mark.slow
def test_an_edit_of_what_an_oracle_imports_has_the_drives_judged_again(evita, logs):
    Path("calm.py").write_text("import limits\nclass Calm:\n    def judge(self, seen): pass\n")
    skipped = []
    for limit in (1, 1, 2):
        Path("limits.py").write_text(f"GAP = {limit}\n")
        line = "analyze logs/tuesday --oracle calm.py:Calm --workers 1 --out out --json"
        skipped.append(bool(evita(line).json["skipped_scenarios"]))
    assert skipped == [False, True, False]

import json
import os
import random
import resource
import shlex
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from evita_ros import Settings, run_campaign
from run.running import FILE, SETS, SMALL, started, stored, wait_until

QUICK = "campaign merge --config blind.yaml --set population_size=3 --workers 1 --json"
SCENARIOS = 24
FLEET = f"{FILE}:Moody,reference"


@pytest.fixture(scope="module")
def digests(tmp_path_factory):
    """Of an uninterrupted campaign, after each scenario."""
    found = []
    run_campaign(
        "merge",
        Settings(**SMALL, planner=FLEET, scenarios=SCENARIOS, parallel_scenarios=8),
        tmp_path_factory.mktemp("whole") / "out",
        workers=1,
        on_progress=lambda summary: found.append(summary.digest),
    )
    return found


def resuming(folder, workers=1):
    line = f"campaign merge --planner {FLEET} {SETS} --set parallel_scenarios=8 --json"
    line += f" --scenarios {SCENARIOS}"
    return started(*shlex.split(line), "--resume", "--out", folder, "--workers", workers)


def finish(folder):
    with resuming(folder) as process:
        out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return json.loads(out)


def signal_all(process, number):
    """As a batch system does."""
    for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
        with suppress(ProcessLookupError):
            os.kill(each.pid, number)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "gentler"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_kills_at_random_moments_lose_nothing_and_change_nothing(tmp_path, digests, seed, gentler):
    rng, folder = random.Random(seed), tmp_path / "out"
    with resuming(folder) as process:  # while it makes its folder
        wait_until(folder.exists, process)
        time.sleep(rng.uniform(0, 0.02))
    for number in (signal.SIGKILL, gentler, signal.SIGKILL):
        goal = min(max(stored(folder), 0) + rng.randint(1, 4), SCENARIOS)
        with resuming(folder, workers=rng.choice([1, 2])) as process:
            wait_until(lambda goal=goal: stored(folder) >= goal, process)
            time.sleep(rng.uniform(0, 0.05))
            before = stored(folder)
            with suppress(psutil.NoSuchProcess):  # on a crowded machine it may have finished
                signal_all(process, number)
            process.communicate(timeout=300)
        assert before <= stored(folder)
    summary = finish(folder)
    assert (summary["state"], summary["digest"]) == ("finished", digests[-1])


@pytest.mark.slow
def test_a_store_that_cannot_grow_stops_the_campaign_and_loses_nothing(tmp_path):
    """A limit on a file's size stands in for the full disk, which needs a mount."""
    small = SMALL | {"algorithm": "evita"}  # whose records fit into the room that is left
    folder, settings = tmp_path / "out", Settings(**small, scenarios=30)
    whole = run_campaign("merge", settings, tmp_path / "whole", workers=1)
    run_campaign("merge", Settings(**small, scenarios=1), folder, workers=1)
    most = (folder / "campaign.sqlite").stat().st_size + 8192
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))}
    with started(
        "campaign", folder, "--resume", "--scenarios=30", "--workers=1", **limit
    ) as process:
        _, err = process.communicate(timeout=600)
    assert (process.returncode, "Traceback" in err, "is kept" in err) == (3, False, True), err
    assert 1 < stored(folder) < 30
    assert run_campaign("merge", settings, folder, workers=1, resume=True).digest == whole.digest


def test_a_second_process_is_refused(evita):
    with started("campaign", "--scenarios=100000", "--workers=1", "--out=out") as process:
        wait_until(lambda: stored("out") >= 0, process)
        evita("campaign out --resume").assert_refused("in use", f"process {process.pid}")
        evita("campaign --out out").assert_refused("already exists", "--resume")


def test_a_finished_campaign_is_extended_by_either_limit(evita):
    whole = evita(f"{QUICK} --scenarios 8 --set max_stored_traces=2 --out whole").json
    first = evita(f"{QUICK} --budget 0.001 --set max_stored_traces=2 --out parts").json
    assert evita("campaign --resume --out parts --json").json == first
    evita("campaign --resume --out parts --scenarios 5 --workers 1")
    last = evita("campaign parts --resume --scenarios 8 --workers 1 --json").json
    assert last["elapsed_seconds"] > first["elapsed_seconds"]
    assert last == whole | {"folder": "parts", "elapsed_seconds": last["elapsed_seconds"]}
    assert Path("parts/settings.yaml").read_text() == Path("whole/settings.yaml").read_text()
    assert tables("parts") == tables("whole")


def tables(folder):
    with closing(sqlite3.connect(f"{folder}/campaign.sqlite")) as database:
        queries = ("SELECT * FROM scenarios", "SELECT id FROM traces")
        return [database.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("--seed 3", "seed was 0 and is now 3"),
        ("--planner parker", "planner was cruiser and is now parker"),
        ("--set planner_options.reaction_delay=1", "planner_options was"),
        ("--scenarios 1", "already has 2"),
        ("highway", "another map"),
    ],
)
def test_a_change_is_refused_by_name(evita, change, words):
    first = evita(f"{QUICK} --scenarios 2 --out night").json
    evita(f"campaign --resume --out night --scenarios 4 {change}").assert_refused(words)
    assert evita("campaign --resume --out night --json").json == first


def test_only_a_campaign_with_its_map_named_is_begun_by_resume(evita):
    evita("campaign --resume").assert_refused("--out")
    evita("campaign --resume --out typo --scenarios 5").assert_refused("typo holds no campaign")
    Path("early").mkdir()
    Path("early/campaign.sqlite").touch()
    assert evita(f"{QUICK} --resume --out early").json["digest"] == evita(QUICK).json["digest"]


def test_a_search_that_takes_another_course_is_refused(evita):
    first = evita(f"{QUICK} --scenarios 2 --out night").json
    with closing(sqlite3.connect("night/campaign.sqlite")) as database, database:
        database.execute("UPDATE campaign SET value = replace(value, '\"seed\":0', '\"seed\":1')")
    evita("campaign night --resume --scenarios 4 --workers 1").assert_refused("another scenario 1")
    assert evita("show night --json").json == first


@pytest.mark.slow
def test_an_edited_planner_does_not_change_a_campaign_but_a_replay(evita):
    shutil.copy(FILE, "mine.py")
    line = f"campaign highway --planner mine.py:Straight {SETS} --workers 1 --json"
    whole = evita(f"{line} --scenarios 3").json
    evita(f"{line} --scenarios 1 --out night")
    Path("mine.py").write_text(FILE.read_text().replace("speed: float = 50.0", "speed: float = 1"))
    rest = evita("campaign night --resume --scenarios 3 --workers 1 --json").json
    assert rest["digest"] == whole["digest"]
    assert "mine.py has been edited" in rest["warnings"][-1]
    assert not evita("replay night 1 --debug --json").json["reproduced"]
    Path("mine.py").unlink()
    assert evita("replay night 1 --debug --json").json["reproduced"]

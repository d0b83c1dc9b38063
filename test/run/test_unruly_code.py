"""Oracles and subjects that hang or die, wherever they run; and what a planner starts."""

import os
import signal
import threading
from pathlib import Path

import pytest
from PIL import Image

from apollo.builders import write_record
from evita_ros import Settings, run_campaign
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.run.isolation import memory, process
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.topics import table
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import new_message
from logs.recording import cruising
from run.running import FILE, PAIR, SMALL, is_running, started, stored, wait_until
from telling import ROAD, pile_up, told

pytestmark = pytest.mark.slow
HEAD = "import ctypes, os, subprocess, time\n"
FAULTS = {
    "time.sleep(600)": "gave no answer within 0.5 s",
    "ctypes.string_at(0)": "died of signal 11, segmentation fault",
    "os._exit(7)": "ended its process with status 7",
    "os.kill(os.getpid(), 9)": "died of signal 9, killed, perhaps for lack of memory",
}
HANG, SEGFAULT, EXIT, _ = FAULTS
CHECK = "--oracle check.py:Check --set oracle_timeout=0.5"
TINY = "--scenarios 2 --workers 1 --set max_steps=10"


def write_oracle(fault, when="now.step == 3", at_import="pass", file="check.py"):
    body = f"class Check:\n  def judge(self, now):\n    if {when}: {fault}\n"
    Path(file).write_text(f"{HEAD}{at_import}\n{body}")
    Path("pair.yaml").write_text(PAIR)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_scenario_names_the_oracle_that_hung_or_died(evita, fault):
    write_oracle(fault)
    answer = evita(f"simulate pair.yaml {CHECK}")
    assert answer.status == 3
    assert f"the oracle Check, at step 3, {FAULTS[fault]}" in answer.err


def test_a_campaign_goes_on_after_an_oracle_died_and_blames_no_planner(evita):
    write_oracle(f"os.mkdir('once'); {SEGFAULT}", "not os.path.exists('once')")
    summary = evita(f"campaign {TINY} {CHECK} --json").json
    assert (summary["executed_scenarios"], summary["errors"]) == (2, 1)
    assert "planner_failure" not in summary["findings_by_kind"]


def test_a_stored_campaign_survives_an_oracle(evita):
    write_oracle(HANG)
    evita(f"campaign {TINY} --set keep_traces=all --out night")
    for line in ("analyze night", "replay night 1"):
        answer = evita(f"{line} {CHECK}")
        assert answer.status == 3
        assert f"the oracle Check, at step 3, {FAULTS[HANG]}" in answer.out + answer.err


@pytest.mark.parametrize(("fault", "workers"), [(HANG, 1), (SEGFAULT, 2)])
def test_an_oracle_costs_only_the_log_on_which_it_fails(evita, fault, workers):
    write_oracle(fault, "now.step == 15")
    Path("logs").mkdir()
    for name, seconds in (("a", 2), ("b", 1)):
        write_record(Path(f"logs/{name}.record"), cruising(seconds))
    long, short = evita(f"analyze logs {CHECK} --workers {workers} --json").json["drives"]
    assert f"the oracle Check, at step 15, {FAULTS[fault]}" in long["error"]
    assert "(check.py, line 5)" in long["error"]
    assert (long["oracle_failed"], short["error"]) == (True, None)


@pytest.mark.parametrize("line", ["simulate pair.yaml", "analyze a.record"])
@pytest.mark.parametrize("fault", [HANG, EXIT])
def test_an_oracle_that_hangs_or_dies_at_import_is_refused(evita, monkeypatch, line, fault):
    monkeypatch.setattr(process, "_LEAST_LOADING_SECONDS", 0.0)
    write_oracle("pass", at_import=fault)
    write_record(Path("a.record"), cruising(1))
    words = "within 5 s (oracle_timeout)" if fault == HANG else FAULTS[fault]
    evita(f"{line} {CHECK}").assert_refused("check.py:Check cannot be loaded", words)


def test_the_live_monitor_loses_only_the_oracle_that_died(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_oracle(f"os.mkdir('once'); {SEGFAULT}", "not os.path.exists('once')")
    write_oracle("return {4: 'seen'}", "now.step == 5 and now.road.lanes", file="other.py")
    Path("other.py").write_text(Path("other.py").read_text().replace("Check", "Other"))
    settings = AnalysisSettings(oracle="check.py:Check,other.py:Other")
    assembler, judge = Assembler(5.0), Judge(new_message, print, {"oracle": settings.oracle}, ROAD)
    events = [e for p in told(pile_up(), pile_up()) for e in assembler.add(p.name, p.message, 0.0)]
    with isolated_oracles(settings, {}):
        posts = [post for event in [*events, *assembler.finish()] for post in judge.take(event)]
    first, second = (post.message for post in posts if post.topic is table.VERDICTS)
    assert FAULTS[SEGFAULT] in first.reasons[first.not_judged.index("check")]
    assert "check" not in second.not_judged
    assert [post.message.kind for post in posts if post.topic is table.FINDINGS].count("other") == 2


def test_an_oracle_that_takes_all_memory_is_ended(evita, monkeypatch):
    monkeypatch.setattr(memory, "_SCARCE", 1.0)
    whole = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    monkeypatch.setattr(memory, "_HOG", 400e6 / whole)
    write_oracle(f"kept = b'x' * 500_000_000; {HANG}")
    answer = evita("simulate pair.yaml --oracle check.py:Check --set oracle_timeout=300")
    assert "Check, at step 3, died of signal 9, killed, perhaps for lack of memory" in answer.err


def write_subject(fault, when, at_import="pass"):
    pytest.importorskip("cv2")
    body = f"def see(picture):\n  if {when}: {fault}\n  return {{'detections': []}}\n"
    Path("mine.py").write_text(f"{HEAD}{at_import}\n{body}")
    road = "source { drivable_area_type motorway }"
    Path("same.suite").write_text(f"{road}\ntransform identity\nrelation detections\n")
    Path("in").mkdir()
    for width in (64, 65, 66):
        Image.new("RGB", (width, 64), "grey").save(f"in/{width}.png")
    return "metamorphic in --subject mine.py:see --subject-timeout 0.5 --suite same.suite --out out"


@pytest.mark.parametrize("fault", [HANG, SEGFAULT, EXIT])
def test_a_subject_costs_only_the_input_on_which_it_fails(evita, fault):
    summary = evita(write_subject(fault, "picture.shape[1] == 65") + " --json").json
    assert (summary["cases"], summary["omissions"]) == (2, {"error": 1})
    assert any(f"the subject mine.py:see {FAULTS[fault]}" in each for each in summary["warnings"])


def test_a_subject_that_never_answers_ends_the_run(evita):
    answer = evita(write_subject(EXIT, "True"))
    assert answer.status == 3
    assert "status 7; it has answered none of 3 inputs" in answer.err


def test_a_subject_that_dies_at_import_is_refused(evita):
    answer = evita(write_subject("pass", "False", at_import=SEGFAULT))
    answer.assert_refused("mine.py:see cannot be loaded", FAULTS[SEGFAULT])


def write_planner(folder, action):
    source = FILE.read_text().replace("time.sleep(self.sleeps)", action)
    (folder / "mine.py").write_text(HEAD + source)
    return f"{folder}/mine.py:Straight"


@pytest.mark.parametrize("ending", ["finished", "segfault", "killed"])
def test_a_planners_children_end_with_it_in_whatever_session(tmp_path, ending):
    orphan = "(trap '' TERM; exec sleep 600) & echo $! >>pids"
    child = "subprocess.Popen(['sleep', '600'], start_new_session=True).pid"
    start = f'subprocess.run("{orphan}", shell=True, start_new_session=True)'
    start += f"; print({child}, file=open('pids', 'a')); open('ready', 'w')"
    then = {"finished": "pass", "segfault": SEGFAULT, "killed": HANG}[ending]
    planner = write_planner(tmp_path, f"if (self.id, seen.step) == (1, 3): {start}; {then}")
    (tmp_path / "pair.yaml").write_text(PAIR)
    words = ["simulate", "pair.yaml", "--planner", planner, "--set=planner_timeout=3000"]
    with started(*words, cwd=tmp_path) as command:
        wait_until((tmp_path / "ready").exists, command)
        pids = (tmp_path / "pids").read_text().split()
        assert len(pids) == 2
        if ending != "killed":
            command.communicate(timeout=240)
            assert not any(map(is_running, pids))
    wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_stop_does_not_wait_for_a_slow_planner_and_the_campaign_resumes(
    tmp_path, number, workers
):
    slow, waiting = tmp_path / "slow", tmp_path / "waiting"
    action = f"if os.path.exists('{slow}'): open('{waiting}', 'w'); {HANG}"
    given = {**SMALL, "planner": write_planner(tmp_path, action), "planner_timeout": 3000}
    sets = [f"--set={key}={value}" for key, value in given.items()]
    out = tmp_path / "night"
    with started("campaign", *sets, "--budget=1h", f"--workers={workers}", "--out", out) as command:
        wait_until(lambda: stored(out) > 0, command)
        slow.touch()
        wait_until(waiting.exists, command)
        os.killpg(command.pid, number)
        printed, errors = command.communicate(timeout=240)
    assert (command.returncode, (out / "report.html").exists()) == (0, True), errors
    assert "stopped" in printed
    slow.unlink()
    settings = Settings(**given, scenarios=stored(out) + 3)
    resumed = run_campaign("highway", settings, out, resume=True, workers=1)
    assert resumed.errors == 0
    assert resumed.digest == run_campaign("highway", settings, tmp_path / "whole", workers=1).digest


def test_a_stop_does_not_wait_for_a_slow_import(tmp_path):
    (tmp_path / "mine.py").write_text(HEAD + HANG)
    stop = threading.Event()
    stop.set()
    settings = Settings(planner=f"{tmp_path}/mine.py:Mine", planner_timeout=3000)
    summary = run_campaign("highway", settings, tmp_path / "night", workers=1, stop=stop)
    assert (summary.state, summary.executed_scenarios) == ("stopped", 0)
    assert (tmp_path / "night/report.html").exists()

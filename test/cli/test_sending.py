"""What is made to be sent names no folder of the sender's, and works for the receiver."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from lxml import html
from mcap.reader import make_reader
from PIL import Image

from evita_ros.maps.reading import find_map
from evita_ros.results.store import open_store

pytestmark = pytest.mark.slow

PLANNER = """
from evita_ros.planners.reference.planner import ReferencePlanner

class Mine(ReferencePlanner):
    def __init__(self, weights=""):
        super().__init__()
        self.weights = weights

    def plan(self, observation):
        if observation.step == 8:
            raise RuntimeError(f"\\x1b[2J {__file__} lacks {self.weights}")
        return super().plan(observation)
"""
ORACLE = """
class Nosy:
    def judge(self, snapshot):
        yield (min(snapshot.vehicles),), f"So says {__file__}."
"""
SUBJECT = """
def shaky(frame):
    if frame.mean() < 1:
        raise ValueError(f"{__file__} sees nothing")
    return {"path": [(80, 80), (80, 50)]}
"""
FORMATS = ("commonroad", "yaml", "openscenario", "csv", "gif", "bag", "record")
unexplained = pytest.mark.parametrize("home", ["--set explain_time=0"], indirect=True, ids=[""])


@pytest.fixture
def home(request, evita, tmp_path):
    """The sender's folder, with the campaign `night`. Every path that they give is absolute."""
    (folder := tmp_path / "Telltale project" / "telltale").mkdir(parents=True)
    for name, text in {"mine.py": PLANNER, "nosy.py": ORACLE, "shaky.py": SUBJECT}.items():
        (folder / name).write_text(text)
    shutil.copy(find_map("merge"), folder / "road.xml")
    at = shlex.quote(str(folder))
    more = f"--junit {at}/sent/campaign.xml {getattr(request, 'param', '')}"
    answer = evita(f"campaign {search(at)} --out {at}/night {more}")
    assert answer.status == 0, answer.err
    return folder


def search(at):
    return (
        f"{at}/road.xml --planner {at}/mine.py:Mine --oracle {at}/nosy.py:Nosy --scenarios 2 "
        f"--workers 1 --set planner_options.weights={at}/net.pt"
    )


def content(path):
    if path.suffix != ".mcap":
        return path.read_bytes()
    with path.open("rb") as file:
        return b"".join(message.data for *_, message in make_reader(file).iter_messages())


def test_nothing_that_is_sent_names_the_senders_folders(evita, home):
    at = shlex.quote(str(home))
    (home / "stills").mkdir()
    pixels = np.random.default_rng(0).integers(0, 255, (90, 160, 3), np.uint8)
    Image.fromarray(pixels).save(home / "stills/day.png")
    Image.fromarray(0 * pixels).save(home / "stills/dark.png")
    (home / "stills/broken.png").write_text("no picture")
    (home / "stills" / "folder.conditions").write_text("drivable_area_type motorway")
    (home / "my.suite").write_text("transform identity\nrelation path\nrelation trajectory")
    for line in (
        *(f"export {at}/night --format {one} --scenario 1 --to {at}/sent/{one}" for one in FORMATS),
        f"check {at}/night --planner {at}/mine.py:Mine --workers 1 --junit {at}/sent/check.xml",
        *(f"replay {at}/night 1 --picture {at}/sent/run.{one}" for one in ("png", "svg", "pdf")),
        f"map {at}/road.xml --picture {at}/sent/map.svg",
        f"analyze {at}/sent/bag --oracle {at}/nosy.py:Nosy --workers 1 --out {at}/logs",
        f"groups {at}/logs --junit {at}/sent/logs.xml",
        f"compare {search(at)} --algorithm random --repetitions 1 --out {at}/study",
        (
            f"metamorphic {at}/night --subject reference --every 2 --suite {at}/my.suite "
            f"--out {at}/sent/driving"
        ),
        (
            f"metamorphic {at}/stills --subject {at}/shaky.py:shaky --suite {at}/my.suite "
            f"--out {at}/sent/camera"
        ),
    ):
        answer = evita(line)
        assert answer.status in (0, 1), (line, answer.err)

    sent = [*home.glob("sent/**/*"), *home.glob("*/report.html"), home / "study/comparison.json"]
    contents = {str(path.relative_to(home)): content(path) for path in sent if path.is_file()}
    assert [
        name for name, text in contents.items() if re.search(b"(?i)telltale|pytest.of", text)
    ] == []
    for name in ("night/report.html", "sent/campaign.xml", "sent/csv/1/findings.csv"):
        assert b"mine.py lacks net.pt" in contents[name]
    assert b"shaky.py sees nothing" in contents["sent/camera/report.html"]


def test_the_receiver_runs_the_exports_and_the_reports_commands(evita, home, tmp_path, monkeypatch):
    at = shlex.quote(str(home))
    for one in ("yaml", "commonroad", "record"):
        assert evita(f"export {at}/night --format {one} --to {at}/{one}").status == 0
    for name in ("yaml", "commonroad", "record", "night"):
        (home / name).rename(tmp_path / f"received {name}")
    shutil.rmtree(home)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "receiver"))

    for scenario in ("'received yaml/1.yaml'", "'received commonroad/1.xml'"):
        assert evita(f"simulate {scenario}").status == 2
        findings = evita(f"simulate {scenario} --trust --json").json["findings"]
        assert {found["kind"] for found in findings} == {"planner_failure", "nosy"}
    records = evita("analyze 'received record' --merge --map 'received record/map.xml' --json").json
    assert (records["executed_scenarios"], records["errors"]) == (2, 0)

    monkeypatch.chdir(tmp_path / "received night")
    commands = html.parse("report.html").xpath("(//article)[1]//*[@data-run=0]/*/*/code")
    lines = [one.text.removeprefix("evita ") for one in commands if one.text.startswith("evita ")]
    assert [line.split()[0] for line in lines] == ["replay", "explain", "shrink"]
    for line in lines:
        answer = evita(f"{line} --trust")
        assert answer.status == 0, answer.err


@unexplained
def test_a_baseline_from_when_signatures_held_folders_still_excuses(evita, home):
    with open_store(home / "night") as store:
        findings = [one for at in store.records(only_findings=True) for one in at.outcome.findings]
    old = {found.signature_with_folders for found in findings}
    assert any("pytest" in signature for signature in old)
    Path("old.txt").write_text("\n".join(old))
    groups = evita(f"groups {shlex.quote(str(home))}/night --baseline old.txt --json").json
    assert [group["is_new"] for group in groups] == [False] * len(groups) != []


@unexplained
def test_the_senders_export_tests_todays_planner_and_not_its_copy(evita, home):
    assert evita(f"export {shlex.quote(str(home))}/night --format yaml --to out").status == 0

    def failures():
        findings = evita("simulate out/1.yaml --set max_steps=12 --json").json["findings"]
        return [found["detail"] for found in findings if found["kind"] == "planner_failure"]

    assert f"{home}/mine.py lacks {home}/net.pt" in failures()[0]
    (home / "mine.py").write_text(PLANNER.replace("== 8", "< 0"))
    assert failures() == []
    Path("out/code/mine.py").write_text(PLANNER.replace("lacks", "misses"))
    findings = evita("simulate out/1.yaml --trust --json").json["findings"]
    assert any("misses" in found["detail"] for found in findings)

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
import yaml
from PIL import Image

import evita_ros
from evita_ros.config.settings import Settings
from evita_ros.pictures import animation
from evita_ros.planners import PLANNERS
from evita_ros.results.campaign_store import open_campaign
from evita_ros.results.exported_code import ExportedCode
from evita_ros.share import share_folder
from evita_ros.ticket import making
from evita_ros.ticket.instructions import instructions_for
from support import Cruiser
from triage.commanding import CHASE, REAR_END, stored

HOSTILE = "<script>alert(1)</script> ``` [a](http://b) @all in /home/ann/secret/x.py"


@pytest.fixture
def no_film(monkeypatch):
    """Drawing takes most of a ticket's time."""
    monkeypatch.setattr(making, "film_of", lambda *_: b"GIF")


def content_of(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def commands_in(text):
    return [line.strip()[6:] for line in text.splitlines() if line.strip().startswith("evita ")]


@pytest.mark.slow
@pytest.mark.usefixtures("night")
def test_a_colleague_runs_what_the_ticket_says(evita, tmp_path, tmp_path_factory, monkeypatch):
    printed = evita("ticket night 1").out
    (folder,) = Path().glob("ticket-*")
    assert folder.name == "ticket-ignores-light"
    sent = shutil.copytree(folder, tmp_path_factory.mktemp("far away") / "it")
    files = content_of(sent)
    assert files.keys() == {
        *("ticket.html", "ticket.md", "film.gif", "scenario.yaml", "map.bin"),
        *("code/mine.py", "code/base.py"),
    }
    for place in (tmp_path, share_folder(), Path.home() / "x"):
        assert [name for name, content in files.items() if bytes(place) in content] == []

    monkeypatch.chdir(sent)
    shutil.rmtree(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("XDG_STATE_HOME")
    see, keep, check = commands = commands_in(printed)
    assert commands == commands_in(files["ticket.md"].decode())
    assert all(command in files["ticket.html"].decode() for command in commands)
    refusal = evita(see.replace(" --trust", ""))
    assert refusal.status == 2
    assert "--trust" in refusal.err
    run = evita(f"{see} --json").json
    assert (run["total_vehicles"], run["findings_by_kind"]) == (1, {"red_light": 1})
    assert evita(keep).status == 0
    assert evita(check).status == 1
    assert evita(f"{check} --planner reference --variants 2 --workers 1").status == 0


@pytest.mark.slow
@pytest.mark.usefixtures("night", "no_film")
def test_the_page_plays_the_failure_and_the_crash_that_it_led_to(evita, visit):
    ticket = evita_ros.make_ticket("night", "does:red_light")
    assert ticket.id == "ignores:light"  # as the experiments have shown
    page = visit(ticket.page.absolute(), width=390)
    assert page.locator("h1").inner_text() == ticket.title
    assert page.locator("#failure h3").inner_text().startswith("Red light")
    assert page.locator("#worst h3").inner_text().startswith("Collision")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for section in ("#failure", "#worst"):
        clock = page.locator(f"{section} .clock")
        assert f"at {clock.inner_text()}" in page.locator(f"{section} header").inner_text()
        at_failure = clock.inner_text()
        page.locator(f"{section} canvas.scene").press(",")
        assert clock.inner_text() != at_failure
    links = page.eval_on_selector_all("#run a", "all => all.map(a => a.getAttribute('href'))")
    assert {ticket.folder / link for link in links} == {*ticket.files} - {ticket.page}

    # On this machine too, it runs its copy, and so fails also after a fix.
    Path("work/mine.py").write_text("raise SystemExit")
    assert evita_ros.run_scenario(ticket.scenario, trust=True).findings[0].kind == "red_light"


def test_it_examines_and_shrinks_its_cause_and_films_that_failure(evita, monkeypatch):
    stored(evita)
    filmed = []
    monkeypatch.setattr(animation, "run_gif", lambda *given: filmed.append(given) or b"GIF")
    ticket = evita("ticket run 1 --to out --json").json
    keys = yaml.safe_load((share_folder() / "scripts/json_keys.yaml").read_bytes())["A ticket"]
    assert ticket.keys() == set(", ".join(keys["keys"]).split(", "))
    (cause,) = evita_ros.read_results("run").causes
    assert cause.is_settled
    assert (ticket["id"], ticket["signature"], ticket["remarks"]) == (cause.id, REAR_END, [])
    assert evita("show run --json").json["causes"][0]["id"] == cause.id

    run = evita_ros.run_scenario(ticket["scenario"])
    assert len(run.endings) == 2 < len(CHASE)
    ((shown, finding, _),) = filmed
    assert (finding.signature, finding.step) == (REAR_END, run.findings[0].step)
    assert len(shown.scenario.avs) == 2
    assert not any("--trust" in step["command"] for step in ticket["steps"])


@pytest.mark.usefixtures("no_film")
def test_no_file_is_overwritten(evita):
    stored(evita, CHASE[1::2])
    first, second = (evita("ticket run 1 --json").json["folder"] for _ in range(2))
    assert second == f"{first}-2"
    for name in ("ticket.md", "scenario.yaml", "map.xml"):
        folder = Path(f"with-{name}")
        folder.mkdir()
        (folder / name).write_text("mine")
        evita(f"ticket run 1 --to {folder}").assert_refused(name, "exists")
        assert content_of(folder) == {name: b"mine"}
    evita("ticket run 1 --to scenario.yaml").assert_refused("scenario.yaml")


def test_bad_input_is_refused_and_nothing_is_written(evita):
    stored(evita, CHASE[1::2])
    stored(evita, CHASE[:1], out="calm")
    before = set(Path().iterdir())
    for cause in ("0", "2", "ignores:rain"):
        evita(f"ticket run {cause}").assert_refused(f"no cause {cause}", "evita causes run")
    evita("ticket calm 1").assert_refused("no finding")
    evita("ticket nowhere 1").assert_refused("no such folder")
    evita("ticket run 1 --set seed=1").assert_refused("seed")
    evita("ticket run 1 --budget soon").assert_refused("--budget")
    assert set(Path().iterdir()) == before


@pytest.mark.slow
@pytest.mark.usefixtures("night")
def test_someone_elses_campaign_runs_only_with_trust(evita, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    refusal = evita("ticket night 1")
    assert (refusal.status, list(Path().glob("ticket-*"))) == (2, [])
    assert "--trust" in refusal.err


@pytest.mark.slow
@pytest.mark.usefixtures("no_film")
def test_a_planner_that_cannot_run_here_leaves_a_ticket_of_what_is_stored(evita, monkeypatch):
    stored(evita)
    monkeypatch.delitem(PLANNERS, "cruiser")
    ticket = evita("ticket run 1 --json").json
    assert "not shrunk" in ticket["remarks"][0]
    assert "not shrunk" in Path(ticket["text"]).read_text()
    assert ticket["film"]


@pytest.mark.usefixtures("no_film")
def test_a_planners_words_stay_text(evita, monkeypatch):
    class Raising(Cruiser):
        def plan(self, seen):
            raise ValueError(HOSTILE)

    monkeypatch.setitem(PLANNERS, "raising", Raising)
    stored(evita, CHASE[:1], "raising")
    ticket = evita_ros.make_ticket("run", 1, "out")
    page, text = ticket.page.read_text(), ticket.text.read_text()
    assert "&lt;script&gt;alert" in page
    assert "Traceback" in page
    assert "<script>alert" not in page
    assert r"\<script\>alert(1)\</script\> \`\`\` \[a\](http://b) \@all in x.py" in text
    assert "secret" not in page + text
    assert shlex.split(ticket.steps[-1].command)[-1] == ticket.signature


@pytest.mark.parametrize(
    ("given", "flags", "noted"),
    [
        (
            {"planner": "apollo", "apollo_local": "/opt/a"},
            "backend=apollo --set instances=2",
            "Apollo",
        ),
        (
            {"planner": "a.b:C", "planner_python": "/opt/a/python"},
            "--planner-python PYTHON",
            "a.b:C",
        ),
        (
            {"planner": "ros", "planner_options": {"command": "/opt/a/node.py -v"}},
            "planner_options.command=COMMAND",
            "node.py -v",
        ),
        ({"planner": "a.b:C", "planner_options": {"net": "/opt/a/w.bin"}}, "--trust", "w.bin"),
    ],
)
def test_what_belongs_to_this_machine_is_asked_for(evita, given, flags, noted):
    stored(evita, CHASE[1::2], max_steps=1)
    with open_campaign(Path("run")) as store:
        store.settings = Settings(**given)
        told = instructions_for(store.settings, ExportedCode(store), store.record(1), REAR_END)
    assert flags in told.steps[0].command
    assert noted in " ".join(told.notes)
    assert "/opt" not in json.dumps([told.notes, told.steps])


@pytest.fixture
def logs(evita):
    """Analysed in `logs`, from a bag that has a crash."""
    stored(evita, CHASE[1::2])
    assert evita("export run --format bag --to bags").status == 0
    assert evita("analyze bags --workers 1 --out logs").status == 0


@pytest.mark.slow
@pytest.mark.usefixtures("logs")
def test_logs_get_a_film_and_a_scenario(evita, tmp_path):
    ticket = evita_ros.make_ticket("logs", 1)
    assert Image.open(ticket.film).n_frames > 30
    assert all(bytes(tmp_path) not in content for content in content_of(ticket.folder).values())
    shutil.rmtree("bags")
    os.chdir(ticket.folder)
    (command,) = commands_in(Path("ticket.md").read_text())
    run = evita(f"{command} --planner cruiser --json").json
    assert run["findings"][0]["signature"] == ticket.signature == REAR_END


@pytest.mark.usefixtures("logs", "no_film")
def test_logs_that_are_gone_leave_a_page_and_the_command_for_a_scenario(evita):
    Path("bags").rename("away")
    ticket = evita_ros.make_ticket("logs", 1)
    assert (ticket.scenario, bool(ticket.film)) == (None, True)
    assert "no longer there" in ticket.remarks[0]
    Path("away").rename("bags")
    os.chdir("logs")
    assert Path(evita(f"{ticket.steps[0].command[6:]} --json").json).is_file()


@pytest.mark.slow
def test_real_records_with_no_map_get_a_film(evita, real_data):
    records = real_data / "apollo/runs/left_turn_lockstep"
    evita(f"analyze {records} --merge --workers 1 --set harsh_braking=3 --out logs")
    ticket = evita_ros.make_ticket("logs", 1)
    assert ticket.signature.startswith("harsh_braking")
    assert Image.open(ticket.film).n_frames > 30
    assert "--map" in ticket.remarks[0]


@pytest.mark.usefixtures("night")
def test_neither_a_ticket_nor_a_cause_is_made_of_a_planner_whose_module_was_edited(evita):
    with Path("work/base.py").open("a") as file:
        file.write("# mended\n")
    for line in ("ticket night 1 --to sent", "causes night --workers 1"):
        answer = evita(line)
        assert (answer.status, "imports base, which has changed" in answer.err) == (2, True)
    assert not Path("sent").exists()

"""No command replaces or deletes a file that it did not write."""

import contextlib
import io
import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from PIL import Image

from evita_ros import __version__
from evita_ros.maps.reading import find_map
from evita_ros.results.store import open_store

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
SEARCH = "merge --config blind.yaml --workers 1"
COMPARE = f"compare {SEARCH} --algorithm random --repetitions 1 --out out"
ANALYZE = f"analyze {STORED}/bag --map merge --workers 1 --out out"
METAMORPHIC = "metamorphic road.png --suite my.suite --out out"
WRITERS = [
    (f"campaign {SEARCH} --junit x.xml", "x.xml"),
    ("groups night --junit x.xml", "x.xml"),
    ("check night --variants 1 --workers 1 --junit x.xml", "x.xml"),
    (f"{METAMORPHIC} --junit x.xml", "x.xml"),
    ("map merge --picture x.png", "x.png"),
    ("map merge --picture x.pdf", "x.pdf"),
    ("simulate crash.yaml --picture x.svg", "x.svg"),
    ("replay night 1 --picture x.png", "x.png"),
    ("report night", "night/report.html"),
    ("campaign night --resume", "night/report.html"),
    (COMPARE, "out/report.html"),
    *((ANALYZE, f"out/{name}") for name in ("report.html", "settings.yaml", "map.xml")),
    *(
        (METAMORPHIC, f"out/{name}")
        for name in ("report.html", "junit.xml", "cases.jsonl", "pictures/1-source.jpg")
    ),
    ("export night --format yaml --to out", "out/map.xml"),
    ("export night --format csv --to out", "out/findings.csv"),
]


@pytest.fixture(autouse=True)
def _inputs(evita, night):
    pixels = np.random.default_rng(0).integers(0, 255, (90, 160, 3), np.uint8)
    Image.fromarray(pixels).save("road.png")
    Path("my.suite").write_text(
        "source { drivable_area_type motorway }\ntransform identity\nrelation path"
    )


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_changes_nothing(evita, line, name):
    before = files()
    evita(line).assert_refused(name)
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_only_its_own_unedited_output_is_replaced(evita, line, name):
    first, path = evita(line), Path(name)
    assert first.status in (0, 1), first.err
    assert evita(line).status == first.status
    own = path.read_bytes()

    for foreign in (b"my own\n", own + b" ", own[:2] + b"?" + own[2:]):
        path.write_bytes(foreign)
        assert_changes_nothing(evita, line, name)

    path.rename("mine")
    path.symlink_to(Path("mine").absolute())
    assert_changes_nothing(evita, line, "mine" if path.parent == Path() else name)

    path.unlink()
    assert evita(line).status == first.status
    assert path.stat().st_size > 0


@pytest.mark.parametrize(
    "name",
    [
        "report.html",
        "settings.yaml",
        "map.xml",
        "runs/notes.txt",
        "pictures/a.jpg",
        "metamorphic.json",
    ],
)
def test_a_folder_of_the_users_is_not_taken_for_results(evita, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("{}")
    for line in (
        *(f"campaign {SEARCH} --out out{resume}" for resume in ("", " --resume")),
        *("simulate crash.yaml --out out", "analyze night --out out"),
        *(COMPARE, ANALYZE, METAMORPHIC),
    ):
        assert_changes_nothing(evita, line, "out")


@pytest.mark.parametrize("name", ["comparison.json", ".lock"])
def test_a_comparison_keeps_files_that_only_have_its_names(evita, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    assert_changes_nothing(evita, COMPARE, name)


def test_an_input_is_no_output(evita):
    shutil.copy(find_map("merge"), "mine.xml")
    assert_changes_nothing(evita, "campaign mine.xml --junit mine.xml", "mine.xml")
    assert evita(f"analyze {STORED}/bag --workers 1 --out out").status == 0
    shutil.copy("mine.xml", "out/map.xml")
    assert_changes_nothing(evita, f"analyze {STORED}/bag --out out", "map.xml")


def test_a_users_files_among_the_results_stay(evita):
    assert evita(METAMORPHIC).status == 0
    Path("out/pictures/mine.jpg").write_text("mine")
    assert evita(METAMORPHIC).status == 0
    assert Path("out/pictures/mine.jpg").read_text() == "mine"


def test_edited_settings_outlast_a_resumption_and_others_follow_it(evita):
    settings = Path("night/settings.yaml")
    Path("night/.evita-checksums").unlink()  # as in a folder of release 0.1.0
    assert evita("campaign night --resume --scenarios 5 --workers 1").status == 0
    assert "scenarios: 5\n" in settings.read_text()
    settings.write_text(edited := settings.read_text() + "# good for merging\n")
    assert evita("campaign night --resume --scenarios 6 --workers 1").status == 0
    assert settings.read_text() == edited


@pytest.mark.parametrize("line", [ANALYZE, METAMORPHIC])
def test_a_folder_that_came_without_its_hidden_files_is_still_ours(evita, line):
    assert evita(line).status == 0
    Path("out/.evita-checksums").unlink()
    assert evita(line).status == 0


def without_checksums(*, as_first_release):
    Path("out/.evita-checksums").unlink()
    if as_first_release:
        with contextlib.closing(sqlite3.connect("out/logs.sqlite")) as database, database:
            database.execute("UPDATE progress SET value = json_remove(value, '$.inputs')")


@pytest.mark.parametrize("as_first_release", [False, True])
def test_logs_with_no_checksums_keep_edited_inputs_and_replace_their_own(evita, as_first_release):
    assert evita(ANALYZE).status == 0
    without_checksums(as_first_release=as_first_release)
    for path, more in [
        (Path("out/map.xml"), b"<!-- mine -->"),
        (Path("out/settings.yaml"), b"# mine\n"),
    ]:
        own = path.read_bytes()
        path.write_bytes(own + more)
        assert_changes_nothing(evita, ANALYZE, path.name)
        path.write_bytes(own)
    path.write_text("standstill_time: 7.0\n")
    assert_changes_nothing(evita, ANALYZE, path.name)
    path.write_bytes(own)
    assert evita(f"{ANALYZE} --set standstill_time=8").status == 0
    without_checksums(as_first_release=False)
    assert evita(ANALYZE).status == 0
    assert path.read_bytes() == own


def test_a_stopped_campaign_that_was_judged_again_whole_is_no_leftover(evita):
    with open_store(Path("night")) as store:
        store.mark("stopped")
    assert evita("analyze night --workers 1 --out out --json").json["state"] == "stopped"
    assert_changes_nothing(evita, "simulate crash.yaml --out out", "out")


def test_nothing_is_written_or_deleted_through_a_linked_subfolder(evita):
    Path("mine").mkdir()
    Path("mine/1-av1.log").write_text("mine")
    Path("night/logs").symlink_to("../mine")
    assert_changes_nothing(evita, "campaign night --resume --scenarios 9 --workers 1", "logs")

    assert evita("simulate crash.yaml --out cut").status == 0
    with open_store(Path("cut")) as store:
        store.mark("running")
    Path("cut/logs").symlink_to("../mine")
    assert_changes_nothing(evita, "simulate crash.yaml --out cut", "cut")

    assert evita(METAMORPHIC).status == 0
    for subfolder in (Path("out/follow-ups"), Path("out/pictures")):
        shutil.rmtree(subfolder, ignore_errors=True)
        subfolder.symlink_to("../mine")
        assert_changes_nothing(evita, METAMORPHIC, subfolder.name)
        subfolder.unlink()


def test_an_empty_file_and_a_link_to_our_own_are_written_to(evita):
    Path("made.xml").touch(0o600)
    Path("x.xml").symlink_to("made.xml")
    for _ in range(2):
        assert evita("groups night --junit x.xml").status == 0
    assert Path("x.xml").is_symlink()
    assert etree.parse("made.xml").getroot().tag == "testsuites"
    assert Path("made.xml").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_not_replaced(evita):
    os.mkfifo("x.xml")
    evita("groups night --junit x.xml").assert_refused("x.xml")
    assert Path("x.xml").is_fifo()


@pytest.mark.parametrize(
    ("line", "name", "new", "old"),
    [
        ("groups night --junit x.xml", "x.xml", b'<testsuites name="evita">', b"<testsuites>"),
        ("map merge --picture x.svg", "x.svg", b"<dc:title>evita_ros ", b"<dc:title>Matplotlib v"),
        ("report night", "night/report.html", b'name="generator"', b'http-equiv="x"'),
    ],
)
def test_a_file_with_no_seal_is_ours_only_in_the_first_releases_form(evita, line, name, new, old):
    assert evita(line).status == 0
    unsealed = Path(name).read_bytes().rpartition(b"<!-- evita_ros")[0]
    Path(name).write_bytes(unsealed)
    assert_changes_nothing(evita, line, name)
    Path(name).write_bytes(unsealed.replace(new, old).replace(__version__.encode(), b"0.1.0"))
    assert evita(line).status == 0


def test_a_sealed_picture_is_still_a_valid_one(evita):
    assert (
        evita("map merge --picture x.png").status == evita("map merge --picture x.pdf").status == 0
    )
    Image.open(io.BytesIO(Path("x.png").read_bytes())).verify()
    pdf = Path("x.pdf").read_bytes()
    assert pdf[int(pdf.split()[-2]) :].startswith(b"xref")

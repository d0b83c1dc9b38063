"""After a full disk, the same command can be run again."""

import errno
import itertools
import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from evita_ros.errors import SetupError
from evita_ros.logs.bags.writer import new_bag
from evita_ros.results.campaign_store import CampaignStore

BAG = Path(__file__).parents[1] / "stored" / "0.1.0" / "bag"
SEARCH = "merge --config blind.yaml --workers 1"


def fill_disk(patch, room):
    """It has room for so many files, and then for half of each."""
    write, writes = Path.write_bytes, itertools.count()

    def write_bytes(path, content):
        if ("out" in path.parts or path.name.startswith(".evita-draft")) and next(writes) >= room:
            write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    def unless_empty(path, content):
        return write_bytes(path, content) if content else write(path, content)

    patch.setattr(Path, "write_bytes", unless_empty)
    return writes


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        f"campaign {SEARCH} --out out",
        "simulate crash.yaml --out out --picture run.png",
        "analyze night --workers 1 --out out",
        f"analyze {BAG} --map merge --workers 1 --out out",
        f"compare {SEARCH} --algorithm random --repetitions 1 --out out",
        "metamorphic road.png --suite my.suite --out out",
        "export night --format yaml --to out",
        "groups night --junit out/x.xml",
        "convert town --to out/town.xml",
    ],
)
def test_no_write_that_fails_blocks_the_next_try(evita, night, monkeypatch, line):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (90, 160, 3), np.uint8)).save(
        "road.png"
    )
    Path("my.suite").write_text(
        "source { drivable_area_type motorway }\ntransform identity\nrelation path"
    )
    for room in itertools.count():
        with monkeypatch.context() as patch:
            writes = fill_disk(patch, room)
            answer = evita(line)
        if next(writes) <= room:
            break
        if answer.status:
            assert (answer.status, "disk is full" in answer.err) == (3, True), answer.err
            assert evita(line).status == 0
        else:  # only the report was lost
            assert not Path("out/report.html").exists()
        assert not list(Path("out").rglob(".evita-draft*"))
        shutil.rmtree("out")
        Path("run.png").unlink(missing_ok=True)
    assert (answer.status, room > 0) == (0, True)


@pytest.mark.parametrize(
    ("line", "stored", "again"),
    [
        (f"campaign {SEARCH} --out out", 0, ""),
        (f"campaign {SEARCH} --out out", 2, " --resume"),
        ("analyze night --workers 1 --out out", 2, ""),
    ],
)
def test_a_full_database_says_how_to_go_on(evita, night, monkeypatch, line, stored, again):
    add = CampaignStore.add

    def add_until_full(store, record, *rest):
        if record.id > stored:
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error
        add(store, record, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(CampaignStore, "add", add_until_full)
        answer = evita(line)
    assert answer.status == 3
    assert (again or "same command") in answer.err
    assert evita(f"{line}{again} --json").json["digest"] == night["digest"]


def test_what_a_kill_leaves_is_taken_over_unless_it_is_the_input(evita, night):
    Path("out").mkdir()
    for name in (".lock", "campaign.sqlite", ".evita-draft-1"):
        Path("out", name).touch()
    assert evita("analyze night --workers 1 --out out").status == 0
    evita("analyze night --workers 1 --out out").assert_refused("never overwritten")

    with sqlite3.connect("out/campaign.sqlite") as database:
        database.execute("UPDATE campaign SET value = replace(value, 'finished', 'running')")
    database.close()
    for line in ("analyze out --workers 1 --out out", f"campaign {SEARCH} --from out --out out"):
        assert evita(line).status == 2
        assert evita("show out --json").json["digest"] == night["digest"]
    assert evita("analyze night --workers 1 --out out --json").json["state"] == "finished"


def test_a_recording_that_could_not_begin_leaves_no_stump(tmp_path, monkeypatch):
    fill_disk(monkeypatch, 0)
    with pytest.raises(SetupError, match="disk is full"), new_bag(tmp_path / "out"):
        pass
    assert list(tmp_path.iterdir()) == []

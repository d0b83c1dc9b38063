"""Standard output and error: escape codes, and streams that take nothing."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree

from evita_ros.printable import printable

TITLE = "\x1b]0;owned\x07"
PLANNER = f"""
print({TITLE!r})

class Loud:
    def reset(self, mission):
        print({TITLE!r})

    def plan(self, observation):
        raise RuntimeError({TITLE!r})
"""
EVITA = f"{sys.executable} -m evita_ros.cli"


def test_only_what_a_terminal_obeys_is_spelt_out():
    assert printable("a\x1b[2J\r\x9b\u202e\udcff") == r"a\x1b[2J\r\x9b\u202e\udcff"
    assert printable("Stra\xdfe\xa0\u9053\t1\r\n2") == "Stra\xdfe\xa0\u9053\t1\n2"


@pytest.mark.slow
def test_no_command_prints_an_escape_code_and_json_stays_exact(evita):
    Path("loud.py").write_text(PLANNER)
    folder = f"'night{TITLE}'"
    for line in (
        f"campaign merge --planner loud.py:Loud --scenarios 1 --workers 1 --out {folder}",
        *(f"{command} {folder}" for command in ("show", "findings", "report", "check", "explain")),
        f"replay {folder} 1",
        "simulate crash.yaml --planner loud.py:Loud --debug",
        f"map '{TITLE}.xml'",
        f"show {folder} '{TITLE}'",
    ):
        _, out, err = evita(line)
        assert not {"\x1b", "\x07"} & set(out + err), line
    assert r"\x1b]0;owned\x07" in evita(f"findings {folder}").out
    assert TITLE in json.loads(evita(f"findings {folder} --json").out)[0]["detail"]


@pytest.mark.slow
def test_a_terminal_gets_our_colours_and_no_other_codes(tmp_path):
    (tmp_path / "loud.py").write_text(PLANNER)
    line = f"{EVITA} campaign merge --planner loud.py:Loud --scenarios 1 --workers 1 --out {TITLE}"
    ours, theirs = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    with subprocess.Popen(
        line.split(),
        cwd=tmp_path,
        stdout=theirs,
        stderr=theirs,
        env=environment | {"TERM": "xterm"},
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # a terminal's end of file
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    assert b"\x1b[1;31mWarning" in shown
    assert rb"\x1b[" not in shown
    assert b"\x1b]" not in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (
            "groups night --junit x.xml > /dev/full",
            3,
            "standard output cannot be written: No space",
        ),
        ("groups night --junit x.xml --fail-on any > /dev/full", 1, "standard output cannot"),
        ("groups night --junit x.xml --fail-on any > /dev/full 2>&1", 1, ""),
        ("groups night --junit x.xml >&-", 0, ""),
        ("groups night --junit x.xml --fail-on any >&- 2>&-", 1, ""),
        ("groups night --junit x.xml | true", 0, ""),
        ("groups night --junit x.xml --fail-on any | true", 1, ""),
    ],
)
def test_a_stream_that_takes_nothing_costs_no_file_and_no_verdict(night, line, status, message):
    command = ["bash", "-o", "pipefail", "-c", f"{EVITA} {line}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert message in done.stderr
    assert "Error" not in done.stderr
    failures = int(etree.parse("x.xml").find("testsuite").get("failures"))
    assert failures == len(night["causes"]) + night["total_groups"]

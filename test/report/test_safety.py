"""Names stay text, nothing is fetched, and a failed write loses nothing."""

import errno
import os
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from evita_ros import InputError
from evita_ros.core.needs import Lack
from evita_ros.core.outcome import Cause, Outcome
from evita_ros.report import write_report
from report.folders import crash, stored
from support import make_interaction

HOSTILE = "</script><!--<script>\"'><u id=made>{{7*7}}&amp;"


def test_hostile_names_stay_text(visit, tmp_path):
    outcome, trace = crash(place=f"road-{HOSTILE}", detail=HOSTILE)
    (finding,) = outcome.findings
    own_kind = replace(finding, kind=HOSTILE, impact=None)
    outcome = replace(
        outcome,
        findings=(finding, own_kind, replace(own_kind, kind="planner_failure")),
        interactions=(
            make_interaction(step=99, cause=Cause(kind="light", id=HOSTILE, distance=None)),
        ),
        drives=tuple(replace(d, planner=HOSTILE, traceback=HOSTILE) for d in outcome.drives),
        not_judged={HOSTILE: Lack(channels=(HOSTILE,))},
    )
    folder = stored(
        tmp_path / "<u id=made>$(true) 'night'",
        [(outcome, trace), Outcome(error=HOSTILE)],
        map_name=HOSTILE,
        planner=HOSTILE,
        planner_options={"name": HOSTILE},
    )
    page = visit(write_report(folder))

    for where in ("title", ".subject", ".warning", ".run-on", ".detail", ".chips >> nth=1", "pre"):
        assert HOSTILE in page.locator(where).first.text_content(), where
    for link in page.locator(".group-list a").all():
        link.click()
        assert HOSTILE in page.inner_text(".current .caption")
    assert HOSTILE in page.get_attribute(".pins a", "title")
    explain = page.text_content(".group .command code >> nth=1")
    signature = outcome.findings[0].signature
    assert shlex.split(explain) == ["evita", "explain", ".", "1", "--signature", signature]
    page.click(".car a")
    assert page.inner_text("#finder li").count(HOSTILE) == 2
    assert page.locator("u, #made").count() == 0


def test_the_policy_refuses_a_script_and_a_request_that_got_in(visit, two_groups):
    path = write_report(two_groups)
    (two_groups / "beside.css").write_text("h1 { display: none }")
    added = "<script>document.title = 'ran'</script><link rel=stylesheet href=beside.css></main>"
    path.write_text(path.read_text().replace("</main>", added))
    page = visit(path)
    assert page.title() != "ran"
    assert page.is_visible("h1")
    assert sum("Content Security Policy" in text for text in visit.complaints) == 2
    visit.complaints.clear()


def test_a_folder_name_that_is_no_text_is_written(two_groups):
    odd = two_groups.rename(two_groups.with_name(os.fsdecode(b"caf\xe9")))
    assert "1 cause of failure" in write_report(odd).read_text("utf-8")


def test_a_failed_write_names_the_file_and_keeps_the_old_report(two_groups, monkeypatch):
    old = write_report(two_groups).read_bytes()
    files = set(two_groups.iterdir())

    def write_half(path, content):
        path.write_text("half")
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(InputError, match=r"report\.html: cannot be written: Permission denied"):
        write_report(two_groups)
    assert (two_groups / "report.html").read_bytes() == old
    assert set(two_groups.iterdir()) == files

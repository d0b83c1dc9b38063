"""The tutorial is followed as a reader would follow it, and what it claims is checked."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import evita_ros
from evita_ros.share import share_folder

LIGHTS = "ignores:light"


def page(name):
    return (share_folder() / "docs" / name).read_text(encoding="utf-8")


def blocks_of(name):
    return re.findall(r"```(\w+)\n(.*?)```", page(name), re.DOTALL)


def fix(lines):
    (start,) = re.findall(r"before the line that begins with `(.*?)`", page("tutorial.md"))
    code = Path("mine.py").read_text(encoding="utf-8")
    (place,) = re.finditer(rf"(?m)^ *{re.escape(start)}", code)
    Path("mine.py").write_text(code[: place.start()] + lines + code[place.start() :], "utf-8")


def follow(evita):
    """What each command printed last, by its name."""
    printed, last = {}, ""
    for language, text in blocks_of("tutorial.md"):
        if language == "python":
            fix(text)
        elif language == "text":
            assert text.strip() in last
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *words = shlex.split(line)
            if program == "cp":
                shutil.copy(*words)
                continue
            answer = evita(shlex.join(words))
            assert (program, answer.status) == ("evita", 0), f"{line}\n{answer.err}"
            printed[words[0]] = last = answer.out
    return printed


@pytest.mark.slow
def test_the_tutorial_fixes_a_bug_and_proves_it(evita, monkeypatch):
    Path("examples").symlink_to(share_folder() / "examples")
    printed = follow(evita)

    before, after = (evita_ros.read_results(name).causes for name in ("first", "second"))
    assert (before[1].id, before[1].worst.kind) == (LIGHTS, "collision")
    assert {before[0].id, LIGHTS} & {cause.id for cause in after} == {before[0].id}
    assert len(evita_ros.run_scenario("ticket/scenario.yaml", trust=True).endings) == 1
    assert "red_light" in printed["simulate"]
    assert len(re.findall(r"(?m)^fixed +red_light", printed["check"])) == 3
    assert re.search(rf"(?m)^fixed +{before[1].title}", printed["diff"])
    assert Path("first/diff.html").is_file()

    # The page on Python goes on in this folder.
    monkeypatch.syspath_prepend(Path.cwd())
    names = {}
    for _, example in blocks_of("python.md"):
        exec(example, names)
    del sys.modules["mine"]
    assert "collided" not in names["run"].endings.values()

import re
import shlex

import pytest
import typer

from evita_ros.cli.main import app
from evita_ros.nodes.catalog import LAUNCHES
from evita_ros.share import share_folder

PAGES = [share_folder() / "README.md", *sorted((share_folder() / "docs").glob("*.md"))]


def lines_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return "".join(blocks).replace("\\\n", " ").splitlines()


def calls(program):
    """The words after `program`, wherever the manual runs it."""
    for page in PAGES:
        for line in lines_of(page):
            for command in re.split(r"&&|\|\|", line):
                if f" {program} " in f" {command}":
                    before, _, after = command.partition(f"{program} ")
                    if "#" not in before:
                        yield page.name, shlex.split(after, comments=True)


def test_every_command_and_flag_in_the_manual_exists():
    commands, found = typer.main.get_command(app).commands, list(calls("evita"))
    assert len(found) > 50
    for page, (name, *words) in found:
        flags = {flag for parameter in commands[name].params for flag in parameter.opts}
        given = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert given <= flags | {"--help"}, page


@pytest.mark.parametrize("program", ["evita live", "ros2 launch evita_ros"])
def test_every_launch_argument_in_the_manual_exists(program):
    found = list(calls(program))
    assert found
    for page, words in found:
        names = [
            word.removesuffix(".launch.py") for word in words if re.fullmatch(r"\w[\w.]*", word)
        ]
        given = {word.partition(":=")[0] for word in words if ":=" in word}
        assert given <= LAUNCHES[names[0] if names else "campaign"].arguments.keys(), page


def without_code(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", without_code(page))
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", [*PAGES, share_folder() / "CHANGELOG.md"], ids=lambda p: p.name)
def test_every_link_and_anchor_resolves(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", without_code(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"](docs/{page.name})" not in without_code(readme)] == []


def test_every_page_that_the_code_names_exists():
    folders = ("evita_ros", "apollo_bridge", "benchmarks", "examples", "config")
    files = [f for name in folders for f in (share_folder() / name).rglob("*")]
    sources = "".join(f.read_text("utf-8") for f in files if f.suffix in (".py", ".yaml"))
    named = set(re.findall(r"docs/([\w-]+\.md)", sources))
    assert named
    assert named <= {page.name for page in PAGES}

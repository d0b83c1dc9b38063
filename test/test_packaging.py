import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import evita_ros
from evita_ros.extras import install_command
from evita_ros.nodes.catalog import LAUNCHES

CHECKOUT = Path(__file__).parents[1]


def test_the_ros_manifest_has_the_packages_version():
    assert ElementTree.parse(CHECKOUT / "package.xml").findtext("version") == evita_ros.__version__


def test_every_dependency_is_pinned_within_its_bounds():
    lines = (CHECKOUT / "constraints.txt").read_text().splitlines()
    pins = [re.fullmatch(r"([\w.-]+)==([\w.]+)", line) for line in lines if line[0] != "#"]
    assert all(pins)
    versions = {canonicalize_name(pin[1]): pin[2] for pin in pins}
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    groups, extras = project["dependency-groups"], project["project"]["optional-dependencies"]

    for each in map(Requirement, groups["runtime"] + groups["ros-wheels"] + extras["dev"]):
        assert versions[canonicalize_name(each.name)] in each.specifier


def test_every_node_is_installed_as_a_program():
    installed = re.findall(r"install_program\((\w+)", (CHECKOUT / "CMakeLists.txt").read_text())
    assert {node.name for each in LAUNCHES.values() for node in each.nodes} <= set(installed)


def test_every_build_ships_the_examples():
    assert "graft examples" in (CHECKOUT / "MANIFEST.in").read_text()
    assert "install(DIRECTORY examples " in (CHECKOUT / "CMakeLists.txt").read_text()
    code = (
        "import runpy, setuptools; setuptools.setup = lambda **given: print(given['data_files']);"
        "runpy.run_path('setup.py')"
    )
    pytest.importorskip("setuptools")
    listed = subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT, text=True)
    assert "('share/evita_ros/examples', ['examples/ros_planner.py'])" in listed


def test_a_node_without_its_dependencies_says_how_to_get_them(tmp_path):
    template = (CHECKOUT / "scripts/program.sh.in").read_text()
    program = template.replace("@python@", str(tmp_path / "absent"))
    venv.create(tmp_path / "bare")
    result = subprocess.run(
        ["/bin/sh", "-c", program],
        env={"PATH": str(tmp_path / "bare/bin")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 3
    assert "make install" in result.stderr


@pytest.mark.slow
def test_the_command_for_an_extra_sees_past_colcons_build(tmp_path, monkeypatch):
    if not Path(sys.prefix, "constraints.txt").is_file():
        pytest.skip("this environment is not from `make install`")
    pytest.importorskip("distributed")
    built = tmp_path / "evita_ros-0.1.0-py3.12.egg-info"
    built.mkdir()
    (built / "PKG-INFO").write_text("Metadata-Version: 2.1\nName: evita_ros\nVersion: 0.1.0\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    command = [*shlex.split(install_command("cluster")), "--no-index", "--dry-run"]
    assert "already satisfied: distributed" in subprocess.check_output(command, cwd="/", text=True)


def share_folder_of_a_copy_in(site_packages):
    package = site_packages / "evita_ros"
    package.mkdir(parents=True)
    for name in ("__init__.py", "errors.py", "share.py"):
        shutil.copy(CHECKOUT / "evita_ros" / name, package)
    code = "from evita_ros.share import share_folder; print(share_folder(), end='')"
    return subprocess.run(
        [sys.executable, "-c", code], cwd=site_packages, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("code", "share"),
    [
        (".", "."),
        ("lib/python3.12/site-packages", "share/evita_ros"),
        ("local/lib/python3.12/dist-packages", "share/evita_ros"),
    ],
)
def test_the_share_folder_is_found_in_each_layout(tmp_path, code, share):
    (tmp_path / share).mkdir(parents=True, exist_ok=True)
    (tmp_path / share / "package.xml").touch()
    assert Path(share_folder_of_a_copy_in(tmp_path / code).stdout) == tmp_path / share


def test_a_missing_share_folder_is_a_setup_error(tmp_path):
    assert "SetupError: No share/evita_ros folder" in share_folder_of_a_copy_in(tmp_path).stderr

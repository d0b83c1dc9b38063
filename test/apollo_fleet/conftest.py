"""Everything here drives stand-ins for Apollo. None of it is Apollo."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.conftest import evita  # noqa: F401
from stand_in.checkout import Checkout, compile_bridge
from stand_in.modules import StandIn


@pytest.fixture(autouse=True)
def _no_real_apollo(monkeypatch, tmp_path):
    """One at /apollo would be started by default."""
    monkeypatch.setattr("evita_ros.simulation.apollo.instances.ROOT", tmp_path / "no-apollo")


@pytest.fixture
def stand_ins():
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(StandIn()) for _ in range(4)]


@pytest.fixture(scope="session")
def cyber_bridge(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    return compile_bridge(tmp_path_factory.mktemp("bridge"))


@pytest.fixture
def checkout(cyber_bridge, tmp_path_factory):
    """Its instances see it at /apollo, whatever is there for us."""
    if not Path("/apollo").is_dir():
        pytest.skip("there is no folder /apollo for a checkout to appear at; an empty one will do")
    folder = tmp_path_factory.mktemp("built")
    trial = "unshare --map-root-user --net --ipc --mount --pid --fork mount --rbind . /apollo"
    if subprocess.run(trial, shell=True, cwd=folder, capture_output=True, check=False).returncode:
        pytest.skip("no namespaces can be made here")
    with Checkout(folder, cyber_bridge) as made:
        yield made

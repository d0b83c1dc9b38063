from pathlib import Path

import pytest

from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from evita_ros.share import share_folder

SCENARIO = Path(__file__).with_name("crossing.yaml")


@pytest.fixture(scope="session")
def crash_folder(tmp_path_factory):
    """In the town, with lights that change, a vehicle that arrives and a late pedestrian."""
    folder = tmp_path_factory.mktemp("crash") / "out"
    given = {"planner": f"{share_folder()}/examples/idm_planner.py:IdmPlanner"}
    simulate(SCENARIO, given, folder)
    return folder


@pytest.fixture
def store(crash_folder):
    with open_store(crash_folder) as store:
        yield store


@pytest.fixture
def record(store):
    return store.record(1)


@pytest.fixture
def trace(store, record):
    return store.stored_trace(record)

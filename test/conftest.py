import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from evita_ros.core.collector import tune_for_a_command

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")

# So that no long file is left to run alone at the end, with the other cores idle.
LONGEST_FOLDERS = (
    "nodes",
    "run",
    "cli",
    "manual",
    "metamorphic",
    "apollo_fleet",
    "triage",
    "search",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """All that is imported and collected stays to the end, so it is old from the start."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation
        tune_for_a_command()
        gc.enable()


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(LONGEST_FOLDERS)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("EVITA_TEST_DATA")
    if not folder:
        pytest.skip("EVITA_TEST_DATA is not set to the folder of real maps and logs")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Campaigns note there which code is the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield

import shutil
from pathlib import Path

import pytest

from cli.conftest import evita  # noqa: F401 - a fixture
from evita_ros.run.single import simulate
from evita_ros.share import share_folder
from report.conftest import browser, visit  # noqa: F401 - fixtures

# The planner's class lies in a module beside its file.
MINE = "from base import IdmPlanner\n\n\nclass Mine(IdmPlanner):\n    pass\n"


@pytest.fixture
def night(evita):  # noqa: F811
    """The folder `night`, in which work/mine.py runs a red light and then crashes."""
    Path("work").mkdir()
    shutil.copy(share_folder() / "examples/idm_planner.py", "work/base.py")
    Path("work/mine.py").write_text(MINE)
    scenario = Path(__file__).parents[1] / "export/crossing.yaml"
    simulate(scenario, {"planner": "work/mine.py:Mine"}, Path("night"))

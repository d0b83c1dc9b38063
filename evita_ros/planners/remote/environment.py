"""The variables that another interpreter starts with: the user's, less those that serve ours."""

import os
import sys
from pathlib import Path

_OURS = (
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONPLATLIBDIR",
    "VIRTUAL_ENV",
    "__PYVENV_LAUNCHER__",
    "_ROS_WHEELS_BOOTSTRAP_COMPLETE",  # or ROS wheels over there would not set up their own
)


def environment_for(python: str) -> dict[str, str]:
    """Its own folder comes first in PATH, as if its environment were active."""
    variables = {name: value for name, value in os.environ.items() if name not in _OURS}
    variables["PATH"] = os.pathsep.join([str(Path(python).parent), *_others(variables, "PATH")])
    # The ROS wheels' hook has put their libraries there, which would hide the guest's own.
    libraries = _others(variables, "LD_LIBRARY_PATH")
    variables.pop("LD_LIBRARY_PATH", None)
    return variables | ({"LD_LIBRARY_PATH": os.pathsep.join(libraries)} if libraries else {})


def _others(variables: dict[str, str], name: str) -> list[str]:
    """The folders in such a list that lie outside our virtual environment."""
    folders = list(filter(None, variables.get(name, "").split(os.pathsep)))
    if sys.prefix == sys.base_prefix:
        return folders
    ours = Path(sys.prefix).resolve()
    return [each for each in folders if not Path(os.path.realpath(each)).is_relative_to(ours)]

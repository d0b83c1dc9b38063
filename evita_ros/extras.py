"""The libraries that only some installs have."""

import importlib.util
import shlex
import sys
from pathlib import Path

from evita_ros.errors import SetupError

MODULES = {
    "cluster": ("distributed",),
    "frenetix": ("frenetix",),
    "lanelet2": ("lanelet2",),
    "models": ("torch", "torchvision", "timm", "transformers", "diffusers"),
    "perception": ("cv2", "rosbags.image", "trimesh"),
}


def install_command(extra: str) -> str:
    """It names our Python, as under colcon the `pip` on the PATH is another one's."""
    install = ["-m", "pip", "install", f"evita_ros[{extra}]"]
    pins = Path(sys.prefix, "constraints.txt")
    if not pins.is_file():
        return shlex.join([sys.executable, *install])
    # `make install` left these, with the numpy that a ROS install needs. Without -E, pip would
    # take colcon's build on the PYTHONPATH for the package, and that has no extras.
    return shlex.join([sys.executable, "-E", *install, "--constraint", str(pins)])


def missing(extra: str) -> list[str]:
    return [name for name in MODULES[extra] if not importlib.util.find_spec(name)]


def require(extra: str, purpose: str) -> None:
    if absent := missing(extra):
        raise SetupError(f"{purpose} needs {', '.join(absent)}: {install_command(extra)}")

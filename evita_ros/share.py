"""Where the files that ship with the package are, however it was installed."""

from pathlib import Path

from evita_ros.errors import SetupError


def share_folder() -> Path:
    """The folder that holds maps/, launch/ and config/."""
    python_package = Path(__file__).resolve().parent
    checkout = python_package.parent
    # pip and colcon both install to PREFIX/share, but put Python code at varying depths below it.
    installed = [prefix / "share" / "evita_ros" for prefix in python_package.parents]
    for folder in (checkout, *installed):
        if (folder / "package.xml").is_file():
            return folder
    raise SetupError(
        f"No share/evita_ros folder was found above {python_package}. Install evita_ros again."
    )

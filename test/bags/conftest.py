import pytest

from cli.conftest import evita, night  # noqa: F401 - fixtures


@pytest.fixture
def bags(evita, night):  # noqa: F811
    """The campaign `night`, exported whole to the folder `bags`."""
    return evita("export night --format bag --to bags --all --json").json

import pytest

from cli.conftest import evita, night, result_of  # noqa: F401 - fixtures


@pytest.fixture
def bags(evita, night, tmp_path_factory):  # noqa: F811
    """The campaign `night`, exported whole to the folder `bags`."""
    return result_of(evita, "export night --format bag --to bags --all", "bags", tmp_path_factory)

"""Everything here drives stand-ins for Apollo, in real time. None of it is Apollo."""

import pytest

from cli.conftest import evita  # noqa: F401
from stand_in.fleet import fleet


@pytest.fixture(scope="package")
def _three():
    with fleet("town", 3) as stand_ins:
        yield stand_ins


@pytest.fixture
def stand_ins(_three):
    """Three on the map `town`, like the DoppelTest build of Apollo 7, and all well."""
    for each in _three:
        if not each.is_alive():
            each.restart()
        each.disarm()
        each.reset()
    return _three

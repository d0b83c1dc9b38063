from cli.conftest import evita  # noqa: F401 - a fixture

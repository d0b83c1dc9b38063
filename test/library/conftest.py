from cli.conftest import evita, night  # noqa: F401 - fixtures

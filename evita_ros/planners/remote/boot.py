"""How a guest begins: it makes our package importable, and nothing else that lies beside it.

This is run as a script. It tells home in one line what is wrong with numpy, if anything.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

_PACKAGE = "evita_ros"
_SERVED = frozenset({"analysis", "core", "errors", "planners", "user_code"})


class _OnlyWhatIsServed:
    """The rest would fail for want of some library, or only on an older Python."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        package, *below = name.split(".")
        if package == _PACKAGE and below and below[0] not in _SERVED:
            raise ImportError(
                f"{name} is not available under planner_python; a planner's own types, such as "
                "Mission, Observation and Plan, are"
            )


def _serve_package() -> None:
    spec = importlib.util.spec_from_file_location(
        _PACKAGE, Path(__file__).parents[2] / "__init__.py"
    )
    assert spec
    assert spec.loader
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[_PACKAGE])
    # The few kernels that run here, such as a plan's check, run as plain Python.
    plain = sys.modules[f"{_PACKAGE}.core.compiled"] = ModuleType(f"{_PACKAGE}.core.compiled")
    vars(plain)["compiled"] = lambda function: function
    sys.meta_path.insert(0, _OnlyWhatIsServed())


def _main() -> None:
    incoming, outgoing, *shared = map(int, sys.argv[1:])
    del sys.argv[1:]  # a planner may parse them
    try:
        importlib.import_module("numpy")
    except Exception as error:  # noqa: BLE001 - a broken install raises anything
        problem = " ".join(f"{type(error).__name__}: {error}".split())
        os.write(outgoing, f"{problem:.300}\n".encode(errors="replace"))
        return
    os.write(outgoing, b"\n")
    _serve_package()
    from evita_ros.planners.remote.guest import serve

    serve(incoming, outgoing, shared)


if __name__ == "__main__":
    _main()

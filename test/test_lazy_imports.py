import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys
import evita_ros.config.settings, evita_ros.core, evita_ros.results

for package in (evita_ros.core, evita_ros.results):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
evita_ros.config.settings.Settings(planner="reference", algorithm="guided")
print(sorted({"numba", "scipy", "shapely", "networkx", "pymoo"} & sys.modules.keys()))
boxes = (0.0, 0.0, 0.0, 2.0, 2.0), (5.0, 0.0, 0.0, 2.0, 2.0)
print(evita_ros.core.geometry.box_distance(*boxes), "numba" in sys.modules)
print("scipy.linalg" in sys.modules)

import numba, numpy
print(numba.njit(lambda side: numpy.dot(side, side))(numpy.array([3.0, 4.0])))  # as a planner may
"""


def test_no_heavy_library_is_imported_until_something_is_computed():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["[]", "3.0 True", "False", "25.0"]


def test_looking_for_a_map_imports_no_reader():
    code = "import sys, evita_ros.maps.reading as r; r.find_map('town'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"commonroad", "lxml", "networkx", "protobuf", "scipy", "shapely"}.isdisjoint(loaded)

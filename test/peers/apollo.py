"""The graph that Apollo's topo_creator makes for its router: lanes, links and lane changes."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from peers.own_facts import read
from peers.survey import NoAnswerError

APOLLO = Path("/apollo")
CREATOR = APOLLO / "bazel-bin/modules/routing/topo_creator/topo_creator"


def ours(path):
    return read(path)[1]


def make_routing_map(path, folder):
    if not CREATOR.is_file():
        raise NoAnswerError(f"there is no {CREATOR}")
    shutil.copy(path, folder / f"base_map{path.suffix}")
    flags = f"--flagfile={APOLLO}/modules/routing/conf/routing.conf", f"--map_dir={folder}"
    done = subprocess.run(
        [CREATOR, *flags, f"--log_dir={folder}"], cwd=APOLLO, capture_output=True, check=False
    )
    if done.returncode:
        raise NoAnswerError(f"topo_creator ended with status {done.returncode}")


def theirs(path):
    with tempfile.TemporaryDirectory() as folder:
        make_routing_map(path, Path(folder))
        text = Path(folder, "routing_map.txt").read_text()
    nodes = {_field(node, "lane_id"): node for node in _blocks(text, "node")}
    facts = {"lanes": {(name,) for name in nodes}, "links": set(), "lane changes": set()}
    for edge in _blocks(text, "edge"):
        first, second = _field(edge, "from_lane_id"), _field(edge, "to_lane_id")
        if (way := _field(edge, "direction_type").lower()) == "forward":
            facts["links"].add((first, second))
        elif f"\n  {way}_out {{" in nodes[first]:  # the router leaves a lane only in such a range
            facts["lane changes"].add((first, way, second))
    return facts


def _blocks(text, name):
    return re.findall(rf"^{name} {{(.*?)^}}", text, re.MULTILINE | re.DOTALL)


def _field(block, name):
    return re.search(rf'\n  {name}: "?(.*?)"?\n', block)[1]

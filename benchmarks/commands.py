"""The CPU time of each command that only reads, beside that of another checkout in the same run.

    git worktree add ../release f197375
    python benchmarks/commands.py ../release [FOLDER]

FOLDER is a campaign that both can open; by default the small one of the release in test/stored.
Each time is the least of several runs, which take turns.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parents[1]
COMMANDS = (
    "show DIR",
    "findings DIR",
    "interactions DIR",
    "groups DIR",
    "campaign --set max_step=9",
    "show nowhere",
)


def cpu_seconds(checkout, line, folder):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    ended = subprocess.run(
        [sys.executable, "-P", "-m", "evita_ros.cli", *line.split()],
        env={**os.environ, "PYTHONPATH": str(checkout)},
        cwd=folder,
        capture_output=True,
        check=False,
    )
    assert ended.returncode == (0 if "DIR" in line else 2), ended.stderr
    return used() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE / "test/stored/0.1.0/campaign")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    checkouts = HERE, arguments.other.resolve()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(arguments.folder, Path(folder, "DIR"))
        for line in COMMANDS:
            runs = [
                [cpu_seconds(c, line, folder) for c in checkouts] for _ in range(arguments.runs)
            ]
            ours, theirs = map(min, zip(*runs, strict=True))
            print(f"{line:28}{ours:5.2f} s against {theirs:.2f} s: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()

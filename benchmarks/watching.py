"""How long the demonstration's search takes while it is watched, beside `evita campaign`.

scripts/loopback-only.sh .venv/bin/python benchmarks/watching.py
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile

from evita_ros.share import share_folder

EVITA = [sys.executable, "-m", "evita_ros.cli"]
EXAMPLE = f"{share_folder()}/examples/idm_planner.py:IdmPlanner"


def summary_of(words: list[str]) -> dict:
    """Stopped once the search is over, as the rest would only be waited for."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*EVITA, *words, "--json"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process,
    ):
        for line in process.stderr:
            if b"The search is over" in line:
                process.send_signal(signal.SIGTERM)
        return json.load(process.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenarios", default="60")
    count = parser.parse_args().scenarios
    plain = ["--scenarios", count, "--workers=1", "--set", "explain_time=0"]
    alone = summary_of(["campaign", "town", "--planner", EXAMPLE, *plain])
    print(f"evita campaign: {alone['elapsed_seconds']:.1f} s")
    for words in (["show:=failures", "realtime_factor:=1"], ["show:=all", "realtime_factor:=0"]):
        watched = summary_of(["live", f"scenarios:={count}", *words])
        if watched["digest"] != alone["digest"]:
            sys.exit("the watched search took another course")
        print(
            f"{' '.join(words)}: {watched['elapsed_seconds'] / alone['elapsed_seconds']:.2f} times"
        )


if __name__ == "__main__":
    main()

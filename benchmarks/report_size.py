"""How long a folder's report takes to write and to open, and how large it is.

.venv/bin/pip install -e '.[benchmarks]'
scripts/loopback-only.sh .venv/bin/python benchmarks/report_size.py DIR

It needs `chromium` on PATH, and replaces DIR/report.html. Writing is set beside merely decoding
every record, and opening beside opening an empty page. A page is open when it has loaded and two
frames have been drawn. Each time is the median of rounds in which the two take turns.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from evita_ros.report import write_report
from evita_ros.results.store import open_store

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def decode(folder: Path) -> None:
    with open_store(folder) as store:
        for _ in store.entries(only_findings=False):
            pass


def opening(browser: Browser, path: Path) -> float:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        return seconds(page.goto, path.absolute().as_uri()) + seconds(page.evaluate, TWO_FRAMES)


def compared(rounds: list[tuple[float, float]], peer: str) -> str:
    own, other = map(statistics.median, zip(*rounds, strict=True))
    return (
        f"{own:.2f} s, {own / other:.1f} times {peer} ({other:.2f} s); first {rounds[0][0]:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    folder, rounds = options.folder, range(options.rounds)
    if not (chromium := shutil.which("chromium")):
        raise SystemExit("there is no chromium on PATH")
    with open_store(folder) as store:
        summary = store.summary
    writings = [(seconds(write_report, folder), seconds(decode, folder)) for _ in rounds]
    report = folder / "report.html"
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        empty = Path(scratch, "empty.html")
        empty.write_text("<!doctype html>")
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        openings = [(opening(browser, report), opening(browser, empty)) for _ in rounds]
    print(
        f"{summary.executed_scenarios:,} scenarios, {summary.total_findings:,} findings, "
        f"{summary.total_groups:,} groups\n"
        f"  size     {report.stat().st_size / 1e6:.2f} MB\n"
        f"  writing  {compared(writings, 'decoding all records')}\n"
        f"  opening  {compared(openings, 'an empty page')}"
    )


if __name__ == "__main__":
    main()

"""Judge drives in this process or on several."""

import contextlib
import multiprocessing
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from typing import TypeAlias

from evita_ros.campaign.execution import ctrl_c_held_back, exit_with_parent
from evita_ros.logs.judging import DriveResult, failure, judge
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source
from evita_ros.model.road import RoadMap

_Job: TypeAlias = tuple[RoadMap | None, LogSettings]
_Judged: TypeAlias = tuple[Source, list[DriveResult]]

_job: _Job


def judge_all(
    sources: Sequence[Source], road: RoadMap | None, settings: LogSettings, workers: int
) -> Generator[_Judged, None, None]:
    """In the order in which they finish. Closing the generator ends the workers at once."""
    if workers == 1 or len(sources) < 2:
        yield from ((source, judge(source, road, settings)) for source in sources)
        return
    waiting = deque(sources)
    while waiting:
        suspects = yield from _until_one_dies(waiting, (road, settings), workers)
        # A death takes the whole pool with it. Only a drive that does it alone is to blame.
        for source in suspects:
            if (yield from _until_one_dies(deque([source]), (road, settings), 1)):
                cause = "the process that read it died, perhaps for lack of memory"
                yield source, [failure(source, f"{source.recordings[0][0]}: {cause}")]


def _until_one_dies(
    waiting: deque[Source], job: _Job, workers: int
) -> Generator[_Judged, None, list[Source]]:
    """Returns the drives that were being read when a worker died."""
    running: dict[Future[list[DriveResult]], Source] = {}
    with _pool(job, min(workers, len(waiting))) as pool, contextlib.suppress(BrokenExecutor):
        while waiting or running:
            with ctrl_c_held_back():
                while waiting and len(running) < workers:
                    future = pool.submit(_judge_in_worker, waiting[0])
                    running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future), result
    return list(running.values())


@contextlib.contextmanager
def _pool(job: _Job, workers: int) -> Iterator[ProcessPoolExecutor]:
    strangers = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, job)
    try:
        yield pool
    finally:
        for worker in set(multiprocessing.active_children()) - strangers:
            worker.terminate()  # a long log would keep Ctrl-C waiting for a minute
        pool.shutdown(cancel_futures=True)


def _start_worker(road: RoadMap | None, settings: LogSettings) -> None:
    global _job  # noqa: PLW0603 - a pool's initialiser has no other way to hand over the map
    _job = road, settings
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _judge_in_worker(source: Source) -> list[DriveResult]:
    return judge(source, *_job)

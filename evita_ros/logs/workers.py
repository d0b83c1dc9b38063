"""Judge drives in this process or on several."""

import contextlib
import functools
import queue
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from types import SimpleNamespace

from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError, SetupError
from evita_ros.logs.judging import failure, judge
from evita_ros.logs.result import Judged
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source
from evita_ros.run.isolation.host import Host
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.run.isolation.process import NO_TIMEOUT, ONE_THREAD, DiedError


def judge_all(
    sources: Sequence[Source],
    road: RoadMap | None,
    settings: LogSettings,
    files: Mapping[str, bytes],
    workers: int,
) -> Generator[tuple[Source, Judged], None, None]:
    """In the order in which they finish. Closing the generator ends the workers at once."""
    if workers == 1 or len(sources) < 2:
        yield from ((source, judge(source, road, settings)) for source in sources)
        return
    make, suspects = functools.partial(_reader, road, settings, files), []
    with contextlib.closing(_on_workers(sources, make, workers)) as results:
        for source, result in results:
            if isinstance(result, DiedError):
                suspects.append(source)
            else:
                yield source, result
    # The others may have taken the memory. Only a drive that kills its worker alone is to blame.
    with contextlib.closing(_on_workers(suspects, make, 1)) as results:
        for source, result in results:
            if isinstance(result, DiedError):
                cause = f"{source.recordings[0][0]}: the process that read it {result}"
                yield source, Judged([failure(source, cause)], {})
            else:
                yield source, result


def _on_workers(
    sources: Sequence[Source], make: Callable[[], object], workers: int
) -> Generator[tuple[Source, Judged | DiedError], None, None]:
    stop, idle = threading.Event(), queue.LifoQueue[Host]()

    def ask(source: Source) -> tuple[Source, Judged | DiedError]:
        host = idle.get()
        try:
            return source, host.call("judge", source)
        except DiedError as error:
            return source, error
        except InputError as error:  # it passed the check, so something has changed since
            raise SetupError(f"a worker could not load what the command did: {error}") from error
        finally:
            idle.put(host)

    with contextlib.ExitStack() as stack:
        for _ in range(workers):
            host = Host(make, {}, NO_TIMEOUT, stop=stop, defaults=ONE_THREAD)  # any length of log
            stack.callback(host.close)
            idle.put(host)
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.callback(stop.set)
        for future in as_completed([threads.submit(ask, source) for source in sources]):
            yield future.result()


@contextlib.contextmanager
def _reader(
    road: RoadMap | None, settings: LogSettings, files: Mapping[str, bytes]
) -> Iterator[object]:
    with isolated_oracles(settings, files):
        yield SimpleNamespace(judge=functools.partial(judge, road=road, settings=settings))

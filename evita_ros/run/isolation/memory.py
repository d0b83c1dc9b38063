"""Who is to go when memory runs out: a worker, and not the command or the user's other programs."""

import contextlib
import re
from pathlib import Path

from evita_ros.run.isolation.reaper import descendants

_SCARCE = 0.05  # of the machine's memory
_HOG = 0.5


def go_first() -> None:
    """Tells the kernel to kill this process, or one that it starts, before any other."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def is_exhausting_memory(pid: int) -> bool:
    """It, or a process below it. The kernel would act only after minutes of swapping."""
    try:
        machine = _sizes(Path("/proc/meminfo"))
        whole = machine["MemTotal"]
        if machine["MemAvailable"] > _SCARCE * whole:
            return False
        processes = (_sizes(Path(f"/proc/{each}/status")) for each in (pid, *descendants(pid)))
        return any(its.get("RssAnon", 0) + its.get("VmSwap", 0) > _HOG * whole for its in processes)
    except (OSError, KeyError):
        return False


def _sizes(file: Path) -> dict[str, int]:
    lines = re.findall(r"^(\w+):\s+(\d+) kB$", file.read_text(errors="replace"), re.MULTILINE)
    return {name: int(size) for name, size in lines}

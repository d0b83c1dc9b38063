"""A finding as one line that any file or font takes."""

from evita_ros.core.outcome import Finding
from evita_ros.core.trace import Trace
from evita_ros.printable import one_line


def headline(finding: Finding, trace: Trace) -> str:
    """Such as "collision: vehicle 2 and pedestrian 101"."""
    there = next((frame.everyone for frame in trace.frames if frame.step == finding.step), {})
    names = (f"{there[i].kind if i in there else 'vehicle'} {i}" for i in finding.vehicles)
    return one_line(f"{finding.kind}: {' and '.join(names)}")

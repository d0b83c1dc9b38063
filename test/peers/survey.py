"""Hold our readers against each format's own, on any maps.

    PYTHONPATH=test python -m peers.survey FILE_OR_FOLDER...

A module here has `theirs(path)` and `ours(path)`, which give sets of facts by their kind. A map
agrees if we read it, and all sets are equal. Facts name elements by the file's own ids.
"""

import importlib
import sys
from collections import Counter
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.maps.formats import format_of

PEERS = {"Apollo": "apollo", "CommonRoad": "commonroad", "Lanelet2": "lanelet2"}
_PATTERNS = ("*.xml", "*.osm", "*.xodr", "base_map.bin", "base_map.txt")


class NoAnswerError(Exception):
    """The format's own reader is absent, or cannot open the map."""


def differences(path):
    """By kind, the facts that only they have and those that only we have.

    The kind "unread" has what they failed on, and no fact that names such an element counts.
    """
    peer = importlib.import_module(f"peers.{PEERS[format_of(path).name]}")
    ours, theirs = peer.ours(path), peer.theirs(path)
    unread, found = theirs.pop("unread", set()), {}
    for kind in theirs:
        own, other = ({f for f in one[kind] if unread.isdisjoint(f)} for one in (ours, theirs))
        if own != other:
            found[kind] = sorted(other - own), sorted(own - other)
    return found


def maps_in(path):
    found = [file for pattern in _PATTERNS for file in path.rglob(pattern)]
    files = sorted(found) if path.is_dir() else [path]
    return [file for file in files if format_of(file).name in PEERS]


def _verdict(path):
    try:
        found = differences(path)
    except NoAnswerError as error:
        return "no answer", str(error)
    except InputError as error:
        return "refused", str(error)
    except Exception as error:  # noqa: BLE001 - the survey is there to find these
        return "traceback", repr(error)
    details = (
        f"{kind}: {len(lacking)} lacking {lacking[:2]}, {len(extra)} extra {extra[:2]}"
        for kind, (lacking, extra) in found.items()
    )
    return "differs" if found else "agrees", "; ".join(details)


def main(paths):
    counts = Counter()
    for path in (file for name in paths for file in maps_in(Path(name))):
        verdict, details = _verdict(path)
        counts[format_of(path).name, verdict] += 1
        print(f"{verdict:9} {path} {details:.600}", flush=True)
    for (name, verdict), count in sorted(counts.items()):
        print(f"{name}, {verdict}: {count}")


if __name__ == "__main__":
    main(sys.argv[1:])

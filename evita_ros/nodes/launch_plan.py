"""What a launch starts and how it ends, for `ros2 launch` and `evita live` alike.

`ros2 launch` imports this with ROS's own Python, so it may use only that library and its YAML.
"""

import difflib
import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from evita_ros.errors import EvitaError, InputError, SetupError
from evita_ros.nodes.catalog import (
    AUTOWARE,
    GENERATOR,
    HOME,
    LISTENERS,
    MONITOR,
    ORACLE_CONFIG,
    RECORD,
    RECORD_VIEW,
    RECORDER,
    RELAY,
    RESUME,
    RESUMED,
    RVIZ,
    SHOW,
    STOP_TIMEOUT_SECONDS,
    TRUST,
    TRUST_RESUMED,
    USE_SIM_TIME,
    Launch,
)
from evita_ros.nodes.conventions import common_arguments, root_in, with_params_file
from evita_ros.nodes.folders import check_folders
from evita_ros.share import share_folder
from evita_ros.topics import table

_SWITCH = {"true": True, "1": True, "false": False, "0": False}  # as in ROS's launch conditions
_LEAST_LIKENESS = 0.75  # one wrong letter in four
# What rviz2 and its configuration know by absolute names.
_SHOWN = [topic.name() for topic in (table.CLOCK, *table.VIEW_TOPICS) if topic is not table.PATH]
# A campaign that has none of these has nothing of the user's to test.
_OF_A_SUBJECT = ("map", "config", "planner", "backend", "apollo", "odd", "oracle", "resume")
_DEMONSTRATION = (
    "No map or planner is given, so this is a demonstration. The example planner drives every "
    "vehicle in the bundled town. It follows its lane and the car ahead, and heeds no light or "
    "sign, so it soon fails. To test your own, give map:=FILE planner:=mine.py:MyPlanner."
)
_NO_RVIZ = "rviz2 is not on PATH, so this goes on without it. The markers are still published."


class LaunchPlan:
    """The processes of one launch.

    When a node ends or a stop is asked for, the stages are stopped one after the other, so that
    each hears all that those before it have to say.
    """

    def __init__(self, launch: Launch, values: Mapping[str, str]) -> None:
        self.warnings = list(_near_misses(launch, values))
        root = root_in(values)
        values = {name: values[name] for name in launch.arguments}
        values = with_params_file(launch, values, root, self.warnings.append)
        common = common_arguments(values, root, self.warnings.append)
        given = {name for name, one in launch.arguments.items() if values[name] != one.default}
        is_demonstration = GENERATOR in launch.nodes and not any(
            name.startswith(_OF_A_SUBJECT) for name in given
        )
        self.notes = [_DEMONSTRATION] if is_demonstration else []
        if is_demonstration:
            example = share_folder() / "examples" / "idm_planner.py"
            values |= {"map": "town", "planner": f"{example}:IdmPlanner"}
        if not values[RVIZ.name]:
            values[RVIZ.name] = str(is_demonstration and not given and _can_open_rviz())
        is_recording = RECORD.name in values and is_on(RECORD.name, values)
        is_relayed = bool(values.get("apollo")) or watches_autoware(values)
        is_wanted = {RECORDER.name: is_recording, RELAY.name: is_relayed}
        if watches_autoware(values) and not root:  # /clock is Autoware's, or its simulator's
            common += ["--remap", f"/clock:=/{HOME}/clock"]
        nodes = [node for node in launch.nodes if is_wanted.get(node.name, True)]
        self._stages = [[node.name for node in stage if node in nodes] for stage in launch.stages]

        self.rviz_command: list[str] | None = None
        if is_on(RVIZ.name, values):
            if program := shutil.which("rviz2"):
                has_clock = launch.name != MONITOR.name or is_wanted[RELAY.name]
                self.rviz_command = [
                    *(program, "-d", str(share_folder() / "config" / "evita.rviz"), "--ros-args"),
                    *common,
                    *_under(root, root, _SHOWN, _uses_sim_time(values, default=has_clock)),
                ]
            else:
                self.warnings.append(_NO_RVIZ)
        records_view = RECORD_VIEW.name in values and is_on(RECORD_VIEW.name, values)
        if not is_recording and (values.get("bag") or records_view):
            name = RECORD_VIEW.name if records_view else "bag"
            raise InputError(f"{name} is given, but nothing is recorded without record:=true")
        is_resuming = RESUME.name in values and is_on(RESUME.name, values)
        if is_resuming and not values["out"]:
            raise InputError("resume needs a campaign's folder, as out:=DIR")
        is_written = {"out": "out" in values, "bag": is_recording}
        check_folders(
            {name: values[name] for name in is_written if is_written[name]}, is_resuming=is_resuming
        )

        is_watched = self.rviz_command or records_view
        is_a_show = self.rviz_command and is_demonstration
        derived = {
            LISTENERS.name: ",".join(name for stage in self._stages[1:] for name in stage),
            ORACLE_CONFIG.name: values["config"],
            RESUMED.name: values["out"] if is_resuming else "",
            TRUST_RESUMED.name: str(is_resuming and is_on(TRUST.name, values)),
            "realtime_factor": values.get("realtime_factor") or ("1" if is_watched else "0"),
            SHOW.name: values.get(SHOW.name) or ("failures" if is_a_show else "all"),
        }
        common += _under(root, f"{root}/{HOME}", ("/clock",), _uses_sim_time(values, default=False))
        self.ros_arguments = {
            node.name: [*common, *node.ros_arguments({**values, **derived})] for node in nodes
        }

        self._is_ending = False
        self.failure: EvitaError | None = None
        self._pids: dict[str, int] = {}
        self._asked: dict[str, float] = {}  # to stop, and when
        self._ended: set[str] = set()

    def note_start(self, name: str, pid: int) -> None:
        self._pids[name] = pid
        if self._is_ending:
            self.stop()

    def note_end(self, name: str, status: int) -> None:
        """Keeps the first failure, as later ones tend to follow from it."""
        self._ended.add(name)
        # A signal that comes before a node has set its handlers kills it, with nothing begun.
        was_stopped = status == -signal.SIGINT or (
            status == -signal.SIGTERM and name in self._asked
        )
        if status and not was_stopped and self.failure is None:
            self.failure = _failure(name, status)
        self.stop()

    def kill_overdue(self) -> None:
        """Never one that still waits for its turn to stop: it is not to blame."""
        for name, asked in self._asked.items():
            if name not in self._ended and time.monotonic() > asked + STOP_TIMEOUT_SECONDS:
                with suppress(ProcessLookupError):
                    os.kill(self._pids[name], signal.SIGKILL)

    def stop(self) -> None:
        self._is_ending = True
        living = ([name for name in stage if name not in self._ended] for stage in self._stages)
        for name in next(filter(None, living), []):
            if name in self._pids and name not in self._asked:
                self._asked[name] = time.monotonic()
                with suppress(ProcessLookupError):
                    os.kill(self._pids[name], signal.SIGTERM)


def _can_open_rviz() -> bool:
    """rviz2 draws through X11, also on Wayland."""
    return bool(os.environ.get("DISPLAY") and shutil.which("rviz2"))


def _uses_sim_time(values: Mapping[str, str], *, default: bool) -> bool:
    return is_on(USE_SIM_TIME.name, values) if values[USE_SIM_TIME.name] else default


def _under(root: str, namespace: str, names: Sequence[str], uses_sim_time: bool) -> list[str]:
    """The arguments that put a node into a namespace, and the absolute `names` under `root`."""
    rules = [f"__ns:={namespace}", *(f"{name}:={root}{name}" for name in names)] if root else []
    words = [word for rule in rules for word in ("--remap", rule)]
    return [*words, "--param", f"use_sim_time:={str(uses_sim_time).lower()}"]


def _near_misses(launch: Launch, values: Mapping[str, str]) -> Iterator[str]:
    """Other names cannot be refused: a launch file that includes ours has its own values here."""
    unset = [name for name, each in launch.arguments.items() if values[name] == each.default]
    # As Nav2's launches and launch_ros have them.
    known = {f"{prefix}{name}" for name in launch.arguments for prefix in ("", "use_", "ros_")}
    for name in sorted(values.keys() - known - {"ros_remaps"}):
        jumbled = [ours for ours in unset if sorted(ours) == sorted(name)]
        if close := jumbled or difflib.get_close_matches(name.lower(), unset, 1, _LEAST_LIKENESS):
            yield f"{launch.name}.launch.py ignores {name}. Did you mean {close[0]}?"


def is_on(name: str, values: Mapping[str, str]) -> bool:
    if values[name].lower() not in _SWITCH:
        raise InputError(f"{name} is {values[name]!r}: it must be true or false")
    return _SWITCH[values[name].lower()]


def watches_autoware(values: Mapping[str, str]) -> bool:
    return values.get(AUTOWARE.name, "").lower() not in ("", "false")


def shows_only_failures(values: Mapping[str, str]) -> bool:
    if (choice := values[SHOW.name].lower()) not in ("", "all", "failures"):
        raise InputError(f"show is {values[SHOW.name]!r}: it must be all or failures")
    return choice == "failures"


def _failure(name: str, status: int) -> EvitaError:
    if status == InputError.exit_status:
        return InputError(f"The {name} node refused its input, for the reason above.")
    if status < 0:
        return SetupError(f"The {name} node was killed by signal {-status}.")
    return SetupError(f"The {name} node failed, for the reason above.")

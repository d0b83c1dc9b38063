"""What a run finds, case by case, and in sum."""

from collections.abc import Callable, Iterable
from typing import Annotated, Final, Literal, NamedTuple

from PIL.Image import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from evita_ros.metamorphic.samples import Data, Output
from evita_ros.suites.values import Sensor, Unit

FORMAT_VERSION: Final = 1
PICTURE_EDITION: Final = 2
"""Raised whenever the camera's transformations draw another picture from the same recipe."""
SUMMARY_FILE = "metamorphic.json"
Verdict = Literal["passed", "violation", "inconclusive"]
Cause = Literal["none", "vehicle", "traffic", "certain"]
"""The middle two are what a picture seems to show."""
_BEST_FIRST = ("passed", "inconclusive", "violation")
# Beside 0.02, "%" would read as 0.02 %.
_StoredUnit = Annotated[
    Unit,
    BeforeValidator(lambda unit: "%" if unit == "share" else unit),
    PlainSerializer(lambda unit: "share" if unit == "%" else unit),
]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Check(_Stored):
    """One relation on one case."""

    relation: str
    verdict: Verdict
    distance: float | None
    """None if there is no number, as when a path was lost."""
    tolerance: float
    noise: float | None = None
    """The distance that the subject shows on this source with no real change."""
    unit: _StoredUnit = ""
    detail: str = ""


def verdict_of(checks: Iterable[Check]) -> Verdict:
    """A case's: the worst of its checks'."""
    return max((check.verdict for check in checks), key=_BEST_FIRST.index)


class Case(_Stored):
    """A source's frame, its follow-up, and the subject's outputs, each in its own coordinates."""

    id: str
    """The same in every run that makes this case from this input."""
    source: str
    sensor: Sensor
    frame: int | None
    """None for a still or a scenario."""
    transformation: str
    kind: str
    parameters: dict[str, float | str]
    seed: int
    verdict: Verdict
    checks: tuple[Check, ...]
    turned_uncertain: bool = False
    before: Output | None = None
    after: Output | None = None
    follow_up: str | None = None
    """Its saved file, relative to the run's folder."""
    pictures: tuple[str, str] | None = None
    """The pair with the outputs drawn on them, relative to the run's folder."""


class Trial(NamedTuple):
    """`draw` is called at once or never."""

    case: Case
    draw: Callable[[], tuple[Image, Image]]
    is_reused: bool = False


class Rejection(NamedTuple):
    """Of one candidate of Algorithm 1."""

    transformation: str
    reason: str


class Omission(_Stored):
    """Why a source, or one transformation of it, gave no case."""

    source: str
    kind: Literal["unreadable", "outside", "unknown", "no_road", "exhausted", "error"]
    reason: str
    transformation: str | None = None
    frame: int | None = None


class Noise(NamedTuple):
    """The noise floor of one relation on one frame."""

    relation: str
    distance: float | None
    tolerance: float
    unit: Unit


class Places(NamedTuple):
    """Where the subject found something in one window, whatever its confidence."""

    size: tuple[int, ...]
    """Of a picture, as a fixed box may be a share of it."""
    answers: frozenset[object]
    has_stayed: bool = False
    """One of them stayed in place when the scene moved."""
    layout: Data | None = None
    """Of a source in which it found something."""


class Response(NamedTuple):
    """What one window, or one scenario, shows of whether the subject heeds its input."""

    sensor: Sensor
    is_constant: bool
    """Every answer was the one that it gives to a blank input."""
    is_empty: bool = False
    cause: Cause = "none"
    """That the inputs called for another answer than that."""
    demands: tuple[tuple[str, bool], ...] = ()
    """The kind of each transformation that demanded a change, and whether the answer followed."""
    uses: tuple[tuple[str, bool], ...] = ()
    """Sensors of a rig, and whether other data from each altered the answer."""
    places: Places | None = None


Event = Trial | Rejection | Omission | Noise | Response


class Counts(BaseModel):
    cases: int = 0
    passed: int = 0
    violations: int = 0
    inconclusive: int = 0
    turned_uncertain: int = 0
    """Inconclusive cases on whose source the subject was confident."""
    rejected: int = 0
    """Candidates, which are no cases."""


class NoiseFloor(BaseModel):
    frames: int = 0
    over_tolerance: int = 0
    largest: float = 0.0
    unit: _StoredUnit = ""


class Summary(Counts):
    format: Literal[1] = FORMAT_VERSION
    version: str
    input: str
    suite: str
    subject: str
    seed: int
    every: int = 1
    picture_edition: int = 1
    state: Literal["finished", "stopped"] = "finished"
    elapsed_seconds: float = 0.0
    sources: int = 0
    """Those with at least one case."""
    untestable_sources: int = 0
    """Those with none, as they are unreadable or unknown, or the subject failed on them."""
    reused: int = 0
    """Cases whose follow-up an earlier run had saved."""
    new_violations: int | None = None
    """Those that the baseline lacks, if there is one."""
    blind: dict[str, str] = {}
    """By sensor, why the subject fails as a whole: its answers do not depend on its input."""
    unproven: list[str] = []
    """The sensors for which the suite has controls, of which no case passed."""
    by_transformation: dict[str, Counts] = {}
    by_relation: dict[str, Counts] = {}
    """Of the cases that each judged, by its own verdict."""
    rejections: dict[str, int] = {}
    omissions: dict[str, int] = {}
    noise_floor: dict[str, NoiseFloor] = {}
    warnings: list[str] = []

"""The board, an image that tells the campaign's progress and totals, and what is on show."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP
from evita_ros.display.heatmap import BACKGROUND, EMPTY, FAINT, TEXT, WIDTH, font
from evita_ros.display.progress import Progress, totals
from evita_ros.display.traffic import CAUSE, NEW_PLAN, OLD_PLAN

_HEIGHT, _MARGIN, _ROW = 344, 14, 21  # pixels
_BAR, _CRASH, _FAULT = (77, 163, 255), (255, 89, 78), (255, 158, 80)
_KEY = {"old plan": OLD_PLAN, "new plan": NEW_PLAN, "its cause, or the nearest element": CAUSE}
_MOST_KINDS, _MOST_FINDINGS = 6, 4


class Moment(NamedTuple):
    """What is on show. `remark` tells why it stands still, and `findings` are those so far."""

    scenario: int
    step: int
    remark: str
    findings: Sequence[Finding]


def board_image(
    progress: Progress | None,
    kinds: Mapping[str, int],
    not_judged: Collection[str],
    moment: Moment | None,
) -> NDArray[np.uint8]:
    """`kinds` counts the monitor's findings, and it cannot make the checks `not_judged`."""
    image = Image.new("RGB", (WIDTH, _HEIGHT), BACKGROUND)
    draw, right = ImageDraw.Draw(image), WIDTH - _MARGIN

    def write(
        y: int, text: str, size: int, colour: tuple[int, ...], x: int = _MARGIN, end: int = right
    ) -> None:
        text = " ".join(text.split())[:WIDTH]
        while (width := font(size).getlength(text)) > end - x:
            text = text[: min(int(len(text) * (end - x) / width), len(text) - 4)] + "..."
        draw.text((x, y), text, fill=colour, font=font(size), anchor="lm")

    write(20, (progress.subject or "A campaign") if progress else "Watching", 18, TEXT)
    if progress:
        write(46, progress.line, 14, FAINT)
        draw.rectangle((_MARGIN, 60, right, 66), EMPTY)
        draw.rectangle((_MARGIN, 60, _MARGIN + progress.share * (right - _MARGIN), 66), _BAR)
        write(80, progress.problem, 13, _CRASH)
    elif not_judged:
        write(46, f"Checks that are not judged: {len(not_judged)}", 14, _FAULT)
        write(66, ", ".join(map(_words, not_judged)), 13, FAINT)

    counts = totals(progress, kinds)
    total = f"Findings: {sum(count for _, count in counts):,}"
    distinct = f", of which {progress.groups:,} distinct" if progress and progress.groups else ""
    write(100, total + distinct, 16, TEXT)
    if len(counts) > _MOST_KINDS:
        counts[_MOST_KINDS - 1 :] = [("other", sum(n for _, n in counts[_MOST_KINDS - 1 :]))]
    for i, (kind, count) in enumerate(counts):
        x, y = _MARGIN + i % 2 * (WIDTH // 2 - _MARGIN), 124 + i // 2 * _ROW
        write(y, f"{count:,} {_words(kind)}", 14, _colour(kind), x, x + WIDTH // 2 - _MARGIN)

    draw.line((_MARGIN, 190, right, 190), EMPTY)
    if moment is None:
        write(212, "No scenario has been played yet", 16, FAINT)
        return np.asarray(image)
    remark = f", {moment.remark}" if moment.remark else ""
    write(212, f"Scenario {moment.scenario:,} at {moment.step * STEP:.1f} s{remark}", 18, TEXT)
    for i, found in enumerate(moment.findings[-_MOST_FINDINGS:]):
        who = " and ".join(f"av{vehicle}" for vehicle in found.vehicles)
        text = f"{found.step * STEP:.1f} s: {_words(found.kind)}, {who}"
        text += f", at a relative {found.impact.speed:.1f} m/s" if found.impact else ""
        write(240 + i * _ROW, text, 14, _colour(found.kind))
    for i, (text, colour) in enumerate(_KEY.items()):
        write(_HEIGHT - 14, text, 12, tuple(round(255 * c) for c in colour[:3]), _MARGIN + i * 80)
    return np.asarray(image)


def _words(kind: str) -> str:
    return kind.replace("_", " ")


def _colour(kind: str) -> tuple[int, int, int]:
    return _CRASH if kind == "collision" else _FAULT

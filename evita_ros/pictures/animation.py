"""The seconds around a finding as an animated GIF."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import IdentityTransform
from PIL import Image

from evita_ros.core.outcome import Finding
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.pictures.headline import headline
from evita_ros.pictures.scenery import Scenery
from evita_ros.pictures.traffic import Drawn, avs_of, colour_of, draw_traffic
from evita_ros.pictures.viewport import Viewport, Window
from evita_ros.printable import one_line

_BEFORE, _AFTER = 50, 15  # steps around a finding
_MOST_FRAMES = 100  # a longer clip leaves out steps, and so plays faster
_FIRST_PAUSE, _LAST_PAUSE = 600, 1800  # ms
_BORDER = 16.0  # m around those in the finding, to show what they reacted to
_LONG = 90.0  # m; a longer scene is laid across the picture, or its cars would be specks
_DPI = 100
_WIDTH, _SCENE_HEIGHTS, _HEAD, _FOOT, _BAR, _MARGIN = 800, (200, 420), 62, 30, 4, 14  # pixels
_INK, _FAINT, _GROUND, _ALARM = "#1c2733", "#b4c0cc", "#e9f0e4", "#e5202a"
_EXACT_COLOURS, _BLENDS = 63, 192  # the last of the 256 is for what has not changed
_MOST_SPEEDS = 4
_TITLE_LETTERS, _DETAIL_LETTERS = 52, 108


def run_gif(run: Drawn, finding: Finding | None, source: str) -> bytes:
    """With no `finding`, the whole run. `source` says where it is from, in the corner."""
    frames = _clip(run.trace.frames, finding)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box stands for such a letter
        images = list(_Stage(run, finding, frames, source).images())
    palette = _palette([*images[::10], images[-1]])
    first, *others = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    durations = [round(1000 * STEP)] * len(images)
    durations[0], durations[-1] = _FIRST_PAUSE, _LAST_PAUSE
    stream = io.BytesIO()
    duration = durations if others else _LAST_PAUSE
    first.save(stream, "GIF", save_all=True, append_images=others, duration=duration, loop=0)
    return stream.getvalue()


def _palette(samples: Sequence[Image.Image]) -> Image.Image:
    """With one for all, a frame holds only what differs from the one before.

    The commonest colours are kept exactly, and the rest are spread over the blends at edges.
    """
    sheet = Image.fromarray(np.vstack([np.asarray(image) for image in samples]))
    counted = sorted(sheet.getcolors(sheet.width * sheet.height) or (), reverse=True)
    colours = np.array([colour for _, colour in counted], np.uint8)
    blends = Image.fromarray(colours[None]).quantize(_BLENDS, Image.Quantize.MAXCOVERAGE)
    palette = Image.new("P", (1, 1))
    palette.putpalette([*colours[:_EXACT_COLOURS].ravel().tolist(), *(blends.getpalette() or ())])
    return palette


def _clip(frames: Sequence[Frame], finding: Finding | None) -> Sequence[Frame]:
    """A standstill is shown from the time before it began. The finding's own step is kept."""
    anchor = finding.step if finding else frames[-1].step
    if finding:
        moved = (
            frame.step
            for frame in frames
            for i, state in frame.everyone.items()
            if i in finding.vehicles and frame.step <= anchor and state.speed > STANDING
        )
        start = max(moved, default=0) - _BEFORE
        frames = [frame for frame in frames if start <= frame.step <= anchor + _AFTER]
    stride = -(-len(frames) // _MOST_FRAMES)
    return [frame for frame in frames if (frame.step - anchor) % stride == 0]


class _Stage:
    """What stands still is drawn once, and again when a light changes."""

    def __init__(
        self, run: Drawn, finding: Finding | None, frames: Sequence[Frame], source: str
    ) -> None:
        self._run, self._finding, self._frames, self._source = run, finding, frames, source
        cast = (*finding.vehicles, *finding.parties) if finding else tuple(avs_of(run))
        self._cast = list(dict.fromkeys(cast))
        places = [(s.x, s.y) for f in frames for i, s in f.everyone.items() if i in cast]
        points = np.array(places + ([(finding.x, finding.y)] if finding else []))
        self._view = Viewport(points, _LONG)
        window = Window.around(self._view(points), _BORDER)
        scene = int(np.clip(_WIDTH * window.size[1] / window.size[0], *_SCENE_HEIGHTS))
        self._window = window.filling((_WIDTH, scene))
        self._scenery = Scenery(run.road, self._view, self._window)
        self._height = _FOOT + scene + _HEAD
        # Half a pixel more, as the canvas rounds its size down.
        self._figure = Figure(((_WIDTH + 0.5) / _DPI, (self._height + 0.5) / _DPI), _DPI)
        self._canvas = FigureCanvasAgg(self._figure)

    def images(self) -> Iterator[Image.Image]:
        lights, canvas = None, self._canvas
        for frame in self._frames:
            if frame.lights != lights:
                lights = frame.lights
                scene, page = self._set(lights)
                backdrop = canvas.copy_from_bbox(self._figure.bbox)  # type: ignore[no-untyped-call]
                fixed = {*scene.get_children(), *page.get_children()}
            canvas.restore_region(backdrop)  # type: ignore[no-untyped-call]
            self._scenery.draw_bridges(scene)
            draw_traffic(scene, self._run, frame, self._view, self._finding, id_size=9)
            self._mark(scene, frame)
            self._draw_gauges(page, frame)
            for axes in (scene, page):
                moving = (artist for artist in axes.get_children() if artist not in fixed)
                for artist in sorted(moving, key=lambda artist: artist.zorder):
                    axes.draw_artist(artist)
                    artist.remove()
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

    def _set(self, lights: Mapping[int, Colour]) -> tuple[Axes, Axes]:
        figure, height, finding = self._figure, self._height, self._finding
        figure.clear()
        figure.set_facecolor(_GROUND)
        scene = figure.add_axes((0, _FOOT / height, 1, (height - _HEAD - _FOOT) / height))
        self._scenery.paint(scene, lights)
        page = figure.add_axes((0, 0, 1, 1))
        for axes in (scene, page):
            axes.set_axis_off()
        _fill(page, 0, _FOOT, _WIDTH, "w")
        _fill(page, height - _HEAD, _HEAD, _WIDTH, _INK)
        title, detail = "No finding", ""
        if finding:
            title = headline(finding, self._run.trace).replace("_", " ")
            title, detail = f"{title[0].upper()}{title[1:]}", finding.detail
        _write(page, _MARGIN, height - 15, _cut(title, _TITLE_LETTERS), "w", 13, weight="bold")
        for k, line in enumerate(_cut(detail, _DETAIL_LETTERS, lines=2).splitlines()):
            _write(page, _MARGIN, height - 34 - 15 * k, line, _FAINT, 9)
        _write(page, _WIDTH - _MARGIN, _FOOT / 2, _cut(self._source, 45), "0.4", 8, ha="right")
        self._canvas.draw()  # type: ignore[no-untyped-call]
        return scene, page

    def _mark(self, scene: Axes, frame: Frame) -> None:
        """A ring that opens where it failed."""
        if (finding := self._finding) and frame.step >= finding.step:
            size = 44 + 4 * min(frame.step - finding.step, 4)
            place = self._view((finding.x, finding.y))
            scene.plot(*place, "o", ms=size, mfc=(_ALARM, 0.15), mec=_ALARM, mew=2, zorder=2.5)

    def _draw_gauges(self, page: Axes, frame: Frame) -> None:
        """The clock, a bar of the clip's progress, and the speeds of those in the finding."""
        first, last = self._frames[0].step, self._frames[-1].step
        has_failed = self._finding and frame.step >= self._finding.step
        done = _WIDTH * (frame.step - first) / max(last - first, 1)
        _fill(page, self._height - _HEAD, _BAR, done, _ALARM if has_failed else "#4da3ff")
        clock = f"{frame.step * STEP:.1f} s"
        _write(page, _WIDTH - _MARGIN, self._height - 15, clock, "w", 13, ha="right")
        vehicles = [i for i in self._cast if i in avs_of(self._run)][:_MOST_SPEEDS]
        for k, vehicle in enumerate(vehicles):
            if state := frame.vehicles.get(vehicle):
                text, colour = (
                    f"{vehicle}: {abs(state.speed):.1f} m/s",
                    colour_of(self._run, vehicle),
                )
                _write(page, _MARGIN + 120 * k, _FOOT / 2, text, colour, 10, weight="bold")


def _cut(text: str, letters: int, lines: int = 1) -> str:
    return textwrap.fill(one_line(text), letters, max_lines=lines, placeholder=" …")


def _fill(page: Axes, bottom: float, height: float, width: float, colour: str) -> None:
    page.add_artist(
        Rectangle((0, bottom), width, height, fc=colour, lw=0, transform=IdentityTransform())
    )


def _write(
    page: Axes,
    x: float,
    y: float,
    text: str,
    colour: str,
    size: int,
    *,
    weight: str = "normal",
    ha: str = "left",
) -> None:
    """At a pixel. A user's dollar signs stay what they are."""
    place = {"transform": IdentityTransform(), "ha": ha, "va": "center_baseline"}
    page.text(x, y, text, place, color=colour, size=size, weight=weight, parse_math=False)

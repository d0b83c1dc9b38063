"""From the map's coordinates to the page."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]

from evita_ros.core.geometry import Floats

BORDER = 9.0  # m around what is shown
_LONG, _THIN = 200.0, 0.2  # m, and a share of that, of a scene that is worth turning
_LEAST_TURN = 0.1  # rad


class Window(NamedTuple):
    """What one panel shows, in a view's coordinates."""

    low: Floats
    high: Floats

    @classmethod
    def around(cls, points: Floats, border: float = BORDER) -> "Window":
        return cls(points.min(axis=0) - border, points.max(axis=0) + border)

    @property
    def size(self) -> Floats:
        return self.high - self.low

    def filling(self, inches: tuple[float, float]) -> "Window":
        """Widened to the shape of a panel."""
        half = np.array(inches) * max(self.size / inches) / 2
        middle = (self.low + self.high) / 2
        return Window(middle - half, middle + half)


class Viewport:
    """The map's own coordinates, north up. Only a long, thin scene is turned across the page."""

    def __init__(self, points: Floats, long: float = _LONG) -> None:
        along = np.linalg.eigh(np.cov((points - points.mean(axis=0)).T, bias=True))[1][:, -1]
        along = along if along[0] >= 0 else -along
        turn = np.array([[along[0], -along[1]], [along[1], along[0]]])
        length, width = np.ptp(points @ turn, axis=0)
        self.is_turned = length > long and width < _THIN * length and abs(along[1]) > _LEAST_TURN
        self._rotation = turn if self.is_turned else np.eye(2)

    def __call__(self, points: Any) -> Floats:
        return np.asarray(np.asarray(points) @ self._rotation)

    def frame(self, axes: Axes, window: Window) -> None:
        """Show the window, with ticks in metres; if turned, with north, a scale and its middle."""
        xlim, ylim = zip(*window, strict=True)
        axes.set(xlim=xlim, ylim=ylim, aspect="equal")
        axes.spines[:].set_color("0.7")
        if not self.is_turned:
            axes.ticklabel_format(style="plain", useOffset=False)
            axes.tick_params(labelsize=7, colors="0.35")
            return
        x, y = (window.low + window.high) / 2 @ self._rotation.T
        axes.set(xticks=[], yticks=[])
        axes.set_xlabel(f"middle: x = {x:z.0f}, y = {y:z.0f}", size=7, color="0.35")
        metres = 10 ** math.floor(math.log10(window.size[0] / 3))
        bar = AnchoredSizeBar(axes.transData, metres, f"{metres:g} m", "lower right", frameon=False)
        axes.add_artist(bar)
        axes.annotate(
            "N",
            (32, 32),
            tuple(self((0, 24))),
            xycoords="axes points",
            textcoords="offset points",
            arrowprops={"arrowstyle": "<-", "shrinkA": 0},
            ha="center",
            va="center",
        )

"""Every run's value as a dot, one strip for each system."""

import numpy as np

from recreport.render.figures.canvas import Canvas
from recreport.results import Curve

# Multiples of the golden ratio scatter dots evenly, with no randomness.
_SCATTER = (5**0.5 - 1) / 2


def draw(canvas: Canvas, curves: list[Curve], *, panel: str) -> None:
    """Takes the values as `y`. Panels of differences get a line at zero."""
    places = {name: place for place, name in enumerate(canvas.split(curves, "system"))}
    parts = canvas.split(curves, panel)
    grid = canvas.panels(parts, height=0.6 + 0.2 * len(places), least_width=1.6, share_x=False)
    for axes, part in zip(grid, parts.values(), strict=True):
        for curve in part:
            place, colour = places[curve.system], canvas.theme.look(curve.system).colour
            scatter = (np.arange(len(curve.y)) * _SCATTER + 0.5) % 1 - 0.5
            axes.plot(curve.y, place + 0.55 * scatter, "o", color=colour, alpha=0.6, markersize=3, mew=0)
        if part[0].versus:
            axes.axvline(0, color="#333333", linewidth=0.6)
        axes.grid(axis="x")
        axes.set_yticks(range(len(places)), canvas.fit_all(places, canvas.width / 4))
        axes.set_ylim(len(places) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)

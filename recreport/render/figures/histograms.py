"""A histogram with its density over it, one panel for each system."""

from itertools import pairwise
from statistics import median

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.results import Curve


def draw(canvas: Canvas, curves: list[Curve], *, x: str, y: str) -> None:
    """Takes each system's `histogram` (bin edges and shares) and then its `density`."""
    parts = canvas.split(curves, "system")
    peaks = [max(bars.y) for bars, _ in parts.values()]
    # One tall bar would flatten the other panels.
    panels = canvas.panels(parts, x, y, height=1.4, share_y=max(peaks) <= 4 * median(peaks))
    for axes, (bars, density) in zip(panels, parts.values(), strict=True):
        colour = canvas.theme.look(bars.system).colour
        width = max(right - left for left, right in pairwise(bars.x))
        axes.grid(axis="y")
        axes.stairs(bars.y, bars.x, fill=True, color=colour, alpha=0.35, linewidth=0)
        axes.plot(density.x, [height * width for height in density.y], color=colour, linewidth=1)
        axes.yaxis.set_major_formatter(percent_ticks())

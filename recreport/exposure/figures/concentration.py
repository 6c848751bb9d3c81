"""How exposure is spread: Lorenz curves, and each item's or provider's exposure by its place."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.render.theme import GREY
from recreport.results import Curve, Row

_LEAST_SHOWN = 1e-3


def draw(canvas: Canvas, curves: list[Curve], *, unit: str, utility: Sequence[tuple[Row, Row]] = ()) -> None:
    """Takes the statistics `lorenz` and `by-place`, and the same with `ideal-` before them.

    `utility` adds a panel with a point for each pair of a system's Gini and its mean score.
    """
    titles = ["Share of exposure", "Times an equal share"]
    titles += [f"Mean {canvas.theme.name(mean, 'measure')}" for _, mean in utility[:1]]
    lorenz, by_place, *third = canvas.panels(titles, height=1.7, least_width=2, share_x=False, share_y=False)
    for curve in curves:
        axes = lorenz if curve.statistic.endswith("lorenz") else by_place
        y = curve.y if axes is lorenz else np.maximum(curve.y, _LEAST_SHOWN / 100)
        if curve.statistic.startswith("ideal-"):
            (line,) = axes.plot(curve.x, y, color=GREY, linewidth=2.6, alpha=0.55, zorder=1)
            canvas.add_to_legend("Ideal policy", line)
        else:
            look = canvas.theme.look(curve.system)
            (line,) = axes.plot(curve.x, y, color=look.colour, dashes=look.dashes, clip_on=axes is by_place)
            canvas.add_to_legend(curve.system, line)

    lorenz.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, zorder=0.8)
    lorenz.set(xlim=(0, 1), ylim=(0, 1), xlabel=f"{unit.capitalize()}s, least exposed first")
    by_place.axhline(1, color=GREY, linewidth=0.6, zorder=0.8)
    by_place.set(xscale="log", yscale="log", xlabel=f"{unit.capitalize()}s, most exposed first")
    highest = max(max(curve.y) for curve in curves if curve.statistic.endswith("by-place"))
    by_place.set_ylim(_LEAST_SHOWN, 2 * highest)
    plain = FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}")
    for axis in (by_place.xaxis, by_place.yaxis):
        axis.set(major_formatter=plain, minor_locator=NullLocator())
    for axis in (lorenz.xaxis, lorenz.yaxis):
        axis.set_major_formatter(percent_ticks())
    for axes in third:
        _draw_utility(canvas, axes, utility)


def _draw_utility(canvas: Canvas, axes: Axes, points: Sequence[tuple[Row, Row]]) -> None:
    for gini, mean in points:
        look = canvas.theme.look(gini.system)
        axes.plot([gini.low, gini.high], [mean.value] * 2, color=look.colour, linewidth=0.8)
        axes.plot([gini.value] * 2, [mean.low, mean.high], color=look.colour, linewidth=0.8)
        axes.plot(
            gini.value,
            mean.value,
            look.marker,
            color=look.colour,
            markersize=4.5,
            zorder=2 if look.colour == GREY else 3,
        )
    axes.set_xlabel("Gini of exposure")
    axes.margins(0.1)
    axes.grid()

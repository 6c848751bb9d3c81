"""Parts that add up to a difference, each bar starting where the one before it ends."""

import math

from matplotlib.axes import Axes

from recreport.causes.pages.causes import Waterfall
from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY

# Neither says good or bad, since a lower value may be the better one.
_UP, _DOWN = "#88CCEE", "#DDCC77"
_INK = "#333333"


def draw(canvas: Canvas, waterfalls: list[Waterfall], *, x: str) -> None:
    height = 0.4 + 0.14 * (1 + max(len(one.steps) for one in waterfalls))
    titles = [one.title for one in waterfalls]
    panels = canvas.panels(titles, x, height=height, least_width=3.0, share_x=False, share_y=False)
    for axes, waterfall in zip(panels, waterfalls, strict=True):
        _draw_bars(axes, waterfall)
        names = [*(name for name, _ in waterfall.steps), "Total"]
        # One line of text is all that fits beside a bar.
        labels = [label.replace("\n", " ") for label in canvas.fit_all(names, 1.3)]
        axes.set_yticks(range(len(names)), labels)
        for tick, (_, row) in zip(axes.get_yticklabels(), waterfall.steps, strict=False):
            tick.set_fontweight("bold" if row is waterfall.cause else "normal")
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.tick_params(labelbottom=True)
        axes.axvline(0, color="#555555", linewidth=0.6, zorder=0.8)
        axes.use_sticky_edges = False


def _draw_bars(axes: Axes, waterfall: Waterfall) -> None:
    rows = [*(row for _, row in waterfall.steps), waterfall.total]
    starts = [sum(row.value for row in rows[:place]) for place in range(len(rows) - 1)] + [0.0]
    colours = [_UP if row.value > 0 else _DOWN for row in rows[:-1]] + [GREY]
    axes.barh(range(len(rows)), [row.value for row in rows], 0.66, starts, color=colours)
    ends = [start + row.value for start, row in zip(starts, rows, strict=True)]
    places = range(len(rows) - 1)
    axes.vlines(ends[:-1], [at + 0.33 for at in places], [at + 0.67 for at in places], GREY, linewidth=0.5)
    for place, (start, row) in enumerate(zip(starts, rows, strict=True)):
        if math.isfinite(row.high - row.low):
            axes.plot([start + row.low, start + row.high], [place, place], color=_INK, linewidth=0.9)

"""Estimates with their intervals, one line of the figure for each value of a key."""

import math
from collections.abc import Sequence

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.render.theme import GREY
from recreport.results import Row


def draw(
    canvas: Canvas,
    rows: list[Row],
    *,
    x: str,
    line: str = "group",
    series: str = "system",
    panel: str | None = None,
    x_marks: Sequence[float] = (),
    percent: bool = False,
    share_x: bool = True,
) -> None:
    places = {name: place for place, name in enumerate(canvas.split(rows, line))}
    # Series that each have a line to themselves need no offset and no legend.
    dodged = list(canvas.split(rows, series)) if series != line else [""]
    parts = canvas.split(rows, panel)
    labels = canvas.fit_all(places, max(canvas.width / 3, 1.5))
    least_pitch = 0.29 if any("\n" in label for label in labels) else 0
    height = 0.45 + len(places) * max(least_pitch, 0.11 + 0.03 * len(dodged))
    panels = canvas.panels(parts, x, height=height, least_width=2.1, share_x=share_x)
    if len(panels) == 1:
        # The names may leave only half the width to the axes.
        panels[0].set_xlabel(canvas.fit(x, canvas.width / 2))
    for axes, part in zip(panels, parts.values(), strict=True):
        axes.grid(axis="x")
        for name, members in canvas.split(part, series).items():
            look = canvas.look(members[0], series)
            offset = 0.75 * ((dodged.index(name) + 0.5) / len(dodged) - 0.5) if name in dodged else 0
            ys = [places[canvas.theme.name(row, line)] + offset for row in members]
            bars = [(v, y) for row, y in zip(members, ys, strict=True) for v in (row.low, row.high, math.nan)]
            axes.plot(*zip(*bars, strict=True), color=look.colour, linewidth=1)
            (dots,) = axes.plot([row.value for row in members], ys, look.marker, color=look.colour)
            if name in dodged:
                canvas.add_to_legend(name, dots)
        for value in x_marks:
            axes.axvline(value, color="#555555", linewidth=0.6, zorder=0.8)
        for place in range(1, len(places), 2):
            axes.axhspan(place - 0.5, place + 0.5, color=GREY, alpha=0.07, linewidth=0, zorder=0)
        axes.set_yticks(range(len(places)), labels)
        axes.set_ylim(len(places) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        if percent:
            axes.xaxis.set_major_formatter(percent_ticks())

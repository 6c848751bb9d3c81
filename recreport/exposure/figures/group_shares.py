"""Each group's share of exposure under each system, over the shares that it is due."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.render.text import shorten_apart
from recreport.results import Row

_MARKS = {"catalogue-share": ("Catalogue", "#222222"), "custom-share": ("Target", "#882255")}


def draw(canvas: Canvas, rows: list[Row], *, attribute: str) -> None:
    """Takes `share` for each system, one `ideal-share` for each group, and the statistics in `_MARKS`."""
    by_statistic = canvas.split(rows, "statistic")
    ideal = sorted(by_statistic["ideal-share"], key=lambda row: -row.value)
    place = {row.group: at for at, row in enumerate(ideal)}
    (axes,) = canvas.panels([""], y="Share of exposure", height=1.85)
    axes.grid(axis="y")

    systems = canvas.split(by_statistic["share"], "system")
    for index, (system, members) in enumerate(systems.items()):
        look = canvas.theme.look(system)
        x = np.array([place[row.group] for row in members]) + 0.7 * ((index + 0.5) / len(systems) - 0.5)
        axes.vlines(
            x, [row.low for row in members], [row.high for row in members], look.colour, linewidth=0.8
        )
        size = min(3.5, 50 * canvas.width / len(place) / len(systems) + 0.5)
        (dots,) = axes.plot(
            x, [row.value for row in members], look.marker, color=look.colour, markersize=size, clip_on=False
        )
        canvas.add_to_legend(system, dots)
    bars = axes.bar(range(len(ideal)), [row.value for row in ideal], 0.8, color="#d5d8dd", zorder=0.9)
    canvas.add_to_legend("Ideal policy", bars[0])
    for statistic, (name, colour) in _MARKS.items():
        if members := by_statistic.get(statistic, []):
            x = np.array([place[row.group] for row in members])
            marks = axes.hlines(
                [row.value for row in members], x - 0.4, x + 0.4, colour, linewidth=0.9, zorder=1
            )
            canvas.add_to_legend(name, marks)

    names = tick_names(place, attribute)
    crowded = max(map(len, names)) * len(names) > 13 * canvas.width
    slant: dict[str, Any] = {
        "rotation": 40 if len(names) < 4 * canvas.width else 90,
        "ha": "right",
        "rotation_mode": "anchor",
    }
    axes.set_xticks(range(len(names)), names, **(slant if crowded else {}))
    axes.set(xlim=(-0.6, len(names) - 0.4), ylim=(0, None))
    axes.tick_params(axis="x", length=0, labelsize=min(7.5, 52 * canvas.width / len(names)))
    axes.yaxis.set_major_formatter(percent_ticks())


def tick_names(labels: Iterable[str], attribute: str) -> list[str]:
    return shorten_apart((label.removeprefix(f"{attribute}=") for label in labels), 20)

"""Over- and under-exposure of each item group to each user group, one panel for each system."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm

from recreport.exposure.figures.group_shares import tick_names
from recreport.render.figures.canvas import Canvas
from recreport.render.text import group_name, shorten_apart
from recreport.results import Row

# Ratios to the ideal share, symmetric about 1.
_STEPS = {1 / 4: "¼", 1 / 2: "½", 2 / 3: "⅔", 1 / 1.1: "0.9", 1.1: "1.1", 1.5: "1.5", 2: "2", 4: "4"}


def draw(
    canvas: Canvas, rows: list[Row], *, users: Sequence[str], items: Sequence[str], attribute: str
) -> None:
    """Each row's group is one of `users` and one of `items`, joined by ` × `."""
    parts = canvas.split(rows, "system")
    panels = canvas.panels(parts, height=0.25 + 0.13 * len(users), least_width=canvas.width)
    canvas.figure.set_figheight(canvas.figure.get_figheight() + 1.1)
    colours = colormaps["PuOr_r"]
    norm = BoundaryNorm(list(_STEPS), colours.N, extend="both")
    titles = shorten_apart(parts, int(9 * canvas.width))
    for axes, title, part in zip(panels, titles, parts.values(), strict=True):
        ratio = {row.group: 1 + row.value for row in part}
        table = [[ratio.get(f"{user} × {item}", np.nan) for item in items] for user in users]
        mesh = axes.pcolormesh(table, cmap=colours, norm=norm, edgecolors="white", linewidth=0.4)
        # A cross, since any fill would be taken for one of the scale's colours.
        lines, places = np.nonzero(~np.isfinite(table))
        (crosses,) = axes.plot(places + 0.5, lines + 0.5, "x", color="#555555", markeredgewidth=0.6)
        if len(places):
            canvas.add_to_legend("No ideal share", crosses)
        axes.set_yticks(
            np.arange(len(users)) + 0.5, shorten_apart(map(group_name, users), int(5 * canvas.width))
        )
        axes.set_ylim(len(users), 0)
        axes.tick_params(length=0, labelsize=min(7.5, 42 * canvas.width / len(items)))
        axes.set_title(title)
        axes.spines[:].set_visible(False)
    names = tick_names(items, attribute)
    slant = 40 if len(names) < 3 * canvas.width else 90
    panels[-1].set_xticks(
        np.arange(len(items)) + 0.5, names, rotation=slant, ha="right", rotation_mode="anchor"
    )
    bar = canvas.figure.colorbar(
        mesh, ax=panels, location="bottom", label="Times the ideal share", aspect=9 * canvas.width, pad=0.03
    )
    bar.set_ticks(list(_STEPS), labels=list(_STEPS.values()))
    bar.outline.set_visible(False)

"""Shares of ordered answers as bars that grow both ways from the middle of the scale."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter

from recreport.render.figures.canvas import Canvas
from recreport.results import Row

_COLOURS = LinearSegmentedColormap.from_list("", ["#b35806", "#f4bf83", "#dcdee1", "#9cc3e0", "#1f669e"])
_LEAST_WIDTH = 2.2
_LEAST_LABELLED_INCHES = 0.13


def draw(canvas: Canvas, rows: list[Row], *, levels: Mapping[str, str], x: str) -> None:
    """`levels` names each share's statistic, from the worst answer to the best."""
    rows = [row._replace(system=f"{row.system} vs {row.versus}") if row.versus else row for row in rows]
    names, parts = list(canvas.split(rows, "system")), canvas.split(rows, "measure")
    panels = canvas.panels(parts, x, height=0.45 + 0.2 * len(names), least_width=_LEAST_WIDTH)
    middle = (len(levels) - 1) / 2
    for axes, part in zip(panels, parts.values(), strict=True):
        shares = np.zeros((len(names), len(levels)))
        for row in part:
            shares[names.index(canvas.theme.name(row, "system")), list(levels).index(row.statistic)] = (
                row.value
            )
        below = shares @ ((1 - np.sign(np.arange(len(levels)) - middle)) / 2)
        starts = np.cumsum(shares, axis=1) - shares - below[:, None]
        inches = canvas.width / min(len(parts), max(1, canvas.width // _LEAST_WIDTH)) / 2.4
        for at, words in enumerate(levels.values()):
            place = 0.5 + (at - middle) / max(4, 2 * middle) * (1.6 if len(levels) < 4 else 1)
            bars = axes.barh(range(len(names)), shares[:, at], 0.75, starts[:, at], color=_COLOURS(place))
            labels = [f"{100 * s:.0f}" if s * inches > _LEAST_LABELLED_INCHES else "" for s in shares[:, at]]
            ink = "white" if abs(place - 0.5) > 0.4 else "#222222"
            axes.bar_label(bars, labels, label_type="center", fontsize=6, color=ink)
            canvas.add_to_legend(words, bars[0])
        axes.axvline(0, color="#555555", linewidth=0.6, zorder=0.8)
        axes.set_yticks(range(len(names)), canvas.fit_all(names, canvas.width / 3))
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.use_sticky_edges = False
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))

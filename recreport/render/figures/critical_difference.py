"""Systems along an axis of mean rank, with a bar over each run of them that cannot be told apart."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY
from recreport.results import Row

_BAR_PITCH = 0.45


def draw(
    canvas: Canvas, ranks: list[Row], *, cliques: Sequence[tuple[int, int]], x: str = "Mean rank"
) -> None:
    """`ranks` come best first, and each clique is its first and last place among them."""
    top = -_BAR_PITCH * (len(cliques) + 1) - 0.3
    (axes,) = canvas.panels([""], height=0.4 + 0.15 * (len(ranks) - top))
    for place, row in enumerate(ranks):
        axes.plot([0.8, row.value, row.value], [place, place, top], color=GREY, linewidth=0.5)
        look = canvas.look(row, "system")
        axes.plot(row.value, place, look.marker, color=look.colour)
    for level, (first, last) in enumerate(cliques, 1):
        ends, y = (ranks[first].value - 0.04, ranks[last].value + 0.04), top + _BAR_PITCH * level
        axes.plot(ends, (y, y), color="#222222", linewidth=2.2, solid_capstyle="round")
    names = [canvas.theme.name(row, "system") for row in ranks]
    axes.set_yticks(range(len(ranks)), canvas.fit_all(names, max(canvas.width / 3, 1.5)))
    axes.set(xlim=(0.8, len(ranks) + 0.2), ylim=(len(ranks) - 0.5, top), xlabel=x)
    axes.xaxis.set(ticks_position="top", label_position="top", major_locator=MaxNLocator(12, integer=True))
    axes.tick_params(axis="y", length=0)
    for side, is_shown in ("top", True), ("bottom", False), ("left", False):
        axes.spines[side].set_visible(is_shown)

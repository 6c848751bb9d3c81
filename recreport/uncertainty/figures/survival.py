"""A panel for each finding, and in it a line for each source: its spread, and the share that holds."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY
from recreport.results import Row
from recreport.uncertainty.pages.robustness import Panel

_INK = "#333333"
_FAILURE = "#b3261e"


def draw(
    canvas: Canvas, differences: list[Row], *, x: str, sources: Sequence[str], panels: Sequence[Panel]
) -> None:
    """Draw a panel for each of the study's own `differences`, with a line for each of `sources`."""
    height = 0.7 + 0.14 * len(sources)
    grid = canvas.panels([""] * len(panels), x, height=height, least_width=1.6, share_x=False)
    inches = canvas.width / grid[0].get_gridspec().ncols - 0.1  # type: ignore[union-attr]
    for axes, finding, panel in zip(grid, differences, panels, strict=True):
        colour = canvas.theme.look(finding.system).colour
        axes.set_title(f"{panel.verdict}\n" + canvas.fit(panel.title, inches), fontsize=7)
        axes.axvline(0, color=_INK, linewidth=0.6)
        axes.axvline(finding.value, color=GREY, linewidth=0.6, linestyle=":")
        for source, spread, share, fails in panel.lines:
            y = sources.index(source)
            axes.plot([spread.low, spread.high], [y, y], color=colour, linewidth=1.6, solid_capstyle="butt")
            axes.plot(spread.value, y, "o", color=colour, markerfacecolor="white" if fails else colour)
            # A finding can fail with a share near 100%, so the share alone would read as a pass.
            label, ink = (f"{share}, fails", _FAILURE) if fails else (share, _INK)
            axes.text(
                1.03, y, label, transform=axes.get_yaxis_transform(), va="center", fontsize=7, color=ink
            )
        axes.margins(x=0.08)
        # Zero and the furthest round value: in so narrow a panel, a third label would touch one of them.
        low, high = axes.get_xlim()
        ticks = MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low, high)
        axes.set_xticks(sorted({0, max((tick for tick in ticks if low <= tick <= high), key=abs, default=0)}))
        axes.set_yticks(range(len(sources)), sources)
        axes.set_ylim(len(sources) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.tick_params(axis="x", labelsize=6.5)
        axes.spines["left"].set_visible(False)

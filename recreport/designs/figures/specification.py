"""A specification curve: estimates in ascending order, over a chart of the choices that gave each."""

from collections.abc import Mapping, Sequence

from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY
from recreport.results import Row

_INK = "#333333"


def draw(
    canvas: Canvas, rows: list[Row], *, y: str, choices: Mapping[str, Mapping[str, str]], clear: Sequence[Row]
) -> None:
    """`choices` gives each scenario's choices, the study's own first. Rows in `clear` are drawn filled."""
    own = next(iter(choices))
    lines = sorted({choice for made in choices.values() for choice in made.items()})
    parts = canvas.split(rows, "pair")
    names = canvas.fit_all((f"{name}: {made}" for name, made in lines), canvas.width / 3)
    line_height = 0.27 if any("\n" in name for name in names) else 0.16
    heights = [1.6, min(line_height * len(lines) + 0.1, 5.5)]
    canvas.figure.set_figheight(sum(heights) + 0.3)
    grid = canvas.figure.subplots(
        2, len(parts), squeeze=False, sharex="col", sharey="row", height_ratios=heights
    )
    for (curve, chart), (title, part) in zip(grid.T, parts.items(), strict=True):
        look = canvas.theme.look(part[0].system)
        curve.set_title(canvas.fit(title, canvas.width / len(parts) - 0.8))
        curve.axhline(0, color=_INK, linewidth=0.6)
        curve.grid(axis="y")
        for place, row in enumerate(sorted(part, key=lambda row: row.value)):
            curve.plot([place, place], [row.low, row.high], color=look.colour, linewidth=1)
            face = look.colour if row in clear else "white"
            curve.plot(place, row.value, look.marker, color=look.colour, markerfacecolor=face)
            made = [lines.index(choice) for choice in choices[row.scenario].items()]
            chart.plot([place] * len(made), made, "s", color=_INK, markersize=3)
            for axes in (curve, chart) if row.scenario == own else ():
                axes.axvspan(place - 0.5, place + 0.5, color=GREY, alpha=0.18, linewidth=0)
        chart.set(xticks=[], xlim=(-0.5, len(part) - 0.5), ylim=(len(lines) - 0.5, -0.5))
        chart.set_yticks(range(len(lines)), names)
        chart.grid(axis="y")
        chart.tick_params(length=0)
        chart.spines[:].set_visible(False)
    grid[0, 0].set_ylabel(canvas.fit(y, heights[0]))
    grid[0, 0].yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    for name, face in ("Clear", _INK), ("Too uncertain to call", "white"):
        canvas.add_to_legend(name, Line2D([], [], linestyle="", marker="o", color=_INK, markerfacecolor=face))
    canvas.add_to_legend("The study's own design", Patch(color=GREY, alpha=0.18, linewidth=0))

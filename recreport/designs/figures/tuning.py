"""A grid's settings as points: the mean against each thing that it may be traded for."""

from collections.abc import Mapping, Sequence

from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from recreport.render.figures.canvas import Canvas
from recreport.render.theme import OTHER_COLOURS, Look
from recreport.results import Row

_INK = "#333333"


def draw(
    canvas: Canvas,
    means: list[Row],
    *,
    y: str,
    against: Mapping[str, Sequence[Row]],
    choices: Mapping[str, Mapping[str, str]],
    tested: str,
    unbeaten: Sequence[str],
) -> None:
    """`against` has each panel's rows. The first hyperparameter gives the colour, the second the shape."""
    names = list(choices[tested])[:2]
    looks = [
        {
            value: Look.nth(at, OTHER_COLOURS)
            for at, value in enumerate(_in_order({made[name] for made in choices.values()}))
        }
        for name in names
    ]
    height = {row.scenario: row.value for row in means}
    panels = {title: rows for title, rows in against.items() if rows}
    for axes, (title, rows) in zip(
        canvas.panels([""] * len(panels), y=y, share_x=False), panels.items(), strict=True
    ):
        axes.set_xlabel(canvas.fit(title, 2))
        axes.grid()
        for row in rows:
            colour, shape = (looks[at][choices[row.scenario][names[at]]] for at in (0, -1))
            face = colour.colour if row.scenario in unbeaten else "white"
            point = row.value, height[row.scenario]
            axes.plot(*point, shape.marker, color=colour.colour, markerfacecolor=face, markersize=4.5)
            if row.scenario == tested:
                (ring,) = axes.plot(
                    *point, "o", color=_INK, fillstyle="none", markersize=10, markeredgewidth=0.7
                )
        axes.margins(0.1)
    for value, look in looks[0].items():
        canvas.add_to_legend(f"{names[0]}={value}", Patch(color=look.colour))
    for value, look in looks[1].items() if len(names) > 1 else ():
        canvas.add_to_legend(
            f"{names[1]}={value}", Line2D([], [], linestyle="", marker=look.marker, color=_INK)
        )
    canvas.add_to_legend("As tested", ring)


def _in_order(values: set[str]) -> list[str]:
    try:
        return sorted(values, key=float)
    except ValueError:
        return sorted(values)

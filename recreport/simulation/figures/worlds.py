"""A point for each simulated world and system, against each of the world's parameters."""

from collections.abc import Mapping

from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY
from recreport.results import Curve


def draw(canvas: Canvas, curves: list[Curve], *, x: Mapping[str, str], y: str) -> None:
    """`x` names the horizontal axis of each statistic's panel."""
    parts = canvas.split(curves, "statistic")
    for axes, (statistic, part) in zip(
        canvas.panels([""] * len(parts), y=y, share_x=False), parts.items(), strict=True
    ):
        axes.set_xlabel(x[statistic])
        axes.grid(axis="y")
        axes.axhline(0, color=GREY, linewidth=0.6)
        for curve in part:
            look = canvas.theme.look(curve.system)
            (points,) = axes.plot(
                curve.x, curve.y, look.marker, color=look.colour, alpha=0.8, markeredgewidth=0
            )
            canvas.add_to_legend(curve.system, points)

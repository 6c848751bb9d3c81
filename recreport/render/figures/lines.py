"""Curves with optional bands: ECDFs, Lorenz curves, sweeps."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.render.theme import GREY
from recreport.results import Curve


def draw(
    canvas: Canvas,
    curves: list[Curve],
    *,
    x: str,
    y: str,
    series: str = "system",
    panel: str | None = None,
    step: bool = False,
    markers: bool = False,
    log: str = "",
    percent: str = "",
    share: str = "xy",
    x_marks: Sequence[float] = (),
    y_marks: Sequence[float] = (),
    diagonal: bool = False,
    x_names: Sequence[str] = (),
    height: float = 1.9,
    axis_titles: Mapping[str, tuple[str, str]] = {},
) -> None:
    """`log`, `percent` and `share` name the axes they apply to. `x_names` label x = 0, 1, 2 and so on.

    `axis_titles` gives, by panel, the x and y titles of panels that differ in them.
    """
    parts = canvas.split(curves, panel)
    panels = canvas.panels(parts, x, y, height=height, share_x="x" in share, share_y="y" in share)
    alike: dict[tuple[str, str], Axes] = {}
    for axes, (title, part) in zip(panels, parts.items(), strict=True):
        if title in axis_titles:
            across, up = axis_titles[title]
            axes.set(xlabel=canvas.fit(across, 1.4), ylabel=canvas.fit(up, height - 0.4))
        # Panels of one quantity invite comparison, so they always share its scale.
        if (
            "y" not in share
            and (first := alike.setdefault((part[0].measure, part[0].statistic), axes)) is not axes
        ):
            axes.sharey(first)
        axes.grid(axis="y")
        for curve in part:
            look = canvas.look(curve, series)
            (line,) = axes.plot(
                curve.x,
                curve.y,
                color=look.colour,
                dashes=look.dashes,
                marker=look.marker if markers else None,
                drawstyle="steps-post" if step else "default",
            )
            canvas.add_to_legend(canvas.theme.name(curve, series), line)
            if len(curve.low):
                axes.fill_between(curve.x, curve.low, curve.high, color=look.colour, alpha=0.15, linewidth=0)
        for value in x_marks:
            axes.axvline(value, color=GREY, linewidth=0.6, zorder=0)
        for value in y_marks:
            axes.axhline(value, color=GREY, linewidth=0.6, zorder=0.8)
        if diagonal:
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, zorder=0.8)
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            if name in log:
                axes.set(**{f"{name}scale": "log"})
                # The default labels are math, which is switched off to keep users' dollar signs.
                axis.set(
                    major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_locator=NullLocator()
                )
            if name in percent:
                axis.set_major_formatter(percent_ticks())
        if x_names:
            every = -(-len(x_names) * len(parts) // int(canvas.width * 1.3))
            axes.set_xticks(range(len(x_names))[::every], [canvas.fit(n, 0.75) for n in x_names[::every]])
    highest = max((value for curve in curves for value in (*curve.y, *curve.high) if value > 0), default=0)
    for axes in panels if "y" in percent and highest <= 1 else ():
        # The margin above a share leaves room for a marker, but not for a tick past 100%.
        bottom, top = axes.get_ylim()
        if top > 1:
            axes.set_ylim(top=min(top, 1 + 0.04 * (1 - bottom)))

"""What every kind of figure shares: style, panels, legend."""

import logging
import math
import textwrap
from collections.abc import Iterable
from typing import Any, TypeVar

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, MaxNLocator

from recreport.render.fonts import thicken_cjk
from recreport.render.text import one_line, shorten_apart
from recreport.render.theme import GREY, OTHER_COLOURS, Look, Theme
from recreport.results import Curve, Row

# DejaVu has no Chinese, Japanese or Korean.
_FALLBACK_FONTS = [
    name
    for family in ("Noto Sans CJK", "PingFang SC", "Hiragino Sans", "Arial Unicode MS", "WenQuanYi")
    for name in sorted(fontManager.get_font_names())
    if name.startswith(family)
][:1]
# It would warn at each size of a font that lacks a weight.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
STYLE: dict[Any, Any] = {
    key: value for key, value in matplotlib.rcParamsDefault.items() if not key.startswith("backend")
} | {
    "font.size": 7.5,
    "font.family": ["sans-serif", *_FALLBACK_FONTS],
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#333333",
    "ytick.labelcolor": "#333333",
    "grid.color": "#e9ebee",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "text.parse_math": False,
    # Typst silently drops text for which it finds no font, so an SVG holds outlines.
    "svg.fonttype": "path",
    "svg.hashsalt": "recreport",
    "pdf.fonttype": 42,
}
_CHARACTERS_PER_INCH = 15
Record = TypeVar("Record", Row, Curve)


class Canvas:
    def __init__(self, theme: Theme, width: float) -> None:
        self.theme = theme
        self.width = width
        self.figure = Figure(figsize=(width, 2), layout="constrained")
        self._legend: dict[str, Artist] = {}
        self._other_looks: dict[str, Look] = {}

    def split(self, records: Iterable[Record], key: str | None) -> dict[str, list[Record]]:
        """Records by the printed value of a key, in order of first appearance."""
        parts: dict[str, list[Record]] = {}
        for record in records:
            parts.setdefault(self.theme.name(record, key) if key else "", []).append(record)
        return parts

    def panels(
        self,
        titles: Iterable[str],
        x: str = "",
        y: str = "",
        *,
        height: float = 1.9,
        least_width: float = 1.6,
        share_x: bool = True,
        share_y: bool = True,
    ) -> list[Axes]:
        """One axes for each title, in as many columns as fit. `height` is a row's, in inches."""
        titles = list(titles)
        rows = math.ceil(len(titles) / max(1, int(self.width / least_width)))
        columns = math.ceil(len(titles) / rows)
        self.figure.set_figheight(min(height * rows + 0.25, 8.0))
        grid = self.figure.subplots(rows, columns, squeeze=False, sharex=share_x, sharey=share_y)
        axes = list(grid.flat)
        for spare in axes[len(titles) :]:
            spare.remove()
        titles = self.fit_all(titles, 0.9 * self.width / columns - 0.3)
        for index, (panel, title) in enumerate(zip(axes, titles, strict=False)):
            panel.set_title(title)
            panel.xaxis.set_major_locator(MaxNLocator(max(3, 7 // columns), steps=[1, 2, 2.5, 5, 10]))
            panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
            if index + columns >= len(titles):
                panel.tick_params(labelbottom=True)
        if columns == 1:
            axes[-1].set_xlabel(self.fit(x, self.width - 0.6))
        elif x:
            self.figure.supxlabel(self.fit(x, self.width), fontsize="medium")
        if y:
            self.figure.supylabel(self.fit(y, height * rows), fontsize="medium", ma="center")
        return axes[: len(titles)]

    def fit(self, text: str, inches: float) -> str:
        """Text on at most two lines of this length."""
        return self.fit_all([text], inches)[0]

    def fit_all(self, names: Iterable[str], inches: float) -> list[str]:
        """Like `fit`, but keeps what tells the names apart."""
        width = max(8, int(inches * _CHARACTERS_PER_INCH))
        return ["\n".join(textwrap.wrap(name, width)) for name in _shortened(names, 2 * width - 6)]

    def look(self, record: Row | Curve, series: str) -> Look:
        """A system's own look; for a series of another kind, the next of the palette."""
        if series in ("system", "pair"):
            return self.theme.look(record.system)
        name = self.theme.name(record, series)
        return self._other_looks.setdefault(name, Look.nth(len(self._other_looks), OTHER_COLOURS))

    def add_to_legend(self, name: str, artist: Artist) -> None:
        self._legend.setdefault(name, artist)

    def finish(self) -> Figure:
        if any(self._legend):
            names = _shortened(self._legend, int(12 * self.width))
            entry = max(map(len, names)) / _CHARACTERS_PER_INCH + 0.5
            columns = max(1, int(self.width / entry))
            legend = self.figure.legend(
                self._legend.values(), ["."] * len(names), loc="outside upper center", ncols=columns
            )
            # Set afterwards, since matplotlib drops labels that start with an underscore.
            for text, name in zip(legend.get_texts(), names, strict=True):
                text.set_text(name)
            self.figure.set_figheight(self.figure.get_figheight() + 0.17 * math.ceil(len(names) / columns))
        thicken_cjk(self.figure)
        return self.figure


def percent_ticks() -> FuncFormatter:
    """Unrounded, so that a tick at 2.5% never reads 2%."""
    return FuncFormatter(lambda share, _: f"{round(100 * share, 8) + 0:g}%".replace("-", "−"))


def _shortened(texts: Iterable[str], width: int) -> list[str]:
    """Each side of a comparison is cut by itself, or one name would seem to end as the other does."""
    names = [one_line(text) for text in texts]
    sides = [name.rpartition(" − ") for name in names]
    if all(len(name) <= width for name in names) or not all(minus for _, minus, _ in sides):
        return shorten_apart(names, width)
    systems, _, others = zip(*sides, strict=True)
    versus = shorten_apart(others, max(4, width // 3))
    own = shorten_apart(systems, max(4, width - 3 - max(map(len, versus))))
    return [" − ".join(pair) for pair in zip(own, versus, strict=True)]

"""Page one's picture: each change with its interval, coloured and marked by its verdict."""

import math
from collections.abc import Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from recreport.render.figures.canvas import Canvas, percent_ticks
from recreport.render.scorecard import ScoreLine
from recreport.render.text import shorten, shorten_apart
from recreport.render.theme import GREY
from recreport.results import Verdict

_INK = "#333333"
# Colour, marker and word each tell the verdicts apart, so the figure survives grey print.
_LOOKS = {
    Verdict.BETTER: ("#00795a", "o", "✓ better"),
    Verdict.WORSE: ("#c2410c", "X", "✗ worse"),
    Verdict.HIGHER: ("#332288", "D", "↑ higher"),
    Verdict.LOWER: ("#332288", "D", "↓ lower"),
    Verdict.UNDECIDED: ("#5f6672", "o", "○ unclear"),
    Verdict.CANNOT_TELL: ("#5f6672", "", "? cannot tell"),
}
_PITCH, _AXIS_HEIGHT = 0.135, 0.2
"""In inches: a line, and the ticks under an axis."""
_NUMBER_OFFSET, _WORD_OFFSET = 46, 52
"""In points, from the right of the axes."""


def draw(canvas: Canvas, lines: list[ScoreLine]) -> None:
    scales = [list(alike) for _, alike in groupby(lines, _scale)]
    rows = [_with_headings(alike, scales[at - 1][-1].block if at else "") for at, alike in enumerate(scales)]
    heights = [len(part) for part in rows]
    canvas.figure.set_figheight(_PITCH * sum(heights) + _AXIS_HEIGHT * len(rows) + 0.08)
    canvas.figure.get_layout_engine().set(h_pad=0.02, hspace=0)  # type: ignore[union-attr, call-arg]
    grid = canvas.figure.subplots(len(rows), squeeze=False, height_ratios=heights)
    width = max(16, int(5.5 * canvas.width))
    names = dict(zip(map(id, lines), shorten_apart((line.name for line in lines), width), strict=True))
    for axes, part, alike in zip(grid.flat, rows, scales, strict=True):
        labels = [shorten(row, width) if isinstance(row, str) else names[id(row)] for row in part]
        axes.set_yticks(range(len(part)), labels)
        for place, (row, label) in enumerate(zip(part, axes.get_yticklabels(), strict=True)):
            if isinstance(row, str):
                label.set(fontweight="bold", color="#1d3557")
            else:
                _draw_line(axes, place, row)
        axes.set_ylim(len(part) - 0.4, -0.5)
        _style_axis(axes, alike, _place_of_zero(scales[0]), canvas.width)


def _scale(line: ScoreLine) -> tuple[str, str]:
    """Differences in a measure's own units share an axis only with others in that measure."""
    return line.style, line.change.measure if line.style == "signed" else ""


def _with_headings(lines: Sequence[ScoreLine], block_above: str) -> list[ScoreLine | str]:
    rows: list[ScoreLine | str] = []
    for block, members in groupby(lines, lambda line: line.block):
        rows += [block] * (block != block_above) + list(members)
    return rows


def _draw_line(axes: Axes, place: int, line: ScoreLine) -> None:
    (colour, marker, word), change = _LOOKS[line.verdict], line.change
    axes.axhspan(place - 0.44, place + 0.44, color=GREY, alpha=0.08, linewidth=0, zorder=0)

    def beside(text: str, offset: int, align: str, colour: str) -> None:
        axes.annotate(
            text,
            (1, place),
            (offset, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            ha=align,
            va="center",
            color=colour,
            fontweight="bold" if line.is_primary else "normal",
        )

    beside(word, _WORD_OFFSET, "left", colour)
    if not line.has_size:
        return
    beside(line.size, _NUMBER_OFFSET, "right", _INK)
    axes.plot([change.low, change.high], [place, place], color=colour, linewidth=1.5)
    fill = "white" if line.verdict is Verdict.UNDECIDED else colour
    axes.plot(change.value, place, marker, color=colour, markerfacecolor=fill, markersize=4.5)


def _reaches(lines: Sequence[ScoreLine]) -> tuple[float, float]:
    """How far the lines that are drawn go below zero, and above it."""
    drawn = [line.change for line in lines if line.has_size]
    ends = [0, *filter(math.isfinite, (end for row in drawn for end in (row.value, row.low, row.high)))]
    return -min(ends), max(ends)


def _place_of_zero(lines: Sequence[ScoreLine]) -> float:
    """As a share of the width. All axes use the same, so that one line of no change runs down the figure."""
    below, above = _reaches(lines)
    return min(max(below / (below + above), 0.25), 0.75) if below + above else 0.5


def _style_axis(axes: Axes, lines: Sequence[ScoreLine], zero: float, width: float) -> None:
    below, above = _reaches(lines)
    span = 1.08 * max(below / zero, above / (1 - zero))
    axes.set_xlim(-zero * (span or 1), (1 - zero) * (span or 1))
    axes.axvline(0, color=_INK, linewidth=0.7, zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(6 if width > 5 else 2, steps=[1, 2, 2.5, 5, 10]))
    if lines[0].style == "change":
        axes.xaxis.set_major_formatter(percent_ticks())
    elif lines[0].style == "points":
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: f"{round(100 * x, 8) + 0:g}".replace("-", "−"))
        )
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelsize=6.5, length=2, pad=1.5, labelbottom=span > 0)

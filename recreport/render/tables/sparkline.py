"""A distribution small enough for a table's cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recreport.render.theme import Theme
from recreport.results import Results, Row

_WIDTH, _HEIGHT, _FOOT = 110, 28, 5
_LEFT = 6
# One narrow density would flatten the rest, so a peak over this many times the typical one is cut off.
_MOST_PEAK = 4


@dataclass(frozen=True)
class Sparkline:
    """Every position and height runs from 0 to 1."""

    outline: tuple[tuple[float, float], ...]
    zero: float
    spike: float
    """The share at zero, drawn on a scale of its own so that it does not flatten the rest."""
    mean: float | None
    median: float | None
    colour: str
    is_difference: bool = False
    """Whether to mark zero, since what matters is which side of it the rest lies on."""

    def svg(self) -> str:
        floor = _HEIGHT - _FOOT

        def across(x: float) -> float:
            return round(_LEFT + x * (_WIDTH - 2 * _LEFT), 1)

        points = " ".join(f"{across(x):g},{floor - y * (floor - 1):.1f}" for x, y in self._closed())
        shapes = [f'<polygon points="{points}" fill-opacity=".3" stroke="{self.colour}" stroke-width=".7"/>']
        if self.spike:
            height = round(self.spike * floor, 1)
            shapes.append(f'<path d="M{across(self.zero) - 5:g} {floor}v-{height}h4v{height}z"/>')
        if self._marks_zero:
            shapes.append(
                f'<path d="M{across(self.zero):g} 0v{_HEIGHT}" stroke="#222" stroke-dasharray="2"/>'
            )
        if self.median is not None:
            shapes.append(f'<path d="M{across(self.median):g} {floor - 7}v11" stroke="#222"/>')
        if self.mean is not None:
            shapes.append(f'<path d="M{across(self.mean):g} {floor}l3 5h-6z" fill="#222"/>')
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" fill="{self.colour}" '
            f'width="{_WIDTH}" height="{_HEIGHT}" role="img" aria-label="Density">{"".join(shapes)}</svg>'
        )

    def tikz(self) -> str:
        points = " ".join(f"({x:.3f},{y:.3f})" for x, y in self._closed())
        shapes = [rf"\filldraw[recsystem,fill opacity=.3] plot coordinates {{{points}}};"]
        if self.spike:
            shapes.append(rf"\fill[recsystem] ({self.zero - 0.05:.3f},0) rectangle +(.04,{self.spike:.3f});")
        if self._marks_zero:
            shapes.append(rf"\draw[densely dashed] ({self.zero:.3f},-.2) -- +(0,1.2);")
        if self.median is not None:
            shapes.append(rf"\draw ({self.median:.3f},-.2) -- +(0,.5);")
        if self.mean is not None:
            shapes.append(rf"\fill ({self.mean:.3f},0) -- +(.03,-.22) -- +(-.03,-.22);")
        return rf"\recsparkline{{{self.colour[1:].upper()}}}{{{' '.join(shapes)}}}"

    @property
    def _marks_zero(self) -> bool:
        return self.is_difference and 0 <= self.zero <= 1

    def _closed(self) -> list[tuple[float, float]]:
        return [(self.outline[0][0], 0), *self.outline, (self.outline[-1][0], 0)]


def sparklines(results: Results, theme: Theme, rows: Sequence[Row]) -> list[Sparkline | None]:
    """The density stored under each row's keys. Those of one measure share both axes."""
    curves = [results.curves.get(row, statistic=_statistic(row, "density")) for row in rows]
    extents: dict[str, tuple[float, float, float]] = {}
    for measure in {curve.measure for curve in curves if curve}:
        alike = [curve for curve in curves if curve and curve.measure == measure]
        peaks = np.array([max(curve.y) for curve in alike])
        top = peaks[peaks <= _MOST_PEAK * np.median(peaks)].max() or peaks.max() or 1
        ends = [end for curve in alike for end in (curve.x[0], curve.x[-1])]
        ends += [0] * any(curve.versus for curve in alike)
        extents[measure] = min(ends), max(ends), float(top)

    def draw(row: Row, x: Sequence[float], y: Sequence[float]) -> Sparkline:
        low, high, top = extents[row.measure]

        def place(statistic: str) -> float | None:
            found = results.rows.get(row, statistic=_statistic(row, statistic))
            return (found.value - low) / (high - low) if found and low <= found.value <= high else None

        spike = results.curves.get(row, statistic=_statistic(row, "spike"))
        return Sparkline(
            tuple(((at - low) / (high - low), min(height / top, 1)) for at, height in zip(x, y, strict=True)),
            -low / (high - low),
            spike.y[0] if spike else 0,
            place("mean"),
            place("median"),
            theme.look(row.system).colour,
            is_difference=bool(row.versus),
        )

    return [curve and draw(row, curve.x, curve.y) for row, curve in zip(rows, curves, strict=True)]


def _statistic(row: Row, name: str) -> str:
    return f"{name}-difference" if row.versus else name

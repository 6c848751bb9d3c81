"""A table as plain text and shapes, before any format's escaping."""

from dataclasses import dataclass, replace
from numbers import Integral, Real

from recreport.render.numbers import NumberText
from recreport.render.tables.sparkline import Sparkline


@dataclass(frozen=True)
class Cell:
    text: str = ""
    note: str = ""
    """Smaller text under the value: its interval."""
    marked: bool = False
    strong: bool = False
    sparkline: Sparkline | None = None
    values: tuple[float, ...] = ()
    """The value and its bounds at full precision, for sorting and download. See `NumberText.values`."""
    details: tuple[tuple[str, str | float], ...] = ()
    """Whatever else the text says, for the download: how a further column's header ends, and its value."""
    underlined: bool = False

    @staticmethod
    def of(content: object, **details: str | float) -> "Cell":
        """Return the cell for a word or a number, or for what `render.numbers` has printed."""
        if isinstance(content, Cell):
            return content
        values = content.values if isinstance(content, NumberText) else ()
        if isinstance(content, Real) and not isinstance(content, bool):
            values = (int(content) if isinstance(content, Integral) else float(content),)
        named = tuple((name.replace("_", " "), value) for name, value in details.items())
        return Cell(str(content), values=values, details=named)


@dataclass(frozen=True)
class Table:
    id: str
    caption: str
    header: list[str]
    lines: list[list[Cell]]
    text_columns: int
    """How many leading columns hold names, set flush left."""

    def first(self, count: int) -> "Table":
        if len(self.lines) <= count:
            return self
        cut = f" The first {count} of {len(self.lines):,} rows are shown; results.csv has them all."
        return replace(self, lines=self.lines[:count], caption=self.caption + cut)

    def continues(self, index: int) -> bool:
        """Whether a line has the first name of the line above it, which print then leaves out."""
        return self.text_columns > 1 and index > 0 and self.lines[index][0] == self.lines[index - 1][0]

    def printed_lines(self) -> list[tuple[bool, list[Cell]]]:
        """Each line without a repeated first name, and whether it opens a new block of such lines."""
        indices = range(len(self.lines))
        has_blocks = any(map(self.continues, indices))
        return [
            (False, [Cell(), *line[1:]]) if self.continues(index) else (has_blocks and index > 0, line)
            for index, line in enumerate(self.lines)
        ]

"""Figures. Each module here with a `draw(canvas, records, **options)` function is a kind of figure."""

import importlib
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recreport.features import feature_parts
from recreport.render.fonts import without_layout_tables
from recreport.render.theme import Theme
from recreport.support.progress import say

PAGE_WIDTH = 6.7
COLUMN_WIDTH = 3.33
_NO_GLYPH = "Glyph .* missing from font"


@dataclass(frozen=True)
class Figure:
    kind: str
    id: str
    records: list[Any]
    caption: str
    alt: str
    theme: Theme
    options: dict[str, Any]

    @contextmanager
    def drawing(self, width: float, format: str) -> Iterator[Any]:
        """The matplotlib figure, laid out for a width in inches. Our style holds inside the block."""
        import matplotlib

        from recreport.render.figures.canvas import STYLE, Canvas

        of_features = feature_parts(f"figures.{self.kind}")
        module = of_features[0] if of_features else importlib.import_module(f"{__name__}.{self.kind}")
        style: dict[Any, Any] = STYLE | {"savefig.format": format}
        with matplotlib.rc_context(style):
            canvas = Canvas(self.theme, width)
            module.draw(canvas, self.records, **self.options)
            figure = canvas.finish()
            # Left to savefig, the same layout would cost a further drawing of the whole figure.
            figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
            figure.set_layout_engine(None)
            yield figure

    def save(self, file: Path, width: float) -> None:
        # With no date, the same results give the same bytes.
        metadata = {"Creator": None} | {"Date" if file.suffix == ".svg" else "CreationDate": None}
        with warnings.catch_warnings(record=True) as warned:
            warnings.filterwarnings("always", _NO_GLYPH)
            with self.drawing(width, file.suffix[1:]) as figure, without_layout_tables():
                figure.savefig(file, metadata=metadata)
        if file.suffix == ".svg" and any(re.match(_NO_GLYPH, str(warning.message)) for warning in warned):
            say(f"no installed font has some of the characters in the figure {self.id}; try Noto Sans CJK")

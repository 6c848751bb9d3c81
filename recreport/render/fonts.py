"""Embed fonts, and keep Chinese, Japanese and Korean text legible on a machine that has none for it."""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from recreport.support.progress import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontEntry

CJK = re.compile("[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_THICKENING_EMS = 0.035
_THIN = 100
_LAYOUT_TABLES = ["GSUB", "GPOS", "GDEF", "MATH", "kern"]


@cache
def cjk_font() -> "FontEntry | None":
    """Each regional Noto font covers all three scripts; the Simplified Chinese one is preferred."""
    from matplotlib.font_manager import fontManager

    fonts = [font for font in fontManager.ttflist if font.name.startswith("Noto Sans CJK")]
    return min(fonts, key=lambda font: (not font.name.endswith("SC"), font.name, font.weight), default=None)


def warn_of_missing_font(text: str) -> None:
    if CJK.search(text) and not cjk_font():
        say("Chinese, Japanese or Korean text may print as boxes in the PDF; install Noto Sans CJK")


def font_face(text: str) -> str:
    """A style rule that embeds the text's CJK glyphs. Empty if it has none, or the font is not installed."""
    if not (characters := "".join(sorted(set(CJK.findall(text))))) or not (installed := cjk_font()):
        return ""
    from fontTools import subset

    options = subset.Options(flavor="woff", layout_features=[], font_number=0, hinting=False)
    subsetter, stream = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(text=characters)
    with subset.load_font(installed.fname, options, dontLoadGlyphNames=True) as font:
        subsetter.subset(font)
        subset.save_font(font, stream, options)
    source = "data:font/woff;base64," + base64.b64encode(stream.getvalue()).decode()
    # The range lets it lead the page's fonts. As a fallback, Chromium often leaves the first text as boxes.
    covers = "font-weight: 100 900; unicode-range: U+1100-11FF, U+2E80-3FFFF"
    return f'@font-face {{ font-family: "Report CJK"; {covers}; src: url({source}); }}'


@contextmanager
def without_layout_tables() -> Iterator[None]:
    """Have matplotlib embed fonts without their rules for placing glyphs, since a PDF's are placed already.

    Parsing those tables takes a third of the time of a figure, and matplotlib has no setting for them.
    """
    from fontTools.subset import Options

    dropped = getattr(Options, "_drop_tables_default", [])
    dropped += _LAYOUT_TABLES
    try:
        yield
    finally:
        del dropped[-len(_LAYOUT_TABLES) :]


def thicken_cjk(figure: "Figure") -> None:
    """Only a variable font's thinnest weight can be drawn outside a browser, so add to its strokes."""
    from matplotlib.patheffects import Stroke
    from matplotlib.text import Text

    for label in figure.findobj(Text) if (font := cjk_font()) and font.weight == _THIN else ():
        if CJK.search(label.get_text()):
            width = _THICKENING_EMS * float(label.get_fontsize())
            label.set_path_effects([Stroke(linewidth=width, foreground=label.get_color())])

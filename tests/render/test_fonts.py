import base64
import io
import re

import pytest
from fontTools.ttLib import TTFont

from recreport.render import fonts
from recreport.render.fonts import cjk_font, font_face


def test_latin_text_embeds_nothing():
    assert font_face("Café, номер") == ""


def test_a_missing_font_is_named_only_for_text_that_needs_it(monkeypatch):
    said = []
    monkeypatch.setattr(fonts, "cjk_font", lambda: None)
    monkeypatch.setattr(fonts, "say", said.append)
    fonts.warn_of_missing_font("Café")
    fonts.warn_of_missing_font("电影")
    assert len(said) == 1 and "Noto Sans CJK" in said[0]


def test_the_embedded_font_has_the_texts_characters():
    if cjk_font() is None:
        pytest.skip("no Noto Sans CJK font is installed")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"base64,([^)]+)", font_face("a 电影 は 한"))[1])))
    assert set(map(ord, "电影は한")) <= font.getBestCmap().keys()
    assert len(font.getBestCmap()) < 20

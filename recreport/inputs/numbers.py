"""Numbers as programs store them and as spreadsheets and people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.words import MISSING, YES_AND_NO

NUMBER_LIKE = (
    r"(?i)^([-+−]?(\d{1,3}([.,\x{a0} ]\d{3})+([.,]\d+)?|\d*[.,]?\d+)(e[-+]?\d+)?\s?%?"
    r"|true|false|yes|no|-?inf|(tensor|np\.float\d+)\(-?[\d.]+(e[-+]?\d+)?(,[^()]*)?\))$"
)
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_COMMA_GROUPS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_POINT_GROUPS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_SPELLINGS = {
    "−": "-",
    r"^(?:tensor|np\.float\d+)\(([^,()\[]*)(?:,[^()]*)?\)$": r"\1",
    r"(\d)[\s'’](\d{3})": r"\1\2",
    r"^#\s?(\d+)$|^(\d+)(?:st|nd|rd|th)$": r"\1\2",
    "^[✓✔✅☑]\ufe0f?$": "1",
    "^[✗✘❌☐]\ufe0f?$": "0",
    MISSING: "nan",
}


class BadNumber(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def as_numbers(column: pa.ChunkedArray) -> np.ndarray:
    """A column's numbers, NaN where one is missing."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(column.chunk(0) if column.num_chunks == 1 else column)
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        raise BadNumber(0, "the value is not a number")
    try:
        return np.asarray(column.cast(pa.float64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _from_text(column.cast(pa.string()))


def _from_text(typed: pa.ChunkedArray) -> np.ndarray:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(typed, "NFKC")))
    for spelling, meaning in _SPELLINGS.items():
        text = pc.replace_substring_regex(text, spelling, meaning)
    typed_words = set(pc.unique(text.filter(pc.ascii_is_alpha(text))).to_pylist()) - {"nan"}
    for pair in (pair for pair in YES_AND_NO if typed_words & set(pair)):
        # A lone letter among numbers, or all down a column, is something else.
        is_lettered = typed_words == set(pair) and pc.all(pc.ascii_is_alpha(text)).as_py()
        if len(pair[0]) > 1 or is_lettered:
            for word, number in zip(pair, "10", strict=True):
                text = pc.replace_substring_regex(text, f"^{word}$", number)
    percent = pc.fill_null(pc.ends_with(text, "%"), False)
    text = _without_commas(pc.utf8_rtrim(text, "% "), typed)
    if (row := pc.index(pc.match_substring_regex(text, _PLAIN), False).as_py()) >= 0:
        raise BadNumber(row, f"'{typed[row].as_py()[:40]}' is not a number")
    return np.asarray(text.cast(pa.float64())) / np.where(percent, 100, 1)


def _without_commas(text: pa.ChunkedArray, typed: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as a whole says whether its commas mark decimals or thousands."""
    has_comma = pc.match_substring(text, ",")
    with_comma = text.filter(has_comma)
    if not len(with_comma):
        return text
    if not pc.all(pc.match_substring_regex(with_comma, _COMMA_GROUPS)).as_py():
        grouped = pc.match_substring_regex(text, _POINT_GROUPS)
        return pc.replace_substring(pc.if_else(grouped, pc.replace_substring(text, ".", ""), text), ",", ".")
    unclear = pc.all(pc.match_substring_regex(with_comma, _EITHER_WAY)).as_py()
    if unclear and not pc.any(pc.match_substring(text, ".")).as_py():
        row = pc.index(has_comma, True).as_py()
        raise BadNumber(
            row, f"the comma in '{typed[row]}' could mark decimals or thousands. Save numbers without commas"
        )
    return pc.replace_substring(text, ",", "")

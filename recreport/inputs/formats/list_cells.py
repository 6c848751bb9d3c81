"""Lists that are written as text in one cell: `[5, 9]`, `5 9`, or pairs such as `[(5, 0.9), (9, 0.4)]`."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats.sheet import SAMPLE_ROWS, Place, as_lists, lengths_of
from recreport.inputs.ids import as_text

# Scala, R and others print a list as a call; NumPy, PyTorch and pandas put brackets inside the call.
_CALL = r"(?:(?:Wrapped)?Array|ArraySeq|(?:Array|List)Buffer|List|Seq|Vector|Set|list|c)\((.*)\)"
_CALL_ON_LIST = r"[A-Za-z][\w.]*\(\s*\[(.*)\][^\]]*\)|ARRAY\[(.*)\]"
BRACKETED = rf"(?s)^\s*(\[.*\]|{_CALL}|{_CALL_ON_LIST}|\(.*\)|\{{.*\}})\s*$"
_CODE = r"[\w-]*\d[\w-]*"
SEVERAL_IDS = rf"^{_CODE}([\s,;|]+{_CODE})+[,;|]?$"
"""Ids that each have a digit, which the words of a title do not."""
ONE_NUMBER = r"^(\d{1,3}[\s,]\d{3}|\d+,0+)$"
"""A whole number as a spreadsheet may write it, which only looks like two ids."""
_BULLET = r"(?:\d+[.)]|[-*•])[ \t]+"
_BULLETED = rf"^\s*{_BULLET}\S.*\n\s*{_BULLET}\S"
_NEXT_BULLET = rf"\s*\n\s*(?:{_BULLET})?"
"""A language model answers with a numbered line for each item, and those numbers are no items."""
_LIST_MARKS = b" \t\n,;|[({"
_NUMPY_VALUE = r"(?:np\.\w+|tensor)\(([^()\[,]*)(?:,[^()]*)?\)"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_NUMBER = r"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|inf|nan)"
# Python's tuples, JSON's lists and Spark's structs and rows; then dictionaries, and Mahout's `5:0.9`.
_PAIR = rf"(?:Row)?[(\[{{]\s*(?:\w+=)?({_QUOTED}|[^\s,()\[\]{{}}]+)\s*,\s*(?:\w+=)?({_NUMBER})\s*[)\]}}]"
_ENTRY = rf"({_QUOTED}|\d+)\s*:\s*({_NUMBER})"
# As in LIBSVM's files: `5:0.9 9:0.4`.
_BARE_ENTRIES = rf"^\s*\d+:{_NUMBER}([\s,]+\d+:{_NUMBER})+\s*$"


def matching(cells: pa.Array, pattern: str) -> pa.Array:
    """The cells that match a regular expression."""
    return cells.filter(pc.match_substring_regex(cells, pattern))


def compound(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The distinct cells that hold a separator or a bracket, as trimmed text."""
    parts = [pa.array([], pa.string())]
    for chunk in cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]:
        text = (chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk).cast(pa.string())
        # A search of the raw bytes clears a column of plain ids many times faster than a pattern does.
        raw = text.buffers()[2].to_pybytes() if text.buffers()[2] else b""
        if any(mark in raw for mark in _LIST_MARKS):
            parts.append(pc.unique(text.filter(pc.invert(pc.ascii_is_alnum(text)))))
    return matching(as_text(pa.concat_arrays(parts)), r"[\s,;|\[({]")


def separator_of(cells: list[str]) -> str:
    """A pattern for what parts the items in these cells."""
    cells = _unwrapped(pa.array(cells, pa.string())).to_pylist()
    if any(re.match(_BULLETED, cell) for cell in cells):
        return _NEXT_BULLET
    if any(re.match(r"""\s*[\[({]\s*['"]""", cell) for cell in cells):
        return r"""['"](,\s*|\s+)['"]"""
    text = "".join(cells)
    # Lists of one item do not show what parts the later ones.
    otherwise = r"\s+" if re.search(r"\s", text) else r"""[\s,;|'"]+"""
    return next((rf"\s*[{mark}]\s*" for mark in "|;," if mark in text), otherwise)


def split_lists(text: pa.Array, separator: str | None = None) -> pa.Array:
    """Lists from text such as `[1, 2]`. Without a pattern for the separator, the first cells show it."""
    separator = separator or separator_of(text.drop_null()[:SAMPLE_ROWS].to_pylist())
    if separator == _NEXT_BULLET:
        text = pc.replace_substring_regex(text, rf"^\s*{_BULLET}|\s+$", "")
    else:
        text = pc.utf8_trim(_inside_brackets(text), " \t\n'\",;|")
    return pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), separator)


def split_items(column: pa.Array, separator: str, place: Place) -> pa.Array:
    """As `split_lists`, but cells that would give garbled ids are refused."""
    text = _unwrapped(as_text(column))
    faults = {
        r" \.\.\. ": "NumPy cut this list short with '...' when it was saved",
        r"^[\[({]\s*(Row)?[\[({]": "this list holds records. Save a row for each user and item",
        r"^[A-Za-z][\w.]*\([^()]*,[^()]*\)$": "this list is wrapped in an unknown name. Save it as [5, 9, 2]",
    }
    for pattern, problem in faults.items():
        if (row := pc.index(pc.match_substring_regex(text, pattern), True).as_py()) >= 0:
            raise UserError(f"{place(row)}: {problem}.")
    return split_lists(text, separator)


def _unwrapped(text: pa.Array) -> pa.Array:
    """Lists such as `List(5, 9)` and `tensor([5, 9])` as `[5, 9]`."""
    if not pc.any(pc.match_substring_regex(text, r"\w[(\[]")).as_py():
        return text
    # NumPy 2 prints the numbers in a Python list as np.int64(7), and R writes whole numbers as 7L.
    text = pc.replace_substring_regex(text, _NUMPY_VALUE, r"\1")
    text = pc.if_else(
        pc.starts_with(text, "c("), pc.replace_substring_regex(text, r"(\d)L([,)])", r"\1\2"), text
    )
    return pc.replace_substring_regex(text, rf"(?s)^(?:{_CALL}|{_CALL_ON_LIST})$", r"[\1\2\3]")


def _inside_brackets(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(_unwrapped(text), r"(?s)^\s*[\[({](.*)[\])}]\s*$", r"\1")


def has_pairs(text: pa.Array) -> bool:
    """Whether some cell is a list that starts with a pair of an item and a number."""
    if len(matching(text, _BARE_ENTRIES)):
        return True
    lists = _inside_brackets(matching(text, BRACKETED))
    return bool(len(matching(lists, rf"^\s*(?:{_PAIR}|{_ENTRY})")))


def split_pairs(column: pa.Array, place: Place) -> tuple[pa.Array, pa.Array]:
    """Lists of the items and lists of their numbers, from lists of pairs as text or as stored lists."""
    if pa.types.is_nested(column.type):
        pairs, lengths = column.flatten(), lengths_of(column)
        if (odd := lengths_of(pairs) != 2).any():
            row = int(np.searchsorted(np.cumsum(lengths), odd.argmax(), "right"))
            raise UserError(f"{place(row)}: expected pairs of an item and a number.")
    else:
        text = pc.utf8_trim_whitespace(_inside_brackets(as_text(column).fill_null("")))
        # Control characters mark each pair's start, middle and end, so that anything left over shows.
        for pattern in (_PAIR, _ENTRY):
            if len(matching(text, "^[^\x1d]")):
                text = pc.replace_substring_regex(text, rf"{pattern}\s*,?\s*", "\x1d\\1\x1f\\2\x1e")
        if (row := pc.index(pc.match_substring_regex(text, "^(\x1d[^\x1e]*\x1e)*$"), False).as_py()) >= 0:
            raise UserError(f"{place(row)}: expected pairs of an item and a number, as in the other rows.")
        text = pc.utf8_trim(text, "\x1d\x1e")
        lists = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), "\x1e\x1d")
        pairs, lengths = pc.split_pattern(pc.utf8_ltrim(lists.flatten(), "'\""), "\x1f"), lengths_of(lists)
    items, numbers = (pc.list_element(pairs, at) for at in (0, 1))
    if pa.types.is_string(items.type):
        items = pc.utf8_rtrim(items, "'\"")
    return as_lists(lengths, items), as_lists(lengths, numbers)

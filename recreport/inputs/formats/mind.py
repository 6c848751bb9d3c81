"""MIND's impression logs, and the files of its leaderboard, which give a number for each candidate."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats.blocks import Fields, text_sheet
from recreport.inputs.formats.sheet import CELLS, Place, Sheet, as_lists, converted, lengths_of
from recreport.inputs.formats.text import SPACES, TextFile, is_comment
from recreport.inputs.formats.whole_rows import LIST
from recreport.inputs.ids import as_text
from recreport.inputs.roles import Schema
from recreport.study import Source
from recreport.support.ragged import offsets_of, position_of

MIND = "mind"
_CLICKS = r"^N\d+-[01]( +N\d+-[01])*$"
_ID_AND_LIST = re.compile(r"\S+ \[([\d,\s]*)\]")


def read_behaviors(sheet: Sheet, source: Source, schema: Schema) -> Sheet | None:
    """`behaviors.tsv`: impression, user, time, history, and candidates such as `N7-1` for a click."""
    if not schema.nested or schema.ranked or len(sheet.names) < 5 or not (head := sheet.head()):
        return None
    first = head[4][0].as_py()
    if source.format != MIND and not (isinstance(first, str) and re.match(_CLICKS, first.strip())):
        return None

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        text = as_text(data[4].combine_chunks()).fill_null("")
        if (row := pc.index(pc.match_substring_regex(text, r"^\S+-[01]( +\S+-[01])*$"), False).as_py()) >= 0:
            raise UserError(f"{place(row)}: each candidate needs a label, as in 'N7-1 N9-0'.")
        shown = pc.ascii_split_whitespace(text)
        items = as_lists(lengths_of(shown), pc.utf8_slice_codeunits(shown.flatten(), 0, -2))
        clicks = as_lists(lengths_of(shown), pc.utf8_slice_codeunits(shown.flatten(), -1))
        return pa.table([*data.columns[:3], items, clicks], names)

    names = ["request", "user", "timestamp", "items", "grade"]
    return converted(sheet, names, convert, {"items": LIST, "grade": LIST}, layout=MIND)


def open_leaderboard(file: TextFile, lines: list[str], source: Source, schema: Schema) -> Sheet | None:
    """Lines such as `7 [2,1,3]`: an impression, and its candidates' ranks or, in a truth, their labels.

    The candidates have no ids here, so each is named by its impression and position, as `7:2`.
    """
    matches = [
        _ID_AND_LIST.fullmatch(line.strip()) for line in lines if line.strip() and not is_comment(line)
    ]
    lists = [sorted(map(int, re.findall(r"\d+", match[1]))) for match in matches if match]
    if schema.ranked:
        fits = all(ranks == list(range(1, len(ranks) + 1)) for ranks in lists)
    else:
        fits = all(set(labels) <= {0, 1} for labels in lists) and any(len(labels) > 1 for labels in lists)
    if not (schema.nested and lists and len(lists) == len(matches) and (fits or source.format == MIND)):
        return None
    role = "rank" if schema.ranked else "grade"

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        fields = data[CELLS].combine_chunks()
        impression = pc.list_element(fields, 0)
        text = pc.utf8_trim(pc.binary_join(pc.list_slice(fields, 1), " "), "[], ")
        numbers = pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), r"[\s,]+")
        lengths = lengths_of(numbers)
        owners = impression.take(np.repeat(np.arange(len(data)), lengths))
        items = as_lists(lengths, candidate_keys(owners, lengths))
        return pa.table({"request": impression, "items": items, role: numbers})

    sheet = text_sheet(replace(file, separator=SPACES, comment="#"), Fields([CELLS]))
    return converted(sheet, ["request", "items", role], convert, {"items": LIST, role: LIST}, layout=MIND)


def candidate_keys(impressions: pa.Array, lengths: np.ndarray) -> pa.Array:
    """Names such as `7:2`, given each candidate's impression and the number of candidates in each."""
    position = pa.array(position_of(offsets_of(lengths)) + 1).cast(pa.string())
    return pc.binary_join_element_wise(impressions, position, ":")

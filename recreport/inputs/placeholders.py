"""Rows of a table of users and items that are about nobody: totals, and ids that stand for a blank."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED
from recreport.inputs.formats.sheet import Piece, PieceInMemory, Sheet
from recreport.inputs.ids import Ids
from recreport.inputs.roles import USER
from recreport.inputs.words import CENTRE, MISSING, NULL_MARKS, TALLY, is_missing, whole_cell
from recreport.study import Source

_LAST_TOTAL = re.compile(r"\s*(Grand [Tt]otal|Totals?|(GRAND )?TOTAL):?\s*")
_SUMMARY = whole_cell(rf"{CENTRE}|{TALLY}|\(all\)")
# A pivot table names a subtotal after its group, as in "control Total".
_SUBTOTAL = whole_cell(r".+ (sub)?total|(sub)?total:? .+")
# An analytics tool folds the users past its row limit into one, under a word or a label in brackets.
_REMAINDER = whole_cell(r"(all )?others?|(the )?rest|remaining|\(\D+\)|<\D+>|\[\D+\]")
_FEWEST_PARTS, _ROUNDING, _LEAST_COUNT = 10, 1e-3, 100


def without_total(sheet: Sheet) -> Sheet:
    """A text file or workbook without the row of totals that a spreadsheet puts at its end."""
    if sheet.types or not sheet.names:
        return sheet
    name = next(filter(USER.has_name, sheet.names), sheet.names[0])

    def ends_in_total(data: pa.Table) -> bool:
        # The word may stand in the first column, with the user left blank.
        cells = data[sheet.names[0] if data[name][-1].as_py() in (None, "") else name]
        is_total = _LAST_TOTAL.fullmatch(str(cells[-1].as_py()))
        return bool(is_total) and pc.index(cells, cells[-1]).as_py() == len(data) - 1

    def pieces() -> Iterator[Piece]:
        last = None
        for piece in sheet.pieces():
            if piece.rows:
                if last is not None:
                    yield last
                last = piece
        if last is not None:
            has_total = ends_in_total(last.read(list({name, sheet.names[0]})))
            yield PieceInMemory(last.read(sheet.names)[:-1], last.place) if has_total else last

    def head() -> pa.Table | None:
        top = sheet.head()
        return (top[:-1] or None) if top and ends_in_total(top) else top

    return replace(sheet, pieces=pieces, head=head)


def _placeholders(ids: Ids, role: str) -> list[str]:
    """The ids that are a program's word for a blank or a total, and are unlike the column's other ids."""
    words = ids.distinct.filter(pc.invert(pc.ascii_is_decimal(ids.distinct)))
    marks = words.filter(pc.is_in(words, pa.array(NULL_MARKS))).to_pylist()
    numbered = len(ids.distinct) - len(words)
    # Among items with ids such as `B07`, a word may well be a title or a code.
    pattern = f"{MISSING}|{_SUMMARY}"
    if role == "user":
        words = words.filter(pc.match_substring_regex(words, rf"^\D*$|{_SUBTOTAL}"))
        numbered = len(ids.distinct) - len(words)
        pattern += f"|{_SUBTOTAL}|{_REMAINDER}"
    suspects = words.filter(pc.match_substring_regex(words, pattern, ignore_case=True))
    stand_out = numbered > len(words) == len(suspects)
    unusual = [word for word in suspects.to_pylist() if stand_out and (role, word) != ("item", "null")]
    return list(dict.fromkeys([*marks, *unusual]))


def rows_without_user(ids: Ids) -> NDArray[np.bool_] | None:
    """The rows whose user is a word such as NULL, if only some are. No list can be meant for them."""
    words = [word for word in _placeholders(ids, "user") if is_missing(word)]
    if not 0 < len(words) < len(ids.distinct):
        return None
    return ids.recode(np.asarray(pc.is_in(ids.distinct, pa.array(words)))) > 0


def refuse_placeholders(ids: Ids, role: str, column: str, source: Source) -> None:
    """Stop if an id stands for a blank or a total. A missing item may be no item, or one that lost its id."""
    for word in _placeholders(ids, role):
        subject = f"{source.label}: the {role} '{word}' in column '{column}' seems to stand for"
        if is_missing(word):
            readings = {"Leave those rows out": {"where": {column: FILLED}}}
            raise ask(f"{subject} a missing id. If it is a real one, rename it.", readings, source)
        is_total = re.match(_SUMMARY, word) or re.match(_SUBTOTAL, word)
        meaning = "a summary of other rows" if is_total else "several users"
        raise UserError(f"{subject} {meaning}. Remove its rows, or rename it if it is real.")


def place_of_total(columns: Iterable[Floats]) -> int | None:
    """The place that holds the sum of all the others in two columns, whatever its label."""
    found: Counter[int] = Counter()
    for values in columns:
        if np.count_nonzero(values > 0) <= _FEWEST_PARTS:
            continue
        place = int(np.nanargmax(values))
        top = values[place]
        # Small counts add up to one another by chance.
        if np.isclose(np.nansum(values) - top, top, _ROUNDING, 0) and (top >= _LEAST_COUNT or top % 1):
            found[place] += 1
    return next((place for place, times in found.items() if times > 1), None)

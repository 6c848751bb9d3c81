"""Line up several files of explanations pair by pair, and refuse those that disagree on the truth."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.errors import UserError
from recreport.explanations.inputs.scores import SCORE_PREFIX
from recreport.inputs.ids import UNKNOWN, is_list, positions, sorted_ids
from recreport.inputs.matching import refuse_respelled
from recreport.inputs.roles import listed
from recreport.inputs.table import Table


@dataclass(frozen=True)
class PairRows:
    """One system's rows, or the reviews. `source_row` says where each stands in the table."""

    table: Table
    columns: dict[str, pa.Array]
    source_row: Codes
    tokenized: bool = False

    def __len__(self) -> int:
        return len(self.source_row)

    def place(self, row: int) -> str:
        return self.table.place(int(self.source_row[row]))

    def take(self, rows: Codes) -> "PairRows":
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        return replace(self, columns=columns, source_row=self.source_row[rows])

    @property
    def has_ids(self) -> bool:
        return {"user", "item"} <= self.columns.keys()

    @cached_property
    def pair(self) -> Codes:
        """For each row, the first row with its user and item."""
        keys = pc.binary_join_element_wise(self.columns["user"], self.columns["item"], "\x1f")
        return positions(keys, keys)

    @cached_property
    def turn(self) -> Codes:
        """For each row, how many earlier ones have its user and item."""
        order = np.argsort(self.pair, kind="stable")
        turn = np.empty(len(self), np.int64)
        turn[order] = np.arange(len(self)) - np.searchsorted(self.pair[order], self.pair[order])
        return turn


def merge_parts(sheet: PairRows) -> PairRows:
    """Rows that each give one more part of a pair's explanation become one row."""
    sheet = replace(
        sheet, columns={role: column for role, column in sheet.columns.items() if column is not None}
    )
    if not sheet.has_ids or not sheet.turn.any():
        return sheet
    lists = [role for role, column in sheet.columns.items() if is_list(column.type)]
    singles = {role: _first_known(sheet, role) for role in sheet.columns if lists and role not in lists}
    if not lists or any(_differing(sheet.columns[role], one) is not None for role, one in singles.items()):
        return sheet
    ordered = replace(sheet, columns=sheet.columns | singles).take(np.argsort(sheet.pair, kind="stable"))
    firsts = np.flatnonzero(ordered.turn == 0)
    merged = ordered.take(firsts)
    for role in lists:
        column = ordered.columns[role]
        offsets = column.offsets.take(np.append(firsts, len(ordered)))
        merged.columns[role] = pa.ListArray.from_arrays(offsets, column.values)
    return merged


def _first_known(sheet: PairRows, role: str) -> pa.Array:
    """For each row, the first value that its pair has. The pair's first row may leave it blank."""
    known = np.flatnonzero(sheet.columns[role].is_valid())
    pairs, firsts = np.unique(sheet.pair[known], return_index=True)
    rows = np.full(len(sheet), UNKNOWN)
    rows[pairs] = known[firsts]
    return take_known(sheet.columns[role], rows[sheet.pair])


def without_copies(sheet: PairRows) -> PairRows:
    """Keep one row of each pair where some pairs come again unchanged, as after a join or a resend."""
    if not (sheet.has_ids and sheet.turn.any()):
        return sheet
    sizes = np.bincount(sheet.pair)[sheet.pair]
    # Where every pair has as many rows, or some of them differ, they may be samples.
    if sizes.min() == sizes.max() or not all(
        column.equals(column.take(sheet.pair)) for column in sheet.columns.values()
    ):
        return sheet
    return sheet.take(np.flatnonzero(sheet.turn == 0))


def refuse_retries(sheet: PairRows) -> None:
    """Stop where a failed call has a second row, since the first is the one that would be compared."""
    if not (sheet.has_ids and sheet.turn.any()):
        return
    for role, column in sheet.columns.items():
        if role == "text":
            _refuse_retried(sheet, np.asarray(pc.equal(column.fill_null(""), "")), "explanation")
        elif role.startswith(SCORE_PREFIX):
            _refuse_retried(sheet, np.asarray(column.is_null()), "score")


def _refuse_retried(sheet: PairRows, is_empty: NDArray[np.bool_], what: str) -> None:
    sizes = np.bincount(sheet.pair)[sheet.pair]
    # Where every pair has as many rows, they are samples, and one of them may well fail.
    is_retried = is_empty & (sizes > sizes.min()) & np.isin(sheet.pair, sheet.pair[~is_empty])
    if "reference" in sheet.columns:
        # A user may have reviewed an item twice.
        reference = sheet.columns["reference"]
        differs = pc.not_equal(reference, reference.take(sheet.pair)).fill_null(False)
        is_retried &= ~np.isin(sheet.pair, sheet.pair[np.asarray(differs)])
    if is_retried.any():
        raise UserError(
            f"{sheet.place(int(is_retried.argmax()))}: this {what} is empty or failed, but another row "
            "has one for the same user and item, as after a retry. Keep only the row that counts."
        )


def align_by_pair(sheets: list[PairRows]) -> list[Codes]:
    """For each sheet, its row for each pair or `UNKNOWN`. Pairs are in order of user and item."""
    keys = [np.concatenate([sheet.turn for sheet in sheets])]
    for role in "item", "user":
        _refuse_respelled(sheets, role)
        ids = sorted_ids(sheet.columns[role] for sheet in sheets)
        keys.append(np.concatenate([positions(sheet.columns[role], ids) for sheet in sheets]))
    order = np.lexsort(keys)
    pair = np.empty(len(order), np.int64)
    pair[order] = np.cumsum(np.diff(np.stack(keys)[:, order], prepend=-1).any(axis=0)) - 1
    rows = np.full((len(sheets), pair.max() + 1), UNKNOWN)
    for row, own in zip(rows, np.split(pair, np.cumsum([len(sheet) for sheet in sheets])), strict=False):
        row[own] = np.arange(len(own))
    return list(rows)


def _refuse_respelled(sheets: list[PairRows], role: str) -> None:
    known = pc.unique(sheets[0].columns[role])
    for sheet in sheets[1:]:
        own = pc.unique(sheet.columns[role])
        refuse_respelled(own.filter(positions(own, known) == UNKNOWN), known, sheet.table.label, role)


def align_by_row(sheets: list[PairRows]) -> list[Codes]:
    shortest, longest = min(sheets, key=len), max(sheets, key=len)
    rows = np.arange(len(shortest))
    if len(shortest) < len(longest):
        # A record that was dropped early shows first as two references that differ.
        agreed_column([(sheet, rows) for sheet in sheets], "reference")
        raise UserError(
            f"{longest.place(len(shortest))}: {shortest.table.label} has only {len(shortest):,} rows, "
            f"and this file {len(longest):,}. Files without user and item columns must match row by row."
        )
    return [rows] * len(sheets)


def pair_names(user: pa.Array | pa.ChunkedArray, item: pa.Array | pa.ChunkedArray) -> pa.Array:
    names = pc.binary_join_element_wise(user, item, " / ")
    return names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names


def take_known(column: pa.Array, rows: Codes) -> pa.Array:
    return column.take(pa.array(rows, mask=rows == UNKNOWN))


def agreed_column(aligned: list[tuple[PairRows, Codes]], role: str) -> pa.Array | None:
    """A column that several files may give. Where two do, they must give the same."""
    holders = [(sheet, rows) for sheet, rows in aligned if role in sheet.columns]
    agreed = None
    for sheet, rows in holders:
        column = take_known(sheet.columns[role], rows)
        if agreed is not None and (at := _differing(agreed, column)) is not None:
            other, other_rows = next(
                (s, r) for s, r in holders if r[at] != UNKNOWN and s.columns[role][int(r[at])].is_valid
            )
            here, there = sheet.place(rows[at]), other.place(other_rows[at])
            if sheet is not other and sheet.table.label == other.table.label:
                numbers = {id(one): number for number, (one, _) in enumerate(aligned, 1)}
                here, there = (
                    f"{here} (file {numbers[id(sheet)]})",
                    f"{there} (file {numbers[id(other)]})",
                )
            ours, theirs = _from_difference(str(column[at].as_py()), str(agreed[at].as_py()))
            raise UserError(
                f"{here}: the {role.replace('-', ' ')} {listed([ours])} "
                f"is not {listed([theirs])} as in {there}. "
                "Systems can be compared only on the same truth, so the files must line up."
            )
        agreed = column if agreed is None else pc.coalesce(agreed, column)
    return agreed


def _from_difference(first: str, second: str) -> tuple[str, str]:
    """Two texts from shortly before they part, since a message has room only for their beginnings."""
    start = len(list(takewhile(bool, map(str.__eq__, first, second)))) - 20
    return (f"…{first[start:]}", f"…{second[start:]}") if start > 0 else (first, second)


def _differing(first: pa.Array, second: pa.Array) -> int | None:
    """The first row where both have a value and these differ. Lists are taken as sets."""
    if not is_list(first.type):
        row = pc.index(pc.not_equal(first, second), True).as_py()
        return row if row >= 0 else None
    rows = np.flatnonzero(
        pc.not_equal(*(pc.binary_join(lists, "|") for lists in (first, second))).fill_null(False)
    )
    return next((int(row) for row in rows if set(first[row].as_py()) != set(second[row].as_py())), None)

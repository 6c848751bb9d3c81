"""Fit a wide table of means to a paper's page without shrinking its type."""

import math
from dataclasses import replace

from recreport.render.tables.model import Cell, Table

_CHARACTERS_ACROSS = 120
"""About what fits the width of a two-column page at 7 pt."""
_PADDING = 2


def _widths(table: Table) -> list[int]:
    return [
        max(len(title), *(max(len(line[at].text), len(line[at].note)) for line in table.lines)) + _PADDING
        for at, title in enumerate(table.header)
    ]


def _with_spread_below(cell: Cell) -> Cell:
    mean, sign, spread = cell.text.partition("±")
    return replace(cell, text=mean, note=sign + spread)


def in_pieces(table: Table, together: int = 1) -> list[Table]:
    """Return the table with any ± on a second line, or if need be several that share out its columns.

    Counted from the right, each `together` columns stay in one piece.
    """
    names = table.text_columns
    if sum(_widths(table)) > _CHARACTERS_ACROSS:
        lines = [line[:names] + list(map(_with_spread_below, line[names:])) for line in table.lines]
        table = replace(table, lines=lines)
    widths = _widths(table)
    room = max(_CHARACTERS_ACROSS - sum(widths[:names]), 1)
    share = sum(widths[names:]) / math.ceil(sum(widths[names:]) / room)
    pieces: list[list[int]] = [[]]
    for at in range(names, len(widths)):
        used = sum(widths[column] for column in pieces[-1])
        may_break = pieces[-1] and (len(widths) - at) % together == 0
        if may_break and (used >= share or used + sum(widths[at : at + together]) > room):
            pieces.append([])
        pieces[-1].append(at)
    return [
        replace(
            table,
            id=table.id + f"-part-{number}" * (number > 1),
            caption=table.caption + f" Part {number} of {len(pieces)}." * (len(pieces) > 1),
            header=table.header[:names] + [table.header[at] for at in piece],
            lines=[line[:names] + [line[at] for at in piece] for line in table.lines],
        )
        for number, piece in enumerate(pieces, 1)
    ]

"""A table's data, as its download and its CSV file in the supplement hold it."""

from collections import Counter
from collections.abc import Sequence

from recreport.render.numbers import UNDEFINED
from recreport.render.tables.model import Cell, Table

Field = str | float


def table_data(table: Table) -> list[list[Field]]:
    """Return the header and the lines, with numbers at full precision and no header twice.

    An estimate's bounds and a cell's details get columns of their own. Sparklines are left out.
    """
    header: list[str] = []
    lines: list[list[Field]] = [[] for _ in table.lines]
    for index, name in enumerate(_qualified(table.header)):
        cells = [_fields(line[index]) for line in table.lines]
        for part in dict.fromkeys(part for fields in cells for part in fields):
            header.append(_unused(f"{name} {part}".strip(), header))
            for line, fields in zip(lines, cells, strict=True):
                line.append(fields.get(part, ""))
    return [list(header), *lines]


def _fields(cell: Cell) -> dict[str, Field]:
    """What a cell holds, by what its column's header ends in."""
    if cell.sparkline:
        return {}
    numbers: dict[str, Field] = dict(zip(("", "low", "high"), cell.values, strict=False))
    return (numbers or {"": "" if cell.text == UNDEFINED else cell.text}) | dict(cell.details)


def _qualified(header: Sequence[str]) -> list[str]:
    """A repeated header takes the name of the column on its left too: "Random (Necessity)"."""
    counts, owner, names = Counter(header), "", []
    for name in header:
        owner = name if counts[name] == 1 else owner
        names.append(f"{name} ({owner})" if counts[name] > 1 and owner else name)
    return names


def _unused(name: str, taken: Sequence[str]) -> str:
    """Users name systems and metrics, so any two headers can still collide."""
    numbered = (f"{name} ({number})" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(candidate for candidate in numbered if candidate not in taken)

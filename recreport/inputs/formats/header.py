"""Find where the table starts in rows of text, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from recreport.errors import UserError
from recreport.inputs.formats.sheet import distinct_names, positions
from recreport.inputs.roles import Rows, Schema, fold

_TITLE_ROWS = 30
_NUMBER = re.compile(r"\s*[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_FIGURE = re.compile(r"\W*\d")
TRIMMING = (
    r"^\s*([+|]?\s*(:?--|:-|-:)[-+|,;:\s]*|\(\d+ rows?( affected)?\)[,;\s]*|\d+ rows? (selected|in set).*"
    r"|\+==[=+]*\s*|Total (responses|rows|records): ?\d+[,;\s]*"
    r"|Completion time: \d{4}-[-\d:.T+Z]+[,;\s]*"
    r"|Time: [\d.]+ ms( \([\d:.]+\))?|\x22?(Applied filters:[\s\S]*|No filters applied\x22?[,;\s]*))$"
)
"""What a database's client or Power BI prints around a table: a rule, a count of rows, a time or filters."""
_TRIMMING = re.compile(TRIMMING)
LEVELS = ": "
"""What joins the parts of a heading that stood in several rows."""
_MOST_LEVELS = 3
_CLICKHOUSE_TYPE = re.compile(
    r"(U?Int|Float)\d+|String|Bool|UUID|Date(32|Time)?"
    r"|(Nullable|LowCardinality|Array|Decimal|DateTime(64)?|FixedString|Enum\d+)\(.+\)"
)
_ADDS_NOTHING = ("mean", "response", "openendedresponse")


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_start: int
    """The index of the first row after the title and header."""
    is_typed: bool
    """Whether the file has a header. Without one, the names are positions."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def filled(row: Collection[str]) -> int:
    """How many cells of a row hold something. A rule or a count of rows holds nothing."""
    return 0 if _TRIMMING.match(" ".join(row)) else sum(bool(cell.strip()) for cell in row)


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(rows: Rows, schema: Schema, chosen: Collection[str], label: str) -> Header:
    """`chosen` holds the names in the `columns:` setting."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    if not used:
        raise UserError(f"{label} is empty.")
    width = usual_width(rows)
    known = schema.known_names | {fold(name) for name in chosen if not name.isdecimal()}
    top = used[:_TITLE_ROWS]
    fullest = max(filled(rows[at]) for at in top)
    # A title, or a note such as "Exported:,today", fills few of the table's columns.
    wide = [at for at in top if 2 * filled(rows[at]) > fullest and len(rows[at]) >= width - 1] or top
    # One known name is enough only at the top of the table, since an item may be called "book".
    first = next((at for at in wide if len(rows[at]) >= width), wide[0])
    hits = {
        at: _known_cells(rows[at], known, at in wide and (at <= first or _is_note(rows[first]))) for at in top
    }
    # Qualtrics has a second header, of the questions' words, which may hold more known names than the first.
    for at in top:
        if "responseid" in map(fold, rows[at]):
            return Header(distinct_names(rows[at]), at + 1, True)
    if stacked := _under_levels(rows, used, known):
        return stacked
    # Values may be known names too, as `treatment` and `conversion` are.
    records = _records_under(rows[first], {at: rows[at] for at in top if at > first})
    hits |= dict.fromkeys(records, 0)
    start = max(top, key=lambda at: (hits[at], -at))
    if not hits[start]:
        if schema.positions and _is_numbering(rows[first], [rows[at] for at in used if at > first]):
            return Header(distinct_names(rows[first]), first + 1, True)
        # A first record with blank cells is no title, and nor is a short list.
        start = next((at for at in top if at < first and _starts_like(rows[at], rows[first])), first)
        body = [rows[at] for at in used if at >= start]
        if schema.positions and not _stands_out(body[0], body[1:]):
            return Header(positions(width), start, False)
        if any(is_number(cell) and not cell.strip().isdecimal() for cell in body[0]):
            # pandas leaves its index unnamed, so one column's name fills too little of the row.
            if start and len(above := rows[start - 1]) == width == 2 and above[1].strip() and not above[0]:
                return Header(distinct_names(above), start, True)
            raise UserError(f"{label} has no header. Add a first line that names its columns.")
    names, below = list(rows[start]), [rows[at] for at in used if at > start]
    if below and _is_second_header(names, below[0], known):
        return Header(distinct_names(_joined([names, below[0]])), used[used.index(start) + 1] + 1, True)
    if start and _heads_repeats(rows[start - 1], names, known):
        return Header(distinct_names(_joined([rows[start - 1], names])), start + 1, True)
    if below and all(map(_CLICKHOUSE_TYPE.fullmatch, below[0])):
        return Header(distinct_names(names), used[used.index(start) + 1] + 1, True)
    if names[0] == "#" and below and len(below[0]) == len(names) - 1:
        # NumPy writes a header as a comment.
        names = names[1:]
    if below and all(len(row) == len(names) + 1 for row in below):
        # Either each line ends in a separator, or R wrote row names, which get no heading.
        names = ["", *names] if any(row[-1].strip() for row in below) else [*names, ""]
    return Header(distinct_names(names), start + 1, True)


def _records_under(first: Sequence[str], below: dict[int, Sequence[str]]) -> list[int]:
    """Under a full row of words, the rows that hold a number, amount or date, and look like another."""
    if any(map(is_number, first)) or not all(cell.strip() for cell in first[1:]):
        return []
    shapes = {at: tuple(map(_shape, row)) for at, row in below.items() if len(row) == len(first)}
    counts = Counter(shapes.values())
    return [at for at, shape in shapes.items() if counts[shape] > 1 and any(map(_FIGURE.match, below[at]))]


def _under_levels(rows: Rows, used: Sequence[int], known: set[str]) -> Header | None:
    """pandas writes a row for each level of its columns, and then one with only the names of its index."""
    for depth, at in enumerate(used[2 : _MOST_LEVELS + 1], 2):
        index, levels = rows[at][: filled(rows[at])], [rows[above] for above in used[:depth]]
        size = len(index)
        if (
            all(cell.strip() and not is_number(cell) for cell in index)
            and any(fold(cell) in known for cell in index)
            and all(len(level) == len(rows[at]) > size + 1 for level in levels)
            and all(level[size].strip() and filled(level[:size]) <= 1 for level in levels)
            and filled(levels[-1][size:]) == len(rows[at]) - size
        ):
            # A number says little without its level's name, as in `seed 1`.
            named = [
                [f"{level[size - 1] or level[0]} {c}".strip() if is_number(c) else c for c in level[size:]]
                for level in levels
            ]
            return Header(distinct_names([*index, *_joined(named)]), at + 1, True)
    return None


def _is_second_header(first: Sequence[str], second: Sequence[str], known: set[str]) -> bool:
    """Whether a row has no keys and no numbers, but words that tell apart the columns under one heading."""
    if len(first) != len(second) or second[0].strip() or any(map(is_number, second)):
        return False
    over_words = [upper.strip() for upper, lower in zip(first, second, strict=True) if lower.strip()]
    has_keys = any(
        fold(upper) in known and not lower.strip() for upper, lower in zip(first, second, strict=True)
    )
    has_span = "" in over_words or len(set(over_words)) < len(over_words)
    is_survey = "respondentid" in map(fold, first) and "response" in map(fold, second)
    return has_keys and (is_survey or (has_span and bool(over_words[0])))


def _heads_repeats(above: Sequence[str], names: Sequence[str], known: set[str]) -> bool:
    """Whether the row above a header has a cell over the start of each copy of a block of its columns."""
    starts = [at for at, cell in enumerate(above[: len(names)]) if cell.strip()]
    if len(above) != len(names) or len(starts) < 2 or not starts[0]:
        return False
    blocks = {tuple(names[at:end]) for at, end in zip(starts, [*starts[1:], None], strict=True)}
    return len(blocks) == 1 and all(name.strip() and fold(name) not in known for name in blocks.pop())


def _joined(levels: Rows) -> list[str]:
    """One heading for each column. A merged cell is blank over all but the first of its columns."""
    names, above = [], [""] * len(levels)
    for cells in zip(*levels, strict=True):
        parts = [cell.strip().rstrip("\0") for cell in cells]
        first = next((at for at, part in enumerate(parts) if part), 0)
        above = [*above[:first], *parts[first:]]
        kept = above[:-1] if fold(above[-1]) in _ADDS_NOTHING else above
        names.append(LEVELS.join(filter(None, kept)))
    return names


def _is_note(row: Collection[str]) -> bool:
    return any(" " in cell.strip() or cell.endswith(":") for cell in row)


def _known_cells(row: Collection[str], known: set[str], one_is_enough: bool) -> int:
    hits = [fold(cell) in known for cell in row]
    if sum(hits) == 1 and (not one_is_enough or (not hits[0] and any(map(is_number, row)))):
        return 0
    # A record may repeat one known name, as choices of A and B do.
    return len(known.intersection(map(fold, row)))


def _shape(cell: str) -> str:
    return "number" if is_number(cell) else "code" if re.search(r"\d", cell) else "word"


def _starts_like(row: Collection[str], record: Collection[str]) -> bool:
    pairs = [(a, b) for a, b in zip(row, record, strict=False) if a.strip()]
    if len(row) == len(record):
        return all(" " not in a.strip() and _shape(a) == _shape(b) for a, b in pairs)
    # Among lists, one id may be all digits where another has letters too.
    alike = all(" " not in a.strip() and (_shape(a) == "word") == (_shape(b) == "word") for a, b in pairs)
    return alike and len(pairs) > 1


def _is_numbering(first: Sequence[str], rest: Rows) -> bool:
    """Whether a row is the 0, 1, 2 that pandas writes over unnamed columns, and cannot be a record."""
    cells = [cell.strip() for cell in first]
    has_index = not cells[0]
    if cells[has_index:] != list(map(str, range(len(cells) - has_index))) or len(cells) < 2 or not rest:
        return False
    if any(len(row) != len(cells) or list(row) == list(first) for row in rest):
        return False
    never_whole = [not any(row[at].strip().isdecimal() for row in rest) for at in range(len(cells))]
    # A first list of the items 1, 2, 3 for user 0 is followed by user 1.
    counts_on = all(row[0].strip() == str(at) for at, row in enumerate(rest, 1))
    return has_index or any(never_whole) or (len(cells) > 3 and not counts_on)


def _stands_out(first: Collection[str], rest: Rows) -> bool:
    """Whether a row of unknown names is a header all the same."""
    if not rest:
        return False
    cells = [cell.strip() for cell in first]
    if any(map(is_number, cells)):
        return False
    below = [{_shape(row[at]) for row in rest if at < len(row)} for at in range(len(cells))]
    # A record whose one number is missing still has ids of the same kinds as the others.
    if 2 * sum(
        _shape(cell) == "code" and shapes == {"code"} for cell, shapes in zip(cells, below, strict=True)
    ) > len(cells):
        return False
    words = [_shape(cell) == "word" for cell in cells]
    return {"number"} in below or (all(words) and "word" not in below[0])

"""From attributes to labelled groups."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.errors import UserError, nearest
from recreport.groups.levels import levels
from recreport.groups.pooling import Flags, Headcount, pool_cells, pool_levels
from recreport.support.arrays import distinct_values, group_rows, quotient
from recreport.support.limits import refuse_over

Attributes: TypeAlias = pa.Table | Mapping[str, pa.Array | pa.ChunkedArray | NDArray[Any]]
Count = Callable[[Codes], tuple[Codes, Headcount]]
OTHER = "other"
MOST_COMBINATIONS = 2_000
"""Of three or more attributes. Past this, checking what subtraction could reveal takes minutes."""


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    """Such as `gender`, or `gender & age`."""
    labels: list[str]
    """Such as `gender=F`, or `gender=F & age=25`."""
    codes: Codes
    """For each evaluated row, its label's index."""

    def __len__(self) -> int:
        return len(self.labels)

    def rows(self) -> dict[str, Codes]:
        """Each group's row numbers, by its label."""
        return dict(zip(self.labels, group_rows(self.codes, len(self)), strict=True))


def attribute_name(typed: str, names: Iterable[str]) -> str:
    """The attribute that `typed` means, whatever its letter case and separators."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_-]+", "", name.casefold())

    names = list(names)
    for name in sorted(names, key=lambda name: name != typed):
        if folded(name) == folded(typed):
            return name
    raise UserError(f"There is no attribute '{typed}' to group by. {nearest(typed, names)}")


def group_by(
    attributes: Attributes,
    names: Sequence[str],
    rows: Codes,
    least: int = 10,
    people: Codes | None = None,
    parts: Sequence[Flags | Codes] = (),
    bins: Mapping[str, Sequence[float]] = {},
) -> Grouping:
    """Group the evaluated `rows` of `attributes`, which may repeat, by one attribute or an intersection.

    Text is read as categories or numbers; a numeric column is always binned. Each group holds at least
    `least` people, unless it is the only one. Where the attributes are not people's (they are
    requests'), `people` gives the person for each of `rows`. Where groups will be reported within
    `parts` of the rows, such as an experiment's arms, each holds that many people in every part.
    `bins` gives the upper ends of some attributes' bins.
    """
    known = attributes.column_names if isinstance(attributes, pa.Table) else list(attributes)
    names = list(dict.fromkeys(attribute_name(name, known) for name in names))
    title = " & ".join(names)
    if not len(rows):
        return Grouping(title, [], np.zeros(0, np.intp))
    present = np.bincount(rows) > 0
    units, unit_of_row = np.flatnonzero(present), (np.cumsum(present) - 1)[rows]
    person = None
    if people is not None:
        person = np.empty(len(units), np.int64)
        person[unit_of_row] = people
    count = partial(
        _count, person, [distinct_values(inside) for part in parts if len(inside := unit_of_row[part])]
    )
    margins = [
        _by_one(name, _column(attributes[name]).take(units), bins.get(name.casefold(), ()), count, least)
        for name in names
    ]
    labels, codes = margins[0] if len(margins) == 1 else _intersect(title, margins, count, least)
    return Grouping(title, labels, codes[unit_of_row])


def coarsened(grouping: Grouping, people: Codes | None, least: int, parts: Sequence[Codes]) -> Grouping:
    """A grouping by one attribute, merged further until each group is large enough in every part."""
    values = [label.removeprefix(f"{grouping.name}=") for label in grouping.labels]
    count = partial(_count, None if people is None else people.astype(np.int64), [p for p in parts if len(p)])
    return Grouping(grouping.name, *_pooled(grouping.name, values, grouping.codes, count, least))


def pooled_around(grouping: Grouping, rows: Codes, others: Sequence[Codes]) -> Grouping:
    """The grouping with fewer groups: those that hold these `rows` join the pool.

    If that merges nothing, the group most like those rows under the `others`, which are further
    groupings' codes, joins too: a stray person is hidden by the group that they strayed from.
    """
    prefix = f"{grouping.name}="
    pooled = np.array(
        [one.startswith(prefix) and is_pool(one.removeprefix(prefix)) for one in grouping.labels]
    )
    pooled[grouping.codes[rows]] = True
    if np.count_nonzero(pooled) == 1:
        sizes = np.bincount(grouping.codes, minlength=len(grouping))
        shared = np.zeros(len(grouping))
        for codes in others:
            shared += np.bincount(grouping.codes, np.isin(codes, codes[rows]), len(grouping))
        pooled[np.lexsort((sizes, -quotient(shared, sizes, 0.0), pooled))[0]] = True
    labels = [grouping.labels[at] for at in np.flatnonzero(~pooled)]
    return Grouping(grouping.name, [*labels, prefix + OTHER], renumber(pooled)[grouping.codes])


def regrouped(grouping: Grouping, before: Grouping, after: Grouping) -> Grouping:
    """Pool a grouping as `before`, which has the same groups on other rows, was pooled into `after`."""
    if after is before:
        return grouping
    # A group with none of those rows joins the pool, which comes last.
    new_code = np.full(len(grouping), len(after) - 1)
    new_code[before.codes] = after.codes
    return Grouping(grouping.name, after.labels, new_code[grouping.codes])


def is_pool(value: str) -> bool:
    return value.casefold() == OTHER or value.endswith(f" or {OTHER}")


def _column(column: Any) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else pa.array(column)


def _by_one(
    name: str, column: pa.Array, ends: Sequence[float], count: Count, least: int
) -> tuple[list[str], Codes]:
    values, codes = levels(name, column, ends)
    used = np.bincount(codes) > 0
    values, codes = [values[level] for level in np.flatnonzero(used)], (np.cumsum(used) - 1)[codes]
    return _pooled(name, values, codes, count, least)


def _pooled(name: str, values: list[str], codes: Codes, count: Count, least: int) -> tuple[list[str], Codes]:
    sizes, headcount = count(codes)
    pooled = pool_levels(sizes, headcount, least)
    if pooled.any():
        # The pool goes unnamed where it is large, and a rare value, which may identify someone, always does.
        pooled |= np.array([is_pool(value) for value in values])
        named = [
            values[level].removesuffix(f" or {OTHER}") for level in np.flatnonzero(pooled & (sizes >= least))
        ]
        named = [value for value in named if value.casefold() != OTHER]
        pool = f"{named[0]} or {OTHER}" if len(named) == 1 else OTHER
        values = [*(values[level] for level in np.flatnonzero(~pooled)), pool]
    return [f"{name}={value}" for value in values], renumber(pooled)[codes]


def _intersect(
    title: str, margins: list[tuple[list[str], Codes]], count: Count, least: int
) -> tuple[list[str], Codes]:
    cells = _combine([codes for _, codes in margins])
    if len(margins) > 2:
        refuse_over(int(cells.max()) + 1, MOST_COMBINATIONS, f"combinations of {title}")
    member = np.empty(cells.max() + 1, np.intp)
    member[cells] = np.arange(len(cells))
    parts = [codes[member] for _, codes in margins]
    coarser = [_combine(some) for size in {1, len(parts) - 1} for some in combinations(parts, size)]
    sizes, headcount = count(cells)
    pooled = pool_cells(sizes, coarser, headcount, least)
    labels = [
        " & ".join(names[part[cell]] for (names, _), part in zip(margins, parts, strict=True))
        for cell in np.flatnonzero(~pooled)
    ]
    return labels + [f"{title}={OTHER}"] * bool(pooled.any()), renumber(pooled)[cells]


def _combine(columns: Sequence[Codes]) -> Codes:
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = np.unique(codes * (int(column.max()) + 1) + column, return_inverse=True)[1]
    return codes


def _count(person: Codes | None, parts: list[Codes], codes: Codes) -> tuple[Codes, Headcount]:
    """The people in each group, and a way to count those in several; both in the part that has fewest."""
    groups = int(codes.max()) + 1

    def within(units: Codes | slice) -> tuple[Codes, Headcount]:
        if person is None:
            sizes = np.bincount(codes[units], minlength=groups)
            return sizes, lambda chosen: int(sizes[chosen].sum())
        who, group = np.divmod(distinct_values(person[units] * groups + codes[units]), groups)
        return np.bincount(group, minlength=groups), lambda chosen: len(distinct_values(who[chosen[group]]))

    sizes, headcounts = zip(*(map(within, parts) if parts else [within(slice(None))]), strict=True)
    return np.min(sizes, axis=0), lambda chosen: min(count(chosen) for count in headcounts)


def renumber(pooled: Flags) -> Codes:
    """Kept groups in order, then the pool."""
    return np.where(pooled, np.count_nonzero(~pooled), np.cumsum(~pooled) - 1)

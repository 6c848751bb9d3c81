"""A file of (user, item) pairs: a truth, a training set, or data to split."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats, Interactions
from recreport.errors import UserError
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.ids import Ids
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import fold
from recreport.inputs.scenarios import rows_by_code, scenario_codes
from recreport.inputs.schemas import INTERACTIONS, QRELS, UNNAMED_GRADE_LIMIT
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source
from recreport.support.ragged import levels_of
from recreport.support.threads import in_threads, side_by_side


@dataclass(frozen=True)
class PairFile:
    table: Table
    user: Ids
    item: Ids

    @staticmethod
    def read(source: Source, judges: bool = True) -> "PairFile":
        table = read_interaction_table(source, judges)
        if "split" in table:
            parts = set(pc.utf8_lower(pc.unique(table.text("split"))).to_pylist())
            if "test" in parts and parts & {"train", "training"}:
                raise UserError(f"{table.label} holds both training and test rows. Save them as two files.")
        return PairFile(table, *in_threads(table.ids, ("user", "item")))

    def codes(self, user_ids: pa.Array, item_ids: pa.Array) -> list[Codes]:
        return side_by_side(lambda: self.user.among(user_ids), lambda: self.item.among(item_ids))


def _flag_columns(table: Table) -> dict[str, set[float]]:
    """The columns with no role that hold only yes and no, and which of those each holds."""
    numbers = {}
    for name in filter(table.is_numeric, table.others):
        with suppress(BadNumber):
            values = as_numbers(table.column(name))
            numbers[name] = set(np.unique(values[~np.isnan(values)]).tolist())
    return {name: values for name, values in numbers.items() if values <= {0, 1}}


def read_interaction_table(source: Source, judges: bool = True) -> Table:
    """With `judges`, its rows say what is relevant, so a column that may mark some as not is refused."""
    sheet, roles = open_with_roles(source, INTERACTIONS)
    flags: list[str] = []
    if judges and not roles.keys() & {"grade", "weight"} and "grade" not in source.columns:
        with reading(sheet.label):
            head = sheet.head()
        flags = list(_flag_columns(Table(sheet.label, head, roles, RowPlace(sheet.label)))) if head else []
    table = read_columns(sheet, roles, flags)
    for name, values in _flag_columns(table).items():
        if values == {0, 1}:
            raise UserError(
                f"{table.label} has no grade column, unless it is '{name}'. Use that with "
                f"`columns: {{grade: {name}}}`, or take all rows as relevant with `columns: {{grade: none}}`."
            )
    roles = dict(table.roles)
    if "user" not in roles:
        roles["user"] = roles.pop("request")
    unnamed = table.guessed[2:3] == ["grade"] and roles.get("grade") not in source.columns.values()
    if unnamed and "grade" in roles and table.numbers("grade").max() > UNNAMED_GRADE_LIMIT:
        roles["weight"] = roles.pop("grade")
    return replace(table, roles=roles)


def holds_topics(table: Table) -> bool:
    """Whether the table's users are a search collection's topics, and so not people."""
    named = fold(table.roles.get("user", "")).removesuffix("id") in ("q", "query", "topic")
    return named or tuple(table.guessed) == QRELS


def scenario_rows(key: str, table: Table) -> Iterator[tuple[str, Codes | slice]]:
    labels, codes = ([key], np.empty(0, int)) if key else scenario_codes(table)
    return zip(labels, rows_by_code(codes, len(labels)), strict=True)


def distinct_pairs(owner: Codes, item: Codes, grade: Floats | None) -> Interactions:
    """Sorted pairs. Of a repeated pair the highest grade counts, so that the order of rows does not."""
    item_bits = int(item.max()).bit_length()
    key = owner.astype(np.int64)
    key <<= item_bits
    key |= item
    if (key[1:] > key[:-1]).all():
        return Interactions(owner.astype(np.int32, copy=False), item, grade)
    if grade is None:
        key.sort()
    else:
        grade = _sort_with_grades(key, grade)
    if (repeated := key[1:] == key[:-1]).any():
        last = np.r_[~repeated, True]
        key, grade = key[last], None if grade is None else grade[last]
    item = key.astype(np.int32) & (2**item_bits - 1)
    key >>= item_bits
    return Interactions(key.astype(np.int32), item, grade)


def _sort_with_grades(key: Codes, grade: Floats) -> Floats:
    """Sort the keys in place, and give the grades in that order, ascending within a key."""
    levels, level = levels_of(grade)
    bits = len(levels).bit_length()
    if int(key.max()).bit_length() + bits > 63:
        order = np.lexsort((grade, key))
        key[:] = key[order]
        return grade[order]
    # With the grade packed into the key, one sort in place does it all.
    key <<= bits
    key |= level
    key.sort()
    grade = levels[key.astype(np.int32) & (2**bits - 1)]
    key >>= bits
    return grade

"""A file of (user, item) pairs: a truth, a training set, or data to split."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import PLAIN, Codes, Floats, Interactions, Scenario
from recreport.inputs.asking import ask
from recreport.inputs.describing import describe, what_counts
from recreport.inputs.formats.headerless import UNNAMED_GRADE_LIMIT
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.formats.trec import QRELS
from recreport.inputs.ids import Ids
from recreport.inputs.placeholders import refuse_placeholders, rows_without_user
from recreport.inputs.relevance import read_judged
from recreport.inputs.roles import IGNORED, fold, named_roles
from recreport.inputs.scenarios import rows_by_code, scenario_codes
from recreport.inputs.schemas import INTERACTIONS
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.inputs.words import TEST, TRAINING, VALIDATION
from recreport.study import Source
from recreport.support.ragged import levels_of
from recreport.support.threads import in_threads, side_by_side

_SHOWN_AT = r"\w*position|pos|slot|(?:shown|display|served|logged)\w*(?:pos|rank|slot)"
# The tops of the commonest and of the widest usual scale of ratings.
_STARS, _WIDEST_SCALE = 5, 100


@dataclass(frozen=True)
class PairFile:
    table: Table
    user: Ids
    item: Ids
    reading: str
    """How the file was read, in a line."""
    has_positions: bool = False
    """Whether it says where each item was shown, as a log of impressions does."""
    spare_columns: tuple[str, ...] = ()

    @staticmethod
    def read(
        source: Source, judges: bool = True, threshold: float | None = None, by_user: bool = False
    ) -> "PairFile":
        """Read a file. With `by_user`, lists are made for users, and a log's sessions do not count."""
        table, sheet = read_interaction_table(source, judges, threshold)
        if by_user and _has_mere_sessions(table, source):
            table = replace(
                table, roles={role: name for role, name in table.roles.items() if role != "request"}
            )
        if "split" in table:
            parts = {part.casefold(): part for part in pc.unique(table.text("split")).drop_null().to_pylist()}
            if parts.keys() & TEST and (others := parts.keys() & TRAINING or parts.keys() & VALIDATION):
                readings = {
                    f"Only '{part}'": {"where": {table.roles["split"]: part}} for part in parts.values()
                }
                side = "training" if others <= TRAINING else "validation"
                raise ask(f"{table.label} holds both {side} and test rows.", readings, source)
            if judges and _are_numbered_sides(table.roles["split"], set(parts)):
                column = table.roles["split"]
                readings = {
                    f"Only '{part}'": {"where": {column: part}} for part in sorted(parts, reverse=True)
                }
                cause = f"{table.label}: '{column}' seems to number the training and test rows."
                raise ask(cause, readings | {"All are test rows": {"columns": {"split": IGNORED}}}, source)
        user, item = in_threads(table.ids, ("user", "item"))
        if (nobody := rows_without_user(user)) is not None:
            table = table.rows_where(~nobody)
            user, item = in_threads(table.ids, ("user", "item"))
            sheet = replace(sheet, remarks=[*sheet.remarks, f"rows with no user left out: {nobody.sum():,}"])
        for role, ids in ("user", user), ("item", item):
            refuse_placeholders(ids, role, table.roles[role], source)
        remark = what_counts(table.roles, threshold) if judges else "every row counts as seen"
        reading = describe(source, sheet, table.roles, remark)
        spare = tuple(name for name in sheet.names if name not in table.roles.values())
        return PairFile(table, user, item, reading, _has_positions(sheet, table), spare)

    def codes(self, user_ids: pa.Array, item_ids: pa.Array) -> list[Codes]:
        return side_by_side(lambda: self.user.among(user_ids), lambda: self.item.among(item_ids))


def _are_numbered_sides(column: str, parts: set[str]) -> bool:
    """MMRec's `x_label` is 0 for training, 1 for validation and 2 for test rows."""
    return fold(column) in ("split", "datasplit", "xlabel") and len(parts) > 1 and parts <= {"0", "1", "2"}


def read_interaction_table(
    source: Source, judges: bool = True, threshold: float | None = None
) -> tuple[Table, Sheet]:
    """Interactions, and the sheet that they come from. With `judges`, they say what is relevant."""
    sheet, roles = open_with_roles(source, INTERACTIONS)
    table = read_judged(sheet, roles, source, threshold) if judges else read_columns(sheet, roles, [])
    roles = dict(table.roles)
    if "user" not in roles:
        roles["user"] = roles.pop("request")
    unnamed = table.guessed[2:3] == ["grade"] and roles.get("grade") not in source.columns.values()
    if unnamed and "grade" in roles:
        values = table.numbers("grade")
        if judges:
            _refuse_grades_or_counts(values, threshold, roles["grade"], source)
        if values.max() > UNNAMED_GRADE_LIMIT:
            roles["weight"] = roles.pop("grade")
    return replace(table, roles=roles), sheet


def _refuse_grades_or_counts(values: Floats, threshold: float | None, column: str, source: Source) -> None:
    """Ask about a column with no name that could hold grades or counts, if their gains would differ."""
    highest = values.max()
    if not _STARS < highest <= _WIDEST_SCALE:
        return
    # Small counts are mostly 1, which ratings out of ten are not.
    if highest <= UNNAMED_GRADE_LIMIT and 2 * (values == 1).sum() <= (values > 0).sum():
        return
    relevant = values[values > 0 if threshold is None else values >= threshold]
    if (relevant != highest).any():
        position = int(column) if column.isdecimal() else column
        raise ask(
            f"{source.label} has no header, and its third column, which reaches {highest:g}, could hold "
            "grades or counts. A grade is also the gain in nDCG, and a count is not.",
            {
                "They are grades, such as ratings": {"columns": {"grade": position}},
                "They are counts, such as plays": {"columns": {"weight": position}},
            },
            source,
        )


def _has_mere_sessions(table: Table, source: Source) -> bool:
    """Whether users have several requests only because a column of sessions was recognised."""
    if fold(table.roles.get("request", "")) not in ("session", "sessionid"):
        return False
    is_named = "request" in named_roles(source.columns, INTERACTIONS, table.label)
    return not is_named and varies_within(table.ids("user").recode(), table.ids("request").recode())


def names_topics(column: str) -> bool:
    """Whether this is a name for a column of search topics."""
    return fold(column).removesuffix("id") in ("q", "query", "topic")


def holds_topics(table: Table) -> bool:
    """Whether the table's users are a search collection's topics, and so not people."""
    return names_topics(table.roles.get("user", "")) or tuple(table.guessed) == QRELS


def scenario_rows(key: Scenario, table: Table) -> Iterator[tuple[Scenario, Codes | slice]]:
    """Each scenario's rows. A file given for one scenario is all its own; otherwise its columns say."""
    scenarios, codes = scenario_codes(table) if key == PLAIN else ([key], np.empty(0, int))
    return zip(scenarios, rows_by_code(codes, len(scenarios)), strict=True)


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


def _has_positions(sheet: Sheet, table: Table) -> bool:
    """A column called `rank` beside graded judgments may be the judges' own order, so it needs a click."""
    names = {fold(name) for name in sheet.names if name not in table.roles.values()}
    is_responses = any(word in fold(name) for name in sheet.names for word in ("click", "impression"))
    return any(re.fullmatch(_SHOWN_AT, name) or (is_responses and name.endswith("rank")) for name in names)

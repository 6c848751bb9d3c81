"""Which column of held-out interactions says what is relevant. Where several could, the user is asked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.bots import refuse_bots
from recreport.inputs.events import EVENT_COLUMN, MOST_EVENTS, refuse_mixed_rows
from recreport.inputs.filters import FILLED
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import GRADE, IGNORED, SCORE, WEIGHT, Role, fold, listed, named_roles
from recreport.inputs.schemas import INTERACTIONS
from recreport.inputs.spare import (
    holds_times,
    is_attribute,
    is_bookkeeping,
    is_surely_attribute,
    may_be_numbers,
    spare_head,
    varying_numbers,
)
from recreport.inputs.table import Table, read_columns
from recreport.inputs.vocabulary import names_outcome, names_price
from recreport.study import Source

_LABEL_ROLES = (GRADE, WEIGHT)
# Numbers with no more values than this may be codes for kinds of event.
_MOST_CODES = 4

Readings = dict[str, dict[str, Any]]


def read_judged(sheet: Sheet, roles: dict[str, str], source: Source, threshold: float | None) -> Table:
    """Read interactions, with at most one of the roles `grade` and `weight`: that which says what counts.

    A column that the study names or the format fixes is taken as it is. Otherwise every column that could
    say so is read in full, and they must agree.
    """
    named = named_roles(source.columns, INTERACTIONS, sheet.label)
    keys = {role: name for role, name in roles.items() if role not in ("grade", "weight")}
    labels = [role for role in _LABEL_ROLES if role.name in roles]
    settled = [role for role in labels if role.name in named]
    settled += [role for role in labels if sheet.guessed or role.name in sheet.roles]
    if settled:
        return read_columns(sheet, keys | {settled[0].name: roles[settled[0].name]}, [])
    known = {
        name: role
        for role in _LABEL_ROLES
        for name in sheet.names
        if role.name not in named and role.has_name(name) and name not in keys.values()
    }
    spare: list[str] = []
    numeric: list[str] = []
    lettered: list[str] = []
    # `grade: none` says that no unknown column matters.
    if not sheet.guessed and "grade" not in named and (head := spare_head(sheet, keys)) is not None:
        worded = [name for name in head.others if not may_be_numbers(head, name)]
        few = [name for name in head.others if len(pc.unique(head.text(name))) <= MOST_EVENTS]
        # A label of a few words, such as `feedback` with "like" and "skip", holds events.
        lettered = [name for name in known if name in worded and _as_flags(head, name) is not None]
        known = {n: role for n, role in known.items() if n in lettered or not (n in worded and n in few)}
        settled_names = {fold(name) for name in (*known, *source.where)}
        spare = [name for name in head.others if fold(name) not in settled_names]
        # Beside a label, free text such as a review is not worth reading.
        spare = [n for n in spare if not known or n in few or n not in worded or holds_times(head, n)]
        numeric = [
            name
            for name in spare
            if not (name in worded or _has_known_use(name))
            and (not is_bookkeeping(name) or names_price(name))
            and not (name in few and EVENT_COLUMN.has_name(name))
        ]
    table = read_columns(sheet, keys, [*known, *spare])
    # Here `is_test` is a side of the split.
    refuse_bots(table, source, ["is_test"])
    for name in lettered:
        if (flags := _as_flags(table, name)) is not None:
            table = table.with_column(name, flags)
    if not (known or sheet.guessed or named.keys() & {"grade", "timestamp"}) and _times_are_durations(table):
        numeric.append(keys["timestamp"])

    label, relevant = _agreed_label(table, known, numeric, source, threshold)
    chosen = {known[label].name: label} if label else {}
    if label and known[label] is WEIGHT and not SCORE.has_name(label):
        _refuse_returns(table, label, source)
    leaves_rows_out = relevant is not None and not relevant.all()
    if spare and (relevant is None or relevant.any()):
        counted = table if relevant is None else table.rows_where(relevant)
        # A threshold cuts a scale of ratings, which says nothing of what else happened in a row.
        by_shape = not leaves_rows_out or threshold is not None
        for name in spare:
            if not (_has_known_use(name) and table.is_numeric(name)):
                refuse_mixed_rows(counted, name, source, chosen, by_shape)
    used = dict.fromkeys((keys | chosen).values())
    return replace(table, data=table.data.select(list(used)), roles=keys | chosen)


def _refuse_returns(table: Table, name: str, source: Source) -> None:
    """Ask if negative counts undo positive ones. Of a repeated pair, only the highest would count."""
    counts = np.nan_to_num(table.numbers(name, blanks=True))
    if not ((counts < 0).any() and "user" in table and "item" in table):
        return
    user, item = (table.ids(role).recode().astype(np.int64) for role in ("user", "item"))
    pair = np.unique(user << 32 | item, return_inverse=True)[1]
    if undone := np.count_nonzero((np.bincount(pair, counts) <= 0) & (np.bincount(pair, counts > 0) > 0)):
        raise ask(
            f"In {table.label}, a negative '{name}' takes back {undone:,} of the pairs, as a return does. "
            "To leave them out, export each user's sum for each item.",
            {"They are still relevant": {"columns": {"weight": name}}},
            source,
        )


def _as_flags(table: Table, name: str) -> pa.Array | None:
    """A label as 1 and 0, if it holds only PostgreSQL's `t` and `f`, or only `Y` and `N`."""
    letters = pc.utf8_lower(table.text(name))
    for yes, no in ("tf", "yn"):
        if set(pc.unique(letters).drop_null().to_pylist()) <= {yes, no}:
            return pc.equal(letters, yes).cast(pa.int8())
    return None


def _times_are_durations(table: Table) -> bool:
    """Whether a column called `time` is 0 far too often for moments, or for a count of each user's steps."""
    if fold(name := table.roles.get("timestamp", "")) != "time" or not table.is_numeric(name):
        return False
    times = varying_numbers(table, [name]).get(name)
    if times is None or not (times == 0).any():
        return False
    commonest_other = np.unique(times[times > 0], return_counts=True)[1].max(initial=0)
    return bool((times == 0).sum() > 1.5 * commonest_other)


def _has_known_use(name: str) -> bool:
    """Whether a column is a model's score, or a weight that the study has set aside."""
    return SCORE.has_name(name) or WEIGHT.has_name(name)


def _agreed_label(
    table: Table, known: dict[str, Role], unknown: Sequence[str], source: Source, threshold: float | None
) -> tuple[str | None, NDArray[np.bool_] | None]:
    """The column that says what is relevant, if any, and the rows that it marks."""
    if not known and not unknown:
        return None, None
    values = {name: table.numbers(name, blanks=True) for name in known}
    for name in [name for name in known if SCORE.has_name(name) and known[name] is WEIGHT]:
        # Beside a label, `score` is what a model predicted.
        if len(values) > 1 and (GRADE in known.values() or (values[name] % 1 > 0).any()):
            del values[name]
    # Beside a known label that leaves some rows out, only another yes or no is a rival.
    is_telling = any(not (SCORE.has_name(name) or (column > 0).all()) for name, column in values.items())
    has_grade = GRADE in known.values()
    for name, column in varying_numbers(table, unknown).items():
        owners = (table.ids(role).recode() for role in ("user", "item") if role in table)
        if names_price(name) and not (column == 0).any():
            continue
        if has_grade:
            # Flags of the item or the user, such as genres, are often joined to ratings.
            is_rival = _is_yes_or_no(column) and not any(is_attribute(owner, column) for owner in owners)
        else:
            is_rival = (not is_telling or _is_yes_or_no(column)) and (
                names_outcome(name) or not any(is_surely_attribute(owner, column) for owner in owners)
            )
        if is_rival:
            values[name] = column
    if not values:
        return None, None
    marks = {
        name: column > 0 if threshold is None or (has_grade and name not in known) else column >= threshold
        for name, column in values.items()
    }
    # A reading by which nothing is relevant is none.
    names = [name for name in values if marks[name].any()] or list(values)
    first = names[0]
    if first not in known:
        raise _which_label(table, {name: values[name] for name in names}, known, source)

    def changes_numbers(name: str) -> bool:
        if known.get(name) is GRADE:
            return not np.array_equal(values[name], values[first], equal_nan=True)
        if known[first] is GRADE and (values[name] > 0).all():
            return False  # It is a count or a sampling weight, which leaves no row out.
        if name not in known and not is_telling and not has_grade:
            return True  # As a grade it would at least change the gains.
        return not np.array_equal(marks[name], marks[first])

    if rivals := [name for name in names[1:] if changes_numbers(name)]:
        raise _which_label(table, {name: values[name] for name in (first, *rivals)}, known, source)
    return first, marks[first]


def _is_yes_or_no(values: Floats) -> bool:
    return bool(np.isin(values[~np.isnan(values)], (-1, 0, 1)).all())


def _are_date_keys(table: Table, name: str) -> bool:
    """Whether a column's numbers are days, weeks or months, such as 20261101 or 202652."""
    return bool(pc.all(pc.match_substring_regex(table.text(name), r"^20\d\d[0-5]\d([0-3]\d)?$")).as_py())


def _are_years(table: Table, name: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(table.text(name), r"^20\d\d$")).as_py())


def _which_label(
    table: Table, columns: dict[str, Floats], known: dict[str, Role], source: Source
) -> UserError:
    readings: Readings = {}
    likely = [
        name
        for name, values in columns.items()
        if name in known or names_outcome(name) or not (values > 0).all()
    ]
    for name in list(dict.fromkeys([*likely, *columns]))[:MOST_CHOICES]:
        values = columns[name]
        if name not in known and "period" not in table and _are_date_keys(table, name):
            readings[f"'{name}' is the period, here and in the lists"] = {"columns": {"period": name}}
            continue
        filled = {"where": {name: FILLED}} if np.isnan(values).any() else {}
        readings[f"By '{name}'"] = {"columns": {known.get(name, GRADE).name: name}, **filled}
        if name in known:
            continue
        if not _is_yes_or_no(values) and (values <= 0).any():
            readings[f"By '{name}', all with the same gain"] = {"columns": {"weight": name}, **filled}
        # The numbers may be codes, or a flag such as `skipped`, where 0 is the good outcome.
        codes = pc.unique(table.text(name)).drop_null()
        if len(codes) <= _MOST_CODES and (not known or _is_yes_or_no(values)):
            for code in ["0"] if set(codes.to_pylist()) == {"0", "1"} else codes.sort().to_pylist():
                readings[f"Only where '{name}' is {code}"] = {"where": {name: code}}
    years = [name for name in columns if "period" not in table and _are_years(table, name)]
    advice = "".join(
        f" If '{name}' is part of the period, join the parts in one 'period' column, as in '2026-01', "
        "here and in the lists."
        for name in years[:1]
    )
    unfilled = dict.fromkeys(["grade", *(role.name for role in known.values())], IGNORED)
    every_row: Readings = {"Every row is relevant": {"columns": unfilled}}
    return ask(
        f"{table.label}: {listed(columns)} could say what is relevant. A `grade` is also the gain and a "
        f"`weight` is not; either is relevant above 0, or from `threshold` up.{advice}",
        readings | every_row if likely else every_row | readings,
        source,
    )

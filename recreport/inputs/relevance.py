"""Which column of held-out interactions says what is relevant. Where several could, the user is asked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import GRADE, IGNORED, SCORE, WEIGHT, Role, fold, listed, named_roles
from recreport.inputs.schemas import INTERACTIONS
from recreport.inputs.spare import may_be_numbers, spare_head, varying_numbers
from recreport.inputs.table import Table, read_columns
from recreport.study import Source

_LABEL_ROLES = (GRADE, WEIGHT)
_EVENT_COLUMN = Role(
    "event",
    ("action", "behavior", "behaviour", "interaction", "activity", "feedback", "reaction", "outcome"),
    ("event_type", "event_name", "action_type", "behavior_type", "behaviour_type", "interaction_type"),
)
_EVENT_VALUES = (
    r"^(impression|shown|view|page.?view|pv|click|(add.?to.?)?cart|purchase|buy|bought|order|transaction"
    r"|like|dislike|skip|play|watch|positive|negative|relevant|irrelevant|y|t)(s|d|ed|ped)?$"
)
# A text column with more values than this in its first rows names things, and not kinds of event.
_MOST_EVENTS = 20
_MOST_CHOICES = 6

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
    numeric: list[str] = []
    events: list[str] = []
    # `grade: none` says that no unknown column matters.
    if not sheet.guessed and "grade" not in named and (head := spare_head(sheet, keys)) is not None:
        worded = [name for name in head.others if not may_be_numbers(head, name)]
        few = [name for name in head.others if len(pc.unique(head.text(name))) <= _MOST_EVENTS]
        # A weight of a few words, such as `feedback` with "like" and "skip", holds events.
        known = {n: role for n, role in known.items() if role is GRADE or not (n in worded and n in few)}
        settled_names = {fold(name) for name in (*known, *source.where)}
        spare = [name for name in head.others if fold(name) not in settled_names]
        events = [name for name in spare if name in few and (name in worded or _EVENT_COLUMN.has_name(name))]
        if GRADE not in known.values():
            numeric = [name for name in spare if name not in worded + events and not _has_known_use(name)]
    table = read_columns(sheet, keys, [*known, *numeric, *events])

    label, relevant = _agreed_label(table, known, numeric, source, threshold)
    chosen = {known[label].name: label} if label else {}
    for name in events:
        _refuse_mixed_events(table, name, relevant, source, chosen)
    return replace(table, roles=keys | chosen)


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
    for name, column in varying_numbers(table, unknown).items():
        if not is_telling or _is_yes_or_no(column):
            values[name] = column
    if not values:
        return None, None
    marks = {
        name: column > 0 if threshold is None else column >= threshold for name, column in values.items()
    }
    # A reading by which nothing is relevant is none.
    names = [name for name in values if marks[name].any()] or list(values)
    first = names[0]
    if first not in known:
        raise _which_label(table, names, known, source)

    def changes_numbers(name: str) -> bool:
        if known.get(name) is GRADE:
            return not np.array_equal(values[name], values[first], equal_nan=True)
        if known[first] is GRADE and (values[name] > 0).all():
            return False  # It is a count or a sampling weight, which leaves no row out.
        if name not in known and not is_telling:
            return True  # As a grade it would at least change the gains.
        return not np.array_equal(marks[name], marks[first])

    if rivals := [name for name in names[1:] if changes_numbers(name)]:
        raise _which_label(table, [first, *rivals], known, source)
    return first, marks[first]


def _is_yes_or_no(values: Floats) -> bool:
    return bool(np.isin(values[~np.isnan(values)], (-1, 0, 1)).all())


def _which_label(table: Table, names: Sequence[str], known: dict[str, Role], source: Source) -> UserError:
    readings: Readings = {
        f"By '{name}'": {"columns": {known.get(name, GRADE).name: name}} for name in names[:_MOST_CHOICES]
    }
    unfilled = dict.fromkeys(["grade", *(role.name for role in known.values())], IGNORED)
    readings["Every row is relevant"] = {"columns": unfilled}
    return ask(
        f"{table.label}: {listed(names)} could say what is relevant. A `grade` is also the gain and a "
        "`weight` is not; either is relevant above 0, or from `threshold` up.",
        readings,
        source,
    )


def _refuse_mixed_events(
    table: Table, name: str, relevant: NDArray[np.bool_] | None, source: Source, label: dict[str, str]
) -> None:
    """Ask which events count, if the rows that would be relevant are of several kinds."""
    cells = table.text(name) if relevant is None else table.text(name).filter(relevant)
    spellings = pc.unique(cells).drop_null().sort()
    kinds = {kind.casefold(): kind for kind in spellings.to_pylist()}
    if len(kinds) + bool(cells.null_count) < 2:
        return
    has_event = pc.any(pc.match_substring_regex(spellings, _EVENT_VALUES, ignore_case=True)).as_py()
    # Single letters are a yes and a no only as a pair, since they may also be sizes or codes.
    is_lettered = all(len(kind) == 1 for kind in kinds) and not (kinds.keys() <= {"y", "n", "t", "f"})
    is_named_so = _EVENT_COLUMN.has_name(name) or WEIGHT.has_name(name)
    if not (is_named_so or (has_event and not is_lettered and len(kinds) <= _MOST_EVENTS)):
        return
    readings: Readings = {
        f"Only '{kind}'": {"where": {name: kind}} for kind in list(kinds.values())[:_MOST_CHOICES]
    }
    unfilled = dict.fromkeys(["grade", "weight"] if WEIGHT.has_name(name) else ["grade"], IGNORED)
    readings["Every event"] = {"columns": label or unfilled}
    raise ask(
        f"{table.label}: '{name}' holds several kinds of event ({listed(kinds.values())}), and not all "
        "may be relevant. `where` also takes a list, as in [cart, purchase].",
        readings,
        source,
    )

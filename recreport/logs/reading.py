"""Read an impression log, and refuse one that could only give wrong numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.directions import known_direction
from recreport.inputs import roles
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.bots import marking_columns, refuse_bots
from recreport.inputs.describing import describe, is_index
from recreport.inputs.events import EVENT_COLUMN
from recreport.inputs.formats.opening import open_sheet, reading
from recreport.inputs.formats.sheet import PieceInMemory, Sheet
from recreport.inputs.ids import holds_text, is_list, sorted_ids
from recreport.inputs.money import local_amounts, names_currency, refuse_currencies
from recreport.inputs.period_columns import possible_periods, refuse_pooled_periods
from recreport.inputs.placeholders import refuse_placeholders
from recreport.inputs.recurring import may_hold_users
from recreport.inputs.roles import Role, Schema, column_called, fold
from recreport.inputs.sampling import refuse_uneven_sampling, sampling_columns
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.logs.copies import without_copies
from recreport.logs.grouping import Order, group_requests, refuse_several_rankers, refuse_unnamed_users
from recreport.logs.impressions import Impressions
from recreport.logs.late_responses import refuse_silent_days
from recreport.logs.leaks import dating_columns, refuse_training_on_the_log
from recreport.logs.outcomes import (
    is_time_of_response,
    read_outcome,
    refuse_responses_only,
    refuse_unweighable,
    with_times_as_responses,
)
from recreport.logs.propensities import PROPENSITY_ROLES, chances, meaning_of_propensity
from recreport.logs.settings import LogStudy
from recreport.study import Source
from recreport.study.policy import Policy
from recreport.support import limits
from recreport.support.tasks import workers

POSITION = Role(
    "position", ("rank",), ("pos", "slot", "display_position", "item_position", "item_list_index")
)
RANDOMISED = Role("randomised", ("randomized", "is_randomised", "is_randomized", "shuffled", "is_shuffled"))
LOG = Schema(
    [roles.ITEM, POSITION],
    [roles.USER, roles.REQUEST, roles.PERIOD, RANDOMISED, *PROPENSITY_ROLES],
    by_request=True,
)
_RANKER = replace(roles.SYSTEM, fallbacks=(*roles.SYSTEM.fallbacks, "ranker", "policy"))
_CHOSEN_ITEMS = re.compile("(clicked|purchased|selected)(item|product|id)(id)?s?")
_SLOT_WORD = re.compile(r"(slot|pos|position|rank)[-_ ]?(?=\d+$)", re.IGNORECASE)
_ONE_ROW = "export one row for each item shown, with a column such as `click` that is 1 or 0"


class _NamedColumns(NamedTuple):
    """The file's column for each name that the study uses."""

    outcomes: list[str]
    numbers: dict[str, str]
    probabilities: list[str]
    attributes: list[str]


def read_log(study: LogStudy) -> Impressions:
    """Return the study's log with the columns that the study uses."""
    source = study.log
    assert source is not None
    try:
        sheet, columns_by_role = open_with_roles(source, LOG)
    except UserError:
        _refuse_slates(open_sheet(source, LOG), source)
        raise
    named = _named_columns(study, sheet.names, columns_by_role, sheet.label)
    wanted = [*named.outcomes, *named.numbers.values(), *named.attributes]
    settled = set(map(fold, [*wanted, *source.where, *columns_by_role.values()]))
    rankers = [name for name in sheet.names if _RANKER.has_name(name) and fold(name) not in settled]
    keys = [name for name in sheet.names if may_hold_users(name) and fold(name) not in settled]
    owners = [] if "user" in columns_by_role else keys
    dating = dating_columns(sheet.names, source)
    checked = [*marking_columns(sheet.names), *sampling_columns(sheet.names), *rankers, *owners, *dating]
    may_pool = study.judges_latest_period and study.weighs_a_log and "period" not in columns_by_role
    periods = (
        possible_periods((name for name in sheet.names if name not in wanted), source) if may_pool else []
    )
    times = [name for name in sheet.names if roles.TIMESTAMP.has_name(name) and fold(name) not in settled][:1]
    others = list(dict.fromkeys([*wanted, *checked, *periods, *times]))
    if local_amounts(named.outcomes):
        others += [name for name in sheet.names if names_currency(name) and name not in others]
    if study.scheduler and sheet.on_disk and source.path and source.path.is_dir():
        sheet = _read_on_cluster(sheet, [*others, *columns_by_role.values()], study.scheduler)
    table = read_columns(sheet, columns_by_role, others)
    timed = [name for name in named.outcomes if is_time_of_response(table, name)]
    table = with_times_as_responses(table, timed)
    refuse_currencies(table, named.outcomes)
    refuse_bots(table, source, wanted)
    refuse_uneven_sampling(table, source)
    refuse_training_on_the_log(table, dating, source)
    refuse_pooled_periods(table, periods, source)
    if "user" in table:
        refuse_placeholders(table.ids("user"), "user", table.roles["user"], source)
    table = _with_slots_numbered(table)
    try:
        position, top = _positions(table)
    except UserError:
        # A subtotal has no position, and its label says more than the blank does.
        if "item" in table:
            refuse_placeholders(table.ids("item"), "item", table.roles["item"], source)
        raise
    remarks = [f"the top position is {top}", *(f"a time in {name} counts as 1" for name in timed)]
    try:
        requests, order = group_requests(table, position, named.attributes)
    except UserError:
        # Copies always share a slot, so a sound log is spared the search for them.
        written, table = len(table), without_copies(table, named.outcomes)
        if len(table) == written:
            raise
        remarks.append(f"copies left out: {written - len(table):,}")
        position, _ = _positions(table)
        requests, order = group_requests(table, position, named.attributes)
    position = position[order]
    for name in rankers:
        refuse_several_rankers(table, name, requests, order, source)
    refuse_unnamed_users(table, owners, requests, order, source)
    for name in named.probabilities:
        chances(table, name, may_be_zero=True)

    propensities = {}
    if source.examination:
        _check_depth(table, source.examination, position, order)
        remarks.append("corrected by the study's examination")
    elif role := next((role.name for role in PROPENSITY_ROLES if role.name in table), None):
        values = chances(table, role)[order]
        meaning = meaning_of_propensity(study, table, role, values, position, requests)
        propensities[meaning] = values
        remarks.append(f"{table.roles[role]} is the chance of {meaning}")
    elif source.propensity:
        raise UserError(
            f"{table.label} has no propensity column. Name it with `columns: {{propensity: NAME}}`."
        )
    is_randomised = np.ones(len(table), bool) if source.randomised else None
    if "randomised" in table:
        is_randomised = table.stored_numbers("randomised")[order] != 0

    items = table.ids("item")
    item_ids = sorted_ids([items.distinct])
    outcomes = {name: read_outcome(table, name, study)[order] for name in named.outcomes}
    refuse_responses_only(table, outcomes)
    refuse_silent_days(table, times, named.outcomes[0], outcomes[named.outcomes[0]], requests, order)
    if "placement" not in propensities:
        for name, outcome in outcomes.items():
            refuse_unweighable(table, name, outcome, requests)
    used = {"outcome": named.outcomes, "read": list(named.numbers.values()), "attribute": named.attributes}
    remarks += [f"{what}: {', '.join(names)}" for what, names in used.items() if names]
    return Impressions(
        table.label,
        requests,
        items.among(item_ids)[order],
        item_ids,
        position,
        outcomes,
        {typed: _filled_numbers(table, name)[order] for typed, name in named.numbers.items()},
        propensities.get("placement"),
        propensities.get("examination"),
        is_randomised,
        describe(source, sheet, table.roles, *remarks, rest=""),
    )


def _filled_numbers(table: Table, name: str) -> np.ndarray:
    values = table.stored_numbers(name, blanks=True)
    if values.dtype.kind == "f" and (is_blank := np.isnan(values)).any():
        problem = (
            "the value is blank or NaN. Compute it for every item shown, since dropping or filling in "
            "the blanks can favour a system"
        )
        table.fail(int(is_blank.argmax()), name, problem)
    return values


def _refuse_slates(sheet: Sheet, source: Source) -> None:
    """Where a request's items are printed in one cell, no choice of a position column would help."""
    items = list(filter(roles.ITEM.has_name, sheet.names))
    chosen = [name for name in sheet.names if _CHOSEN_ITEMS.fullmatch(fold(name))]
    if chosen and not source.columns and not any(map(POSITION.has_name, sheet.names)):
        raise UserError(
            f"{sheet.label} has no positions, and '{chosen[0]}' names items in place of an outcome for each. "
            "Export a row for each item shown, with its position and a 1 or 0, as SQL's UNNEST does."
        )
    named = {fold(role): name for role, name in source.columns.items()}
    slates = [
        name
        for name in ([named["item"]] if "item" in named else items)
        if name in sheet.types and is_list(sheet.types[name])
    ]
    if slates and not ("position" in named or any(map(POSITION.has_name, sheet.names))):
        raise UserError(
            f"In {sheet.label}, '{slates[0]}' holds lists, but no column is named as their positions. Add a "
            "list `position`, and give each outcome as a list with a 1 or 0 for every item shown."
        )
    if (
        len(items) != 1
        or source.columns
        or any(map(POSITION.has_name, sheet.names))
        or not (head := sheet.head())
    ):
        return
    if (
        holds_text((cells := head[items[0]]).type)
        and pc.all(pc.match_substring_regex(cells.cast("string"), r"^\s*[\[{]")).as_py()
    ):
        raise UserError(
            f"In {sheet.label}, '{items[0]}' holds lists written as text. Export a row for each item shown, "
            "with its position and a 1 or 0 for each outcome, as SQL's UNNEST does."
        )


def _read_on_cluster(sheet: Sheet, columns: list[str], scheduler: str) -> Sheet:
    """The sheet with these columns in memory, each of its pieces having been read by a worker.

    The rows come back, since a request may span partitions and examination is fitted to the whole log.
    """
    pieces, names = list(sheet.pieces()), list(dict.fromkeys(columns))
    with workers(scheduler) as pool, reading(sheet.label):
        tables = dict(pool.run((at, partial(piece.read, names)) for at, piece in enumerate(pieces)))
    in_order = [PieceInMemory(tables[at], piece.place) for at, piece in enumerate(pieces)]
    return replace(sheet, pieces=lambda: in_order)


def _named_columns(study: LogStudy, names: Sequence[str], taken: dict[str, str], label: str) -> _NamedColumns:
    assert study.log is not None
    systems = study.systems.values() if isinstance(study.systems, dict) else ()
    policies = [system for system in systems if isinstance(system, Policy)]
    typed = [*study.log.predicted.values()]
    for policy in policies:
        typed += filter(None, (policy.score, policy.rank, policy.probability, *policy.predicted.values()))
    numbers = {name: column_called(name, names, label) for name in typed}
    events = [name for name in names if EVENT_COLUMN.has_name(name) and name not in taken.values()]
    try:
        outcomes = list(dict.fromkeys(column_called(name, names, label) for name in study.outcomes))
    except UserError as error:
        if not events:
            raise
        raise UserError(f"{error} If '{events[0]}' says what happened in each row, {_ONE_ROW}.") from None
    if not outcomes:
        free = [one for one in names if one not in (*taken.values(), *numbers.values()) and not is_index(one)]
        outcomes = [name for name in free if known_direction(name) and fold(name) != "relevance"]
        # Beside `click`, `clicked_at` only says when.
        outcomes = [name for name in outcomes if not fold(name).endswith("edat")] or outcomes
        if not outcomes and events:
            raise UserError(
                f"{label} has no outcome, and '{events[0]}' may say what happened in each row. "
                f"{_ONE_ROW.capitalize()}, or name `outcomes`."
            )
        if not outcomes and (chosen := [name for name in free if _CHOSEN_ITEMS.fullmatch(fold(name))]):
            raise UserError(
                f"{label} has no outcome, and '{chosen[0]}' seems to name items. "
                f"{_ONE_ROW.capitalize()}, or name `outcomes`."
            )
        if len(outcomes) != 1:
            untimed = [name for name in free if not roles.TIMESTAMP.has_name(name)]
            choices = {
                f"'{name}' decides": {"outcomes": [name]}
                for name in (outcomes or untimed or free)[:MOST_CHOICES]
            }
            raise ask(f"{label} does not say which column is the primary outcome.", choices)
    grouped_by = [
        *(name for group in study.user_groups for name in group if study.users is None),
        *(name for group in study.request_groups for name in group if study.requests is None),
    ]
    attributes = [column_called(name, names, label) for name in grouped_by if study.weighs_a_log]
    probabilities = [numbers[policy.probability] for policy in policies if policy.probability]
    return _NamedColumns(outcomes, numbers, probabilities, list(dict.fromkeys(attributes)))


def _with_slots_numbered(table: Table) -> Table:
    """Positions written as `slot_1` or `Position 1` are their numbers."""
    if not table.has_text("position"):
        return table
    first = table.column("position")[:1].to_pylist()
    if first and re.match(r"\s*[\[{].*,", first[0] or ""):
        table.fail(0, "position", f"this is a list written as text. {_ONE_ROW.capitalize()}")
    if not (first and (word := _SLOT_WORD.match(first[0] or ""))):
        return table
    cells = pc.replace_substring_regex(table.text("position"), f"^{word[0]}", "")
    return table.with_column(table.roles["position"], cells)


def _positions(table: Table) -> tuple[Codes, int]:
    """Each row's position from 0, and what the file calls the top one."""
    written = table.stored_numbers("position")
    is_bad = (written < 0) | (written > limits.LIST_LENGTH)
    if written.dtype.kind == "f":
        is_bad |= written % 1 != 0
    if is_bad.any():
        row = int(is_bad.argmax())
        problem = (
            f"a position is a whole number from 0 to {limits.LIST_LENGTH:,}, and this is {written[row]:g}"
        )
        table.fail(row, "position", problem)
    top = min(int(written.min()), 1)
    return (written - top).astype(np.min_scalar_type(-int(written.max()) - 1)), top


def _check_depth(table: Table, examination: list[float], position: Codes, order: Order) -> None:
    if (is_beyond := position >= len(examination)).any():
        row = int(np.arange(len(table))[order][is_beyond].min())
        problem = f"'examination' has values for only {len(examination)} positions"
        # Few requests reach the top position if only some clients count from 0.
        if position.max() == len(examination) and np.sum(position == 0) < np.sum(position == 1):
            problem += ". Some requests seem to count positions from 0 and others from 1, so count them alike"
        table.fail(row, "position", problem)

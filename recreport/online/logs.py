"""An online experiment's rows, whether each is a user or an impression."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.baselines import CONTROLS
from recreport.inputs import roles
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.asking import ask
from recreport.inputs.assignment import planned_arms
from recreport.inputs.attributes import read_attributes
from recreport.inputs.bots import refuse_marked_users
from recreport.inputs.cells import id_cells
from recreport.inputs.controls import flagged_control
from recreport.inputs.describing import describe, some_of
from recreport.inputs.ids import Ids, sorted_ids
from recreport.inputs.placeholders import refuse_placeholders
from recreport.inputs.recurring import refuse_without_users
from recreport.inputs.roles import Role, Schema, column_called, fold
from recreport.inputs.schemas import USERS
from recreport.inputs.table import Table, join, open_with_roles, read_columns
from recreport.online.arm_column import (
    ARM,
    arm_labels,
    check_arms,
    control_by_heading,
    refuse_arms_apart,
    refuse_blank_arms,
    with_arms_spelt_alike,
)
from recreport.online.columns import USUAL_OUTCOMES, by_outcome, heading_of, read_outcomes
from recreport.online.conversions import refuse_buyers_alone, with_click_events, with_timed_conversion
from recreport.online.covariates import Covariate, read_covariate
from recreport.online.duplicates import without_duplicates
from recreport.online.exposures import (
    impression_rows,
    refuse_arms_as_served,
    refuse_clicks_apart,
    with_absent_users,
)
from recreport.online.headings import (
    with_evident_arm,
    with_evident_impressions,
    with_sums_as_roles,
    with_whole_counts,
)
from recreport.online.melted import unmelted
from recreport.online.row_limits import refuse_top_rows
from recreport.online.rows import refuse_mixed_rows, refuse_totals
from recreport.online.settings import Online
from recreport.online.snapshots import refuse_arms_totals, refuse_running_totals, refuse_subtotals
from recreport.online.times import (
    DAY,
    days_of_rows,
    entry_times,
    moments,
    refuse_rows_before_entry,
    refuse_sales_before_entry,
)
from recreport.stats.sequential import always_valid_p
from recreport.study import Source

USER = replace(roles.USER, fallbacks=(*roles.USER.fallbacks, "anonymous_id", "distinct_id", "context_key"))
_IMPRESSIONS = Role("impressions", (), ("views", "impr"))
_SUMMED = (*USUAL_OUTCOMES, _IMPRESSIONS)
LOG = Schema(optional=[ARM, USER, *_SUMMED, roles.TIMESTAMP])
_BEFORE_AND_AFTER = ({"before", "after"}, {"pre", "post"})


@dataclass(frozen=True)
class Log:
    """The arrays have an entry for each row of the log that is in a planned arm."""

    arms: list[str]
    arm: Codes
    outcomes: dict[str, Floats]
    """The usual ones by their role, and others by their heading. The first is the primary one."""
    directions: dict[str, bool]
    """Whether higher is better, for the outcomes of which the settings say so."""
    user: Codes | None
    impressions: Floats | None
    """How many impressions each row stands for, where it is not one."""
    over_time: bool
    """Whether the arms are periods, and not a random split."""
    day: Codes | None
    """Calendar days since the first; only where the arms are periods."""
    attributes: dict[str, pa.Array]
    audit: Counter[str]
    readings: list[str]
    """A line for each file that says how it was read."""
    denominators: dict[str, Floats] = field(default_factory=dict)
    """For each outcome that the settings define as a ratio."""
    covariates: dict[str, Covariate] = field(default_factory=dict)
    caps: dict[str, float | str] = field(default_factory=dict)
    planned_users: int = 0
    """Set where the test is sequential."""
    summed: Collection[str] = ()
    """The outcomes under `totals`."""
    entered: Floats | None = None
    """A time whose least, for each user, is when they entered a random split."""
    control: str | None = None
    """The arm that is true in a column such as `is_control`."""
    spare: pa.Table | None = None
    """The columns that have no role and are no outcome."""
    day_of_row: Floats | None = None
    """When each row of a random split happened, in whole days."""
    shrinkage: dict[str, Floats] = field(default_factory=dict)
    """For each capped outcome, the share of each row's value that counts. `with_caps` fills it in."""
    user_ids: pa.Array | None = None
    """The id that each code in `user` stands for."""

    def over_looks(self, p: float, users: int) -> float:
        """Return a check's p-value, allowing for repeated looks if the experiment is sequential."""
        return always_valid_p(p, users, self.planned_users) if self.planned_users else p

    @property
    def spare_columns(self) -> dict[str, pa.ChunkedArray]:
        return dict(zip(self.spare.column_names, self.spare.columns, strict=True)) if self.spare else {}


def read_log(settings: Online) -> Log:
    """Read and check the files of an experiment's log, with its users' attributes."""
    sources = settings.log if isinstance(settings.log, dict) else {"": settings.log}
    opened = {name: open_with_roles(source, LOG, unmelted) for name, source in sources.items()}
    tables = {name: read_columns(sheet, columns, sheet.names) for name, (sheet, columns) in opened.items()}
    for name, table in tables.items():
        table = with_sums_as_roles(table, _SUMMED, sources[name])
        table = with_whole_counts(with_evident_impressions(table, _IMPRESSIONS, sources[name]))
        if not (name or settings.launch):
            table = with_evident_arm(table, ARM, sources[name])
        refuse_totals(table, sources[name], settings)
        if "user" in table:
            _refuse_signed_in_ids(table, sources[name])
            refuse_placeholders(table.ids("user"), "user", table.roles["user"], sources[name])
        refuse_mixed_rows(table, sources[name], settings)
        refuse_top_rows(table, sources[name], settings)
        if not settings.launch:
            refuse_rows_before_entry(table, sources[name])
            refuse_sales_before_entry(table, sources[name])
            refuse_arms_as_served(table, sources[name])
        refuse_subtotals(table, sources[name])
        refuse_arms_totals(table)
        table = without_duplicates(with_arms_spelt_alike(table), sources[name], settings)
        table = with_timed_conversion(table, settings)
        tables[name] = with_click_events(table, settings)
        opened[name] = opened[name][0], tables[name].roles
    first = next(iter(tables.values()))
    flagged = flagged_control(first, "arm", sources[""]) if "" in tables and not settings.launch else None
    for table in tables.values():
        for role in ("user", "impressions"):
            if (role in table) != (role in first):
                raise UserError(f"Only one of {first.label} and {table.label} has a {role} column.")
    known = read_attributes(settings.users, USERS) if settings.users else None
    logged_rows = len(first)
    if "" in tables and "arm" not in first and known and not settings.launch:
        refuse_arms_apart(first, known)
    if "" in tables and "arm" in first and not settings.launch:
        refuse_blank_arms(first, sources[""])
        if known and "user" in first:
            tables[""] = with_absent_users(first, known, ARM)
    for name, table in tables.items():
        refuse_buyers_alone(table, sources[name])
    arm_of = {name: arm_labels(table, name, settings.launch) for name, table in tables.items()}
    arms = list(sources) if len(sources) > 1 else sorted_ids(arm_of.values()).to_pylist()
    check_arms(arms, first.label)
    arms = planned_arms(arms, settings.allocation)
    planned = {name: np.asarray(pc.is_in(own, pa.array(arms))) for name, own in arm_of.items()}
    audit = Counter(
        outside_plan=_count_users([tables[name].rows_where(~own) for name, own in planned.items()])
    )
    tables = {name: tables[name].rows_where(own) for name, own in planned.items() if own.any()}
    labels = pa.concat_arrays([arm_of[name].filter(planned[name]) for name in tables])
    over_time = {*map(fold, arms)} in _BEFORE_AND_AFTER
    arms = sorted(arms, key=lambda arm: over_time and fold(arm) not in CONTROLS)
    if over_time and (settings.covariates or settings.sequential):
        raise UserError("'covariates' and 'sequential' need arms that were split at random, not periods.")

    outcome_columns = read_outcomes(list(tables.values()), settings, audit)
    outcomes = outcome_columns.values
    summed = by_outcome(first, settings, "totals", dict.fromkeys(settings.totals), outcomes).keys()
    # Any other column that only grows may be a level or a count of visits.
    amounts = [name for at, name in enumerate(outcomes) if not at or name in ("click", "revenue", *summed)]
    for table in tables.values() if settings.duplicates != "keep" else ():
        refuse_running_totals(table, [name for name in amounts if name != "conversion"])
    caps = by_outcome(first, settings, "caps", settings.caps, outcomes)
    if "conversion" in caps and "conversion" not in settings.ratios:
        raise UserError("caps: conversion is a yes or no for each user, so there is nothing to cap.")
    directions = _directions(first, settings, list(outcomes))
    compared = f"outcomes: {some_of(list(outcomes))}"
    readings = [
        f"online log from {describe(sources[name], *opened[name], compared, rest='')}" for name in sources
    ]
    user = user_ids = day = impressions = None
    attributes = {
        name: pa.concat_arrays([table.text(column) for table in tables.values()])
        for name in {name for grouping in settings.groups for name in grouping}
        if (column := heading_of(first, name)) and all(column in t.data.column_names for t in tables.values())
    }
    if not known:
        for name in {name for grouping in settings.groups for name in grouping}:
            column_called(name, first.data.column_names, first.label)
    if "user" in first:
        ids = Ids.of(pa.chunked_array([id_cells(table, "user") for table in tables.values()]))
        user = ids.among(user_ids := sorted_ids([ids.distinct]))
        unnamed = without_user_ids(pa.table(attributes), user_ids.take(user) if attributes else user_ids)
        attributes = {name: unnamed[name].combine_chunks() for name in attributes}
    if known and settings.users:
        if user is None:
            raise UserError(f"{first.label} has no user column, so {known.label} cannot be matched.")
        readings.append(f"online users from {known.reading}")
        audit += known.count_missing(user_ids, "user")
        refuse_marked_users(known, user_ids, settings.users, chain(*settings.groups))
        columns = known.of(user_ids)
        attributes = {n: columns[n].take(user).combine_chunks() for n in columns.column_names} | attributes
    has_absent_users = "" in tables and len(planned[""]) > logged_rows
    if "click" in outcomes:
        impressions = _impressions_of(list(tables.values()), settings)
        if impressions is None and has_absent_users:
            impressions = _logged_impressions(first, planned[""])
    if over_time and all("timestamp" in table for table in tables.values()):
        days = np.concatenate([moments(table) for table in tables.values()]) // DAY
        day = (days - days.min()).astype(np.int64)
    arm = pc.index_in(labels, pa.array(arms)).to_numpy()
    covariates = {
        name: read_covariate(
            formula, list(tables.values()), user, known, user_ids, has_absent_users=has_absent_users
        )
        for name, formula in by_outcome(first, settings, "covariates", settings.covariates, outcomes).items()
    }
    spare = _spare_columns(list(tables.values()), outcomes)
    if "user" not in first and not over_time:
        of_impressions = "click" in outcomes and "impressions" not in first and (outcomes["click"] <= 1).all()
        for name, table in tables.items():
            refuse_without_users(sources[name], table.label, spare, of_impressions=bool(of_impressions))
    return Log(
        arms,
        arm,
        outcomes,
        directions,
        user,
        impressions,
        over_time,
        day,
        attributes,
        +audit,
        readings,
        outcome_columns.denominators,
        covariates,
        caps,
        settings.planned_users,
        summed,
        None if over_time else entry_times(list(tables.values()), attributes, ARM),
        flagged or control_by_heading(first, arms),
        spare,
        None if over_time else days_of_rows(list(tables.values())),
        user_ids=user_ids,
    )


def _refuse_signed_in_ids(table: Table, source: Source) -> None:
    """To leave out those with no account would keep mostly buyers, so offer an id that everyone has."""
    others = list(filter(USER.has_name, table.others))
    if not others or "user" in map(fold, source.columns) or not (blanks := table.text("user").null_count):
        return
    if complete := [name for name in others if not table.text(name).null_count]:
        raise ask(
            f"In {table.label}, '{table.roles['user']}' is blank in {blanks:,} of the rows, as for visitors "
            "who did not sign in. Name the id by which the arms were assigned.",
            {f"'{name}'": {"columns": {"user": name}} for name in (*complete, table.roles["user"])},
            source,
        )


def _spare_columns(tables: list[Table], outcomes: Collection[str]) -> pa.Table:
    measured = set(map(fold, outcomes))
    names = [name for name in tables[0].others if fold(name) not in measured]
    shared = [name for name in names if all(name in table.others for table in tables)]
    return join([table.data.select(shared) for table in tables])


def _count_users(tables: list[Table]) -> int:
    """Without a user column, each row is a user."""
    if "user" not in tables[0]:
        return sum(map(len, tables))
    return len(sorted_ids(id_cells(table, "user") for table in tables if len(table)))


def _directions(table: Table, settings: Online, outcomes: list[str]) -> dict[str, bool]:
    higher, lower = (
        dict.fromkeys(settings.higher_is_better, True),
        dict.fromkeys(settings.lower_is_better, False),
    )
    directions = by_outcome(table, settings, "higher-is-better", higher, outcomes)
    return directions | by_outcome(table, settings, "lower-is-better", lower, outcomes)


def _impressions_of(tables: list[Table], settings: Online) -> Floats | None:
    """How many impressions each row stands for, or None if each is one."""
    if "impressions" in tables[0]:
        return np.concatenate([_impressions(table) for table in tables])
    if settings.impression_rows:
        return np.concatenate([impression_rows(table, settings.impression_rows) for table in tables])
    for table in tables:
        refuse_clicks_apart(table)
    return None


def _logged_impressions(logged: Table, is_planned: NDArray[np.bool_]) -> Floats | None:
    """In a log with a row for each impression, the rows that were added for absent users stand for none."""
    clicks = logged.numbers("click", blanks=True)
    if len(logged.ids("user").distinct) == len(logged) or (clicks > 1).any():
        return None
    return (np.flatnonzero(is_planned) < len(logged)).astype(np.float64)


def _impressions(table: Table) -> Floats:
    shown, clicks = table.numbers("impressions"), np.nan_to_num(table.numbers("click", blanks=True))
    if (clicks > shown).any():
        table.fail(int(np.argmax(clicks > shown)), "click", "there are more clicks than impressions")
    return shown

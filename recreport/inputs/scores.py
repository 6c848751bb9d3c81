"""Per-user values that were measured elsewhere, lined up by user and scenario."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Floats, Scenario, ScoredUnits, Scores
from recreport.errors import UserError
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.asking import ask
from recreport.inputs.assignment import refuse_unscored_users
from recreport.inputs.attributes import read_attributes, request_attributes, take_rows
from recreport.inputs.blank_zeros import refuse_blank_zeros
from recreport.inputs.bots import refuse_bots
from recreport.inputs.controls import flagged_control
from recreport.inputs.derived import contrasts, margins
from recreport.inputs.describing import describe, some_of
from recreport.inputs.ids import sorted_ids
from recreport.inputs.mixed_settings import ask_about_mixed_settings
from recreport.inputs.money import refuse_currencies
from recreport.inputs.pairs import holds_topics
from recreport.inputs.placeholders import place_of_total, refuse_placeholders
from recreport.inputs.protocols import ask_about_protocols
from recreport.inputs.roles import without_type
from recreport.inputs.row_limits import refuse_cut_rows
from recreport.inputs.sampling import refuse_uneven_sampling
from recreport.inputs.scenarios import rows_by_code, scenario_codes
from recreport.inputs.schemas import REQUESTS, USERS
from recreport.inputs.score_table import open_scores
from recreport.inputs.series import Series, read_series, without_copies
from recreport.inputs.stages import ask_about_breakdowns, ask_about_stages, ask_about_training_logs
from recreport.inputs.table import Table
from recreport.inputs.training_runs import ask_about_users_runs, codes_of, with_seed_role
from recreport.inputs.unclaimed import ask_for_system_column, refuse_counts_as_systems, with_value_column
from recreport.inputs.words import RANKING_METRIC
from recreport.study import Source
from recreport.support import limits
from recreport.support.arrays import distinct_values

_FEWEST_IDS = 10


def read_scores(
    source: Source,
    *,
    users: Source | None = None,
    requests: Source | None = None,
    paired: bool | None = True,
    attributes: Sequence[str] = (),
) -> Scores:
    """Read a system column with a column for each measure, or with measure and value; or a column a system.

    Without `users`, the file's text columns, and those named in `attributes`, are the users' attributes.
    `paired` is None where the study does not say. Rows are then paired unless that would be a guess.
    """
    opened = open_scores(source, attributes)
    table, sheet, numeric = opened.table, opened.sheet, opened.measured
    refuse_bots(table, source, attributes)
    refuse_uneven_sampling(table, source)
    if paired is False:
        flagged_control(table, "system", source)
    table, numeric = with_value_column(table, numeric, source)
    ask_for_system_column(table, numeric, source)
    if paired is not False:
        refuse_counts_as_systems(table, numeric)
    series = read_series(table, numeric)
    refuse_currencies(table, (measure for _, measure in series))
    systems = list(dict.fromkeys(system for system, _ in series))
    limits.refuse_over(len(systems), limits.SYSTEMS, f"systems in {table.label}")
    scenarios, scenario = scenario_codes(table)

    if "user" not in table:
        ask_about_training_logs(table, source, numeric)
    if paired is None and "user" not in table:
        _ask_for_user_column(table, source)
        ask_about_breakdowns(table, source)
        _ask_if_rows_may_not_pair(table, series)
    paired = paired is not False
    if paired:
        ask_about_users_runs(table, source)
    user_ids = request_ids = None
    if "user" in table:
        refuse_placeholders(ids := table.ids("user"), "user", table.roles["user"], source)
        user_ids = sorted_ids([ids.distinct])
        user = ids.among(user_ids)
    else:
        user, seed = np.zeros(len(table), np.int32), codes_of(table, "seed")
        for rows, _ in series.values():
            # Each seed scores the same users again.
            for own in rows_by_code(seed[rows], int(seed.max()) + 1):
                user[rows[own]] = np.arange(len(rows[own]))
        if not paired and "system" in table:
            # Each arm's rows are people of their own.
            arm = table.ids("system").recode().astype(np.int64)
            user = np.unique(arm << 32 | user, return_inverse=True)[1].astype(np.int32)
    key = user.astype(np.int64) << 32
    if "request" in table:
        ids = table.ids("request")
        request_ids = sorted_ids([ids.distinct])
        key |= ids.among(request_ids)

    request_table = read_attributes(requests, REQUESTS) if requests and user_ids else None
    audit: Counter[str] = Counter()
    lacking: dict[Scenario, Counter[str]] = {}
    units = {}
    unit = np.zeros(len(table), int)
    keys = []
    for rows_of_scenario in rows_by_code(scenario, len(scenarios)):
        distinct, unit[rows_of_scenario] = np.unique(key[rows_of_scenario], return_inverse=True)
        keys.append(distinct)
    starts = np.r_[0, np.cumsum([len(distinct) for distinct in keys])]
    unit += starts[scenario]
    # Rows of clicks or sales may be alike and all count. A user has only one value of a ranking metric.
    copies = 0
    if paired and any(re.fullmatch(RANKING_METRIC, measure) for _, measure in series):
        series, copies = without_copies(series, unit)
    summed = margins(series, unit) if paired else []
    aligned = {
        name: _aligned(table, source, unit, starts[-1], *found)
        for name, found in series.items()
        if name[0] not in summed
    }
    summed += contrasts(aligned) if paired else []
    series = {name: found for name, found in series.items() if name[0] not in summed}
    aligned = {name: aligned[name] for name in series}
    systems = [name for name in systems if name not in summed]
    # Rows of single systems were not cut if every user still has them all.
    if not (paired and "system" in table) or any(np.isnan(own).any() for own in aligned.values()):
        refuse_cut_rows(table, source, ["value"] if "value" in table else numeric, "system", rising=True)
    ask_about_protocols(table, source, {measure for _, measure in series})
    if paired:
        ask_about_mixed_settings(table, source, series)
        refuse_blank_zeros(table.label, series)
    audit["blank_scores"] = sum(int(np.isnan(values).sum()) for _, values in series.values())
    assigned = {} if paired else {system: np.zeros(starts[-1], bool) for system in systems}
    for (system, _), (rows, values) in series.items() if assigned else ():
        # With a column for each arm, a blank says that the user is in another.
        assigned[system][unit[rows if "system" in table else rows[~np.isnan(values)]]] = True
    for at, (own_scenario, distinct) in enumerate(zip(scenarios, keys, strict=True)):
        found = ScoredUnits(
            (distinct >> 32).astype(np.int32),
            {name: values[starts[at] : starts[at + 1]] for name, values in aligned.items()},
            request_ids.take(distinct.astype(np.int32)) if request_ids else None,
            assigned={system: own[starts[at] : starts[at + 1]] for system, own in assigned.items()},
        )
        if user_ids is not None and (total := place_of_total(found.values.values())) is not None:
            table.fail(
                int(np.argmax(unit == starts[at] + total)),
                "user",
                "this user's values are the sums of all the others', so they seem to be totals. Remove them",
            )
        if request_table and user_ids:
            columns, missing = request_attributes(request_table, user_ids.take(found.user), found.request_ids)
            found = replace(found, request_attributes=columns)
            # Further seeds score the same requests again.
            unseeded = replace(own_scenario, seed="")
            lacking[unseeded] = lacking.get(unseeded, Counter()) | missing
        units[own_scenario] = found
    audit = sum(lacking.values(), audit)

    known = _own_attributes(table, opened.described, user)
    measures = list(dict.fromkeys(measure for _, measure in series))
    remarks = [f"systems: {some_of(systems)}", f"measures: {some_of(measures)}"]
    remarks += [f"summaries of runs left out: {some_of(opened.summaries)}"] if opened.summaries else []
    remarks += [f"summaries of systems left out: {some_of(summed)}"] if summed else []
    remarks += [f"copies of values left out: {copies:,}"] if copies else []
    if user_ids is None:
        remarks.append("rows are paired by their position" if paired else "each row is a user")
    kept = known.column_names if known and not users else []
    remarks += [f"attributes: {some_of(kept)}"] if kept else []
    if unused := [name for name in table.others if name not in numeric and without_type(name) not in kept]:
        remarks.append(f"unused: {some_of(unused)}")
    readings = {"scores": describe(source, sheet, table.roles, *remarks, rest="")}
    if request_table:
        readings["requests"] = request_table.reading
    if users:
        if user_ids is None:
            raise UserError(f"{table.label} has no user column, so {users.label} cannot be matched with it.")
        user_table = read_attributes(users, USERS)
        known, audit = user_table.of(user_ids), audit + user_table.count_missing(user_ids, "user")
        readings["users"] = user_table.reading
        if not paired:
            refuse_unscored_users(table, user_table, source)
    elif known and user_ids is not None:
        known = without_user_ids(known, user_ids)
    labels = None if paired else _own_attributes(table, [n for n in table.others if n not in numeric], user)
    first_rows = np.full(int(user.max()) + 1, len(user))
    np.minimum.at(first_rows, user, np.arange(len(user)))
    return Scores(
        systems, measures, units, user_ids, known, +audit, holds_topics(table), readings, labels, first_rows
    )


def _ask_for_user_column(table: Table, source: Source) -> None:
    """A column whose values each come once in every system's rows pairs them, whatever its heading."""
    if "system" not in table or "user" in source.columns:
        return
    table = with_seed_role(table)
    run = codes_of(table, "system", "measure", "seed", "repetition", "period")
    for name in table.others:
        if pa.types.is_nested(table.data[name].type) or table.text(name).null_count:
            continue
        own = codes_of(replace(table, roles={"user": name}), "user")
        cells = len(distinct_values(run << 32 | own))
        # Seeds under an unknown heading repeat each user, but fewer times than there are users.
        repeats = 1 if table.is_numeric(name) else min(len(table) // cells, own.max())
        is_crossed = cells * repeats == len(table) and cells == (run.max() + 1) * (own.max() + 1)
        is_measured = table.is_numeric(name) and (table.numbers(name, blanks=True) % 1).any()
        if is_crossed and run.any() and own.max() >= _FEWEST_IDS - 1 and not is_measured:
            readings = {"They are users": {"user": name}, "They are training runs": {"seed": name}}
            raise ask(
                f"{table.label} has no user column, but every system has a row for each value of '{name}'.",
                {
                    words: {"columns": roles}
                    for words, roles in readings.items()
                    if not table.roles.keys() & roles
                },
                source,
            )


def _ask_if_rows_may_not_pair(table: Table, series: Series) -> None:
    """Without ids, only scores that share a row are known to be one user's, and not if each was sorted."""
    if len({system for system, _ in series}) < 2:
        return
    if "system" in table:
        doubt = (
            "nothing says whether one system’s rows are the same users as another’s. If the rows are "
            "training runs and not users, neither choice is right: give them a `seed` column"
        )
    elif all(_is_sorted(values[~np.isnan(values)]) for _, values in series.values()):
        doubt = "each system’s column is sorted, so a row may not be one user"
    else:
        return
    readings = {
        "The systems have the same users, in the same order": {"paired": True},
        "They have different users, or the order is not known": {"paired": False},
    }
    raise ask(f"{table.label} has no user column, and {doubt}.", readings)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).any() != (steps < 0).any())


def _aligned(table: Table, source: Source, unit: Codes, count: int, rows: Codes, values: Floats) -> Floats:
    if (times := np.bincount(unit[rows])).max() > 1:
        ask_about_stages(table, source)
        table.fail(
            int(rows[unit[rows] == times.argmax()][1]),
            "user",
            "this user already has a value for the system. If a column tells seeds, requests or data "
            "sets apart, name it, as in `columns: {seed: run}`. Keep one value of any other with `where:`",
        )
    aligned = np.full(count, np.nan)
    aligned[unit[rows]] = values
    return aligned


def _own_attributes(table: Table, names: list[str], user: Codes) -> pa.Table | None:
    """The text columns that have one value for each user."""
    row = np.zeros(int(user.max()) + 1, int)
    row[user] = np.arange(len(user))
    columns = table.attributes(names)
    steady = [name for name in columns.column_names if columns[name].take(row[user]).equals(columns[name])]
    return take_rows(columns.select(steady), row) if steady else None

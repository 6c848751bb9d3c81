"""Per-user values that were measured elsewhere."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats, Scenario, ScoredUnits, Scores
from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.asking import ask
from recreport.inputs.assignment import refuse_unscored_users
from recreport.inputs.attributes import read_attributes, request_attributes, take_rows
from recreport.inputs.blank_zeros import refuse_blank_zeros
from recreport.inputs.bots import refuse_bots
from recreport.inputs.controls import flagged_control
from recreport.inputs.describing import describe, some_of
from recreport.inputs.headings import with_seed_column, with_system_column
from recreport.inputs.ids import Ids, sorted_ids
from recreport.inputs.matching import plain_names
from recreport.inputs.means import is_derived
from recreport.inputs.money import refuse_currencies
from recreport.inputs.pairs import holds_topics
from recreport.inputs.placeholders import refuse_placeholders
from recreport.inputs.protocols import ask_about_protocols
from recreport.inputs.roles import Role, Schema, fold, listed, without_type
from recreport.inputs.scenarios import rows_by_code, scenario_codes
from recreport.inputs.schemas import REQUESTS, USERS
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.inputs.training_runs import ask_about_stages, codes_of, without_summaries_of_runs
from recreport.inputs.words import CENTRE, RANKING_METRIC, STATISTIC, whole_cell
from recreport.study import Source
from recreport.support import limits

WIDE_MEASURE = "score"
"""The measure's name in a file with one column for each system."""
_SUMMARY = whole_cell(CENTRE)
_HELD_OUT = re.compile("(target|true|gold|heldout|test|pos|positive|next)?item|target|groundtruth|iid")
_ID = re.compile(r"(?i:(^|[\W_])(id|idx))$|[a-z](Id|ID)$")
_PYTERRIER = {"name", "qid", "measure", "value"}
SCORES = Schema(
    optional=[
        replace(roles.USER, fallbacks=(*roles.USER.fallbacks, "id")),
        # MLflow's `params.model` comes before its `run_id`.
        replace(
            roles.SYSTEM,
            aliases=(*roles.SYSTEM.aliases, "params.model", "config.model"),
            fallbacks=(*roles.SYSTEM.fallbacks, "version", "treatment"),
        ),
        roles.REQUEST,
        Role("measure", ("metric",)),
        Role("value"),
        roles.SEED,
        roles.DATASET,
        *roles.SCENARIO_ROLES,
    ]
)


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
    sheet, columns_by_role = open_with_roles(source, SCORES)
    table = read_columns(sheet, columns_by_role, sheet.names)
    if "system" not in table and "system" not in source.columns and _PYTERRIER.issubset(sheet.names):
        table = replace(table, roles=table.roles | {"system": "name"})
    if "user" not in table and "request" in table:
        table = replace(table, roles={("user" if r == "request" else r): c for r, c in table.roles.items()})
    table, sheet = with_seed_column(_without_summary_rows(table), sheet, source)
    table, sheet = with_system_column(table, sheet)
    table, summaries = without_summaries_of_runs(table)
    seed_column = table.roles.get("seed")
    # A seed is no measure, even where it tells no runs apart.
    named = {*map(fold, attributes), *([fold(table.roles["seed"])] if "seed" in table else [])}
    if "seed" in table and not _seeds_tell_runs_apart(table):
        table = replace(table, roles={role: name for role, name in table.roles.items() if role != "seed"})
    numbers = [name for name in table.others if fold(name) not in named and table.is_numeric(name)]
    numeric = [name for name in numbers if not _holds_ids(table, name)]
    if "system" not in table and len(numeric) > 2:
        # Beside a column for each system, their difference is no further system.
        numeric = [
            n for n in numeric if not (is_derived(table, n) and (table.numbers(n, blanks=True) < 0).any())
        ]
    refuse_bots(table, source, attributes)
    if paired is False:
        flagged_control(table, "system", source)
    series = read_series(table, numeric)
    refuse_currencies(table, (measure for _, measure in series))
    systems = list(dict.fromkeys(system for system, _ in series))
    limits.refuse_over(len(systems), limits.SYSTEMS, f"systems in {table.label}")
    scenarios, scenario = scenario_codes(table)

    if paired is None and "user" not in table:
        _ask_if_rows_may_not_pair(table, series)
    paired = paired is not False
    user_ids = request_ids = None
    if "user" in table:
        refuse_placeholders(ids := table.ids("user"), "user", table.roles["user"], source)
        user_ids = sorted_ids([ids.distinct])
        user = ids.among(user_ids)
    else:
        user = np.zeros(len(table), np.int32)
        for rows, _ in series.values():
            user[rows] = np.arange(len(rows))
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
    aligned = {name: _aligned(table, source, unit, starts[-1], *found) for name, found in series.items()}
    ask_about_protocols(table, source, {measure for _, measure in series})
    if paired:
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
        if request_table and user_ids:
            columns, missing = request_attributes(request_table, user_ids.take(found.user), found.request_ids)
            found = replace(found, request_attributes=columns)
            # Further seeds score the same requests again.
            unseeded = replace(own_scenario, seed="")
            lacking[unseeded] = lacking.get(unseeded, Counter()) | missing
        units[own_scenario] = found
    audit = sum(lacking.values(), audit)

    described = [name for name in table.others if name not in numbers]
    if "seed" not in map(fold, attributes):
        described = [name for name in described if name != seed_column]
    known = _own_attributes(table, described, user)
    measures = list(dict.fromkeys(measure for _, measure in series))
    remarks = [f"systems: {some_of(systems)}", f"measures: {some_of(measures)}"]
    remarks += [f"summaries of runs left out: {some_of(summaries)}"] if summaries else []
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


def _holds_ids(table: Table, name: str) -> bool:
    """Whether a column of whole numbers is named as ids are, or as the item that was held out."""
    if not (_HELD_OUT.fullmatch(fold(name)) or _ID.search(without_type(name))):
        return False
    values = table.numbers(name, blanks=True)
    return bool((values > 1).any() and not (values % 1 > 0).any())


def _ask_if_rows_may_not_pair(table: Table, series: dict[tuple[str, str], tuple[Codes, Floats]]) -> None:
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


def _seeds_tell_runs_apart(table: Table) -> bool:
    """Whether a system has several seeds in one repetition, and not only a note of the seed that it had."""
    if "repetition" not in table and "user" not in table:
        return False
    # Without repetitions, the seeds are runs only if they score the same users again.
    within = ("repetition",) if "repetition" in table else ("user", "request")
    keys = [table.roles[role] for role in ("seed", "system", "period", *within) if role in table]
    data = table.data.select(keys).unify_dictionaries()
    return len(data.group_by(keys).aggregate([])) > len(data.group_by(keys[1:]).aggregate([]))


def _without_summary_rows(table: Table) -> Table:
    """Drop trec_eval's `all`, or a spreadsheet's `Total`, where it cannot be a user or a system."""
    if "system" in table:
        systems = Ids.of(table.column("system"))
        summary = pc.match_substring_regex(systems.distinct, _SUMMARY).fill_null(False)
        is_summary = systems.recode(np.asarray(summary)) > 0
        # A system that is really called "Mean" has a row for each user, as the others do.
        if is_summary.sum() == 1 and len(table) > len(systems.distinct):
            table = table.rows_where(~is_summary)
    if "user" not in table:
        return table
    ids = table.ids("user")
    summary = pc.match_substring_regex(ids.distinct, whole_cell(STATISTIC))
    numbered = pc.match_substring_regex(ids.distinct, r"\d")
    # Max may be a person, but not beside a row of means.
    centre = pc.match_substring_regex(ids.distinct, _SUMMARY)
    if not (
        pc.any(centre).as_py() and pc.any(numbered).as_py() and pc.all(pc.or_(summary, numbered)).as_py()
    ):
        return table
    return table.rows_where(ids.recode(np.asarray(summary)) == 0)


def read_series(table: Table, numeric: list[str]) -> dict[tuple[str, str], tuple[Codes, Floats]]:
    """The rows and values of each system and measure."""
    if "measure" in table and "value" not in table and len(numeric) == 1 and "system" in table:
        table, numeric = replace(table, roles=table.roles | {"value": numeric[0]}), []
    if "value" in table:
        numeric = [table.roles["value"], *([] if "measure" in table else numeric)]
    if not numeric and (nested := [one.name for one in table.data.schema if pa.types.is_nested(one.type)]):
        raise UserError(
            f"{table.label} has lists or records under {listed(nested, 3)}, where numbers should be. "
            "Save a record for each system and user, or for each system and data set."
        )
    if not numeric:
        raise UserError(
            f"{table.label} has no column of numbers; its columns are {listed(table.data.column_names)}. "
            "It needs one header row, and one number in each cell."
        )
    values = {without_type(name): table.numbers(name, blanks=True) for name in numeric}
    series, by_system = {}, _labelled(table, "system", np.arange(len(table)))
    _refuse_stray_spelling(table, by_system)
    for system, system_rows in by_system.items():
        for measure, rows in _labelled(table, "measure", system_rows).items():
            for column, numbers in values.items():
                name = (system, measure or column) if system else (column, measure or WIDE_MEASURE)
                series[name] = rows, numbers[rows]
    return series


def _refuse_stray_spelling(table: Table, by_system: dict[str, Codes]) -> None:
    """A few rows of `OLD` or `Old.` would become a system of their own, and be lost to `Old`."""
    commonest: dict[str, str] = {}
    names = sorted(by_system, key=lambda name: -len(by_system[name]))
    for name, plain in zip(names, plain_names(names), strict=True):
        usual, rows = commonest.setdefault(plain, name), by_system[name]
        if name != usual and (
            2 * len(rows) <= len(by_system[usual]) or _share_no_run(table, rows, by_system[usual])
        ):
            problem = f"'{name}' seems to be '{usual}'. Spell them alike, or give them names that differ more"
            table.fail(int(rows[0]), "system", problem)


def _share_no_run(table: Table, rows: Codes, others: Codes) -> bool:
    """Whether two names divide the data sets and seeds between them, as those of two systems would not."""
    run = codes_of(table, "dataset", "seed", "repetition")
    return not np.isin(run[rows], run[others]).any()


def _labelled(table: Table, role: str, rows: Codes) -> dict[str, Codes]:
    """These rows by their label, in order of first appearance."""
    if role not in table:
        return {"": rows}
    ids = table.ids(role)
    limits.refuse_over(len(ids.distinct), limits.SYSTEMS, f"{role}s in {table.label}")
    shares = [rows[share] for share in rows_by_code(ids.recode()[rows], len(ids.distinct))]
    found = [
        (label, share) for label, share in zip(ids.distinct.to_pylist(), shares, strict=True) if len(share)
    ]
    return dict(sorted(found, key=lambda pair: pair[1][0]))


def without_copies(
    series: dict[tuple[str, str], tuple[Codes, Floats]], unit: Codes
) -> tuple[dict[tuple[str, str], tuple[Codes, Floats]], int]:
    """Each unit's value once, and the number of copies. If any repeat differs, none is taken for a copy."""
    single, copies = dict(series), 0
    for name, (rows, values) in series.items():
        if np.bincount(unit[rows]).max() > 1:
            _, first, own = np.unique(unit[rows], return_index=True, return_inverse=True)
            if not np.array_equal(values, values[first][own], equal_nan=True):
                return series, 0
            first.sort()
            single[name], copies = (rows[first], values[first]), copies + len(rows) - len(first)
    return single, copies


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

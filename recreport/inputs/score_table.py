"""Open a table of users' scores, and decide which of its rows and columns hold scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs import roles
from recreport.inputs.derived import is_average
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.headings import seeded_names, with_seed_column, with_system_column
from recreport.inputs.ids import Ids
from recreport.inputs.means import is_derived
from recreport.inputs.roles import Role, Schema, fold, without_type
from recreport.inputs.sampling import sampling_columns
from recreport.inputs.spread_rows import without_spread_rows
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.inputs.training_runs import (
    NO_SEED,
    codes_of,
    with_seeds_spelt_alike,
    without_summaries_of_runs,
)
from recreport.inputs.words import CENTRE, LOGGED_METRIC, STATISTIC, whole_cell
from recreport.study import Source
from recreport.support.arrays import distinct_values

_SUMMARY = whole_cell(CENTRE)
_HELD_OUT = re.compile("(target|true|gold|heldout|test|pos|positive|next)?item|target|groundtruth|iid")
_ID = re.compile(r"(?i:(^|[\W_])(id|idx))$|[a-z](Id|ID)$")
_LOGGED_METRIC = re.compile(LOGGED_METRIC)
_RUN_NAMES = ("name", "runname", "dirname")
_PYTERRIER = {"name", "qid", "measure", "value"}
_MOST_FOOTERS, _MOST_METRICS = 8, 100
_TIES_MISSED = 12
"""Evenly spread values, which tie least, avoid this many expected ties about once in 160,000 tables."""
SCORES = Schema(
    optional=[
        replace(roles.USER, fallbacks=(*roles.USER.fallbacks, "id")),
        # MLflow's `params.model` comes before its `run_id`.
        replace(
            roles.SYSTEM,
            aliases=(*roles.SYSTEM.aliases, "params.model", "config.model"),
            fallbacks=(*roles.SYSTEM.fallbacks, "version", "treatment"),
            settings=(*roles.SYSTEM.aliases, "model_name", "method"),
        ),
        roles.REQUEST,
        Role("measure", ("metric",)),
        Role("value"),
        roles.SEED,
        roles.DATASET,
        *roles.SCENARIO_ROLES,
    ]
)


@dataclass(frozen=True)
class ScoreTable:
    table: Table
    sheet: Sheet
    measured: list[str]
    """The columns that hold scores."""
    described: list[str]
    """The columns that may describe the users."""
    summaries: list[str]
    """The labels, such as `std`, of the rows that summed up runs and were left out."""


def open_score_sheet(source: Source) -> tuple[Sheet, dict[str, str]]:
    """Open a table of scores. A column whose heading says nothing may get its role from what it holds."""
    sheet, columns = open_with_roles(source, SCORES)
    sheet = without_spread_rows(sheet)
    if "system" not in source.columns and _is_an_arms_own(sheet, columns.get("system", "")):
        columns = {role: name for role, name in columns.items() if role != "system"}
    lacking = {"system", "measure"} - columns.keys() - source.columns.keys()
    spare = [
        name
        for name in sheet.names
        if name not in columns.values() and not pa.types.is_nested(sheet.types.get(name, pa.string()))
    ]
    if "measure" in lacking and "value" in columns and spare:
        table = read_columns(sheet, columns, spare)
        found = [name for name in spare if _names_measures(table, name)]
        columns = columns | {"measure": found[0]} if len(found) == 1 else columns
    elif "measure" in lacking and "system" in columns and "value" not in source.columns and len(spare) == 2:
        # pandas saves a run's Series of metrics under the headings `,0`.
        table = read_columns(sheet, columns, spare)
        if table.is_numeric(spare[1]) and _names_measures(table, spare[0]):
            columns = columns | {"measure": spare[0], "value": spare[1]}
    elif not columns and "measure" in lacking and _heads_rows_of_metrics(sheet, spare):
        columns = {"measure": spare[0]}
    if "system" in lacking and (name := next((one for one in spare if fold(one) in _RUN_NAMES), None)):
        # A tracker's run names, such as `BPR-seed1`.
        names = pc.unique(read_columns(sheet, {}, [name]).text(name)).drop_null().to_pylist()
        columns = columns | {"system": name} if seeded_names(names) else columns
    return sheet, columns


def _is_an_arms_own(sheet: Sheet, name: str) -> bool:
    """Whether `treatment` holds one arm's scores beside those of `control`, and is no flag of the arm."""
    if fold(name) != "treatment" or "control" not in map(fold, sheet.names):
        return False
    table = read_columns(sheet, {}, [name])
    return table.is_numeric(name) and len(pc.unique(table.text(name))) > 2


def _heads_rows_of_metrics(sheet: Sheet, spare: list[str]) -> bool:
    """Whether the first column gives each row a metric of its own, as in a frame that was transposed."""
    if len(spare) < 3 or not (head := sheet.head()) or len(head) > _MOST_METRICS:
        return False
    labels = read_columns(sheet, {}, spare[:1]).text(spare[0]).fill_null("").to_pylist()
    metrics = list(filter(_LOGGED_METRIC.fullmatch, labels))
    # `hr007` could be a user, but users have no `@`, and would not all differ in their letters.
    are_metrics = any("@" in one for one in metrics) or len({fold(one)[:2] for one in metrics}) > 1
    return are_metrics and len(set(labels)) == len(labels)


def _names_measures(table: Table, name: str) -> bool:
    """Whether a column such as `tag` or `variable` holds metrics' names, several of them for one run."""
    if table.is_numeric(name):
        return False
    if not any(map(_LOGGED_METRIC.fullmatch, pc.unique(table.text(name)).drop_null().to_pylist())):
        return False
    if name == "tag" and len(pc.unique(table.text(name))) == 1:
        return True  # TensorBoard's export of one metric.
    keys = [role for role in table.roles if role != "value"]
    named = replace(table, roles=table.roles | {"measure": name})
    return bool(codes_of(named, *keys, "measure").max() > codes_of(table, *keys).max())


def open_scores(source: Source, attributes: Sequence[str]) -> ScoreTable:
    """Read a table without its summaries. The columns named in `attributes` are never taken for scores."""
    sheet, columns_by_role = open_score_sheet(source)
    table = read_columns(sheet, columns_by_role, sheet.names)
    if "system" not in table and "system" not in source.columns and _PYTERRIER.issubset(sheet.names):
        table = replace(table, roles=table.roles | {"system": "name"})
    if "user" not in table and "request" in table:
        table = replace(table, roles={("user" if r == "request" else r): c for r, c in table.roles.items()})
    table, sheet = with_seed_column(_with_unseeded(_without_summary_rows(table)), sheet, source)
    table, sheet = with_system_column(table, sheet)
    table, summaries = without_summaries_of_runs(table)
    table = with_seeds_spelt_alike(table)
    seed_column = table.roles.get("seed")
    # A seed is no measure, even where it tells no runs apart.
    named = {*map(fold, attributes), *([fold(table.roles["seed"])] if "seed" in table else [])}
    if "seed" in table and not _seeds_tell_runs_apart(table):
        table = replace(table, roles={role: name for role, name in table.roles.items() if role != "seed"})
    numbers = [name for name in table.others if fold(name) not in named and table.is_numeric(name)]
    weights = sampling_columns(numbers)
    numeric = [name for name in numbers if name not in weights and not _holds_ids(table, name)]
    counters = [name for name in numeric if _numbers_rows(table, name)]
    if len(counters) < len(numeric) or "value" in table:
        numeric = [name for name in numeric if name not in counters]
    if "system" not in table and len(numeric) > 2:
        # Beside a column for each system, their difference is no further system.
        numeric = [
            n for n in numeric if not (is_derived(table, n) and (table.numbers(n, blanks=True) < 0).any())
        ]
    _refuse_row_of_means(table, numeric)
    described = [name for name in table.others if name not in numbers]
    if "seed" not in map(fold, attributes):
        described = [name for name in described if name != seed_column]
    return ScoreTable(table, sheet, numeric, described, summaries)


def _refuse_row_of_means(table: Table, numeric: list[str]) -> None:
    """A footer in any language would count as a user. It has a word where the users have numbers."""
    if "user" not in table or len(numeric) < 2:
        return
    ids = table.ids("user")
    is_word = np.asarray(pc.match_substring_regex(ids.distinct, r"^\D+$").fill_null(False))
    if not is_word.any():
        return
    is_footer = ids.recode(is_word) > 0
    if is_footer.sum() > min(_MOST_FOOTERS, len(table) / 2):
        return
    values = np.column_stack([table.numbers(name, blanks=True) for name in numeric])
    for row in np.flatnonzero(is_footer):
        if is_average(values[row], values[~is_footer]):
            table.fail(
                int(row), "user", "this row is the mean of the users' rows. Remove it and any other summary"
            )


def _with_unseeded(table: Table) -> Table:
    """A method with nothing random has no seed. Beside its system's other seeds, a blank is a fault."""
    if "seed" not in table or "system" not in table or not (seeds := table.text("seed")).null_count:
        return table
    system, is_blank = codes_of(table, "system"), np.asarray(seeds.is_null())
    if np.isin(system[is_blank], system[~is_blank]).any():
        return table
    return table.with_column(table.roles["seed"], seeds.fill_null(NO_SEED))


def _holds_ids(table: Table, name: str) -> bool:
    """Whether a column of whole numbers is named as ids are, or as the item that was held out."""
    if not (_HELD_OUT.fullmatch(fold(name)) or _ID.search(without_type(name))):
        return False
    values = table.numbers(name, blanks=True)
    return bool((values > 1).any() and not (values % 1 > 0).any())


def _numbers_rows(table: Table, name: str) -> bool:
    """Whether whole numbers never repeat, though they lie so close that measured ones often would."""
    values = table.numbers(name, blanks=True)
    if not len(values) or not np.isfinite(values).all() or (values % 1).any():
        return False
    expected_ties = len(values) * (len(values) - 1) / 2 / (np.ptp(values) + 1)
    return bool(expected_ties > _TIES_MISSED and len(distinct_values(values.astype(np.int64))) == len(values))


def _seeds_tell_runs_apart(table: Table) -> bool:
    """Whether a system has several seeds in one repetition, and not only a note of the seed that it had."""
    if "repetition" not in table and "user" not in table:
        # Without ids, runs show as blocks of one length.
        sizes = np.bincount(codes_of(table, "system", "measure", "period", "seed"))
        is_repeated = len(sizes) > codes_of(table, "system", "measure", "period").max(initial=0) + 1
        return bool(is_repeated and sizes.min() == sizes.max() > 1)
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

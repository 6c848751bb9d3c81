"""Tables of means on one data set or several, as papers and trackers give them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import PLAIN, Codes, Scenario, ScoredUnits, Scores
from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.bots import refuse_bots
from recreport.inputs.derived import derived_systems, margins, refuse_average_as_dataset
from recreport.inputs.describing import describe, some_of
from recreport.inputs.formats.record_cells import with_objects_parsed
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.headings import (
    datasets_in_names,
    with_dataset_column,
    with_datasets_from_names,
    with_seed_column,
)
from recreport.inputs.leading import in_leading_order, with_objective_last
from recreport.inputs.matching import plain_names, refuse_near_twins
from recreport.inputs.means import (
    as_plain_means,
    columns_of_means,
    columns_of_measures,
    with_datasets_from_titles,
    without_headings,
)
from recreport.inputs.mixed_settings import ask_about_mixed_settings
from recreport.inputs.protocols import ask_about_protocols
from recreport.inputs.roles import fold
from recreport.inputs.scenarios import in_natural_order, rows_by_code, scenario_codes
from recreport.inputs.score_table import open_score_sheet
from recreport.inputs.series import read_series, without_copies
from recreport.inputs.sideways import ask_about_unknown_datasets, refuse_users_as_columns, seem_datasets
from recreport.inputs.stages import SETTING, ask_about_breakdowns, ask_about_stages, ask_about_training_logs
from recreport.inputs.table import Table, read_columns
from recreport.inputs.training_runs import (
    ask_about_blank_runs,
    ask_about_missing_splits,
    ask_about_picked_seeds,
    ask_about_soaring_runs,
    ask_about_try_outs,
    ask_about_unfinished,
    ask_about_zeros,
    codes_of,
    is_from_tracker,
    refuse_unseeded_runs,
    with_seeds_spelt_alike,
    without_failed_attempts,
)
from recreport.inputs.unclaimed import with_value_column
from recreport.inputs.words import RANKING_METRIC
from recreport.study import Source
from recreport.support.arrays import distinct_values

_ABOUT_A_METHOD = re.compile(rf"(n|num)?(params?|parameters|[gm]?flops)[kmb]?|{SETTING}")
_FEWEST_USERS = 10
"""Fewer rows than this for a system on a data set, with no ids, are runs rather than users."""


def dataset_names(table: Table) -> list[str]:
    return list(pc.unique(table.text("dataset")).to_pylist())


def open_results(source: Source) -> tuple[Sheet, dict[str, str]]:
    """Open a table that may hold means, with no column taken for users that is only about runs."""
    sheet, columns = open_score_sheet(source)
    if "user" in columns and "user" not in source.columns and _is_about_runs(sheet, columns):
        columns = {role: name for role, name in columns.items() if role != "user"}
    return sheet, columns


def _is_about_runs(sheet: Sheet, columns: dict[str, str]) -> bool:
    """A tracker's `User` is the author who started a run, and its `id` is the run's own."""
    name, is_tracked = columns["user"], is_from_tracker(sheet)
    if fold(name) == "users" and _counts_users(sheet, columns):
        return True
    if fold(name) == "id" and {"system", "dataset"} <= columns.keys() and _numbers_means(sheet, columns):
        return True
    if not (is_tracked or ({"system", "seed"} <= columns.keys() and fold(name) in ("id", "user"))):
        return False
    count = len(pc.unique(read_columns(sheet, {"user": name}, []).text("user")))
    is_few = count < _FEWEST_USERS
    if is_tracked and is_few:
        return True
    if "seed" not in columns or not (is_few or fold(name) == "id"):
        return False
    table = read_columns(sheet, columns, [])
    runs = codes_of(table, "system", "dataset", "seed", "repetition", "measure")
    # A seed that was drawn for each user would also leave one row for each run.
    are_shared = len(np.unique(codes_of(table, "seed"))) < count
    return len(distinct_values(runs)) == len(table) and (is_few or are_shared)


def _numbers_means(sheet: Sheet, columns: dict[str, str]) -> bool:
    """Whether each row has an id of its own, and is all that there is of a system on a data set."""
    table = read_columns(sheet, columns, [])
    keys = codes_of(table, "user"), codes_of(table, "system", "dataset", "measure")
    return all(len(distinct_values(codes)) == len(table) for codes in keys)


def _counts_users(sheet: Sheet, columns: dict[str, str]) -> bool:
    """Whether a column such as `#Users` gives sizes. No data set has just one user."""
    if "dataset" not in columns:
        return "#" in columns["user"] and "system" in columns
    table = read_columns(sheet, columns, [])
    return "#" in columns["user"] or bool(
        codes_of(table, "dataset", "user").max(initial=0) == codes_of(table, "dataset").max(initial=0)
    )


def _read_results(source: Source, sheet: Sheet, columns: dict[str, str]) -> tuple[Table, Sheet]:
    """Read every column. A record of results, such as RecBole's `test_result`, gives one for each field."""
    table = read_columns(sheet, columns, sheet.names)
    # A record printed in a cell is read only if it holds metrics, as a run's configuration does not.
    if not any(re.search(RANKING_METRIC, name) for name in table.others) and "value" not in table:
        parsed = read_columns(with_objects_parsed(sheet), columns, sheet.names)
        for name in table.others:
            if _is_record_of_metrics(parsed.data[name].type):
                table = table.with_column(name, parsed.data[name])
    return with_seed_column(_with_cutoffs(replace(table, data=table.data.flatten())), sheet, source)


def _is_record_of_metrics(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and any(re.fullmatch(RANKING_METRIC, field.name) for field in kind)


def read_means(source: Source) -> Scores | None:
    """Read a table with one mean for each system, data set and measure, and perhaps for each seed.

    The units of the result are the data sets. Returns None for a file that has a row for each user.
    """
    sheet, columns = open_results(source)
    if "dataset" not in columns or columns.keys() & {"user", "request"}:
        return None
    table, sheet = _read_results(source, sheet, columns)
    return _means_in(source, sheet, *as_plain_means(table))


def read_means_on(name: str, source: Source, is_ranking_metric: Callable[[str], bool]) -> Scores | None:
    """Read a table of ranking metrics with a row for each system or run, and no column for its data set."""
    sheet, columns = open_results(source)
    if columns.keys() & {"user", "request", "period", "dataset"}:
        return None
    if not columns.keys() & {"system", "seed", "measure"}:
        return None
    table, sheet = _read_results(source, sheet, columns)
    measures = (
        pc.unique(table.text("measure")).drop_null().to_pylist() if "measure" in table else table.others
    )
    added = table.roles.keys() - columns.keys()
    has_run_columns = "repetition" in added or (measures == ["value"] and bool(added))
    keys = codes_of(table, "system", "seed", "repetition", "measure")
    are_distinct = len(distinct_values(keys)) == len(table)
    has_row_per_seed = "seed" in table and are_distinct
    # With a column for each system, only a seed or a metric to each row shows that the rows are no users.
    if "system" not in table and not are_distinct:
        return None
    if not (has_run_columns or has_row_per_seed or any(map(is_ranking_metric, measures))):
        if "seed" in table:
            ask_about_stages(table, source)
        return None
    # A heading's second use has been given a star.
    for repeated in (one for one in measures if is_ranking_metric(one) and f"{one}*" in measures):
        raise UserError(
            f"{table.label} has several columns called '{repeated}'. If they are for different data sets, "
            "give the table one header row and a `dataset` column."
        )
    table, headings = without_headings(table) if "system" in table else (table, [])
    data = table.data.append_column("dataset", pa.repeat(name, len(table)))
    table = replace(table, data=data, roles=table.roles | {"dataset": "dataset"})
    plain, left_out = as_plain_means(table)
    return _means_in(source, sheet, plain, left_out + headings, may_be_users="seed" not in table)


def read_means_by_name(source: Source, datasets: Collection[str] = ()) -> Scores | None:
    """Read a table whose runs have names such as `Ours_Beauty_seed1`, or stand under these as titles.

    Without `datasets`, the names must say which part is one, as `dataset=Beauty` does.
    """
    sheet, columns = open_results(source)
    if "system" not in columns or columns.keys() & {"user", "request", "period", "dataset"}:
        return None
    keys = read_columns(sheet, columns, [])
    names = pc.unique(keys.text("system")).drop_null().to_pylist()
    if not (datasets := datasets or datasets_in_names(names)):
        return None
    if set(map(fold, datasets)) <= set(map(fold, names)):
        blocks = with_datasets_from_titles(read_columns(sheet, columns, sheet.names), datasets)
        sheet = replace(sheet, remarks=[*sheet.remarks, "data sets read from the rows that head blocks"])
        return _means_in(source, sheet, *as_plain_means(_with_cutoffs(blocks))) if blocks else None
    if with_datasets_from_names(keys, datasets) is None:
        return None
    table, sheet = _read_results(source, sheet, columns)
    named = with_datasets_from_names(table, datasets)
    sheet = replace(sheet, remarks=[*sheet.remarks, "data sets read from the systems' names"])
    return _means_in(source, sheet, *as_plain_means(named)) if named else None


def joined_means(parts: Sequence[Scores], names: Sequence[str]) -> Scores:
    """Return one table of means from those of single data sets."""
    scenarios = in_natural_order(scenario for part in parts for scenario in part.scenarios)
    units = {one: ScoredUnits(np.arange(len(names), dtype=np.int32), {}) for one in scenarios}
    for place, part in enumerate(parts):
        for scenario, own in part.scenarios.items():
            for key, values in own.values.items():
                units[scenario].values.setdefault(key, np.full(len(names), np.nan))[place] = values[0]
    systems = list(dict.fromkeys(system for part in parts for system in part.systems))
    # Names that stand side by side on a data set were judged there.
    for (first, plain), (second, other) in combinations(zip(systems, plain_names(systems), strict=True), 2):
        if plain == other and not any({first, second} <= set(part.systems) for part in parts):
            refuse_near_twins([first, second], "The data sets' systems")
    return Scores(
        systems,
        list(dict.fromkeys(measure for part in parts for measure in part.measures)),
        units,
        pa.array(names, pa.string()),
        readings={
            f"{name}, scores": part.readings["scores"] for name, part in zip(names, parts, strict=True)
        },
    )


def read_means_by_column(
    source: Source,
    are_datasets: Callable[[list[str], bool], bool],
    is_measure: Callable[[str], bool],
    known: Collection[str] = (),
) -> Scores | None:
    """Read a table with a row for each system, or system and measure, and a column for each data set.

    `are_datasets` decides, from the names of the columns and whether the rows name the measure.
    """
    sheet, columns = open_results(source)
    if "system" not in columns or columns.keys() - {"system", "measure", "seed"}:
        return None
    if any(map(_is_record_of_metrics, sheet.types.values())):
        return None
    keys = read_columns(sheet, columns, []).data.unify_dictionaries()
    if len(keys.group_by(list(columns.values())).aggregate([])) < len(keys):
        return None
    wide, sheet = with_seed_column(read_columns(sheet, columns, sheet.names), sheet, source)
    if "repetition" in wide:
        return None
    wide, headings = without_headings(wide)
    wide, left_out = as_plain_means(wide)
    left_out += headings
    left_out += [name for name in wide.others if _ABOUT_A_METHOD.fullmatch(fold(name))]
    names = [name for name in columns_of_means(wide) if name not in left_out]
    if "measure" not in wide and (stacked := with_dataset_column(wide, names, is_measure, known)):
        stacked, averages = as_plain_means(stacked)
        if not known:
            ask_about_unknown_datasets(wide.label, dataset_names(stacked))
        return _means_in(source, sheet, stacked, left_out + averages)
    refuse_users_as_columns(wide.label, [name for name in names if name not in known], is_measure)
    # `Mean` heads the values of a summary, but after data sets it is their average.
    parts = names[:-1]
    is_averaged = len(parts) > 1 and fold(names[-1]) == "mean" and (bool(known) or seem_datasets(parts))
    if len(names) < 2 or not are_datasets(parts if is_averaged else names, "measure" in wide):
        return None
    rows = np.tile(np.arange(len(wide)), len(names))
    values = np.concatenate([wide.numbers(name, blanks=True) for name in names])
    data = wide.data.select(list(wide.roles.values())).take(rows)
    data = data.append_column("dataset", pa.array(np.repeat(names, len(wide))))
    data = data.append_column("value", pa.array(values, from_pandas=True))
    long = replace(wide, data=data, roles=wide.roles | {"dataset": "dataset", "value": "value"})
    long, averages = as_plain_means(replace(long, place=lambda row: wide.place(int(rows[row]))))
    if (kept := dataset_names(long))[-1] not in known:
        refuse_average_as_dataset(
            wide.label, kept[-1], long.numbers("value", blanks=True).reshape(len(kept), -1)
        )
    if not known:
        ask_about_unknown_datasets(wide.label, kept)
    return _means_in(source, sheet, long, left_out + averages)


def _means_in(
    source: Source, sheet: Sheet, table: Table, left_out: list[str], may_be_users: bool = False
) -> Scores | None:
    table, names = with_seeds_spelt_alike(table), dataset_names(table)
    dataset = np.asarray(pc.index_in(table.text("dataset"), pa.array(names, pa.string())))
    _refuse_two_spellings(table, names, dataset)
    numeric = columns_of_measures(table) if "system" in table else columns_of_means(table)
    table, numeric = with_value_column(table, numeric, source)
    series = read_series(table, numeric)
    scenarios, scenario = scenario_codes(table)
    cell = scenario.astype(np.int64) * len(names) + dataset
    copies = 0
    if "seed" in table:
        series = {key: without_failed_attempts(*found, cell) for key, found in series.items()}
        series, copies = without_copies(series, cell)
    tallies = [np.unique(cell[rows], return_counts=True) for rows, _ in series.values()]
    typical = max(np.median(counts) for _, counts in tallies)
    if typical > 1 and (may_be_users or typical >= _FEWEST_USERS):
        ask_about_stages(table, source)
        return None
    ask_about_unfinished(table, source)
    ask_about_try_outs(table, source)
    # Here `is_test` is a side of the split.
    refuse_bots(table, source, ["is_test"])
    ask_about_stages(table, source)
    for (rows, _), (cells, counts) in zip(series.values(), tallies, strict=True):
        if counts.max() > 1:
            ask_about_training_logs(table, source, numeric)
            ask_about_breakdowns(table, source)
            row = int(rows[cell[rows] == cells[counts.argmax()]][1])
            if "system" not in table and (texts := [one for one in table.others if one not in numeric]):
                table.fail(
                    row,
                    "dataset",
                    "this data set has several rows, and no column is known to name their systems. If one "
                    f"does, say so, as in `columns: {{system: {texts[0]}}}`. Name a column of `seed`s alike",
                )
            table.fail(
                row,
                "system" if "system" in table else "dataset",
                "the system already has a value for this data set and seed. If it was run again, keep one "
                "row. If a column tells data sets apart, name it, as in `columns: {dataset: task}`"
                if "seed" in table
                else "the system already has a value for this data set. If the rows are runs, name the "
                "column that tells them apart, as in `columns: {seed: run}`. If they are users, give them "
                "ids",
            )
    derived = [*derived_systems(series, cell), *margins(series, dataset)]
    series = {key: found for key, found in series.items() if key[0] not in derived}
    ask_about_protocols(table, source, {measure for _, measure in series})
    ask_about_mixed_settings(table, source, series)
    refuse_unseeded_runs(table, series)
    ask_about_zeros(table, sheet, source, series)
    ask_about_soaring_runs(table, sheet, source, series)
    ask_about_blank_runs(table, sheet, source, series)
    ask_about_missing_splits(table, source, series)
    ask_about_picked_seeds(table, sheet, source, series)
    units: dict[Scenario, ScoredUnits] = {
        one: ScoredUnits(np.arange(len(names), dtype=np.int32), {}) for one in scenarios or [PLAIN]
    }
    for key, (rows, values) in series.items():
        for own, share in zip(units.values(), rows_by_code(scenario[rows], len(units)), strict=True):
            own.values[key] = np.full(len(names), np.nan)
            own.values[key][dataset[rows][share]] = values[share]
    systems, measures = (list(dict.fromkeys(part)) for part in zip(*series, strict=True))
    measures = in_leading_order(measures) if "measure" in table else with_objective_last(measures)
    remarks = ["each value is a mean", f"systems: {some_of(systems)}", f"measures: {some_of(measures)}"]
    remarks += [f"copies of values left out: {copies:,}"] if copies else []
    if unused := [*left_out, *derived, *(name for name in table.others if name not in numeric)]:
        remarks.append(f"unused: {some_of(unused)}")
    columns = {role: name for role, name in table.roles.items() if name in sheet.names}
    reading = describe(source, sheet, columns, *remarks, rest="")
    return Scores(systems, measures, units, pa.array(names, pa.string()), readings={"scores": reading})


def _refuse_two_spellings(table: Table, names: list[str], dataset: Codes) -> None:
    """`ML-1M` and `ml1m` are one data set if they divide the runs between them."""
    run = codes_of(table, "system", "measure", "seed", "repetition")
    for (first, usual), (second, name) in combinations(enumerate(names), 2):
        if name.casefold() == usual.casefold() or (
            fold(name) == fold(usual) and not np.isin(run[dataset == first], run[dataset == second]).any()
        ):
            problem = f"'{name}' seems to be '{usual}'. Spell them alike"
            table.fail(int(np.argmax(dataset == second)), "dataset", problem)


def _with_cutoffs(table: Table) -> Table:
    """Join a column such as `k` to the measure's name, so that ndcg and 10 become ndcg@10."""
    column = next(filter(roles.CUTOFF.has_name, table.others), None)
    if column is None or "measure" not in table:
        return table
    name, cutoff = table.text("measure"), table.text(column)
    joined = pc.binary_join_element_wise(name, cutoff, "@", null_handling="skip")
    measures = pc.if_else(pc.match_substring(name, "@"), name, joined)
    measure = table.roles["measure"]
    return replace(table, data=table.data.drop_columns([column, measure]).append_column(measure, measures))

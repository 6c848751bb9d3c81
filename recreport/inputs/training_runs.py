"""Rows of scores that are no finished training run: summaries of runs, crashes and try-outs."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.bots import is_flag, with_and_without
from recreport.inputs.filters import FILLED
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import SEED, fold, is_answered, listed
from recreport.inputs.sideways import are_users
from recreport.inputs.table import Table, read_columns
from recreport.inputs.words import CENTRE, RANKING_METRIC, SPREAD, STATISTIC, YES, is_missing
from recreport.study import Source

# These match without case, spaces or punctuation.
_STATE = re.compile(r"(run)?(state|status)|lifecyclestage")
_UNFINISHED = re.compile(
    r"crashed|failed|fail|killed|running|aborted|cancell?ed|error|pruned|preempted|deleted"
)
_FAILURE = re.compile(r"(sys|is)?(failed|crashed)")
_TAGS = re.compile(r"tags?|notes?|group|jobtype")
TIME_TAKEN = ("runtime", "duration")
"""What trackers note of every run, ahead of its metrics."""
NO_SEED = "none"
"""Stands for a blank seed."""
_NUMBERED = re.compile(r"(?i)((seed|fold|run|rep|s)[ _=-]?)?\d+(\.0)?")
_BEFORE_SEED = re.compile(r"(?i)^(s(eed)?[ _=-]?)?0*(?=\d+$)")
_WORDED = re.compile(r"^\D+$|[ %±(]")
"""What neither a number nor a tracker's id looks like."""
_AND_SPREAD = re.compile(rf"(?i)(?<=\w)\s*(±|\+/?-|\()\s*({SPREAD})\W*$")
_LEAST_LEVEL = 0.005
"""Below this, a run's mean could well be 0 by chance or by rounding."""
_UNTRAINED = 0.1
"""A run with at most this share of its system's best score has learnt nothing."""
_LEAST_LEAP, _RANGES_APART = 0.25, 8
"""How far a run must stand above the next: as a log ratio, and in usual ranges of seeds."""


def without_summaries_of_runs(table: Table) -> tuple[Table, list[str]]:
    """Return the table without rows whose seed or repetition is a word such as `std`, and those words.

    A mean stays where it is all that the table has of a system.
    """
    left_out: list[str] = []
    for role in filter(table.__contains__, ("seed", "repetition")):
        labels = table.text(role)
        names = pc.unique(labels).drop_null().to_pylist()
        # `Mean ± SD` is a mean.
        words = {name: fold(_AND_SPREAD.sub("", name)) for name in names}
        centres = [name for name in names if re.fullmatch(CENTRE, words[name])]
        summaries = [name for name in names if re.fullmatch(STATISTIC, words[name])]
        if not summaries or (not centres and len(summaries) == len(names)):
            continue
        cells = labels.to_numpy(zero_copy_only=False)
        is_run, series = ~np.isin(cells, summaries), series_codes(table)
        kept = is_run | (np.isin(cells, centres[:1]) & ~np.isin(series, series[is_run]))
        table, left_out = table.rows_where(kept), left_out + sorted(set(cells[~kept]))
    for role in filter(table.__contains__, ("seed", "repetition")):
        _refuse_unnumbered_runs(table, role)
    return table, left_out


def _refuse_unnumbered_runs(table: Table, role: str) -> None:
    """Among a system's numbered runs, one called `best`, `debug` or `95% CI` would be averaged in."""
    labels = table.text(role)
    names = [name for name in pc.unique(labels).drop_null().to_pylist() if not is_missing(name)]
    numbered = list(filter(_NUMBERED.fullmatch, names))
    worded = [name for name in names if name not in numbered and _WORDED.search(name)]
    if not (numbered and worded) or "system" not in table:
        return
    cells, series = labels.fill_null("").to_numpy(zero_copy_only=False), series_codes(table)
    is_numbered, is_worded = np.isin(cells, numbered), np.isin(cells, worded)
    for own in np.unique(series[is_worded]):
        if len(set(cells[is_numbered & (series == own)])) > 1:
            row = int(np.argmax(is_worded & (series == own)))
            table.fail(
                row,
                role,
                f"'{cells[row]}' stands among the numbered runs of {table.text('system')[row]}. "
                "If it is a further run, number it. If not, remove it",
            )


def refuse_unseeded_runs(table: Table, series: Mapping[tuple[str, str], tuple[Codes, Floats]]) -> None:
    """A tracker's parent run has no seed, and logs the best or the mean of its children."""
    if "seed" not in table:
        return
    is_blank = np.asarray(pc.equal(table.text("seed"), NO_SEED).fill_null(True))
    task = codes_of(table, "dataset", "repetition", "period")
    measures = [measure for _, measure in series]
    compared = {one for one in measures if re.search(RANKING_METRIC, one)} or {measures[0]}
    for (system, measure), (rows, values) in series.items():
        scored = rows[~np.isnan(values)]
        for row in scored[is_blank[scored]].tolist() if measure in compared else ():
            if np.count_nonzero(task[scored] == task[row]) > 2:
                raise UserError(
                    f"{table.place(row)}: this row of {system} has no seed, though its other runs do. "
                    "If it sums them up, as a parent run does, remove it. If it is a further run, number it."
                )


def with_seed_role(table: Table) -> Table:
    """Return the table with its column of seeds, which may have lost that role for want of users."""
    seeds = dict(zip(["seed"], filter(SEED.has_name, table.others), strict=False))
    return replace(table, roles=seeds | table.roles)


def with_seeds_spelt_alike(table: Table) -> Table:
    """Return the table with one spelling for `1`, `01` and `seed1`, so that one run never counts as two."""
    if "seed" not in table:
        return table
    labels, first = table.text("seed").dictionary_encode(), dict[str, str]()
    names = labels.dictionary.to_pylist()
    usual = [first.setdefault(_BEFORE_SEED.sub("", name), name) for name in names]
    if usual == names:
        return table
    return table.with_column(table.roles["seed"], pa.array(usual).take(labels.indices))


def without_failed_attempts(rows: Codes, values: Floats, run: Codes) -> tuple[Codes, Floats]:
    """Return a series without the blanks of runs that were tried again and have a value."""
    is_blank = np.isnan(values)
    kept = ~(is_blank & np.isin(run[rows], run[rows[~is_blank]]))
    return rows[kept], values[kept]


def series_codes(table: Table, *further: str) -> np.ndarray:
    """Return a code for each row that tells systems, data sets, measures and `further` roles apart."""
    return codes_of(table, "system", "dataset", "measure", *further)


def codes_of(table: Table, *roles: str) -> np.ndarray:
    """Return a code for each row's values in those of the roles that the table has."""
    codes = np.zeros(len(table), np.int64)
    for role in filter(table.__contains__, roles):
        own = table.text(role).fill_null("").dictionary_encode()
        codes = np.unique(codes * len(own.dictionary) + np.asarray(own.indices), return_inverse=True)[1]
    return codes


def is_from_tracker(sheet: Sheet) -> bool:
    """Whether the rows are runs as W&B and MLflow export them, each with its state and the time it took."""
    names = list(map(fold, sheet.names))
    return any(map(_STATE.fullmatch, names)) and any(name in TIME_TAKEN for name in names)


def ask_about_users_runs(table: Table, source: Source) -> None:
    """Among users' scores, a state or tag is a run's, and not an order's, if it differs only between runs."""
    names = [
        name
        for name in table.others
        if any(kind.fullmatch(fold(name)) for kind in (_STATE, _FAILURE, _TAGS))
        and not pa.types.is_nested(table.data[name].type)
    ]
    if not names:
        return
    run = codes_of(table, "system", "dataset", "seed", "repetition")
    first = np.unique(run, return_index=True)[1]
    kept = list(dict.fromkeys(table.roles.values()))
    for name in names:
        state = table.codes(name)
        if state.any() and (state == state[first][run]).all():
            kept.append(name)
    of_runs = replace(table, data=table.data.select(kept))
    ask_about_unfinished(of_runs, source)
    ask_about_try_outs(of_runs, source)


def ask_about_unfinished(table: Table, source: Source) -> None:
    """A tracker keeps the last score of a run that crashed, which would pull its system's mean down."""
    for name in table.others:
        is_failure = _FAILURE.fullmatch(fold(name))
        if (is_failure or _STATE.fullmatch(fold(name))) and not is_answered(source, name):
            states = pc.unique(table.text(name)).drop_null().to_pylist()
            marks = YES.__contains__ if is_failure else _UNFINISHED.fullmatch
            if unfinished := [state for state in states if marks(fold(state))]:
                finished = [state for state in states if state not in unfinished]
                readings = {"Leave those out": finished, "Count them": states}
                cause = f"{table.label} has runs whose '{name}' is {listed(unfinished)}."
                if lost := _systems_with_only(table, name, unfinished):
                    cause += f" Without them, {listed(lost)} would drop out of the comparison."
                raise ask(
                    cause,
                    {meaning: {"where": {name: kept}} for meaning, kept in readings.items() if kept},
                    source,
                )


def _systems_with_only(table: Table, column: str, states: list[str]) -> list[str]:
    if "system" not in table:
        return []
    systems = table.text("system")
    is_other = pc.invert(pc.is_in(table.text(column), pa.array(states, pa.string())))
    kept = pc.unique(systems.filter(is_other)).to_pylist()
    return [name for name in pc.unique(systems).drop_null().to_pylist() if name not in kept]


def ask_about_try_outs(table: Table, source: Source) -> None:
    """A run that is tagged `debug` or `smoke-test` was never meant for the mean."""
    for name in table.others:
        is_plain = not pa.types.is_nested(table.data[name].type)
        if is_plain and _TAGS.fullmatch(fold(name)) and not is_answered(source, name):
            cells = [cell or None for cell in pc.unique(table.text(name)).to_pylist()]
            marked = [cell for cell in cells if cell and any(map(is_flag, re.split("[,;|]", cell)))]
            if marked and (kept := [cell for cell in cells if cell not in marked]):
                raise ask(
                    f"{table.label} has runs whose '{name}' is {listed(marked, 3)}.",
                    {words: {"where": {name: kinds}} for words, kinds in with_and_without(kept).items()},
                    source,
                )


def ask_about_zeros(
    table: Table, sheet: Sheet, source: Source, series: Mapping[tuple[str, str], tuple[Codes, Floats]]
) -> None:
    """A failed run logs 0, and a try-out next to nothing. Beside runs that agree, that is no chance."""
    role = next(filter(table.__contains__, ("seed", "repetition")), None)
    if role is None or is_answered(source, column := table.roles[role]):
        return
    dataset = codes_of(table, "dataset")
    for (system, measure), (rows, values) in series.items():
        share = _UNTRAINED if re.search(RANKING_METRIC, measure) else 0
        for row, value in zip(rows.tolist(), values.tolist(), strict=True):
            own = values[(dataset[rows] == dataset[row]) & (np.abs(values) > 0)]
            floor = share * own.max(initial=0)
            rest = own[np.abs(own) > floor]
            # One other run sets no level by which to judge a low score.
            if not 0 <= value <= (floor if len(rest) > 1 else 0):
                continue
            if (rest % 1).any() and rest.min() >= max(_LEAST_LEVEL, rest.max() / 2):
                cause = (
                    f"{table.place(row)}: the {measure} of {system} is {value:g}, but at least "
                    f"{rest.min():g} in its other runs. If that run failed, remove it."
                )
                if not share and are_users(list({name for _, name in series})):
                    cause += " If the columns are users, give each a row, under the heading `user`."
                raise _if_it_counts(cause, column, sheet, source)


def ask_about_soaring_runs(
    table: Table, sheet: Sheet, source: Source, series: Mapping[tuple[str, str], tuple[Codes, Floats]]
) -> None:
    """Bad luck can ruin a run, but no luck lifts one far above seeds that agree. A slip or a leak does."""
    if "seed" not in table or is_answered(source, column := table.roles["seed"]):
        return
    task = codes_of(table, "system", "dataset", "repetition", "period")
    for measure in dict.fromkeys(name for _, name in series if re.search(RANKING_METRIC, name)):
        own = [found for (_, name), found in series.items() if name == measure]
        rows, values = (np.concatenate(part) for part in zip(*own, strict=True))
        if found := soaring_run(values, task[rows]):
            row = int(rows[found[0]])
            system = next(key[0] for key, (at, _) in series.items() if key[1] == measure and row in at)
            cause = (
                f"{table.place(row)}: the {measure} of {system} is {values[found[0]]:g}, but at most "
                f"{found[1]:g} in its other runs. If it is mistyped or from another setting, correct or "
                "remove it."
            )
            raise _if_it_counts(cause, column, sheet, source)


def soaring_run(values: Floats, task: Codes) -> tuple[int, float] | None:
    """Return the place of a value far above all others of its task, and the best of those."""
    is_scored = values > 0
    tasks = [np.flatnonzero(is_scored & (task == one)) for one in np.unique(task)]
    tasks = [rows[np.argsort(values[rows])] for rows in tasks if len(rows) > 2]
    # Two runs may agree by chance, so the other tasks also say how much seeds matter.
    ranges = np.array([np.log(values[rows[-1]] / values[rows[0]]) for rows in tasks])
    for at, rows in enumerate(tasks):
        low, second, best = values[rows[[0, -2, -1]]]
        if best > 1 >= second:
            continue  # The check of scales names this cause.
        others = np.delete(ranges, at)
        if not (others := others[others > 0]).size and (len(rows) < 4 or low == second):
            continue
        usual = max(np.log(second / low), np.median(others) if others.size else 0)
        if low >= _LEAST_LEVEL and np.log(best / second) > max(_LEAST_LEAP, _RANGES_APART * usual):
            return int(rows[-1]), float(second)
    return None


def ask_about_picked_seeds(
    table: Table, sheet: Sheet, source: Source, series: Mapping[tuple[str, str], tuple[Codes, Floats]]
) -> None:
    """Ask where one table shows that a system's seeds were picked on each data set."""
    if "seed" not in table or is_answered(source, column := table.roles["seed"]):
        return
    seeds, dataset = table.text("seed").to_pylist(), codes_of(table, "dataset")
    kept: dict[str, dict[int, set[str]]] = {}
    for (system, _), (rows, values) in series.items():
        for row in rows[~np.isnan(values)].tolist():
            kept.setdefault(system, {}).setdefault(dataset[row], set()).add(seeds[row])
    if cause := picked_seeds(kept):
        raise _if_it_counts(f"{table.label}: {cause}", column, sheet, source)


def picked_seeds(kept: Mapping[str, Mapping[int, set[str]]]) -> str | None:
    """A costly system gets the same few seeds everywhere. As many, but others on each, were picked."""
    used = {system: set(map(frozenset, own.values())) for system, own in kept.items()}
    plans = [plan for own in used.values() if len(own) == 1 for plan in own]
    for system, own in used.items():
        count, *other_counts = {len(one) for one in own}
        # One run may well have crashed on each data set.
        fuller = [plan for plan in plans if len(plan) > count + 1 and all(one < plan for one in own)]
        if len(own) > 1 and fuller and not other_counts:
            return (
                f"{system} has only {count} of the {len(fuller[0])} seeds that another system "
                "has, and not the same ones on each data set. If its best runs were kept, add the others."
            )
    return None


def _if_it_counts(cause: str, column: str, sheet: Sheet, source: Source) -> UserError:
    if column not in sheet.names:
        return UserError(f"{cause} If it counts, give the seeds a column of their own.")
    runs = pc.unique(read_columns(sheet, {"seed": column}, []).text("seed"))
    if runs.null_count:
        # `where` cannot keep a blank, so it would drop the systems that have no seed.
        return UserError(f"{cause} If it counts, first fill in every blank '{column}'.")
    return ask(cause, {"It counts": {"where": {column: runs.to_pylist()}}}, source)


def ask_about_blank_runs(
    table: Table, sheet: Sheet, source: Source, series: Mapping[tuple[str, str], tuple[Codes, Floats]]
) -> None:
    """A run that diverged logs NaN, and the mean of the others flatters its system."""
    # Where seeds or systems are columns, a blank only fills the grid.
    if not all(table.roles.get(role) in sheet.names for role in ("seed", "system")):
        return
    dataset, run = codes_of(table, "dataset"), codes_of(table, "system", "dataset", "seed", "repetition")
    ranking = {key: found for key, found in series.items() if re.search(RANKING_METRIC, key[1])}
    is_scored = np.zeros(len(table), bool)
    for rows, values in ranking.values():
        is_scored[run[rows[~np.isnan(values)]]] = True
    for (system, measure), (rows, values) in ranking.items():
        for row in rows[~is_scored[run[rows]]].tolist():
            # One run is all that a system with nothing random needs. A sweep's parent has no seed.
            others = np.count_nonzero(~np.isnan(values[dataset[rows] == dataset[row]]))
            if others > 1 and _NUMBERED.fullmatch(table.text("seed")[row].as_py()):
                cause = (
                    f"{table.place(row)}: this run of {system} has no {measure}. If it diverged, the mean of "
                    "the other runs flatters the system, so run it again. To leave it out, remove its row."
                )
                if measure not in sheet.names:
                    raise UserError(cause)
                raise ask(cause, {"Leave out all such rows": {"where": {measure: FILLED}}}, source)


def ask_about_missing_splits(
    table: Table, source: Source, series: Mapping[tuple[str, str], tuple[Codes, Floats]]
) -> None:
    """Splits differ in how hard they are, so a mean over some is no rival to a mean over others."""
    if "repetition" not in table:
        return
    column, splits = table.roles["repetition"], table.text("repetition").to_pylist()
    dataset = codes_of(table, "dataset", "period")
    measures = [measure for _, measure in series]
    compared = {one for one in measures if re.search(RANKING_METRIC, one)} or {measures[0]}
    tasks: dict[tuple[str, int], dict[str, set[str]]] = {}
    for (system, measure), (rows, values) in series.items():
        for row in rows[~np.isnan(values)].tolist() if measure in compared else ():
            if not re.fullmatch(CENTRE, fold(splits[row])):
                tasks.setdefault((measure, dataset[row]), {}).setdefault(system, set()).add(splits[row])
    for (measure, _), by_system in tasks.items():
        every = set().union(*by_system.values())
        for system, own in by_system.items():
            # Unless they are folds, one repetition is all that a system with nothing random needs.
            if own != every and (len(own) > 1 or fold(column) == "fold"):
                cause = (
                    f"{table.label}: {system} has no {measure} where '{column}' is "
                    f"{listed(sorted(every - own), 4)}, so the means would cover different splits. "
                    "Add those values, or leave these splits out for every system."
                )
                if "seed" in table:
                    raise UserError(cause)
                raise ask(cause, {"They are runs on one split": {"columns": {"seed": column}}}, source)

"""Runs of a variant or of another setting that pass for further seeds of a system."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK
from recreport.inputs.leading import NAMES_A_METRIC, in_leading_order
from recreport.inputs.roles import fold, is_answered, listed, setting_in
from recreport.inputs.series import Series
from recreport.inputs.sideways import seem_datasets
from recreport.inputs.table import Table
from recreport.inputs.training_runs import codes_of
from recreport.study import Source

_NO_SETTING = re.compile(r"seed|fold|partition|best|stop|step|epoch$|iteration$|time$|duration|loss$")
"""What is meant to vary between runs, and what comes of a run's luck."""
_BY_CHANCE = 0.0005
_LONE_BY_CHANCE = 0.005
"""Shared among a column's odd runs out, of which a table has few."""
_LEAST_SPREAD = 0.005
"""As a share of the mean. Rounded scores may agree exactly, and that shows no more than this would."""


def ask_about_mixed_settings(table: Table, source: Source, series: Series) -> None:
    """No list holds every setting's name, but a column that splits a system's scores in two shows itself."""
    metrics = in_leading_order(list(dict.fromkeys(name for _, name in series if NAMES_A_METRIC.search(name))))
    if not (metrics and "system" in table and "seed" in table):
        return
    names = [
        name
        for name in table.others
        if (setting_in(name) or not NAMES_A_METRIC.search(name))
        and not (_NO_SETTING.search(fold(name)) or pa.types.is_nested(table.data[name].type))
        and not is_answered(source, name)
    ]
    if not names:
        return
    run = codes_of(table, "system", "dataset", "repetition", "period", "seed")
    first = np.unique(run, return_index=True)[1]
    score = np.full(len(first), np.nan)
    for rows, values in (found for (_, name), found in series.items() if name == metrics[0]):
        own, values = run[rows[np.isfinite(values)]], values[np.isfinite(values)]
        counts = np.bincount(own)
        score[np.flatnonzero(counts)] = np.bincount(own, values)[counts > 0] / counts[counts > 0]
    # Each split may have been tuned by itself.
    task = codes_of(table, "system", "dataset", "period", "repetition")[first]
    for name in names:
        cells = table.text(name).fill_null("")
        setting = np.asarray(cells.dictionary_encode().indices)
        if not setting.any() or (setting != setting[first][run]).any():
            continue
        labels, own = pc.unique(cells).to_pylist(), setting[first]
        readings: dict[str, dict[str, Any]] = {
            "They are seeds of one model": {"where": {name: [one or BLANK for one in labels]}}
        }
        if _may_be_datasets(table, labels, own, task):
            readings = {
                "They are data sets, whose names are published": {"columns": {"dataset": name}}
            } | readings
            # Data sets on which the scores are alike would otherwise be pooled without a word.
            if all(len(one) > 1 and seem_datasets([one]) for one in labels):
                cause = f"{table.label}: every system has runs for each of {listed(labels, 3)} in '{name}'."
                raise ask(cause, readings, source)
        runs = np.flatnonzero(np.isfinite(score))
        if pair := split_by(setting[first[runs]], score[runs], task[runs]):
            low, high = (int(first[runs[at]]) for at in pair)
            raise ask(
                f"{table.label}: the runs of {table.text('system')[low]} score far less where '{name}' "
                f"is '{cells[low]}' than where it is '{cells[high]}', so they do not seem to be seeds of "
                "one model. Keep only those to report, or give each kind its own system name.",
                readings,
                source,
            )


def _may_be_datasets(table: Table, labels: list[str], setting: Codes, task: Codes) -> bool:
    """Whether the table names no data sets so far, and every system has a run under each label."""
    pairs = set(zip(task.tolist(), setting.tolist(), strict=True))
    is_crossed = len(pairs) == len(np.unique(task)) * len(labels)
    return is_crossed and all(labels) and not codes_of(table, "dataset").any()


def split_by(setting: Codes, score: Floats, task: Codes) -> tuple[int, int] | None:
    """Return a run of a task's worst and best setting, if settings differ far more than their seeds do."""
    usual, lone = [], []
    for code in np.unique(task):
        runs = np.flatnonzero(task == code)
        _, group, sizes = np.unique(setting[runs], return_inverse=True, return_counts=True)
        # Where many runs have a value of their own, as with a host's name, one of them is the unluckiest.
        if len(sizes) == 2 and sizes.min() == 1 and sizes.max() > 2:
            lone.append(runs)
        else:
            usual.append(runs[sizes[group] > 1])
    for tasks, level in (usual, _BY_CHANCE), (lone, _LONE_BY_CHANCE / max(len(lone), 1)):
        for runs in tasks:
            if pair := _far_apart(setting[runs], score[runs], level):
                return int(runs[pair[0]]), int(runs[pair[1]])
    return None


def _far_apart(setting: Codes, score: Floats, level: float) -> tuple[int, int] | None:
    _, first, group = np.unique(setting, return_index=True, return_inverse=True)
    if len(first) < 2 or not score.any():
        return None
    means = np.bincount(group, score) / np.bincount(group)
    among, within = len(first) - 1, len(score) - len(first)
    noise = max(np.sum((score - means[group]) ** 2) / within, (_LEAST_SPREAD * np.abs(score).mean()) ** 2)
    # Loading SciPy would add a quarter to the start of `recreport score`.
    from scipy.special import fdtrc

    if fdtrc(among, within, np.sum((means[group] - score.mean()) ** 2) / among / noise) >= level:
        return None
    return int(first[means.argmin()]), int(first[means.argmax()])

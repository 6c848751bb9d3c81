"""Rows of scores that are no finished training run: summaries of runs, crashes, and stages of one run."""

import re

import numpy as np
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.roles import fold, listed
from recreport.inputs.table import Table
from recreport.study import Source

# These match without case, spaces or punctuation.
_CENTRE = re.compile(r"mean|avg|average|median|overall|total")
_SPREAD = re.compile(r"std|sd|stdev|stddev|standarddeviation|var|variance|se|sem|stderr|ci(95)?|min|max")
_STATE = re.compile(r"(run)?(state|status)")
_UNFINISHED = re.compile(r"crashed|failed|fail|killed|running|aborted|cancell?ed|error|pruned|preempted")
_STAGE = re.compile(r"epoch|(global)?step|iter(ation)?|checkpoint|ckpt|split|phase|stage|lr|learningrate")
_MOST_CHOICES = 4


def without_summaries_of_runs(table: Table) -> tuple[Table, list[str]]:
    """Return the table without rows whose seed or repetition is a word such as `std`, and those words.

    A mean stays where it is all that the table has of a system.
    """
    left_out: list[str] = []
    for role in filter(table.__contains__, ("seed", "repetition")):
        labels = table.text(role)
        names = pc.unique(labels).drop_null().to_pylist()
        centres = [name for name in names if _CENTRE.fullmatch(fold(name))]
        summaries = centres + [name for name in names if _SPREAD.fullmatch(fold(name))]
        if not summaries or (not centres and len(summaries) == len(names)):
            continue
        cells = labels.to_numpy(zero_copy_only=False)
        is_run, series = ~np.isin(cells, summaries), _series_codes(table)
        kept = is_run | (np.isin(cells, centres[:1]) & ~np.isin(series, series[is_run]))
        table, left_out = table.rows_where(kept), left_out + sorted(set(cells[~kept]))
    return table, left_out


def _series_codes(table: Table, *further: str) -> np.ndarray:
    """Return a code for each row that tells systems, data sets, measures and `further` roles apart."""
    codes = np.zeros(len(table), np.int64)
    for role in filter(table.__contains__, ("system", "dataset", "measure", *further)):
        own = table.text(role).fill_null("").dictionary_encode()
        codes = np.unique(codes * len(own.dictionary) + np.asarray(own.indices), return_inverse=True)[1]
    return codes


def ask_about_unfinished(table: Table, source: Source) -> None:
    """A tracker keeps the last score of a run that crashed, which would pull its system's mean down."""
    for name in table.others:
        if _STATE.fullmatch(fold(name)) and fold(name) not in map(fold, source.where):
            states = pc.unique(table.text(name)).drop_null().to_pylist()
            if unfinished := [state for state in states if _UNFINISHED.fullmatch(fold(state))]:
                finished = [state for state in states if state not in unfinished]
                readings = {"Leave those out": finished, "Count them": states}
                raise ask(
                    f"{table.label} has runs whose '{name}' is {listed(unfinished)}.",
                    {meaning: {"where": {name: kept}} for meaning, kept in readings.items() if kept},
                    source,
                )


def ask_about_stages(table: Table, source: Source) -> None:
    """Rows for a run's epochs, splits or learning rates are neither users nor runs to be averaged."""
    runs = _series_codes(table, "seed", "repetition", "period").tolist()
    names = [name for name in table.others if _STAGE.fullmatch(fold(name))]
    columns = {name: table.text(name).fill_null("").to_pylist() for name in names}
    if len(set(zip(runs, *columns.values(), strict=True))) < len(table):
        return
    for name, stages in columns.items():
        if len(set(zip(runs, stages, strict=True))) > len(set(runs)):
            choices = [stage for stage in dict.fromkeys(stages) if stage][-_MOST_CHOICES:]
            raise ask(
                f"{table.label} has several rows for one run of a system, which differ in '{name}'. "
                "Keep the one to report. If that differs between systems, remove the others from the file.",
                {f"'{stage}'": {"where": {name: stage}} for stage in choices},
                source,
            )

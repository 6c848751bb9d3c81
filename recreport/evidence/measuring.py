"""From a study's metric names to a value for each request."""

import runpy
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from recreport.data import Floats, Truth
from recreport.errors import UserError
from recreport.evidence.trials import Trial
from recreport.metrics import Metric, Ranked, Run, parse_metric
from recreport.metrics.built_in import BUILT_IN
from recreport.results import Measure
from recreport.study import Study
from recreport.support import ragged
from recreport.support.cores import over_columns
from recreport.support.threads import in_threads


def load_metrics(study: Study) -> list[Metric]:
    """The study's metrics, after running the plugins that may add some."""
    for plugin in study.plugins:
        try:
            runpy.run_path(str(plugin.path))
        except Exception as error:
            raise UserError(f"The plugin {plugin.label} failed: {type(error).__name__}: {error}") from error
    if study.scores is not None or study.datasets or study.weighs_a_log:
        return []
    parsed = (parse_metric(text, patience=study.patience, cutoff=study.cutoff) for text in study.metrics)
    return list({metric.name: metric for metric in parsed}.values())


def measure_of(metric: Metric) -> Measure:
    definition = metric.definition
    conventions = "; ".join(metric.conventions)
    return Measure(
        metric.name,
        metric.label,
        metric.bounds,
        metric.higher_is_better,
        definition.meaning + (f" Here {conventions}." if conventions else ""),
        definition.formula,
        (definition.reference.text or definition.reference.key) if definition.reference else "",
    )


def score_trials(
    trials: Sequence[Trial], metrics: Sequence[Metric], paired: bool
) -> dict[tuple[str, str], Floats]:
    """By system and metric, the trials' requests end to end. In an A/B test, other arms' are NaN."""

    def columns(task: tuple[str, int | None]) -> dict[tuple[str, str], Floats]:
        system, cutoff = task
        alike = [metric for metric in metrics if metric.cutoff == cutoff]
        by_trial = (
            # A run that only fills a slot has been scored in its own.
            [np.full(len(trial.truth), np.nan)] * len(alike)
            if system in trial.slot.repeated
            else _score(trial.runs[system], trial.truth, alike, paired)
            for trial in trials
        )
        scored = zip(*by_trial, strict=True)
        return {
            (system, metric.name): parts[0] if len(parts) == 1 else np.concatenate(parts)
            for metric, parts in zip(alike, scored, strict=True)
        }

    systems, cutoffs = trials[0].runs, dict.fromkeys(metric.cutoff for metric in metrics)
    values = ChainMap(*in_threads(columns, product(systems, cutoffs), at_most=2))
    return {(system, metric.name): values[system, metric.name] for system in systems for metric in metrics}


def score_within(
    trials: Sequence[Trial], kept: Sequence[NDArray[np.bool_]], metrics: Sequence[Metric], paired: bool
) -> dict[tuple[str, str], Floats]:
    """As `score_trials`, if only the `kept` pairs of each truth were relevant. NaN where none is."""
    narrowed, emptied = zip(*map(_narrowed, trials, kept), strict=True)
    blank = np.concatenate(emptied)
    return {key: np.where(blank, np.nan, own) for key, own in score_trials(narrowed, metrics, paired).items()}


def _narrowed(trial: Trial, kept: NDArray[np.bool_]) -> tuple[Trial, NDArray[np.bool_]]:
    """The trial with only these relevant pairs, and the requests that have no such pair.

    Those requests keep their pairs, since a truth has none without a relevant item.
    """
    truth = trial.truth
    sizes = np.diff(truth.offsets)
    emptied = (ragged.row_sums(kept, truth.offsets) == 0) & (sizes > 0)
    fewer, narrow = with_only(truth, kept | np.repeat(emptied, sizes))
    runs = dict(zip(trial.runs, over_columns(narrow, trial.runs.values(), len(truth)), strict=True))
    return replace(trial, truth=fewer, runs=runs), emptied


def with_only(truth: Truth, kept: NDArray[np.bool_]) -> tuple[Truth, Callable[[Run], Run]]:
    """Return the truth with only the `kept` pairs, and a function that restates a run's hits for it."""
    kept_before, pairs = ragged.offsets_of(kept), np.flatnonzero(kept)

    def narrow(run: Run) -> Run:
        hits = run.hits.take(kept[run.hits.entry])
        return replace(run, hits=replace(hits, entry=kept_before[hits.entry]))

    offsets = kept_before[truth.offsets]
    return replace(truth, offsets=offsets, item=truth.item[pairs], grade=truth.grade[pairs]), narrow


def _score(run: Run, truth: Truth, metrics: Sequence[Metric], paired: bool) -> list[Floats]:
    shared = Ranked(run, truth, metrics[0].cutoff)
    # A plugin might change the arrays that it is given.
    views = (shared if metric.definition in BUILT_IN else replace(shared) for metric in metrics)
    columns = [run.per_request(metric.apply(view)) for metric, view in zip(metrics, views, strict=True)]
    if paired:
        return columns
    # A plugin's metric may divide by the number of relevant items, of which a non-responder has none.
    responded = np.diff(truth.offsets) > 0
    columns = [np.where(responded | np.isfinite(values), values, 0.0) for values in columns]
    return [np.where(run.draws > 0, values, np.nan) for values in columns]

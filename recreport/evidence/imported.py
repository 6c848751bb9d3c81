"""Scores that were measured elsewhere."""

import math
import re
from dataclasses import replace
from itertools import permutations

import numpy as np

from recreport.data import Floats, Scores
from recreport.errors import UserError, nearest
from recreport.evidence.assigned_scores import with_blanks_read, within_plan
from recreport.evidence.directions import bare_name, directed, direction_of_score
from recreport.evidence.hooks import is_taken
from recreport.evidence.measuring import measure_of
from recreport.evidence.peeking import refuse_best_of_rivals, refuse_validation_as_test
from recreport.evidence.seeds import with_seeds_lined_up
from recreport.evidence.swapped_metrics import refuse_swapped_metrics
from recreport.evidence.weighted import WeightedScores
from recreport.inputs import read_scores
from recreport.inputs.leading import in_leading_order, mean_among
from recreport.inputs.unclaimed import refuse_metrics_as_systems
from recreport.metrics import Metric, parse_metric
from recreport.results import Measure
from recreport.study import Source, Study

PREFIX = "scores:"
"""Stands before the name of a score where another part of the study has a measure of that name."""
SCALE_GAP = 30
"""Values of a metric that are this many times apart differ in their unit, rather than in their quality."""
_ABOVE_ONE, _IN_PERCENT = 1.01, 5
"""A best score below the first may be 1 with a rounding error, and one above the second a percentage."""


def read_imported(study: Study, source: Source) -> Scores:
    grouped_by = [name for names in study.user_groups for name in names]
    paired = study.paired if "paired" in study.model_fields_set else None
    scores = read_scores(
        source, users=study.users, requests=study.requests, paired=paired, attributes=grouped_by
    )
    refuse_metrics_as_systems(scores, source)
    if study.paired:
        measures = sorted(in_leading_order(scores.measures), key=lambda name: _is_no_outcome(scores, name))
        return with_seeds_lined_up(replace(scores, measures=measures))
    scores = within_plan(scores, study.allocation)
    return with_blanks_read(scores, _chosen(study, scores.measures), study.blank_outcomes, source.label)


def _is_no_outcome(scores: Scores, column: str) -> bool:
    """Whether a column is no known metric, and describes only the user or only the system.

    A history's length is the same under every system, and a model's size is the same for every user.
    """
    if len(scores.systems) < 2 or direction_of_score(column) is not None:
        return False
    values = np.array([_over_scenarios(scores, system, column) for system in scores.systems])
    if not (np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)).any():
        return True
    is_shared = (~np.isnan(values)).sum(axis=0) > 1
    return bool(is_shared.any() and (np.fmin.reduce(values) == np.fmax.reduce(values))[is_shared].all())


def imported_values(
    study: Study, scores: Scores, *, are_means: bool = False
) -> tuple[list[Measure], dict[tuple[str, str], Floats]]:
    """The measures that the study asks for, by default all, and their values over all scenarios."""
    if isinstance(scores, WeightedScores):
        keys = [(system, name) for name in scores.measures for system in scores.systems]
        return scores.definitions, {key: _over_scenarios(scores, *key) for key in keys}
    metrics = {column: metric for column in scores.measures if (metric := metric_named(study, column))}
    refuse_swapped_metrics(scores, metrics, are_means)
    if are_means:
        refuse_validation_as_test(scores)
    elif study.proposed and study.paired:
        refuse_best_of_rivals(scores, study.proposed)
    measures, values = [], {}
    chosen = _chosen(study, scores.measures)
    _refuse_two_names(scores, metrics, chosen)
    for column, name in chosen.items():
        key = PREFIX + name if is_taken(study, name) else name
        for system in scores.systems:
            values[system, key] = _over_scenarios(scores, system, column)
        everything = np.concatenate([values[system, key] for system in scores.systems])
        known = _known(study, name)
        if known and known.bounds == (0, 1):
            _refuse_other_scales(scores, column, are_means)
            # Means in percent do lie on both sides of 1, and a bare `r` or `err` may be something else.
            if not are_means and re.search(r"@|^ndcg", known.name):
                _refuse_values_above_one(scores, column)
        higher = known.higher_is_better if known else direction_of_score(name)
        label = known.label if known and known.name == name else name
        measures.append(directed(Measure(key, label, _bounds(everything), higher), study))
    return measures, values


def _refuse_two_names(scores: Scores, metrics: dict[str, Metric], chosen: dict[str, str]) -> None:
    """Stop where two names of one metric divide its values, since either would leave out the other's."""

    def filled(column: str) -> np.ndarray:
        return ~np.isnan([_over_scenarios(scores, system, column) for system in scores.systems])

    for usual, other in permutations(metrics, 2):
        if usual in chosen and metrics[usual].name == metrics[other].name:
            first, second = filled(usual), filled(other)
            if first.any() and second.any() and not (first & second).any():
                system = scores.systems[int(second.any(axis=1).argmax())]
                raise UserError(
                    f"The scores of {system} have '{other}' where others have '{usual}'. "
                    "If these were measured alike, put them under one name."
                )


def _refuse_other_scales(scores: Scores, column: str, are_means: bool) -> None:
    """Stop where a metric between 0 and 1 has a code for a failure, or is in percent for only some runs.

    The scale of means is checked within each data set instead.
    """
    tops = []
    for scenario, units in scores.scenarios.items():
        for system in scores.systems:
            values = units.values.get((system, column), np.zeros(0))
            run = f"{system} ({scenario.label})" if scenario.label else system
            if (values < 0).any():
                raise UserError(
                    f"The {column} of {run} is {np.nanmin(values):g} in one row, but it cannot be negative. "
                    "Leave a missing score blank. If the column holds differences, rename it, or remove it "
                    "if it stands among the systems."
                )
            if (values > 0).any():
                tops.append((float(np.nanmax(values)), run))
    if not tops or are_means:
        return
    (low, low_run), (high, high_run) = min(tops), max(tops)
    if low <= 1 < high and high >= SCALE_GAP * low:
        raise UserError(
            f"The {column} of {high_run} reaches {high:g} and that of {low_run} only {low:g}, so the scores "
            "seem to mix percentages with fractions. Write each as a fraction of 1."
        )


def _refuse_values_above_one(scores: Scores, column: str) -> None:
    """Stop where some systems pass the metric's limit, as when their code counts a hit twice."""
    tops = {
        system: top
        for system in scores.systems
        if (top := np.fmax.reduce(_over_scenarios(scores, system, column), initial=0)) > 0
    }
    above = [system for system, top in tops.items() if top > _ABOVE_ONE]
    # Whole numbers may be counts of hits.
    odd = [system for system in above if tops[system] % 1]
    if odd and len(above) <= len(tops) / 2 and max(tops.values()) < _IN_PERCENT:
        raise UserError(
            f"The {column} of {odd[0]} reaches {tops[odd[0]]:g}, but it cannot be above 1, and that of "
            f"{min(tops, key=tops.__getitem__)} is not. Score every system with the same code. "
            "If the column holds percentages, divide it by 100."
        )


def _over_scenarios(scores: Scores, system: str, column: str) -> Floats:
    parts = [
        units.values[system, column] if (system, column) in units.values else np.full(len(units.user), np.nan)
        for units in scores.scenarios.values()
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _chosen(study: Study, columns: list[str]) -> dict[str, str]:
    """Each chosen column and its name in the report."""
    if "metrics" not in study.model_fields_set:
        return {column: column for column in columns}
    if [column.casefold() for column in columns] in (["score"], ["value"]) and len(study.metrics) == 1:
        return {columns[0]: study.metrics[0]}
    if (mean := mean_among(columns)) and len(study.metrics) == 1 and _known(study, study.metrics[0]):
        return {mean: study.metrics[0]}

    def spelling(name: str) -> str:
        return known.name if (known := _known(study, name)) else name.casefold()

    by_spelling = {spelling(column): column for column in columns} | {column: column for column in columns}
    chosen = {}
    for typed in study.metrics:
        if (column := by_spelling.get(typed) or by_spelling.get(spelling(typed))) is None:
            raise UserError(f"The scores have no measure '{typed}'. {nearest(typed, columns)}")
        chosen[column] = column
    return chosen


def _known(study: Study, name: str) -> Measure | None:
    return measure_of(metric) if (metric := metric_named(study, name)) else None


def metric_named(study: Study, name: str) -> Metric | None:
    """Return the ranking metric that a score's name spells, if it is one that recreport defines."""
    try:
        return parse_metric(bare_name(name), patience=study.patience)
    except UserError:
        return None


def _bounds(values: Floats) -> tuple[float, float]:
    low = 0.0 if not (values < 0).any() else -math.inf
    return low, 1.0 if low == 0 and not (values > 1).any() else math.inf

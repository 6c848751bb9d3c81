"""The source that weighs each relevant item by one over its chance of having been rated."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.metrics import Metric, parse_metric
from recreport.results import Measure, Row, Threat
from recreport.support import ragged
from recreport.support.memo import per_object
from recreport.uncertainty.analyses.variations import Variations, summarise_systems
from recreport.uncertainty.pages.robustness import RATINGS, SELECTION_WEIGHTED
from recreport.uncertainty.selection import (
    ADDITIVE,
    Propensities,
    chance_by_popularity,
    read_propensities,
    weighted_scores,
)
from recreport.uncertainty.settings import uncertainty_of

declare_statistics("observed-mean", "ips", "snips", "effective-n")
_FINDING = "the result depends on which items users chose to rate"
_REMEDY = "See the weighted metrics, or collect ratings of items that are drawn at random."


class _Weighting(NamedTuple):
    file: Propensities | None
    weights: list[Floats]
    """Those of each trial's relevant pairs."""
    request_weight: Floats
    """The mean weight of each request's relevant items."""
    totals: dict[str, dict[str, Floats]]
    """By additive measure and system, each request's weighted score."""

    def scale(self, totals: Floats) -> Floats:
        return np.where(np.isnan(totals), np.nan, self.request_weight)

    def normalised(self, totals: dict[str, Floats]) -> dict[str, Floats]:
        """Return each system's weighted scores, on a scale on which their mean is the self-normalised one."""
        return {system: own / np.nanmean(self.scale(own)) for system, own in totals.items()}


@section("self-selection", Part.ROBUSTNESS)
def self_selection(evidence: Evidence, out: Findings) -> None:
    """Record a threat to each comparison that the weights clearly move, so that it must hold both ways."""
    if not evidence.trials or (weighting := weigh(evidence)) is None:
        return
    observed = evidence.observed
    for measure, weighted in _weighted_observations(evidence, weighting):
        for pair, _, (absolute, relative) in _moved(observed, weighted, measure):
            # Weighting moves both systems' levels, so the difference is put back on the scale as rated.
            level, weighted_level = (np.nanmean(one.of(measure)[pair[1]]) for one in (observed, weighted))
            _threaten(out, measure, pair, _scaled(absolute, level / weighted_level), relative)
    for metric, measure in zip(evidence.metrics, observed.measures, strict=True):
        if metric.definition.name not in ADDITIVE:
            _check_through_ndcg(evidence, out, weighting, metric, measure)


def _check_through_ndcg(
    evidence: Evidence, out: Findings, weighting: _Weighting, metric: Metric, measure: Measure
) -> None:
    """Judge a metric that cannot be weighted, such as RR, by what the weights do to nDCG at its cutoff.

    Its verdict must hold if its ratio to the other system's moved as far as nDCG's does, or became nDCG's.
    """
    observed = evidence.observed
    ndcg = parse_metric("ndcg", patience=out.study.patience, cutoff=metric.cutoff)
    even = [np.ones(len(own)) for own in weighting.weights]
    as_rated, weighted = (
        replace(observed, values={(system, measure.name): own for system, own in totals.items()})
        for totals in (
            _totals(evidence, ndcg, measure, even),
            weighting.normalised(_totals(evidence, ndcg, measure, weighting.weights)),
        )
    )
    own = {tuple(pair.values()): one.relative for pair, one in common.mean_differences(observed, measure)}
    for pair, plain, (_, moved) in _moved(as_rated, weighted, measure):
        factor = (1 + own[pair].value) / (1 + plain.value) if plain.value > -1 else 1.0
        low, high = (factor * (1 + end) - 1 for end in (moved.low, moved.high))
        relative = replace(moved, low=min(moved.low, low), high=max(moved.high, high))
        _threaten(out, measure, pair, _scaled(relative, np.nanmean(observed.of(measure)[pair[1]])), relative)


def _moved(
    as_rated: Observations, weighted: Observations, measure: Measure
) -> Iterator[tuple[tuple[str, ...], stats.Estimate, stats.Differences]]:
    """Each pair whose relative difference the weights clearly move, with that and the weighted ones."""
    plain = common.mean_differences(as_rated, measure)
    again = common.mean_differences(weighted, replace(measure, bounds=(0.0, inf)))
    for (pair, (_, before)), (_, after) in zip(plain, again, strict=True):
        if before.value < after.relative.low or before.value > after.relative.high:
            yield (pair["system"], pair["versus"]), before, after


def _scaled(one: stats.Estimate, factor: float) -> stats.Estimate:
    return replace(one, value=factor * one.value, low=factor * one.low, high=factor * one.high)


def _threaten(
    out: Findings, measure: Measure, pair: tuple[str, ...], absolute: stats.Estimate, relative: stats.Estimate
) -> None:
    rows = [
        Row("", measure.name, name, pair[0], pair[1], "", "", one.value, one.low, one.high)
        for name, one in (("mean-difference", absolute), ("relative-difference", relative))
    ]
    out.threaten(
        Threat(
            "self-selection", _FINDING, _REMEDY, [measure.name], list(pair), only_between=True, rechecked=rows
        )
    )


def selection(evidence: Evidence, out: Findings) -> Variations | None:
    """Add the weighted metrics. The two scenarios are the ratings as they stand, and as weighted."""
    if (weighting := weigh(evidence)) is None:
        return None
    if file := weighting.file:
        out.say_how_read([f"'{file.column}' in {file.table.label} is each pair's chance of being rated"])
        _add_mean_rating(out, file)
    first = weighting.weights[0]
    out.add(
        RATINGS,
        "effective-n",
        float(first.sum() ** 2 / (first @ first)),
        len(first),
        scenario=SELECTION_WEIGHTED,
    )
    for measure, weighted in _weighted_observations(evidence, weighting):
        unbounded = replace(measure, bounds=(0.0, inf))
        common.add_means(out, weighted, unbounded, scenario=SELECTION_WEIGHTED)
        tests = common.add_mean_differences(out, weighted, unbounded, scenario=SELECTION_WEIGHTED)
        out.adjust(tests, f"weighted differences in {measure.name}")

    primary = evidence.observed.primary
    if (totals := weighting.totals.get(primary.name)) is None:
        out.skip("Findings under weighted ratings", "a primary metric that adds up over items, such as nDCG")
        return None
    scales = {system: weighting.scale(own) for system, own in totals.items()}
    tops, bottoms = summarise_systems(evidence, totals), summarise_systems(evidence, scales)
    means = {key: top / bottoms[key] for key, top in tops.items() if key.statistic == "mean"}
    as_rated = summarise_systems(evidence, evidence.observed.of(primary))
    return Variations.of("selection", [{key: as_rated[key] for key in means}, means])


@per_object
def weigh(evidence: Evidence) -> _Weighting | None:
    """Return the weighted scores, or None if the study has no chances of being rated."""
    observations, trials = evidence.observed, evidence.trials
    asked, file = uncertainty_of(evidence.study).selection, None
    # The propensities of a log are about positions, which the setting `log` corrects for.
    if (
        asked is None
        or not observations.paired
        or (trials[0].truth.audit["truth_has_positions"] and not asked.is_stated)
    ):
        return None
    if asked.popularity is not None:
        weights = [1 / chance_by_popularity(trial, asked.popularity) for trial in trials]
    elif file := read_propensities(evidence.study):
        weights = [1 / file.of(trial) for trial in trials]
    else:
        return None

    by_trial = list(zip(trials, weights, strict=True))
    mean_weights = [
        ragged.row_sums(own, one.truth.offsets) / np.diff(one.truth.offsets) for one, own in by_trial
    ]
    totals = {
        measure.name: _totals(evidence, metric, measure, weights)
        for metric, measure in zip(evidence.metrics, observations.measures, strict=True)
        if metric.definition.name in ADDITIVE
    }
    return _Weighting(file, weights, np.concatenate(mean_weights), totals)


def _totals(evidence: Evidence, metric: Metric, measure: Measure, weights: list[Floats]) -> dict[str, Floats]:
    """Each system's weighted scores on `metric`, for the requests that have a value of `measure`."""
    by_trial, totals = list(zip(evidence.trials, weights, strict=True)), {}
    for system, plain in evidence.observed.of(measure).items():
        parts = [weighted_scores(metric, trial.runs[system], trial, own) for trial, own in by_trial]
        totals[system] = np.where(np.isnan(plain), np.nan, np.concatenate(parts))
    return totals


def _weighted_observations(
    evidence: Evidence, weighting: _Weighting
) -> Iterator[tuple[Measure, Observations]]:
    """Each additive measure, with values whose mean is the weighted one.

    That mean is self-normalised: the sum of the requests' weighted scores, over the sum of the mean weights
    of their relevant items. With equal weights it is the plain mean.
    """
    for measure in evidence.observed.measures:
        if totals := weighting.totals.get(measure.name):
            values = {(system, measure.name): own for system, own in weighting.normalised(totals).items()}
            yield measure, replace(evidence.observed, values=values)


def _add_mean_rating(out: Findings, file: Propensities) -> None:
    """Add the file's mean grade as it stands, and as estimated for every pair of its users and items."""
    if "grade" not in file.table or np.isnan(grade := file.table.numbers("grade", blanks=True)).any():
        return
    user, weight = file.table.ids("user").recode(), 1 / file.chance
    design, at = stats.Design(out.study.confidence, user), {"scenario": SELECTION_WEIGHTED}
    out.add(RATINGS, "observed-mean", stats.mean(grade, design), **at)
    by_user = np.bincount(user, grade * weight) / len(file.table.ids("item").distinct)
    out.add(RATINGS, "ips", stats.mean(by_user, stats.Design(out.study.confidence)), **at)
    mean, share = np.average(grade, weights=weight), weight / weight.mean()
    out.add(RATINGS, "snips", stats.mean(mean + (grade - mean) * share, replace(design, weight=share)), **at)

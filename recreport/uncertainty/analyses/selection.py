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
    first_weights: Floats
    """Those of the first trial's relevant pairs."""
    request_weight: Floats
    """The mean weight of each request's relevant items."""
    totals: dict[str, dict[str, Floats]]
    """By additive measure and system, each request's weighted score."""

    def scale(self, totals: Floats) -> Floats:
        return np.where(np.isnan(totals), np.nan, self.request_weight)


@section("self-selection", Part.ROBUSTNESS)
def self_selection(evidence: Evidence, out: Findings) -> None:
    """Record a threat to each comparison that the weights clearly move, so that it must hold both ways."""
    if not evidence.trials or (weighting := weigh(evidence)) is None:
        return
    for measure, weighted in _weighted_observations(evidence, weighting):
        unbounded = replace(measure, bounds=(0.0, inf))
        as_rated, again = (
            common.mean_differences(evidence.observed, measure),
            common.mean_differences(weighted, unbounded),
        )
        for (pair, plain), (_, (absolute, relative)) in zip(as_rated, again, strict=True):
            if not (plain.relative.value < relative.low or plain.relative.value > relative.high):
                continue
            system, versus = pair["system"], pair["versus"]
            # Weighting moves both systems' levels, so the difference is put back on the scale as rated.
            level, weighted_level = (
                np.nanmean(one.of(measure)[versus]) for one in (evidence.observed, weighted)
            )
            versions = {
                "mean-difference": (absolute, level / weighted_level),
                "relative-difference": (relative, 1),
            }
            rows = [
                Row("", measure.name, name, system, versus, "", "", k * one.value, k * one.low, k * one.high)
                for name, (one, k) in versions.items()
            ]
            out.threaten(
                Threat(
                    "self-selection",
                    _FINDING,
                    _REMEDY,
                    [measure.name],
                    [system, versus],
                    only_between=True,
                    rechecked=rows,
                )
            )


def selection(evidence: Evidence, out: Findings) -> Variations | None:
    """Add the weighted metrics. The two scenarios are the ratings as they stand, and as weighted."""
    if (weighting := weigh(evidence)) is None:
        return None
    if file := weighting.file:
        out.say_how_read([f"'{file.column}' in {file.table.label} is each pair's chance of being rated"])
        _add_mean_rating(out, file)
    first = weighting.first_weights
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
    totals: dict[str, dict[str, Floats]] = {}
    for metric, measure in zip(evidence.metrics, observations.measures, strict=True):
        for system, plain in observations.of(measure).items() if metric.definition.name in ADDITIVE else ():
            parts = [weighted_scores(metric, trial.runs[system], trial, own) for trial, own in by_trial]
            totals.setdefault(measure.name, {})[system] = np.where(
                np.isnan(plain), np.nan, np.concatenate(parts)
            )
    return _Weighting(file, weights[0], np.concatenate(mean_weights), totals)


def _weighted_observations(
    evidence: Evidence, weighting: _Weighting
) -> Iterator[tuple[Measure, Observations]]:
    """Each additive measure, with values whose mean is the weighted one.

    That mean is self-normalised: the sum of the requests' weighted scores, over the sum of the mean weights
    of their relevant items. With equal weights it is the plain mean.
    """
    for measure in evidence.observed.measures:
        if totals := weighting.totals.get(measure.name):
            values = {
                (system, measure.name): own / np.nanmean(weighting.scale(own))
                for system, own in totals.items()
            }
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

"""The source that weighs each relevant item by one over its chance of having been rated."""

from dataclasses import replace
from math import inf

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.evidence.gathering import Evidence
from recreport.support import ragged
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


def selection(evidence: Evidence, out: Findings) -> Variations | None:
    """Add the weighted metrics. The two scenarios are the ratings as they stand, and as weighted.

    A weighted mean is self-normalised: the sum of the requests' weighted scores, over the sum of the mean
    weights of their relevant items. With equal weights it is the plain mean.
    """
    observations, trials = evidence.observed, evidence.trials
    asked = uncertainty_of(out.study).selection
    # The propensities of a log are about positions, which the setting `log` corrects for.
    if (
        asked is None
        or not observations.paired
        or (trials[0].truth.audit["truth_has_positions"] and not asked.is_stated)
    ):
        return None
    if asked.popularity is not None:
        weights = [1 / chance_by_popularity(trial, asked.popularity) for trial in trials]
    elif file := read_propensities(out.study):
        out.say_how_read([f"'{file.column}' in {file.table.label} is each pair's chance of being rated"])
        weights = [1 / file.of(trial) for trial in trials]
        _add_mean_rating(out, file)
    else:
        return None

    request_weight = np.concatenate(
        [
            ragged.row_sums(own, trial.truth.offsets) / np.diff(trial.truth.offsets)
            for trial, own in zip(trials, weights, strict=True)
        ]
    )
    first = weights[0]
    out.add(
        RATINGS,
        "effective-n",
        float(first.sum() ** 2 / (first @ first)),
        len(first),
        scenario=SELECTION_WEIGHTED,
    )
    variations = None
    for metric, measure in zip(evidence.metrics, observations.measures, strict=True):
        if metric.definition.name not in ADDITIVE:
            continue
        plain, totals = observations.of(measure), {}
        for system, own in plain.items():
            parts = [
                weighted_scores(metric, trial.runs[system], trial, w)
                for trial, w in zip(trials, weights, strict=True)
            ]
            totals[system] = np.where(np.isnan(own), np.nan, np.concatenate(parts))
        scales = {system: np.where(np.isnan(own), np.nan, request_weight) for system, own in plain.items()}
        values = {(system, measure.name): own / np.nanmean(scales[system]) for system, own in totals.items()}
        weighted, unbounded = replace(observations, values=values), replace(measure, bounds=(0.0, inf))
        common.add_means(out, weighted, unbounded, scenario=SELECTION_WEIGHTED)
        tests = common.add_mean_differences(out, weighted, unbounded, scenario=SELECTION_WEIGHTED)
        out.adjust(tests, f"weighted differences in {measure.name}")
        if measure is observations.primary:
            tops, bottoms = summarise_systems(evidence, totals), summarise_systems(evidence, scales)
            means = {key: top / bottoms[key] for key, top in tops.items() if key.statistic == "mean"}
            as_rated = summarise_systems(evidence, plain)
            variations = Variations.of("selection", [{key: as_rated[key] for key in means}, means])
    if variations is None:
        out.skip("Findings under weighted ratings", "a primary metric that adds up over items, such as nDCG")
    return variations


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

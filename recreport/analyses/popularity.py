"""Every metric by item popularity: the same lists, scored on the relevant items of one bin at a time."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Codes
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.leaks import would_leak
from recreport.evidence.measuring import score_within
from recreport.evidence.trials import Trial
from recreport.metrics.popularity import TIERS, tiers_of
from recreport.pages.popularity import PopularityFacts
from recreport.results import Measure

Flags = NDArray[np.bool_]

declare_statistics("popularity-mean", "popularity-difference")


@section("popularity", Part.FURTHER_ANALYSES, needs=["datasets"], across_datasets=True)
def popularity(evidence: Evidence, out: Findings) -> PopularityFacts | None:
    """Give each metric's mean and differences for the relevant items in each bin of popularity."""
    if evidence.has_datasets:
        has_any = any("popularity" in part.sections for part in out.results.parts.values())
        return PopularityFacts([], [], has_own_bins=False) if has_any else None
    trials, study = evidence.trials, evidence.study
    if not trials or not study.paired:
        return None
    if any(trial.train is None for trial in trials):
        out.skip("Metrics by item popularity", "train")
        return None
    ends = study.bins.popularity
    bin_of_pair = [_bins(trial, ends) for trial in trials]
    spans = _large_enough(evidence, bin_of_pair, len(ends) + 1 if ends else len(TIERS))
    if len(spans) < 2:
        out.skip("Metrics by item popularity", "users with relevant items in two bins of popularity")
        return None
    members = [_requests_with(trials, _pairs_in(span, bin_of_pair)) for span in spans]
    measures = [one for one in evidence.observed.measures if not _gives_away(evidence, one, members)]
    labels, tests = [f"popularity={_name(span, ends)}" for span in spans], []
    for label, span in zip(labels, spans, strict=True):
        values = score_within(trials, _pairs_in(span, bin_of_pair), evidence.metrics, paired=True)
        part = replace(evidence.observed, values=values)
        for measure in measures:
            estimate = partial(stats.mean, design=part.design, bounds=measure.bounds)
            for system, _, mean in common.by_system(part, measure, estimate):
                out.add(measure.name, "popularity-mean", mean, system=system, group=label)
            for pair, (gain, _) in common.mean_differences(part, measure):
                tests.append(out.add_tested(measure.name, "popularity-difference", gain, group=label, **pair))
    out.adjust(tests, "metrics by item popularity")
    return PopularityFacts(labels, [one.name for one in measures], bool(ends)) if measures else None


def _bins(trial: Trial, ends: list[int]) -> Codes:
    """The bin of each relevant pair's item, by its rows in this trial's training set."""
    assert trial.train is not None
    count = np.bincount(trial.train.item, minlength=len(trial.corpus.item_ids))
    return (np.searchsorted(ends, count) if ends else tiers_of(count))[trial.truth.item]


def _pairs_in(span: range, bin_of_pair: list[Codes]) -> list[Flags]:
    return [(bins >= span.start) & (bins < span.stop) for bins in bin_of_pair]


def _requests_with(trials: list[Trial], pairs: list[Flags]) -> Flags:
    by_trial = zip(trials, pairs, strict=True)
    return np.concatenate([np.logical_or.reduceat(own, one.truth.offsets[:-1]) for one, own in by_trial])


def _large_enough(evidence: Evidence, bin_of_pair: list[Codes], bins: int) -> list[range]:
    """Runs of neighbouring bins, each of which holds relevant items of enough people to be published."""
    starts = [0]
    for stop in range(1, bins + 1):
        rows = _requests_with(evidence.trials, _pairs_in(range(starts[-1], stop), bin_of_pair))
        if rows.any() and evidence.observed.design.users_among(rows) >= evidence.study.min_group_size:
            starts.append(stop)
    # Small bins at the end join the last large one.
    return [range(*ends) for ends in pairwise([*starts[:-1], bins])]


def _gives_away(evidence: Evidence, measure: Measure, members: list[Flags]) -> bool:
    """With one test item each, the bins divide the users, as groups do, and can be subtracted from those."""
    observations, in_several = evidence.observed, np.sum(members, axis=0) > 1
    if in_several.any() and observations.design.users_among(in_several) >= evidence.study.min_group_size:
        return False
    return would_leak(observations, measure, [Breakdown("popularity", np.argmax(members, axis=0))])


def _name(span: range, ends: list[int]) -> str:
    if not ends:
        return " and ".join(TIERS[tier] for tier in span)
    if span.stop > len(ends):
        return f"over {ends[span.start - 1]}"
    low, high = ends[span.start - 1] + 1 if span.start else 0, ends[span.stop - 1]
    return str(high) if low == high else f"{low} to {high}" if low else f"up to {high}"

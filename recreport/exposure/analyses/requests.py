"""Expected exposure for each request."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from recreport import stats
from recreport.analyses import breakdowns, common
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import protect_quantiles
from recreport.analyses.registry import Part, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.exposure.analyses.folds import SystemExposure, each_system, exposure_by_trial
from recreport.exposure.analyses.pool import POSITIVE
from recreport.exposure.measures import expected
from recreport.exposure.pages.requests import ExpectedExposureFacts, featured_candidate
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import main_groupings, pooled_item_groups
from recreport.metrics import Membership
from recreport.metrics.membership import OTHER
from recreport.results import Measure

RAW = [
    Measure(
        "ee-l",
        "EE-L",
        POSITIVE,
        False,
        "Expected exposure loss: the squared distance from a request's exposure e to the ideal policy's, t.",
        r"\text{EE-L} = \sum_i (e_i - t_i)^2",
        "diaz2020",
    ),
    Measure(
        "ee-d",
        "EE-D",
        POSITIVE,
        False,
        "Disparity: how unevenly a request's exposure is spread.",
        r"\text{EE-D} = \sum_i e_i^2",
        "diaz2020",
    ),
    Measure(
        "ee-r",
        "EE-R",
        POSITIVE,
        True,
        "Relevance: how much exposure goes where the ideal policy puts it.",
        r"\text{EE-R} = \sum_i e_i t_i",
        "diaz2020",
    ),
]
NORMALISED = [
    Measure(f"{raw.name}-normalised", f"Normalised {raw.label}", stats.UNBOUNDED, raw.higher_is_better)
    for raw in RAW
]
DEBIASED = [
    Measure(f"{raw.name}-debiased", f"Debiased {raw.label}", stats.UNBOUNDED, False) for raw in RAW[:2]
]


def observe_requests(
    evidence: Evidence,
    measures: Sequence[Measure],
    values_of: Callable[[SystemExposure], Mapping[str, Floats]],
) -> Observations:
    """The study's rows with other measures. `values_of` gives each one's value for a trial's requests."""
    parts = defaultdict(list)
    for systems in exposure_by_trial(evidence):
        for exposure, values in each_system(values_of, systems):
            counted = exposure.included & (not exposure.is_repeat)
            for measure in measures:
                parts[exposure.system, measure.name].append(np.where(counted, values[measure.name], np.nan))
    joined = {key: np.concatenate(columns) for key, columns in parts.items()}
    return replace(evidence.observed, measures=list(measures), values=joined)


def stochastic_systems(evidence: Evidence) -> list[str]:
    """The systems that have several sampled lists for some request."""
    trials = evidence.trials
    return [name for name in trials[0].runs if any(trial.runs[name].is_stochastic for trial in trials)]


def _on_items(exposure: SystemExposure) -> dict[str, Floats]:
    raw, bias = expected.on_items(exposure.run, exposure.target), expected.sampling_bias(exposure.run)
    columns = [*raw, *expected.normalised(raw, exposure.target), raw.loss - bias, raw.disparity - bias]
    return {
        measure.name: column for measure, column in zip([*RAW, *NORMALISED, *DEBIASED], columns, strict=True)
    }


def _on_groups(name: str, groups: Membership, exposure: SystemExposure) -> dict[str, Floats]:
    columns = expected.on_groups(
        expected.group_exposure(exposure.run, name), exposure.target.by_group(groups)
    )
    return {measure.name: column for measure, column in zip(RAW, columns, strict=True)}


@section("expected-exposure", Part.FURTHER_ANALYSES)
def expected_exposure(evidence: Evidence, out: Findings) -> ExpectedExposureFacts | None:
    """Compare the systems' expected exposure (Diaz et al. 2020), of items and of item groups."""
    if (corpus := evidence.corpus) is None:
        return None
    stochastic = stochastic_systems(evidence)
    is_geometric = ExposureStudy.of(evidence.study).exposure.model == "geometric"
    adjusted = NORMALISED * is_geometric + DEBIASED * bool(stochastic)
    measures = RAW + adjusted
    out.define(measures)
    observations = observe_requests(evidence, measures, _on_items)
    _add_comparison(out, observations)
    about = out.results.study
    if stochastic and about.lead:
        # Page one speaks of one candidate, picked by how it ranks and not by its loss.
        system = featured_candidate(about, stochastic)
        out.nominate(out.rows("t-test-p", measure=RAW[0].name, system=system, versus=about.baseline))
    common.add_differences(out, observations, observations.primary)
    groupings = main_groupings(evidence.study, observations.groupings)
    for grouping in groupings:
        breakdowns.add_subgroups(out, replace(observations, measures=RAW, all_pairs=False), grouping)
    protect_quantiles(out, observations)
    item_groups = pooled_item_groups(evidence.study, corpus)
    for name, groups in item_groups.items():
        _add_comparison(out, observe_requests(evidence, RAW, partial(_on_groups, name, groups)), group=name)
    return ExpectedExposureFacts(
        is_geometric,
        stochastic,
        adjusted_measures=[measure.name for measure in adjusted],
        groupings=[grouping.name for grouping in groupings],
        is_pooled={name: groups.labels[-1] == OTHER for name, groups in item_groups.items()},
    )


def _add_comparison(out: Findings, observations: Observations, **keys: str) -> None:
    tests = []
    for measure in observations.measures:
        common.add_means(out, observations, measure, **keys)
        if measure in RAW:
            common.add_spread(out, observations, measure, None, **keys)
            tests += common.add_mean_differences(out, observations, measure, **keys)
    out.adjust(tests, f"expected exposure of {keys.get('group', 'items')}")

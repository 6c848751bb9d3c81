"""Repeated runs: how results vary from one to the next, and how much of that is the split or the seed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats, Scenario
from recreport.evidence.disclosure import RUNS, within_runs
from recreport.evidence.gathering import Evidence
from recreport.stats.replicates import variance_components
from recreport.support.arrays import group_rows
from recreport.uncertainty.analyses.headlines import COMPARED, NEEDS, Headline, add_source, find_headlines
from recreport.uncertainty.analyses.variations import Variations, observe
from recreport.uncertainty.pages.repetitions import RepetitionFacts
from recreport.uncertainty.quantities import Quantity

_VARIATION = ("by-run", "run-sd", "split-sd", "seed-sd", "split-share")

declare_statistics("runs", "gap-narrower", *(f"{difference}-leads" for difference in COMPARED.values()))
declare_statistics(*(f"{name}-{suffix}" for name in (*COMPARED, *COMPARED.values()) for suffix in _VARIATION))


@section("repetitions", Part.ROBUSTNESS, after="robustness", needs=NEEDS)
def repetitions(evidence: Evidence, out: Findings) -> RepetitionFacts | None:
    """Add each run's results, how often each system leads, and the variance between splits and seeds."""
    if (everyone := evidence.observations) is None:
        return None
    runs, measures = _runs(evidence), everyone.measures_by(RUNS)
    if lack := _what_is_lacking(evidence, runs):
        out.skip("Repeated runs", lack)
        return None
    outcomes, tests = [], []
    for scenario, run in runs.items():
        observations = run.observed
        outcomes.append(observe(run))
        for measure in measures:
            common.add_means(out, observations, measure, scenario=scenario.label)
        tests += common.add_mean_differences(out, observations, observations.primary, scenario=scenario.label)
    out.adjust(tests, "differences by run")
    labels = [scenario.label for scenario in runs]
    splits = [scenario.repetition or scenario.seed for scenario in runs]
    # Seeds of one split are not independent draws, so they get no binomial interval.
    variations = Variations.of("repetitions", outcomes, sampled=len(set(splits)) == len(splits))
    add_source(evidence, out, variations)

    columns = {key: values for key, values in variations.values.items() if not key.versus and not key.group}
    for headline in find_headlines(evidence, out):
        if (values := variations.get(headline.key)) is not None:
            columns[headline.key._replace(statistic=headline.statistic)] = values
            _add_leads(out, headline, values, variations)
    by_split = stats.Design(out.study.confidence, np.unique(splits, return_inverse=True)[1])
    withheld = {
        label
        for grouping in everyone.groupings
        # A group that is large enough over all runs may be a few people in one.
        if everyone.primary not in everyone.measures_by(within_runs(grouping.name))
        for label in grouping.labels
    }
    for key, values in columns.items():
        if key.group not in withheld:
            _add_distribution(out, key, values, labels, by_split)
        if not key.group and 1 < len(set(splits)) < len(splits) and not np.isnan(values).any():
            _add_components(out, key, values.reshape(len(set(splits)), -1))
    out.add("study", "runs", len(labels))
    return RepetitionFacts(has_seeds=len(set(splits)) < len(splits))


def _what_is_lacking(evidence: Evidence, runs: dict[Scenario, Evidence]) -> str:
    least, primary = evidence.study.min_group_size, evidence.observed.primary
    if len(runs) < 2:
        return "split.repetitions, or a repetition column"
    first, *others = (run.observed.of(primary) for run in runs.values())
    if all(np.array_equal(own[name], first[name], equal_nan=True) for own in others for name in first):
        # Copies of one run, or systems with nothing random in them, put no result to a further test.
        return "runs that differ; these are all the same"
    if any(run.observed.has_fewer(least, primary) for run in runs.values()):
        return f"at least {least} users in each repetition"
    if primary not in evidence.observed.measures_by(RUNS):
        return f"repetitions that no subtraction narrows to under {least} users"
    return ""


def _runs(evidence: Evidence) -> dict[Scenario, Evidence]:
    """The evidence of each repetition and seed, over all of its periods."""
    observations = evidence.observed
    if observations.scenario is None:
        return {}
    members = defaultdict(list)
    for index, scenario in enumerate(observations.scenarios):
        members[scenario.only("repetition", "seed")].append(index)
    if len(members) < 2:
        return {}
    rows = group_rows(observations.scenario, len(observations.scenarios))
    return {
        run: replace(
            evidence,
            observations=observations.take(np.concatenate([rows[index] for index in indices])),
            trials=[evidence.trials[index] for index in indices] if evidence.trials else [],
        )
        for run, indices in members.items()
    }


def _add_leads(out: Findings, headline: Headline, values: Floats, variations: Variations) -> None:
    key, counted = headline.key, int(np.count_nonzero(~np.isnan(values)))
    out.add(
        key.measure,
        f"{headline.statistic}-leads",
        float(np.sum(headline.good_sign * values > 0)),
        counted,
        **key.keys,
    )
    if key.statistic == "gap":
        own, other = (
            variations.values[key._replace(system=name, versus="")] for name in (key.system, key.versus)
        )
        narrower = stats.differences(np.abs(own), np.abs(other)) < 0
        out.add(key.measure, "gap-narrower", float(narrower.sum()), counted, **key.keys)


def _add_distribution(
    out: Findings, key: Quantity, values: Floats, labels: list[str], design: stats.Design
) -> None:
    for label, value in zip(labels, values.tolist(), strict=True):
        if out.row(None, **key._asdict(), scenario=label) is None:
            out.add(key.measure, key.statistic, value, **key.keys, scenario=label)
    out.curve(key.measure, f"{key.statistic}-by-run", np.arange(len(values)), values, **key.keys)
    out.add(key.measure, f"{key.statistic}-run-sd", stats.sd(values, design), **key.keys)


def _add_components(out: Findings, key: Quantity, values: Floats) -> None:
    parts = variance_components(values, 1 - out.study.confidence)
    out.add(key.measure, f"{key.statistic}-split-sd", parts.between, len(values), **key.keys)
    out.add(key.measure, f"{key.statistic}-seed-sd", parts.within, values.size, **key.keys)
    out.add(key.measure, f"{key.statistic}-split-share", parts.share_between, **key.keys)

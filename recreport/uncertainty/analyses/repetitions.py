"""Repeated runs: how results vary from one to the next, and how much of that is the split or the seed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.data import Floats, scenario_part
from recreport.evidence.disclosure import RUNS, within_runs
from recreport.evidence.gathering import Evidence
from recreport.stats.replicates import variance_components
from recreport.support.arrays import group_rows
from recreport.uncertainty.analyses.claims import Claim, add_source, find_claims
from recreport.uncertainty.analyses.scenarios import Key, Scenarios, observe


@section("repetitions", Part.ROBUSTNESS, after="robustness", needs=["subgroups", "exposure"])
def repetitions(evidence: Evidence, out: Findings) -> None:
    if evidence.observations is None:
        return
    if len(runs := _runs(evidence)) < 2:
        return out.skip("Repeated runs", "split.repetitions, or a repetition column")
    least, everyone = out.study.min_group_size, evidence.observations
    each = [run.found for run in runs.values()]
    if any(found.has_fewer(least, found.primary) for found in each):
        return out.skip("Repeated runs", f"at least {least} users in each repetition")
    if everyone.primary not in (measures := everyone.measures_by(RUNS)):
        return out.skip("Repeated runs", f"repetitions that no subtraction narrows to under {least} users")
    outcomes = []
    for label, run in runs.items():
        found = run.found
        outcomes.append(observe(run))
        for measure in measures:
            common.add_means(out, found, measure, scenario=label)
        common.add_mean_differences(out, found, found.primary, scenario=label)
    labels = list(runs)
    splits = [label.split(", ")[0] for label in labels]
    # Seeds of one split are not independent draws, so they get no binomial interval.
    scenarios = Scenarios.of("repetitions", outcomes, sampled=len(set(splits)) == len(splits))
    add_source(evidence, out, scenarios)

    columns = {key: values for key, values in scenarios.values.items() if not key.versus and not key.group}
    for claim in find_claims(evidence, out):
        if (values := scenarios.get(claim.key)) is not None:
            columns[claim.key._replace(statistic=claim.statistic)] = values
            _add_leads(out, claim, values, scenarios)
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
    out.facts["has_seeds"] = len(set(splits)) < len(splits)


def _runs(evidence: Evidence) -> dict[str, Evidence]:
    """The evidence of each repetition and seed, over all of its periods."""
    found = evidence.found
    if found.scenario is None:
        return {}
    members = defaultdict(list)
    for index, label in enumerate(found.scenarios):
        members[scenario_part(label, "repetition", "seed")].append(index)
    if len(members) < 2:
        return {}
    rows = group_rows(found.scenario, len(found.scenarios))
    return {
        label: replace(
            evidence,
            observations=found.take(np.concatenate([rows[index] for index in indices])),
            trials=[evidence.trials[index] for index in indices] if evidence.trials else [],
        )
        for label, indices in members.items()
    }


def _add_leads(out: Findings, claim: Claim, values: Floats, scenarios: Scenarios) -> None:
    key, counted = claim.key, int(np.count_nonzero(~np.isnan(values)))
    out.add(
        key.measure, f"{claim.statistic}-leads", float(np.sum(claim.better * values > 0)), counted, **key.keys
    )
    if key.statistic == "gap":
        own, other = (
            scenarios.values[key._replace(system=name, versus="")] for name in (key.system, key.versus)
        )
        narrower = stats.differences(np.abs(own), np.abs(other)) < 0
        out.add(key.measure, "gap-narrower", float(narrower.sum()), counted, **key.keys)


def _add_distribution(
    out: Findings, key: Key, values: Floats, labels: list[str], design: stats.Design
) -> None:
    for label, value in zip(labels, values.tolist(), strict=True):
        if out.results.rows.get(**key._asdict(), scenario=label) is None:
            out.add(key.measure, key.statistic, value, **key.keys, scenario=label)
    out.curve(key.measure, f"{key.statistic}-by-run", np.arange(len(values)), values, **key.keys)
    out.add(key.measure, f"{key.statistic}-run-sd", stats.sd(values, design), **key.keys)


def _add_components(out: Findings, key: Key, values: Floats) -> None:
    parts = variance_components(values, 1 - out.study.confidence)
    out.add(key.measure, f"{key.statistic}-split-sd", parts.between, len(values), **key.keys)
    out.add(key.measure, f"{key.statistic}-seed-sd", parts.within, values.size, **key.keys)
    out.add(key.measure, f"{key.statistic}-split-share", parts.share_between, **key.keys)

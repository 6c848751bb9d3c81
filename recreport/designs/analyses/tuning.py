"""A system's hyperparameter grid on validation data: what each setting gains, and at whose cost."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.designs.pages.tuning import Grid, TuningFacts
from recreport.evidence.gathering import Evidence, gather
from recreport.evidence.sampling import has_sampled_lists
from recreport.features import feature_parts
from recreport.training.grids import Choices, grid_study, grid_systems
from recreport.training.study_splits import split_data

declare_statistics(
    *("validation-mean", "validation-worse-half", "validation-gap", "validation-gini"),
    *("validation-difference", "validation-unbeaten"),
)


@section("tuning", Part.OTHER_DESIGNS, after="designs")
def tuning(evidence: Evidence, out: Findings) -> TuningFacts | None:
    """Score every setting of each system's grid on the first split's validation data."""
    grids, study = [], evidence.study
    for name, winners in (evidence.prepared.winners if evidence.prepared else {}).items():
        dataset, splits = split_data(study, evidence.cache)
        first, stored = next(iter(splits.items()))
        tried = grid_study(study, dataset, stored, name).variant(baseline=winners[first])
        choices = grid_systems(study.trained_systems[name])[1]
        grids.append(_add_grid(out, gather(tried, evidence.cache), name, choices))
    return TuningFacts(grids) if grids else None


def _add_grid(out: Findings, run: Evidence, system: str, choices: Choices) -> Grid:
    """In `run`, each setting is a system, and the baseline is the one that was tested."""
    observations = run.observed
    measure, design, values = observations.primary, observations.design, observations.of(observations.primary)
    sign = measure.sign
    grouping = next((grouping for grouping in observations.groupings if len(grouping) > 1), None)
    if grouping:
        by_group = (grouping.codes, len(grouping), design)
        # One group for all settings, or the gaps could not be compared.
        worst, _ = stats.worst_group(values[observations.baseline], *by_group, measure.bounds, sign > 0)
    bridges = [] if has_sampled_lists(run) else feature_parts("inequality")
    merits, tests = [], []
    for label, scores in values.items():
        at = {"system": system, "scenario": label}
        mean = out.add(measure.name, "validation-mean", stats.mean(scores, design, measure.bounds), **at)
        tail = out.add(measure.name, "validation-worse-half", worse_half(scores, design, sign), **at)
        ginis = [bridge.add_inequality(out, run, system, label) for bridge in bridges]
        merits.append([sign * mean.value, sign * tail.value, *(-gini for gini in ginis)])
        if grouping:
            gap = stats.gaps(scores, *by_group, measure.bounds)[worst]
            out.add(measure.name, "validation-gap", gap, group=grouping.labels[worst], **at)
            merits[-1].append(-abs(gap.value))
        if label != observations.baseline:
            gain = stats.mean_difference(
                stats.differences(scores, values[observations.baseline]), design, measure.bounds
            )
            tests.append(out.add_tested(measure.name, "validation-difference", gain, **at))
    out.adjust(tests, f"settings of {system}")
    front = [label for label, kept in zip(values, unbeaten(np.array(merits)), strict=True) if kept]
    out.add(measure.name, "validation-unbeaten", len(front), len(values), system=system)
    return Grid(system, choices, observations.baseline, grouping.labels[worst] if grouping else "", front)


def worse_half(scores: Floats, design: stats.Design, sign: int = 1) -> stats.Estimate:
    """The mean of the half that is served worse. A low percentile would be 0 for most settings."""
    design, (scores,) = stats.defined(design, scores)
    median = np.median(scores)
    # The mean of these is that of the half, and to first order the median's own error cancels.
    terms = median - 2 * sign * np.maximum(sign * (median - scores), 0)
    return stats.student_mean(terms, design, (scores.min(), scores.max()))


def unbeaten(merits: Floats) -> np.ndarray:
    """The rows that no other row matches in every column and exceeds in one."""
    lead = merits[:, None] - merits[None]
    return ~((lead >= 0).all(axis=2) & (lead > 0).any(axis=2)).any(axis=0)

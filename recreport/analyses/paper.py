"""What a paper needs: the proposed method against the strongest baseline, and the rest of its tables."""

from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.disclosure import RUNS
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.pages.main_table import DATASET, MainTableFacts
from recreport.pages.proposed import ProposedFacts
from recreport.results import Measure, Row
from recreport.stats.strongest import against_strongest
from recreport.study.paper import MainTable
from recreport.support.arrays import distinct_values, quotient

declare_statistics("strongest-difference", "improvement", "sd-over-runs", "interactions")


@section("proposed", Part.ACROSS_DATASETS, needs=["estimates"])
def proposed(evidence: Evidence, out: Findings) -> ProposedFacts | None:
    if (observations := evidence.observations) is None or not observations.proposed:
        return None
    for measure in observations.measures:
        add_against_strongest(out, observations, measure)
    return ProposedFacts(observations.proposed, observations.rivals)


def add_against_strongest(out: Findings, observations: Observations, measure: Measure) -> None:
    """Add the proposed system's distance from the strongest rival, once its pairs have been tested."""
    values, system = observations.of(measure), observations.proposed
    pair = {"measure": measure.name, "system": system}
    rivals = [
        rival
        for rival in observations.rivals
        if (row := out.row(None, statistic="mean-difference", versus=rival, **pair)) and row.n
    ]
    if (strongest := observations.strongest(measure)) not in rivals:
        return
    design = observations.design_of(measure)
    corrected = replace(design, confidence=1 - design.alpha / len(rivals))
    place, paired = rivals.index(strongest), observations.paired
    simultaneous = [
        stats.compare_means(values[system], values[rival], corrected, measure.bounds, paired=paired)
        for rival in rivals
    ]
    keys = {"system": system, "versus": strongest}
    for kind, statistic in enumerate(("mean-difference", "relative-difference")):
        rows = [out.row(None, statistic=statistic, versus=rival, **pair) for rival in rivals]
        if rows[place] is None:
            continue
        # A rival whose mean is zero has no ratio, and cannot be the nearest one.
        known = [
            (_as_estimate(out, row), wide[kind]) for row, wide in zip(rows, simultaneous, strict=True) if row
        ]
        comparisons = [own for own, _ in known]
        wider = [replace(wide, p=max(own.p or 0, min(1, len(rivals) * (wide.p or 0)))) for own, wide in known]
        at = sum(row is not None for row in rows[:place])
        estimate = against_strongest(comparisons, wider, at, measure.sign)
        if statistic == "mean-difference":
            out.add_tested(measure.name, "strongest-difference", estimate, **keys)
        else:
            out.add(measure.name, "improvement", estimate, **keys)


def _as_estimate(out: Findings, row: Row) -> stats.Estimate:
    """A comparison with its corrected p-value, so that this claim never says more than its pairs do."""
    claim = out.results.claim(row)
    has_no_verdict = claim.verdict == "cannot tell"
    caveat = stats.Caveat("no-verdict", claim.reason, claim.remedy) if has_no_verdict else None
    return stats.Estimate(row.value, row.low, row.high, row.n or 0, claim.p, caveat)


@section("main-table", Part.MAIN_TABLE, needs=["datasets"], across_datasets=True)
def main_table(evidence: Evidence, out: Findings) -> MainTableFacts | None:
    study, observations = evidence.study, evidence.observations
    is_wanted = study.proposed or study.table or study.sensitivity or study.dataset
    if observations and is_wanted:
        _add_spread_over_runs(out, observations)
        _add_sizes(out, evidence)
    elif not evidence.has_datasets:
        return None
    systems = observations.systems if observations else out.results.outlines[0].systems
    table = study.table or MainTable.model_validate({})
    return MainTableFacts(
        [system for system in systems if system not in study.own_variants],
        study.proposed or "",
        study.ablations,
        study.sensitivity,
        table.digits,
        table.spread,
    )


def _add_spread_over_runs(out: Findings, observations: Observations) -> None:
    """The standard deviation of each system's mean over its seeds and repetitions."""
    labels = [scenario.only("repetition", "seed").label for scenario in observations.scenarios]
    if observations.scenario is None or len(set(labels)) < 2:
        return
    run = np.unique(labels, return_inverse=True)[1][observations.scenario]
    for measure in observations.measures_by(RUNS):
        for system, values in observations.of(measure).items():
            means = quotient(np.bincount(run, np.nan_to_num(values)), np.bincount(run, ~np.isnan(values)))
            if len(means := means[~np.isnan(means)]) > 1:
                spread = float(means.std(ddof=1)) if np.ptp(means) else 0.0
                out.add(measure.name, "sd-over-runs", spread, len(means), system=system)


def _add_sizes(out: Findings, evidence: Evidence) -> None:
    """The size of the data that was split here, or else of the training and relevant test pairs together."""
    if evidence.prepared:
        users, items, interactions = (
            evidence.prepared.facts["size"][key] for key in ("users", "items", "rows")
        )
    elif evidence.trials and (train := evidence.trials[0].train) is not None:
        truth = evidence.trials[0].truth
        user = np.r_[train.user, np.repeat(truth.user, np.diff(truth.offsets))].astype(np.int64)
        item = np.r_[train.item, truth.item]
        users, items = np.count_nonzero(np.bincount(user)), np.count_nonzero(np.bincount(item))
        interactions = len(distinct_values(user << 32 | item))
    else:
        return
    sizes = {"users": users, "items": items, "interactions": interactions}
    for statistic, size in (sizes | {"density": interactions / (users * items)}).items():
        out.add(DATASET, statistic, float(size))

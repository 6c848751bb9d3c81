"""How a stochastic run's scores vary over its draws."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.exposure.analyses.pool import POSITIVE
from recreport.exposure.analyses.requests import stochastic_systems
from recreport.metrics import Metric
from recreport.support.arrays import quotient

declare_statistics("least-draws", "most-draws", "draw-min", "draw-max", "draw-sd", "draw-sd-of-mean")


@section("draws", Part.DISTRIBUTIONS)
def draws(evidence: Evidence, out: Findings) -> None:
    """Add the spread of each metric over the draws of every stochastic system."""
    if not evidence.trials or (observations := evidence.observations) is None:
        return
    for system in stochastic_systems(evidence):
        counts = np.concatenate([trial.runs[system].draws for trial in evidence.trials])
        out.add("study", "least-draws", int(counts[counts > 0].min()), system=system)
        out.add("study", "most-draws", int(counts.max()), system=system)
        for metric in evidence.metrics:
            worst, best, variance = np.hstack(
                [_over_draws(metric, trial, system) for trial in evidence.trials]
            )
            for statistic, values in (("draw-min", worst), ("draw-max", best)):
                out.add(
                    metric.name,
                    statistic,
                    stats.mean(values, observations.design, metric.bounds),
                    system=system,
                )
            out.add(
                metric.name,
                "draw-sd",
                stats.mean(np.sqrt(variance), observations.design, POSITIVE),
                system=system,
            )
            rows = int(np.count_nonzero(~np.isnan(observations.values[system, metric.name])))
            out.add(metric.name, "draw-sd-of-mean", np.sqrt(np.nansum(variance)) / rows, rows, system=system)


def _over_draws(metric: Metric, trial: Trial, system: str) -> Floats:
    """Each request's least score, greatest score and variance; undefined where it has too few lists."""
    if system in trial.slot.repeated:
        return np.full((3, len(trial.truth)), np.nan)
    run = trial.runs[system]
    scores, counts = metric.score_lists(run, trial.truth), run.draws
    extremes = np.full((2, len(counts)), np.nan)
    np.fmin.at(extremes[0], run.request, scores)
    np.fmax.at(extremes[1], run.request, scores)
    squares = np.square(scores - run.per_request(scores)[run.request])
    return np.vstack([extremes, quotient(run.per_request(squares) * counts, counts.astype(float) - 1)])

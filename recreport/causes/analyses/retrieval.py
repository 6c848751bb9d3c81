"""How much of the best possible score a system loses at retrieval, and how much in ranking."""

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.causes.analyses.parts import Division, Part
from recreport.causes.contrasts import Contrast, Side
from recreport.causes.pages.causes import Kind
from recreport.causes.settings import CausesStudy
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import RunFiles, Trial
from recreport.metrics import Metric, Run, reduce_run
from recreport.metrics.run import Hits
from recreport.support.ragged import offsets_of, position_of, row_of

declare_statistics("retrieval-loss", "ranking-loss")


class Ceilings:
    """The scores that a perfect ranker would get from each system's candidates."""

    def __init__(self, evidence: Evidence, metric: Metric) -> None:
        self._evidence = evidence
        self.unretrieved: dict[str, int] = {}
        """For each system, its listed relevant items that its candidates lack. They count as retrieved."""
        self._retrieved: dict[tuple[str, object], Floats] = {}
        self._perfect: dict[tuple[str, object], Floats] = {}
        self.readings: list[str] = []
        study, files = CausesStudy.of(evidence.study), RunFiles()
        for system, source in study.retrieved.items():
            self.unretrieved[system] = 0
            for trial in evidence.trials:
                run, truth = trial.runs[system], trial.truth
                batches = files[source].lists(
                    trial.corpus,
                    truth,
                    system=system,
                    scenario=trial.scenario_of(system),
                    scores=False,
                    ties=trial.ties,
                )
                candidates = reduce_run(batches, trial.corpus, truth, patience=study.patience, hits_only=True)
                is_retrieved = np.zeros(len(truth.item), bool)
                is_retrieved[candidates.hits.entry] = True
                self.unretrieved[system] += int(np.count_nonzero(~is_retrieved[run.hits.entry]))
                is_retrieved[run.hits.entry] = True
                key = system, trial.scenario
                self._retrieved[key] = _best_scores(metric, trial, run, is_retrieved)
                self._perfect[key] = _best_scores(metric, trial, run, np.ones_like(is_retrieved))
            self.readings.append(
                f"Candidates of {system}: {files[source].describe(candidates.counts, trial.ties)}"
            )

    def add_losses(self, out: Findings) -> None:
        """Add each system's two losses, which with its mean add up to the best possible score."""
        observations, trials = self._evidence.observed, self._evidence.trials
        measure = observations.primary
        for system in self.unretrieved:
            actual = observations.of(measure)[system]
            ceiling, perfect = (
                np.concatenate([scores[system, trial.scenario] for trial in trials])
                for scores in (self._retrieved, self._perfect)
            )
            for statistic, loss in {
                "retrieval-loss": perfect - ceiling,
                "ranking-loss": ceiling - actual,
            }.items():
                own = np.where(np.isnan(actual), np.nan, loss)
                out.add(
                    measure.name,
                    statistic,
                    stats.mean(own, observations.design, measure.bounds),
                    system=system,
                )

    def divide(self, contrast: Contrast) -> Division | None:
        """Split a difference into that between the ceilings and the rest, if both sides have candidates."""
        if not {contrast.new.system, contrast.old.system} <= self.unretrieved.keys():
            return None

        def ceiling(side: Side) -> Floats:
            return np.concatenate([self._retrieved[side.system, trial.scenario] for trial in contrast.trials])

        new, old, bounds = ceiling(contrast.new), ceiling(contrast.old), contrast.observations.primary.bounds
        shortfalls = contrast.new.values - new, contrast.old.values - old
        ranking = contrast.compare(*shortfalls, (-bounds[1], 0.0))
        return Division(
            Kind.STAGE, "", [Part(contrast.compare(new, old, bounds), "retrieval"), Part(ranking, "ranking")]
        )


def _best_scores(metric: Metric, trial: Trial, run: Run, is_offered: NDArray[np.bool_]) -> Floats:
    """Each request's score if its offered relevant items headed a list as long as the run's longest."""
    truth, depth = trial.truth, int(run.length.max(initial=1))
    entry = np.flatnonzero(is_offered)
    request = row_of(truth.offsets)[entry]
    entry = entry[np.lexsort((-truth.grade[entry], request))]
    rank = position_of(offsets_of(np.bincount(request, minlength=len(truth)))) + 1
    hits = Hits(request, rank, truth.grade[entry], entry).take(rank <= depth)
    best = metric.score_lists(Run(len(truth), np.arange(len(truth)), np.full(len(truth), depth), hits), truth)
    # A metric that divides by a list's length can prefer a short list to the best long one.
    return np.maximum(best, metric.score(run, truth))

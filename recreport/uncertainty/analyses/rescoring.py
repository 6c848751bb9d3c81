"""For the sources that a study asks for: read whole lists again, and score variants of the runs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recreport.data import Floats, Lists, Truth
from recreport.data.lists import join_lists, take_lists
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.metrics import Run, reduce_run
from recreport.metrics.tally import Chunk, Tables, Tally


def reduce_again(
    evidence: Evidence, trial: Trial, system: str, truth: Truth, *tallies: Tally, scores: bool = False
) -> Run:
    """A system's hits against another truth for the same requests."""
    study = evidence.study
    return reduce_run(
        trial.read(system, scores),
        trial.corpus,
        truth,
        train=trial.train if study.filter_seen else None,
        patience=study.patience,
        filter_seen=study.filter_seen,
        hits_only=True,
        tallies=tallies,
    )


def lists_of(
    evidence: Evidence, trial: Trial, system: str, depth: int | None = None, scores: bool = False
) -> tuple[Run, Lists]:
    """A system's run with its lists down to `depth`, in the run's order."""
    parts = []

    def collect(chunk: Chunk, _: Tables) -> dict[str, Floats]:
        parts.append(take_lists(chunk.lists, np.arange(len(chunk.lists)), depth))
        return {}

    run = reduce_again(evidence, trial, system, trial.truth, collect, scores=scores)
    lists = join_lists([part for part in parts if len(part)] or parts)
    return replace(run, totals=trial.runs[system].totals), lists


def score(evidence: Evidence, variants: Iterable[tuple[Run, Truth]]) -> Floats:
    """The primary metric on the evidence's rows, from a variant of each trial."""
    metric, paired = evidence.metrics[0], evidence.study.paired
    return np.concatenate(
        [np.where((run.draws > 0) | paired, metric.score(run, truth), np.nan) for run, truth in variants]
    )

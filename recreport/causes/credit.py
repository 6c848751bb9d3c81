"""Each request's score, shared out among the relevant items that earned it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recreport.causes.contrasts import Contrast, Side
from recreport.data import Codes, Floats, Truth
from recreport.metrics import Metric, Ranked, Run
from recreport.metrics.run import Hits
from recreport.support.arrays import quotient
from recreport.support.cores import over_columns
from recreport.support.ragged import row_of


def credit_by_pair(metric: Metric, run: Run, truth: Truth) -> Floats:
    """Return each relevant pair's part of its request's score, in the order of the truth's items.

    A list's score is shared in proportion to what each hit would score alone, which is the hit's own term
    wherever the metric is a sum over hits. Reciprocal rank belongs to the first hit.
    """
    ranked = Ranked(run, truth, metric.cutoff)
    hits = run.hits if metric.cutoff is None else run.hits.take(run.hits.rank <= metric.cutoff)
    if metric.definition.name == "rr":
        alone = (ranked.earlier == 0).astype(float)
    else:
        singles = Hits(np.arange(len(hits.list)), hits.rank, hits.grade, hits.entry)
        alone = metric.score_lists(
            Run(len(truth), run.request[hits.list], run.length[hits.list], singles), truth
        )
    scale = quotient(metric.apply(ranked), ranked.total(alone), 0.0) / run.draws[run.request]
    return np.bincount(hits.entry, alone * scale[hits.list], len(truth.item)).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Credits:
    """The relevant pairs that earn something on either side of a contrast."""

    contrast: Contrast
    row: Codes
    item: Codes
    new: Floats
    old: Floats

    @classmethod
    def of(cls, contrast: Contrast, metric: Metric) -> "Credits":
        truths = [trial.truth for trial in contrast.trials]
        starts = np.cumsum([0, *map(len, truths)])
        rows = [row_of(truth.offsets) + start for truth, start in zip(truths, starts, strict=False)]

        def credit(side: Side) -> Floats:
            columns = []
            for trial, row in zip(contrast.trials, rows, strict=True):
                counts = ~np.isnan(side.values[row])
                earned = credit_by_pair(metric, trial.runs[side.system], trial.truth) if counts.any() else 0.0
                columns.append(counts * earned)
            return np.concatenate(columns)

        new, old = over_columns(credit, (contrast.new, contrast.old), int(starts[-1]))
        kept = np.flatnonzero((new != 0) | (old != 0))
        item = np.concatenate([truth.item for truth in truths])
        return cls(contrast, np.concatenate(rows)[kept], item[kept], new[kept], old[kept])

    @cached_property
    def change(self) -> Floats:
        """What each pair adds to the contrast's difference."""
        return self.new / self.contrast.new.count - self.old / self.contrast.old.count

    @cached_property
    def differs(self) -> NDArray[np.bool_]:
        """Whether a pair adds more than rounding error to the difference."""
        return ~np.isclose(self.new, self.old, rtol=1e-9, atol=0) | (not self.contrast.paired)

    def by_row(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return each row's credit on the new side and on the old, with each pair weighted."""
        rows = len(self.contrast.new.values)
        new, old = (
            np.bincount(self.row, weights * side, rows).astype(float) for side in (self.new, self.old)
        )
        return new, old

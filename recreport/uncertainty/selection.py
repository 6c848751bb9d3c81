"""Self-selected ratings: each pair's chance of being in the truth, and metrics that are weighted by it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.trials import Trial
from recreport.inputs.interactions import holds_data_set
from recreport.inputs.roles import column_called, fold
from recreport.inputs.schemas import INTERACTIONS
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.metrics import Metric, Ranked, Run
from recreport.study import Source, Study
from recreport.support import ragged
from recreport.uncertainty.settings import uncertainty_of

ADDITIVE = ("ndcg", "rbp", "precision", "recall", "f1", "mean-precision", "rprec")
"""The metrics that add up over a list's relevant items, so that each item can have a weight."""
_USUAL_NAMES = ("propensity", "propensityscore")


@dataclass(frozen=True)
class Propensities:
    """The rows of the truth, or of the data that is split, with each one's chance of being there."""

    table: Table
    column: str
    chance: Floats

    def of(self, trial: Trial) -> Floats:
        """Return the chance of each relevant pair. That of a pair with several rows is their mean."""
        corpus, truth = trial.corpus, trial.truth
        user, item = (
            self.table.ids("user").among(corpus.user_ids),
            self.table.ids("item").among(corpus.item_ids),
        )
        pairs, pair = np.unique(pair_keys(user, item), return_inverse=True)
        wanted = pair_keys(truth.user[ragged.row_of(truth.offsets)], truth.item)
        at = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
        if (pairs[at] != wanted).any():
            raise UserError(f"{self.table.label} lacks a propensity for some of the test pairs.")
        return (np.bincount(pair, self.chance) / np.bincount(pair))[at]


def pair_keys(owner: Codes, item: Codes) -> Codes:
    """Return one sortable number for each pair of codes."""
    return owner.astype(np.int64) << 32 | item


def read_propensities(study: Study) -> Propensities | None:
    """Return the propensities that the study names, or else those of a column with the usual name."""
    if (asked := uncertainty_of(study).selection) is None or asked.popularity is not None:
        return None
    if (source := _ratings_of(study)) is None:
        if asked.propensity:
            raise UserError("uncertainty.selection names a column, so 'truth' or 'data' must be one table.")
        return None
    sheet, roles = open_with_roles(source, INTERACTIONS)
    if asked.propensity:
        column = column_called(asked.propensity, sheet.names, sheet.label)
    elif not (column := next((name for name in sheet.names if fold(name) in _USUAL_NAMES), "")):
        return None
    roles = {"user": roles.get("user") or roles["request"], "item": roles["item"], "propensity": column} | {
        role: name for role, name in roles.items() if role == "grade"
    }
    table = read_columns(sheet, roles, [])
    chance = table.numbers("propensity")
    if (is_bad := (chance <= 0) | (chance > 1)).any():
        table.fail(
            int(is_bad.argmax()),
            "propensity",
            "a chance of being rated is above 0 and at most 1. "
            "If the column is something else, set `uncertainty: {selection: false}`",
        )
    return Propensities(table, column, chance)


def _ratings_of(study: Study) -> Source | None:
    if study.data is None:
        return study.truth
    source = study.data.source
    return None if source is None or holds_data_set(source) else source


def chance_by_popularity(trial: Trial, exponent: float) -> Floats:
    """Return each relevant pair's chance, up to a constant, as a power of its item's number of users."""
    items = len(trial.corpus.item_ids)
    if trial.train is None:
        counts = np.bincount(trial.truth.item, minlength=items)
    else:
        counts = np.bincount(trial.train.item, minlength=items) + 1
    return counts[trial.truth.item].astype(np.float64) ** exponent


@dataclass(frozen=True)
class _WeightedHits(Ranked):
    """Lists in which each hit counts for its pair's share, which is at most 1."""

    share: Floats

    def total(self, per_hit: Floats) -> Floats:
        return super().total(per_hit * self.share[self.run.hits.entry[self._kept]])

    @cached_property
    def count(self) -> Floats:  # type: ignore[override]
        return self.total(np.ones(len(self.list)))


def weighted_scores(metric: Metric, run: Run, trial: Trial, weights: Floats) -> Floats:
    """Return each request's score when each relevant item's part in it is multiplied by its weight."""
    # Metrics stop at 1, so the weights are scaled to below that and the scores are scaled back.
    scale = 2 * weights.max()
    return scale * run.per_request(
        metric.apply(_WeightedHits(run, trial.truth, metric.cutoff, weights / scale))
    )

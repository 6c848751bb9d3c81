"""Necessity, sufficiency and performance shift, from what a model recommended under altered inputs."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Corpus, Floats, Lists, Truth
from recreport.explanations.data import RANDOM, Probe
from recreport.explanations.measures import pooled
from recreport.explanations.measures.scores import SystemScores
from recreport.metrics.record import Metric
from recreport.metrics.reduce import reduce_run
from recreport.support.ragged import offsets_of

Performance = Callable[[Sequence[Probe], str], Floats]
"""A ranking metric's value for each probe's list under one condition."""


def ignores_inputs(probes: Sequence[Probe]) -> bool:
    """Whether nothing that was tried changed a list, down to keeping the explanation alone."""
    tried = bool(probes) and {"original", "only"} <= probes[0].lists.keys()
    return tried and all(
        items == probe.lists["original"] for probe in probes for items in probe.lists.values()
    )


def score_probes(probes: Sequence[Probe], performance: Performance | None) -> SystemScores:
    """Whatever the conditions that were tried allow."""
    scored = SystemScores()
    lists = {condition: [probe.lists[condition] for probe in probes] for condition in probes[0].lists}
    stays = {name: np.array([probe.item in probe.lists[name] for probe in probes], float) for name in lists}
    before = performance(probes, "original") if performance and "original" in lists else None
    for suffix in "", RANDOM:
        without, only = f"without{suffix}", f"only{suffix}"
        if without in lists:
            scored.each[f"pn{suffix}"] = 1 - stays[without]
        if only in lists:
            scored.each[f"ps{suffix}"] = stays[only]
        if without in lists and only in lists:
            both = partial(pooled.harmonic_mean, 1 - stays[without], stays[only])
            scored.pooled[f"fns{suffix}"] = pooled.Pooling(np.ones(len(probes), bool), both)
        if performance and before is not None and without in lists:
            shift = partial(pooled.ratio_of_totals, before - performance(probes, without), before, -np.inf)
            scored.pooled[f"performance-shift{suffix}"] = pooled.Pooling(~np.isnan(before), shift)
    return scored


def list_performance(
    corpus: Corpus,
    truth: Truth,
    metric: Metric,
    patience: float,
    users: Sequence[str],
    lists: Sequence[list[str]],
) -> Floats:
    """The metric against each user's first request in the truth; NaN for a user who has none."""
    user = pc.fill_null(pc.index_in(pa.array(users, pa.string()), corpus.user_ids), -1).to_numpy()
    request = np.searchsorted(truth.user, user)
    known = np.flatnonzero(truth.user.take(request, mode="clip") == user)
    known = known[np.argsort(request[known], kind="stable")]
    # A repeated item keeps its slot and, like an unknown one, matches nothing.
    names = [
        item if item not in lists[at][:rank] else None for at in known for rank, item in enumerate(lists[at])
    ]
    items = pc.fill_null(pc.index_in(pa.array(names, pa.string()), corpus.item_ids), len(corpus.item_ids))
    sizes = np.array([len(lists[at]) for at in known], np.int64)
    batch = Lists(request[known], offsets_of(sizes), items.to_numpy())
    values = np.full(len(users), np.nan)
    values[known] = metric.score_lists(
        reduce_run([batch], corpus, truth, patience=patience, hits_only=True), truth
    )
    return values

"""The catalogue as a sample: results on random shards of the items."""

from collections.abc import Iterator

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Codes, Lists, Truth
from recreport.evidence.gathering import Evidence
from recreport.metrics import Run
from recreport.stats.replicates import random_groups
from recreport.support import ragged
from recreport.support.progress import Ticker
from recreport.support.seeds import generator
from recreport.uncertainty.analyses.rescoring import lists_of, score
from recreport.uncertainty.analyses.variations import Variations, summarise_systems
from recreport.uncertainty.pages.robustness import SHARDED
from recreport.uncertainty.quantities import Outcome, Quantity
from recreport.uncertainty.relabelling import Regraded, within_shard
from recreport.uncertainty.settings import uncertainty_of

declare_statistics("requests-dropped")


def shards(evidence: Evidence, out: Findings) -> Variations | None:
    """A scenario is one shard of a random partition of the items, the same for every system."""
    study, corpus, observations = out.study, evidence.corpus, evidence.observations
    if (count := uncertainty_of(study).shards) is None or corpus is None or observations is None:
        return None
    partitions = -(-uncertainty_of(study).draws // count)
    outcomes: list[Outcome] = [{} for _ in range(partitions * count)]
    kept, ticker = np.zeros(partitions), Ticker()
    for system in out.results.study.featured:
        trials = [(*lists_of(evidence, trial, system), trial.truth) for trial in evidence.trials]
        for partition in range(partitions):
            rng = generator(study.seed, "shards", partition)
            shard_of = rng.permutation(len(corpus.item_ids)) % count
            pieces = [list(_sharded(*trial, shard_of, count)) for trial in trials]
            values = np.array([score(evidence, shard) for shard in zip(*pieces, strict=True)])
            sizes = np.hstack([[np.diff(truth.offsets) for _, truth in piece] for piece in pieces])
            values[:, (sizes == 0).any(axis=0)] = np.nan
            for shard, column in enumerate(values):
                outcomes[partition * count + shard] |= summarise_systems(evidence, {system: column})
            kept[partition] = sizes.all(axis=0).sum()
            ticker.say(f"sharded {system} ({partition + 1} of {partitions})")
    variations = Variations.of("shards", outcomes)
    _add_sharded_tests(evidence, out, variations, count, round(kept.mean()))
    return variations


def _sharded(
    run: Run, lists: Lists, truth: Truth, shard_of: Codes, count: int
) -> Iterator[tuple[Run, Truth]]:
    shard = shard_of.take(lists.item, mode="clip")
    # Repeats and unknown items have no code of their own, so they are dealt out in turn.
    if (nameless := (lists.item < 0) | (lists.item >= len(shard_of))).any():
        turn = ragged.row_of(lists.offsets) + ragged.position_of(lists.offsets) + shard_of[0]
        shard = np.where(nameless, turn % count, shard)
    for one in range(count):
        regraded = Regraded(truth, truth.grade * (shard_of[truth.item] == one))
        yield regraded.run(within_shard(run, lists, shard == one)), regraded.truth


def _add_sharded_tests(
    evidence: Evidence, out: Findings, variations: Variations, count: int, kept: int
) -> None:
    """With shards as replicates, what can be said of these very requests.

    A popular item moves many requests at once, so the error comes from whole shards, not from residuals.
    """
    observations = evidence.observed
    name, tests = observations.primary.name, []
    # A user who recurs in several runs counts once.
    n = observations.design.sample_size(len(observations))
    kept = round(kept * n / len(observations))
    out.add(name, "requests-dropped", n - kept, n, scenario=SHARDED)
    for system, versus in observations.pairs:
        if (d := variations.get(Quantity(name, "mean", system, versus))) is None:
            continue
        table = d.reshape(-1, count)
        if len(table := table[~np.isnan(table).any(axis=1)]):
            at = {"system": system, "versus": versus, "scenario": SHARDED}
            estimate = random_groups(table, kept, observations.design.alpha)
            tests.append(out.add_tested(name, "mean-difference", estimate, test="t-test-p", **at))
    out.adjust(tests, "differences over shards")

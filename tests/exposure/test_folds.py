"""Simulated coverage of the jackknife's intervals."""

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.data import PLAIN, Corpus, Lists, Truth
from recreport.evidence.trials import Trial
from recreport.exposure.analyses.folds import SystemExposure, by_group, each_row
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import provider_tallies
from recreport.metrics import Membership, divergences, gini, reduce_run

STUDY = ExposureStudy.model_validate({"truth": "truth.csv", "systems": {"S": "lists.csv"}})


def replicates(rng, users, items, skew, groups):
    """One study's statistics. Users like items by a Zipf law, and the system draws them with `skew`."""

    def draw(count, power):
        strata = items // count
        weights = np.arange(1, strata + 1.0) ** -power
        # One item from each of `count` interleaved strata, so that none is drawn twice.
        places = rng.choice(strata, (users, count), p=weights / weights.sum())
        return places * count + rng.permuted(np.tile(np.arange(count), (users, 1)), axis=1)

    everyone = np.arange(users)
    truth = Truth(everyone, np.arange(users + 1) * 5, np.sort(draw(5, 1)).ravel(), np.ones(5 * users))
    lists = Lists(everyone, np.arange(users + 1) * 20, draw(20, skew).ravel())
    corpus = Corpus(pa.array(everyone), pa.array(np.arange(items)), items, False, {PLAIN: truth})
    tallies = provider_tallies(STUDY, corpus, truth, None, {})
    run = reduce_run([lists], corpus, truth, patience=STUDY.patience, hits_only=True, tallies=tallies)
    exposed = SystemExposure(STUDY, Trial(PLAIN, corpus, truth, None, {}, {"S": run}), "S", with_folds=True)
    given, ideal = exposed.exposure(), exposed.ideal()
    of_groups = map(divergences, by_group(given, groups), by_group(ideal, groups))
    coverage = exposed.shown().mean(axis=1)
    return np.column_stack(
        [list(map(gini, given)), list(map(divergences, given, ideal)), list(of_groups), coverage]
    )


def coverage(studies, users, items, skew):
    """For Gini; L2, KL and JS over items; the same over groups; and catalogue coverage."""
    rng = np.random.default_rng(0)
    groups = Membership.from_text(pa.array(rng.integers(8, size=items).astype(str)))
    found = np.array([replicates(rng, users, items, skew, groups) for _ in range(studies)])
    covered = np.zeros(found.shape[2])
    for column, expected in enumerate(found[:, 0].mean(axis=0)):
        for study in found[:, :, column]:
            interval = stats.jackknife(study[0], study[1:], users, stats.Design())
            covered[column] += interval.low <= expected <= interval.high
    return covered / studies


def test_intervals_cover_the_value_expected_from_as_many_users():
    assert coverage(200, users=200, items=1000, skew=1.5).min() >= 0.9


def test_long_rows_keep_their_order_in_threads():
    first, second = np.random.default_rng(0).random((2, 11, 60_000))
    assert np.array_equal(each_row(np.subtract, first, second), first - second)

import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import pdist
from scipy.special import rel_entr

from recreport.data import PLAIN
from recreport.exposure.measures.health import Content, HealthTally, Popularity, recall_within
from recreport.metrics import Membership, membership

GENRES = Membership.from_text(pa.array(["x", "x|y", "y|z", None, "z"]))


@pytest.fixture
def study(case):
    return case("ce", "e", "a", "a", catalogue="abcde", train=["ab", "a", "ac", "a"])


def reduced(study, pairs, top):
    train = study.corpus.trains[PLAIN]
    contents = {"genre": Content.of(GENRES, study.corpus, study.truth, train)}
    tally = HealthTally(top, np.zeros(4, int), 1, Popularity.of(train, study.corpus), contents)
    return study.reduce(pairs, tallies=[tally])


@pytest.mark.parametrize(("top", "covered"), [(2, 2), (3, 3)])
def test_coverage_counts_catalogue_items_in_the_top(study, top, covered):
    shown = reduced(study, enumerate(["abc", "abq"]), top).totals["shown"].dense()
    assert np.count_nonzero(shown[0, :-1]) == covered


def test_novelty_and_popularity_skip_repeats_and_average_over_draws(study):
    run = reduced(study, [(0, "aabe"), (1, "a"), (1, "q"), (2, "")], 3)
    assert run.value("popularity") == pytest.approx([5 / 8, 1 / 2, np.nan, np.nan], nan_ok=True)
    assert run.value("novelty") == pytest.approx([1, 1, np.nan, np.nan], nan_ok=True)


def test_diversity_and_calibration_leave_out_unlabelled_items(study, monkeypatch):
    monkeypatch.setattr(membership, "_BLOCK_ENTRIES", 2)
    run = reduced(study, enumerate(["bdce", "ad", "d"]), 4)
    distance = pdist([[1, 1, 0], [0, 1, 1], [0, 0, 1]], "cosine").mean()
    assert run.value("diversity(genre)") == pytest.approx([distance, *[np.nan] * 3], nan_ok=True)
    taste, offered = np.array([3, 1, 0]) / 4, np.array([1, 2, 3]) / 6
    divergence = rel_entr(taste, 0.99 * offered + 0.01 * taste).sum()
    assert run.value("miscalibration(genre)") == pytest.approx([divergence, 0, np.nan, np.nan], nan_ok=True)


def test_tiers_split_the_interactions_in_thirds_and_keep_ties_together():
    assert Popularity(np.array([1, 6, 3, 3, 0, 2, 2, 1]), 6).tiers().tolist() == [2, 0, 1, 1, 2, 2, 2, 2]


def test_recall_within_some_items(study):
    run = study.reduce(enumerate(["ace", "e", "a"]))
    recall = recall_within(run, study.truth, np.arange(5) >= 2, top=2)
    assert recall == pytest.approx([0.5, 1, np.nan, np.nan], nan_ok=True)


def test_pooling_keeps_the_largest_groups_and_the_total():
    pooled = Membership.from_text(pa.array(["x", "y|z", "z", "z", "w"])).pooled(2)
    assert dict(zip(pooled.labels, pooled.sizes, strict=True)) == {"z": 2.5, "all others": 2.5}

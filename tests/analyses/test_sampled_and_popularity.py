import numpy as np
import pandas as pd
import pytest

from recreport.support.seeds import generator

USERS, ITEMS = 200, 600
ORDER = np.array([generator(0, user).permutation(ITEMS) for user in range(USERS)])
TRUTH = pd.DataFrame({"user": range(USERS), "item": ORDER[:, 0]})
CATALOGUE = pd.DataFrame({"item": range(ITEMS), "kind": "film"})


def ranked(seed, candidates, length=None, skill=1.0):
    """A noisy ranking of each user's test item among the first of their other items."""
    scores = generator(seed).normal(size=(USERS, candidates))
    scores[:, 0] += skill
    top = np.take_along_axis(ORDER, np.argsort(-scores)[:, :length], axis=1)
    ranks = np.tile(np.arange(top.shape[1]) + 1, USERS)
    return pd.DataFrame({"user": np.repeat(range(USERS), top.shape[1]), "item": top.ravel(), "rank": ranks})


@pytest.fixture
def compared(written):
    def run(old, new, **settings):
        only = ["estimates", "threats", "protocol", "exposure", "catalogue-health"]
        systems = {"Old": old, "New": new}
        report = written(only, truth=TRUTH, items=CATALOGUE, systems=systems, metrics="ndcg@10", **settings)
        (claim,) = (
            one for one in report.results.claims() if one.estimate[1:3] == ("ndcg@10", "mean-difference")
        )
        return report, claim

    return run


def test_sampled_lists_are_labelled_and_get_no_catalogue_measures(compared):
    report, claim = compared(ranked(1, 100, skill=0.5), ranked(2, 100, skill=1.5))
    assert claim.verdict == "better"
    assert "appear to rank sampled candidates" in report.text("protocol", "notice")
    assert not any(row.measure == "exposure" for row in report.results.rows.all())


def test_no_section_measures_the_exposure_of_sampled_lists(written):
    systems = {"Old": ranked(1, 50), "New": ranked(2, 50, skill=2)}
    report = written(truth=TRUTH, items=CATALOGUE, systems=systems, metrics="rbp", resamples=100)
    assert {row.section for row in report.results.rows.all() if row.measure == "exposure"} == set()


def test_full_rankings_are_not_labelled(compared):
    report, claim = compared(ranked(1, ITEMS, 100), ranked(2, ITEMS, 100, skill=5))
    assert claim.verdict == "better" and not report.text("protocol", "notice")
    assert any(row.measure == "exposure" for row in report.results.rows.all())


@pytest.mark.parametrize("old", [ranked(1, 250), ranked(1, ITEMS, 100, skill=2.2)])
def test_other_numbers_of_candidates_are_never_compared(compared, old):
    assert [threat.name for threat in compared(old, ranked(2, 50))[1].threats] == ["different-candidates"]


def test_a_very_good_ranker_of_as_many_candidates_is_compared(compared):
    assert compared(ranked(1, 100), ranked(2, 100, skill=5))[1].verdict == "better"


def test_a_file_of_candidates_shows_up_lists_that_were_cut_short(compared):
    candidates = ranked(0, 94)[["user", "item"]]
    claim = compared(ranked(1, 294, 50), ranked(2, 94, 50), sampled=candidates)[1]
    assert claim.is_significant and [threat.name for threat in claim.threats] == ["different-candidates"]
    assert not compared(ranked(1, 94), ranked(2, 94, 10), sampled=candidates)[0].results.threats


def test_each_bin_scores_as_a_truth_of_its_items_alone(written, example):
    metrics = ["ndcg@10", "recall@20", "rr"]
    settings = example | {"metrics": metrics, "bins": {"popularity": [20, 80], "activity": [15, 40]}}
    report = written(["popularity", "subgroups"], **settings)
    truth = pd.read_csv(example["truth"])
    count = truth.item.map(pd.read_csv(example["train"]).item.value_counts()).fillna(0)
    for name, within in {
        "up to 20": count <= 20,
        "21 to 80": count.between(21, 80),
        "over 80": count > 80,
    }.items():
        alone = written(
            ["estimates"],
            truth=truth[within],
            train=example["train"],
            systems=example["systems"],
            metrics=metrics,
        )
        for metric in metrics:
            row, expected = (
                report.row(metric, "popularity-mean", "SVD", group=f"popularity={name}"),
                alone.row(metric, "mean", "SVD"),
            )
            assert (row.value, row.low, row.n) == pytest.approx((expected.value, expected.low, expected.n))
    assert report.results.study.groups["activity"] == [
        "activity=up to 15",
        "activity=16 to 40",
        "activity=over 40",
    ]


def test_a_bin_of_few_users_joins_its_neighbour(written, example):
    most = pd.read_csv(example["train"]).item.value_counts().max()
    report = written(["popularity"], **example, bins={"popularity": [0, 30, int(most)]})
    assert report.pages["popularity"].facts.bins == ["popularity=up to 30", "popularity=over 30"]


def test_each_data_set_has_its_bins_and_its_protocol(written, example):
    settings = {key: example[key] for key in ("truth", "train", "systems")}
    report = written(**settings, metrics="rr", datasets={"A": {}, "B": {"bins": {"popularity": 50}}})
    first, second = report.pages["popularity"].tables
    assert "Head, torso" in first.caption and "on B by the relevant items’ number" in second.caption
    truth = pd.read_csv(example["truth"])
    sizes = f"{len(truth):,} relevant items for {truth.user.nunique()} users"
    assert report.text("protocol", "methods").count(sizes) == 2


def test_a_system_trained_here_is_never_taken_for_a_ranker_of_samples(written, monkeypatch):
    pytest.importorskip("lenskit")
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    # In separate communities, neighbours reach every test item and few others.
    rows = [
        (user, item + user % 4 * 50) for user in range(200) for item in ORDER[user][ORDER[user] < 50][:14]
    ]
    report = written(
        ["estimates", "threats", "protocol"],
        data=pd.DataFrame(rows, columns=["user", "item"]),
        split={"holdout": 1},
        systems={"Pop": {"lenskit": "pop"}, "KNN": {"lenskit": "iknn"}},
        metrics="ndcg@10",
    )
    assert "different-candidates" not in [threat.name for threat in report.results.threats]
    assert "sampled candidates" not in report.text("protocol", "notice")

"""Metrics are no users, ages are no systems, and a choice made on the test data is no result."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.evidence.peeking import is_no_chance

RUNS = pd.DataFrame(
    [
        (model, seed, level + 0.0011 * seed)
        for model, level in (("BPR", 0.1), ("Ours", 0.2))
        for seed in (1, 2, 3)
    ],
    columns=["model", "seed", "test_ndcg@10"],
)
MEANS = pytest.approx([0.1022, 0.2022])
USERS = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=["BPR", "NCF", "Ours"]).assign(
    user=[f"u{at}" for at in range(60)]
)
AGES = np.arange(60) % 20 + 18


def evaluate(scores, **settings):
    return recreport.evaluate(scores=scores, resamples=200, uncertainty=False, slices=False, **settings)


def means(scores, **settings):
    """The means of the leading measure."""
    found = evaluate(scores, **settings).results.query("statistic == 'mean' and section != 'repetitions'")
    return sorted(found.value[found.measure == found.measure.iloc[0]])


@pytest.mark.parametrize("corner", ["", "Scalar", "Metric"])
def test_a_row_for_each_metric_and_a_column_for_each_run(tmp_path, corner):
    (path := tmp_path / "runs.csv").write_text(
        f"{corner},BPR_seed1,BPR_seed2,Ours_seed1,Ours_seed2\nndcg@10,.10,.12,.20,.22\nrecall@10,.3,.32,.5,.52\n"
    )
    assert means(path) == pytest.approx([0.11, 0.21])


def test_a_tuners_objective_does_not_lead():
    assert means(RUNS.assign(value=[0.51, 0.52, 0.53, 0.31, 0.32, 0.33])) == MEANS


@pytest.mark.parametrize("heading", ["ndcg@10_{}", "ndcg@10 ({})", "{} [ndcg@10]"])
def test_an_age_beside_headed_scores_is_no_system(heading):
    names = ["BPR", "NCF", "Ours"]
    scores = USERS.rename(columns={name: heading.format(name) for name in names}).assign(age=AGES)
    assert means(scores, proposed="Ours") == pytest.approx(sorted(USERS[names].mean()))


def test_an_age_beside_bare_systems_stops():
    with pytest.raises(UserError, match="whole numbers under 'age'"):
        evaluate(USERS.assign(age=AGES))


def test_an_age_that_the_study_groups_by_passes():
    assert evaluate(USERS.assign(age=AGES // 26 + 5), user_groups=["age"]).summary


def test_each_users_best_is_no_method():
    scores = USERS.assign(Ours=USERS[["BPR", "NCF", "Ours"]].max(axis=1))
    with pytest.raises(UserError, match="higher of the scores of BPR and NCF"):
        evaluate(scores, proposed="Ours")


def test_a_method_that_hits_whenever_a_rival_does_passes():
    hits = USERS.round().assign(Ours=lambda frame: frame[["BPR", "NCF", "Ours"]].max(axis=1))
    assert evaluate(hits, proposed="Ours").summary


def test_validation_results_are_no_test_results():
    scores = RUNS.assign(**{"valid_ndcg@10": RUNS["test_ndcg@10"] + [0.011, 0.012, 0.014, 0, 0, 0]})
    with pytest.raises(UserError, match="of Ours is the same as its valid_ndcg@10"):
        evaluate(scores)
    scores.loc[3:, "valid_ndcg@10"] = np.nan
    assert means(scores) == MEANS


@pytest.mark.parametrize("digits", [2, 3, 4])
@pytest.mark.parametrize("runs", [1, 3, 5])
def test_rounding_does_not_make_validation_look_like_test(digits, runs):
    rng = np.random.default_rng(0)
    test, validation = (0.05 + 0.002 * rng.standard_t(3, (2, 500, 4, runs))).round(digits)
    gaps = abs(test - validation)
    assert not any(is_no_chance(own[0], gap[0], gap[1:]) for own, gap in zip(test, gaps, strict=True))


def test_picked_seeds_show_across_listed_data_sets():
    rows = [
        (label, system, seed, level + 0.001 * seed + 0.0001 * at)
        for at, (label, ours) in enumerate({"Toys": [0, 3], "Yelp": [2, 4]}.items())
        for system, level, seeds in (("BPR", 0.1, range(5)), ("Ours", 0.2, ours))
        for seed in seeds
    ]
    scores = pd.DataFrame(rows, columns=["dataset", "model", "seed", "ndcg@10"])
    with pytest.raises(UserError, match="Ours has only 2 of the 5 seeds"):
        evaluate(scores, datasets=["Toys", "Yelp"])
    found = means({"frame": scores, "where": {"seed": "(filled)"}}, datasets=["Toys", "Yelp"])
    assert found == pytest.approx([0.102, 0.1021, 0.2015, 0.2031])


@pytest.mark.parametrize(
    "record", ["OrderedDict([('ndcg@10', %s)])", "{'ndcg@10': np.float64(%s), 'hit@10': 0.7}"]
)
def test_recboles_logs(tmp_path, record):
    start = "Mon 04 Jan 2027 10:01:00 INFO  "
    for model, seed, value in RUNS.to_numpy():
        (tmp_path / f"{model}-{seed}.log").write_text(
            f"{start}best valid : {record % 0.5}\n{start}test result: {record % value}\n"
        )
    assert means(tmp_path / "{system}-{seed}.log") == MEANS
    (tmp_path / "BPR-1.log").write_text(f"{start}epoch 0 training [time: 1.2s]\n")
    with pytest.raises(UserError, match="0 lines of `test result`"):
        evaluate(tmp_path / "{system}-{seed}.log")

"""What a paper prints beside its means is no data set, no method and no result."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.inputs.derived import is_average
from recreport.inputs.leading import in_leading_order

WIDE = pd.DataFrame(
    {"Method": ["BPR", "NCF", "Ours"], "Toys": [0.101, 0.123, 0.114], "Yelp": [0.204, 0.232, 0.291]}
)
EXPECTED = pytest.approx([0.101, 0.114, 0.123, 0.204, 0.232, 0.291])


def means(scores, **settings):
    return recreport.evaluate(scores=scores, **settings).results.query("statistic == 'mean'")


@pytest.mark.parametrize(
    "column", ["Toys ±", "Toys (+/-)", "Yelp σ", "±", "Dropout", "lr", "Macro", "Geo. mean"]
)
def test_a_spread_setting_or_summary_is_no_data_set(column):
    scores = WIDE.assign(**{column: [0.001, 0.002, 0.005]})
    assert sorted(means(scores, metrics=["ndcg"]).value) == EXPECTED


@pytest.mark.parametrize("column", ["Density", "Sparsity (%)", "#Items", "Avg. length"])
def test_a_data_sets_statistic_is_no_method(column):
    scores = WIDE.set_index("Method").T.rename_axis("Dataset").reset_index().assign(**{column: [0.3, None]})
    assert sorted(means(scores, metrics=["ndcg"]).value) == EXPECTED


def test_an_average_under_any_heading_is_no_data_set():
    scores = WIDE.assign(Schnitt=[0.152, 0.178, 0.202])
    with pytest.raises(UserError, match="'Schnitt' seems to be the average"):
        means(scores, metrics=["ndcg"])
    assert len(means(scores, metrics=["ndcg"], datasets=["Toys", "Yelp", "Schnitt"])) == 9


@pytest.mark.parametrize("digits", [2, 3, 4])
@pytest.mark.parametrize("systems", [2, 3, 8])
@pytest.mark.parametrize("spread", [0.05, 0.7])
def test_a_data_set_is_seldom_taken_for_an_average(digits, systems, spread):
    rng = np.random.default_rng(0)
    levels = 0.1 * rng.lognormal(0, spread, (500, 3, 1)) * rng.lognormal(0, 0.2, (500, 1, systems))
    tables = (levels * rng.lognormal(0, 0.03, levels.shape)).round(digits)
    assert np.mean([is_average(one[-1], one[:-1]) for one in tables]) < 0.01


@pytest.mark.parametrize("stem", ["reader", "C00", "88"])
def test_a_dozen_users_in_columns_are_not_published(stem):
    values = np.random.default_rng(0).uniform(0.1, 0.4, (2, 12))
    scores = pd.DataFrame(values, pd.Index(["BPR", "Ours"], name="model"), [f"{stem}{n}" for n in range(12)])
    with pytest.raises(UserError, match="a column for each user"):
        means(scores.reset_index(), metrics=["ndcg"])


@pytest.mark.parametrize("users", [1, 12])
def test_a_loss_does_not_lead(users):
    rows = [
        (model, user, metric, value + user / 100 + (user % 3) * value / 50)
        for model, loss, ndcg in (("BPR", 0.4, 0.14), ("Ours", 0.1, 0.12))
        for user in range(users)
        for metric, value in (("loss", loss), ("ndcg@10", ndcg))
    ]
    scores = pd.DataFrame(rows, columns=["model", "user", "metric", "value"])
    assert means(scores.drop(columns=["user"] if users == 1 else [])).measure.iloc[0] == "ndcg@10"


def test_steps_of_an_unnamed_value_are_no_users():
    rows = [
        (model, seed, step, level * step + seed / 1000)
        for model, level in (("BPR", 0.02), ("Ours", 0.03))
        for seed in range(3)
        for step in range(1, 6)
    ]
    scores = pd.DataFrame(rows, columns=["model", "seed", "step", "value"])
    with pytest.raises(UserError, match="differ in 'step'"):
        means(scores)
    last = means({"frame": scores, "where": {"step": "5"}})
    assert last.value.tolist()[:2] == pytest.approx([0.101, 0.151])


def test_optunas_trial_number_is_no_measure_and_its_prefix_hides_no_direction():
    scores = WIDE.melt("Method", var_name="dataset", value_name="user_attrs_ndcg@10").assign(number=range(6))
    evaluation = recreport.evaluate(scores=scores, proposed="Ours")
    assert sorted(evaluation.results.query("statistic == 'mean'").value) == EXPECTED
    assert "better" in evaluation.summary[0]


def test_a_zero_in_a_users_column_is_not_only_blamed_on_the_run():
    runs = pd.MultiIndex.from_product(
        [["Toys", "Yelp"], ["BPR", "Ours"], [1, 2, 3]], names=["dataset", "model", "seed"]
    )
    scores = pd.DataFrame(np.random.default_rng(0).uniform(0.3, 0.4, (12, 4)), runs).add_prefix("user")
    scores.iloc[0, 0] = 0
    with pytest.raises(UserError, match="under the heading `user`"):
        means(scores.reset_index())


@pytest.mark.parametrize(
    "names",
    [("ndcg_tail", "ndcg"), ("ndcg_lo", "ndcg_mean"), ("cold/ndcg@10", "all/ndcg@10"), ("delta_hr", "hr")],
)
def test_a_metric_leads_ahead_of_its_parts_and_bounds(names):
    scores = pd.DataFrame({"model": ["BPR", "Ours"], names[0]: [0.011, 0.023], names[1]: [0.142, 0.121]})
    assert means(scores).value.tolist()[:2] == [0.142, 0.121]


@pytest.mark.parametrize(
    "names", [["ndcg_cut_10", "ndcg"], ["ndcg(gain=exp)", "ndcg"], ["test_ndcg", "ndcg"], ["ndcg_tail", "hr"]]
)
def test_other_metrics_keep_their_order(names):
    assert in_leading_order(names) == names


def test_described_runs_give_the_named_metric_its_mean():
    runs = WIDE.melt("Method", var_name="dataset")
    runs = pd.concat([runs.assign(value=runs.value + step) for step in (-0.003, 0.001, 0.002)])
    found = means(runs.groupby(["dataset", "Method"]).value.describe().reset_index(), metrics=["ndcg"])
    assert sorted(found.value) == EXPECTED
    assert set(found.measure) == {"ndcg"}

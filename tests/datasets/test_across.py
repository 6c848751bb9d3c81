"""Ranks, geometric means and rank tests over data sets."""

import re

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from recreport.errors import UserError
from recreport.render.quotes import for_shortcode
from recreport.render.tables.writers import to_latex
from recreport.stats import benchmarking

PUBLISHED = {
    "recbole_EASE": (2.833, 0.042),
    "recbole_MultiVAE": (4.067, 0.038),
    "recbole_LightGCN": (4.533, 0.038),
    "implicit_als": (5.2, 0.035),
    "most_popular": (9.067, 0.017),
    "random": (10.8, 0.001),
}


@pytest.fixture
def means():
    values = np.random.default_rng(0).uniform(0.1, 0.3, (14, 4)) + np.array([0, 0.01, 0.02, 0.3])
    return pd.DataFrame(
        values.round(2),
        columns=list("abcd"),
        index=pd.Index([f"set {n}" for n in range(14)], name="Data set"),
    )


def test_the_published_ranks_of_thirty_data_sets(written, real_data):
    report = written(scores=real_data("thirty-datasets") / "metrics_ndcg_10.csv")
    for system, published in PUBLISHED.items():
        found = [
            report.row("Value", statistic, system).value for statistic in ("mean-rank", "geometric-mean")
        ]
        assert found == pytest.approx(published, abs=5e-4)
    assert report.row("Value", "friedman").value == pytest.approx(138.606, abs=5e-4)
    many = written(scores=real_data("thirty-datasets") / "agg_metrics_k10.csv")
    assert many.row("ndcg@10", "mean-rank", "recbole_EASE").value == pytest.approx(2.833, abs=5e-4)


def test_a_table_of_means_agrees_with_scipy_in_either_layout(written, means):
    long = means.reset_index().melt("Data set", var_name="Method", value_name="ndcg@10")
    ranks = scipy.stats.rankdata(-means, axis=1).mean(axis=0)
    for scores in long, means.reset_index():
        report = written(scores=scores, metrics="ndcg@10")
        assert [report.row("ndcg@10", "mean-rank", name).value for name in means] == pytest.approx(ranks)
        assert report.row("ndcg@10", "geometric-mean", "b").value == pytest.approx(scipy.stats.gmean(means.b))
        found = [report.row("ndcg@10", name).value for name in ("friedman", "friedman-p")]
        assert found == pytest.approx(scipy.stats.friedmanchisquare(*means.T.to_numpy()))
        p = report.row("ndcg@10", "rank-biserial-p-adjusted", "d", versus="a").value
        assert p == pytest.approx(6 * 2 / 2**14)
        assert "d is clearly ahead of 3 of the other 3" in report.text("summary")
        assert report.displays["critical-difference"].options["cliques"] == [(1, 3)]


def test_lower_is_better_reverses_the_ranks(written, means):
    report = written(scores=means.reset_index(), lower_is_better="score", proposed="d")
    assert report.row("score", "mean-rank", "d").value == 4
    assert "clearly behind" in report.text("summary")
    assert all(line[-1].values[0] < 0 for line in report.displays["main"].lines)


def test_seeds_are_averaged_and_a_repeated_row_is_refused(written, means):
    long = means.reset_index().melt("Data set", var_name="model", value_name="rr")
    seeds = pd.concat([long.assign(seed=1), long.assign(seed=2, rr=long.rr + 0.1)])
    row = written(scores=seeds).row("rr", "mean", "a", scenario="dataset=set 0")
    assert row.value == pytest.approx(means.a.iloc[0] + 0.05)
    with pytest.raises(UserError, match="already has a value for this data set"):
        written(scores=pd.concat([long, long[:1]]))


def test_blanks_cost_as_few_values_as_they_can():
    values = np.ones((6, 4))
    values[0, 1] = values[1:5, 2] = np.nan
    assert [list(part) for part in benchmarking.complete_block(values)] == [[1, 2, 3, 4, 5], [0, 1, 3]]
    assert 2 in benchmarking.complete_block(values, needed=2)[1]


def test_a_profile_starts_at_the_share_of_wins():
    values = np.array([[0.4, 0.3], [0.1, 0.2], [0.5, 0.0], [0.2, 0.2]])
    (_, first), (shortfalls, second) = benchmarking.performance_profiles(values, True)
    assert first[0] == 0.75
    assert list(shortfalls) == pytest.approx([0, 0.25, 1]) and list(second) == [0.5, 0.75, 1]


def test_ranks_keep_the_data_set_on_which_the_proposed_method_loses(written, paper):
    report = written(**paper[0], proposed="Ours")
    rank = report.row("hit@1", "mean-rank", "Ours")
    assert (rank.value, rank.n) == (pytest.approx(4 / 3), 3)
    assert "over 3 data sets: 1.33 among 2 systems" in report.text("summary")
    assert "wider than that of the pair alone" in report.text("summary")


def test_page_one_gives_no_rank_that_hides_a_loss(written, means):
    means.loc["set 0", ["a", "b"]] = np.nan, 0.9
    means.loc["set 1", ["a", "b"]] = 0.9, np.nan
    report = written(scores=means.reset_index(), metrics="ndcg@10", proposed="d")
    summary = report.text("summary")
    assert "no fair mean rank" in summary
    assert "best mean rank" not in summary and "clearly ahead" not in summary
    assert "a result that d does not beat" in report.text("across-datasets")


@pytest.mark.parametrize("dataset", "BC")
def test_page_one_gives_no_rank_beside_a_withheld_verdict(written, paper, write_lists, tmp_path, dataset):
    write_lists(file := tmp_path / dataset / "pop-0.csv", 1)
    pd.read_csv(file).query("user < 20").to_csv(file, index=False)
    summary = written(**paper[0], proposed="Ours").text("summary")
    assert "impossible to judge on 1" in summary and f"comparisons on {dataset} cannot be judged" in summary
    assert "best mean rank" not in summary


@pytest.mark.parametrize("settings", [{}, {"proposed": "d"}])
def test_nothing_is_best_on_a_measure_with_no_direction(written, means, settings):
    report = written(scores=means.reset_index(), **settings)
    captions = [getattr(display, "caption", "") for display in report.displays.values()]
    text = " ".join([*map(report.text, ("summary", "across-datasets", "main-table")), *captions])
    assert not re.findall(r"(?i).{0,40}\b(?:best|better|rank 1|ahead|behind|improv|strongest)\b.{0,40}", text)
    assert "d tends to be highest on score over 14 data sets" in report.text("summary")
    assert "d is clearly higher than 3 of the other 3" in report.text("summary")
    for table in "main", "ranks":
        assert not any(cell.strong for line in report.displays[table].lines for cell in line)


PRINTED = """Dataset,Metric,Pop,KNN,Ours,Improv.,p-value
A,NDCG@10,0.10,0.20 ± 0.01,**0.30***,50.0%,0.01
B,NDCG@10,0.10,0.40 (0.02),0.20†,-50.0%,0.02
C,NDCG@10,0.25,-,0.25,0.0%,0.9
Average,NDCG@10,0.15,0.30,0.25,-16.7%,
"""


@pytest.mark.parametrize("is_long", [False, True])
def test_a_table_is_read_as_a_paper_prints_it(written, tmp_path, is_long):
    (file := tmp_path / "means.csv").write_text(PRINTED, "utf-8")
    if is_long:
        pd.read_csv(file).melt(["Dataset", "Metric"], var_name="Method").to_csv(file, index=False)
    report = written(scores=file, proposed="Ours")
    table = report.displays["main"]
    assert table.header[2:] == ["Pop", "KNN", "Ours", "Improv."]
    assert [line[-1].values[0] for line in table.lines] == pytest.approx([0.5, -0.5, 0])
    summary = report.text("summary")
    assert "than every baseline on 1 of 3 data sets" in summary
    assert "a better one on B" in summary and "ties with the strongest on C" in summary


@pytest.mark.parametrize(("metric", "best"), [("ndcg@10", "KNN"), ("rmse", "Pop")])
def test_means_on_one_data_set_name_the_best_and_claim_no_test(written, metric, best):
    table = pd.DataFrame({"dataset": "Films", "model": ["Pop", "KNN", "Ours"], metric: [0.1, 0.3, 0.2]})
    summary = written(scores=table, proposed="Ours").text("summary")
    assert f"{best} has the best mean" in summary and "That of Ours is 0.2" in summary
    assert "no difference can be tested" in summary and "data sets" not in summary


def test_percentages_beside_fractions_are_refused(written, means):
    with pytest.raises(UserError, match="mix percentages with fractions"):
        written(scores=means.assign(d=100 * means.d).reset_index(), metrics="ndcg@10")
    percentages = (100 * means).assign(a=0.05).reset_index()
    assert written(scores=percentages, metrics="ndcg@10").row("ndcg@10", "mean-rank", "a").value == 4


def test_a_method_with_no_seed_has_its_one_mean(written, means):
    long = means.reset_index().melt("Data set", var_name="model", value_name="rr")
    seeded = long[long.model != "a"]
    scores = pd.concat([long[long.model == "a"], seeded.assign(seed=1), seeded.assign(seed=2)])
    assert written(scores=scores).row("rr", "mean", "a", scenario="dataset=set 0").value == means.a.iloc[0]


def test_a_paper_says_which_runs_it_has_and_quotes_its_table(written, paper, write_lists, tmp_path):
    settings, means = paper
    write_lists(tmp_path / "A" / "ours-no-text-1.csv", 0.1)
    report = written(**settings, proposed="Ours", table={"digits": 4, "spread": True})
    quoted = for_shortcode(report.results)["hit@1\tmean\tOurs\t\t\tdataset=A"]["value"]
    assert quoted == f"{np.mean(means['A', 'ours']):.4f}"
    assert "On C there is no result for KNN." in report.text("summary")
    assert "runs is 1 for Pop, 3 for KNN, 5 for Ours." in report.text("protocol", "methods")
    assert to_latex(report.displays["main"]).startswith(r"% Mean Hit@1 \ensuremath{\pm} their")


def test_data_sets_may_be_the_columns_of_a_table_of_means(written, means):
    table = means[:3].T.rename_axis("Method").assign(Average=0.2).reset_index()
    table.loc[0, "set 2"] = np.nan
    with pytest.raises(UserError, match="could be data sets or measures"):
        written(scores=table)
    for settings in {"scores": table, "metrics": "ndcg@10"}, {"scores": table.assign(Metric="ndcg@10")}:
        report = written(**settings)
        assert report.row("ndcg@10", "mean", "b", scenario="dataset=set 1").value == means.b["set 1"]
        assert len(report.displays["main"].lines) == 3
        assert "A dash means that there is no result." in report.displays["main"].caption

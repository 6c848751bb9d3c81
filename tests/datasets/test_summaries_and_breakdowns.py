"""Results as dplyr, a README, a workbook or an evaluation loop leaves them."""

import json

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.evidence.directions import bare_name
from recreport.inputs.leading import in_leading_order
from recreport.inputs.scores import read_scores
from recreport.study import Source
from tests.datasets.test_tables_of_means import EXPECTED, LONG, METRIC, RUNS, means


def test_a_statistic_may_stand_before_its_metric():
    summary = LONG.assign(sd_ndcg=LONG[METRIC] / 50, mean_ndcg=LONG[METRIC]).drop(columns=METRIC)
    assert means(summary) == EXPECTED
    assert bare_name("avg_precision") == "avg_precision"


def test_a_mean_of_a_metric_is_checked_as_the_metric_is():
    mixed = LONG.assign(mean_ndcg=LONG[METRIC].where(LONG.model != "Ours", LONG[METRIC] * 100))
    with pytest.raises(UserError, match="percentages"):
        means(mixed.drop(columns=METRIC))


def test_a_gain_may_follow_a_bold_mean():
    assert means(LONG.assign(**{METRIC: LONG[METRIC].map("**{}** (+1.5%)".format)})) == EXPECTED


def test_the_targets_rank_does_not_lead_ahead_of_a_metric():
    assert in_leading_order(["target_rank", "ndcg"]) == ["ndcg", "target_rank"]
    assert in_leading_order(["rank", "latency"]) == ["rank", "latency"]


@pytest.mark.parametrize("rows", [LONG, RUNS])
def test_a_column_of_subgroups_is_named(rows):
    scores = pd.concat([rows.assign(who="all"), rows.assign(who="cold", **{METRIC: rows[METRIC] / 2})])
    with pytest.raises(UserError, match=r"where: \{who: all\}"):
        means(scores)
    assert means({"frame": scores, "where": {"who": "all"}}) == EXPECTED


def test_subgroups_means_are_not_offered_as_users():
    scores = LONG.rename(columns={"dataset": "age"})
    with pytest.raises(UserError, match="differ in 'age'"):
        read_scores(Source(frame=scores), paired=None)


def test_sheets_are_offered_as_data_sets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "means.xlsx") as book:
        for name, rows in LONG.groupby("dataset"):
            rows.drop(columns="dataset").to_excel(book, sheet_name=name, index=False)
    with pytest.raises(UserError, match=r"sheet: '\{dataset\}'"):
        means(path)
    assert means({"path": path, "sheet": "{dataset}"}) == EXPECTED


def test_a_printed_frame_with_two_indices_is_named(tmp_path):
    printed = LONG.assign(hr=0.5).set_index(["dataset", "model"]).to_string()
    (path := tmp_path / "means.txt").write_text(printed)
    with pytest.raises(UserError, match="printed data frame"):
        means(path)


def test_an_array_of_user_ids_pairs_the_scores(tmp_path):
    arrays = {"user_ids": ["b", "a"], "old": [0.1, 0.2], "new": [0.3, 0.4]}
    (path := tmp_path / "scores.json").write_text(json.dumps(arrays))
    scores = read_scores(Source(path=path))
    assert scores.user_ids.to_pylist() == ["a", "b"]
    assert next(iter(scores.scenarios.values())).values["new", "score"].tolist() == [0.4, 0.3]


@pytest.mark.parametrize("cell", ["{} (+1.5%)", "{} (↑12.1 %)", "{} [0.001, 0.9]", "{}* (0.001-0.9)"])
def test_a_gain_or_an_interval_may_follow_a_mean(cell):
    assert means(LONG.assign(**{METRIC: LONG[METRIC].map(cell.format)})) == EXPECTED

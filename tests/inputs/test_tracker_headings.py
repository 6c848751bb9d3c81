"""Headings that scikit-learn and W&B write are not taken for systems."""

import pytest

import recreport
from recreport.errors import UserError
from recreport.inputs.scores import read_scores


def test_cross_validation_results_are_folds(tmp_path):
    (path := tmp_path / "cv.csv").write_text(
        "mean_fit_time,param_model,split0_test_score,split1_test_score,mean_test_score,rank_test_score\n"
        "1.5,SVD,0.1,0.2,0.15,2\n2.5,Ours,0.3,0.4,0.35,1\n"
    )
    means = recreport.evaluate(scores=path, proposed="Ours").results.query("statistic == 'mean'")
    first = means[means.measure == means.measure.iloc[0]]
    assert set(means.measure) == {"test_score", "mean_fit_time"}
    assert dict(zip(first.system, first.value, strict=True)) == pytest.approx({"SVD": 0.15, "Ours": 0.35})


def test_the_steps_of_a_chart_are_no_users(source):
    text = "Step,BPR - ndcg,BPR - ndcg__MIN,BPR - ndcg__MAX\n1,0.2,0.1,0.3\n2,0.3,0.2,0.4\n"
    with pytest.raises(UserError, match="a chart's export"):
        read_scores(source(text))

import numpy as np
import pandas as pd
import pytest

import recreport

RNG = np.random.default_rng(0)
RUN = pd.DataFrame(
    {
        "user": np.repeat(np.arange(30), 20),
        "item": np.concatenate([RNG.permutation(50)[:20] for _ in range(30)]),
        "rank": np.tile(np.arange(1, 21), 30),
        "score": -np.sort(-RNG.random((30, 20))).ravel(),
    }
)
TRUTH = RUN.sample(200, random_state=0).sort_values("user").assign(rating=RNG.integers(1, 6, 200))
RATINGS, PAIRS = TRUTH[["user", "item", "rating"]], TRUTH[["user", "item"]]


@pytest.mark.parametrize("truth", [RATINGS, PAIRS])
@pytest.mark.parametrize("run", [RUN, RUN.drop(columns="rank"), RUN.drop(columns="score")])
def test_a_swap_is_refused(truth, run):
    assert recreport.score(truth, run, "recall")["value"].item() == 1
    with pytest.raises(recreport.UserError, match="look swapped"):
        recreport.score(run, truth, "recall")


@pytest.mark.parametrize("score", [300 - RUN["rank"] // 2, 1], ids=["counts", "constant"])
def test_a_swap_is_refused_where_scores_are_whole_numbers(score):
    with pytest.raises(recreport.UserError, match="look swapped"):
        recreport.score(RUN[["user", "item"]].assign(score=score), RATINGS, "recall")


def test_a_run_with_no_hit_at_all_is_pointed_out(capsys):
    truth = pd.DataFrame({"user": [1, 2], "item": [1, 2]})
    recreport.score(truth, truth.assign(item=[2, 1], rank=1), "recall")
    assert "is the truth the training set?): 2 of 2" in capsys.readouterr().err


@pytest.mark.parametrize("trec", [True, False])
def test_a_swap_of_files_without_headers_is_refused(tmp_path, trec):
    run = RUN.assign(q="Q0", tag="a")[["user", "q", "item", "rank", "score", "tag"]] if trec else RUN
    truth = RATINGS.assign(zero=0)[["user", "zero", "item", "rating"]] if trec else RATINGS
    for name, table in (("run.txt", run), ("truth.txt", truth)):
        table.to_csv(tmp_path / name, sep=" ", header=False, index=False)
    with pytest.raises(recreport.UserError, match=r"the truth, run\.txt, holds ranked lists"):
        recreport.score(tmp_path / "run.txt", tmp_path / "truth.txt", "recall")


@pytest.mark.parametrize(
    ("truth", "run"),
    [
        pytest.param(TRUTH[["user", "item", "rank"]], PAIRS, id="positions of clicks"),
        pytest.param(RUN, RUN[["user", "item"]], id="an ideal ranking, and lists in written order"),
        pytest.param(RUN, RUN[["user", "item"]].assign(rating=RUN.score), id="predicted ratings"),
        pytest.param(RUN, {"frame": RATINGS, "columns": {"score": "rating"}}, id="the author insists"),
        pytest.param(RATINGS, RATINGS, id="an oracle"),
    ],
)
def test_what_may_be_meant_is_scored(truth, run):
    assert recreport.score(truth, {"A": run}, "precision@1")["value"].item() == 1

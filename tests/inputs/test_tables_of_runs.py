"""Tables with a row for each training run, as several scripts or a tracker wrote them."""

import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def means(tmp_path):
    def means(text):
        (path := tmp_path / "runs.csv").write_text(text)
        rows = recreport.evaluate(scores=path).results.query("statistic == 'mean'")
        return dict(rows.drop_duplicates("system")[["system", "value"]].round(6).to_numpy())

    return means


@pytest.mark.parametrize("names", ["ndcg@10,NDCG@10", "recall@10,test/recall_at_10", "HR@10,Hit@10"])
@pytest.mark.parametrize(("unit", "count"), [("seed", 3), ("user", 12)])
def test_a_metric_under_two_names_is_refused(means, names, unit, count):
    text = f"model,{unit},{names}\n" + "".join(f"A,{at},0.1,\nB,{at},,0.2\n" for at in range(count))
    with pytest.raises(UserError, match=f"of B have '{names.split(',')[1]}' where others"):
        means(text)


@pytest.mark.parametrize(
    "text", ["model,ndcg@10,NDCG@10\nA,0.1,0.11\nB,0.2,\n", "model,ndcg@10,NDCG@10\nA,0.1,\nB,0.2,\n"]
)
def test_a_second_name_that_takes_no_values_away_is_kept(means, text):
    assert means(text) == {"A": 0.1, "B": 0.2}


@pytest.mark.parametrize("lost", ["", "B,1,\n"])
def test_means_over_different_folds_are_not_compared(means, lost):
    with pytest.raises(UserError, match=r"(?s)B has no ndcg@10 where 'fold' is '1'.*seed: fold"):
        means(f"model,fold,ndcg@10\nA,1,0.1\nA,2,0.3\n{lost}B,2,0.29\n")


@pytest.mark.parametrize(
    "text",
    [
        "model,seed,ndcg@10\nA,1,0.1\nA,2,0.3\nB,2,0.29\n",
        "model,rep,ndcg@10\nA,1,0.1\nA,2,0.3\nB,1,0.29\n",
        "model,fold,ndcg@10,seconds\nA,1,0.1,5\nA,2,0.3,6\nB,1,0.28,\nB,2,0.3,7\n",
        "model,dataset,fold,ndcg@10\nA,X,1,0.1\nA,X,2,0.3\nB,X,1,0.28\nB,X,2,0.3\nA,Y,1,0.15\nB,Y,1,\n",
    ],
)
def test_uneven_runs_on_the_same_splits_are_compared(means, text):
    assert means(text) == {"A": 0.2, "B": 0.29}


@pytest.mark.parametrize("label", ["best", "debug", "95% CI", "Mean (2 seeds)"])
def test_a_worded_row_among_numbered_seeds_is_not_averaged_in(means, label):
    with pytest.raises(UserError, match=r"line 4.*among the numbered runs of A"):
        means(f"model,seed,ndcg@10\nA,1,0.1\nA,2,0.3\nA,{label},0.02\nB,1,0.29\n")


@pytest.mark.parametrize(
    "seeds",
    [("1", "2", "3", "fixed"), ("a", "b", "c", "1"), ("1", "2", "3fa9", "-"), ("1", "2", "None", "1")],
)
def test_runs_may_have_other_names(means, seeds):
    text = "model,seed,ndcg@10\nA,{},0.1\nA,{},0.3\nA,{},0.2\nB,{},0.29\n".format(*seeds)
    assert means(text) == {"A": 0.2, "B": 0.29}


@pytest.mark.parametrize(
    "header",
    [
        "params.model,params.seed,metrics.ndcg_at_10",
        "config/model,config/seed,ndcg@10",
        "model,seed,test_ndcg",
    ],
)
def test_a_trackers_headings_give_runs(means, header):
    assert means(f"{header}\nA,1,0.1\nA,2,0.3\nB,1,0.28\nB,2,0.3\n") == {"A": 0.2, "B": 0.29}


def test_predictions_beside_targets_are_offered_as_the_items(read):
    truth, run = "user,item\n1,5\n", 'user,target,pred\n1,[5],"[7, 5]"\n'
    with pytest.raises(UserError, match="item: pred"):
        read(truth, run).lists()

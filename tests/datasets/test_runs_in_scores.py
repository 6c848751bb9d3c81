"""Scores by training run, as research scripts and experiment trackers write them."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

METRIC = "ndcg@10"


@pytest.fixture
def runs():
    rows = [
        (system, dataset, seed, level + seed / 100)
        for dataset in "AB"
        for system, level in (("KNN", 0.1), ("Ours", 0.2))
        for seed in range(3)
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "seed", METRIC])


@pytest.fixture
def users(runs):
    scores = (
        runs[runs.dataset == "A"].drop(columns="dataset").merge(pd.DataFrame({"user": range(30)}), "cross")
    )
    return scores.assign(**{METRIC: scores[METRIC] * np.random.default_rng(0).uniform(0, 2, len(scores))})


def knn(report, dataset="A"):
    return report.row(METRIC, "mean", "KNN", scenario=f"dataset={dataset}").value


@pytest.mark.parametrize("column", ["seed", "fold", "random_seed"])
def test_a_mean_or_deviation_of_runs_is_no_run(written, runs, column):
    summaries = runs.groupby(["model", "dataset"])[METRIC].agg(["mean", "std"]).reset_index()
    summaries = summaries.melt(["model", "dataset"], var_name="seed", value_name=METRIC)
    quoted = pd.DataFrame({"model": "Pop", "dataset": "A", "seed": ["mean", "std"], METRIC: [0.05, 0.001]})
    scores = pd.concat([runs.astype({"seed": str}), summaries, quoted])
    report = written(scores=scores.rename(columns={"seed": column}))
    assert knn(report) == pytest.approx(0.11)
    assert report.row(METRIC, "sd-over-runs", "KNN", scenario="dataset=A").value == pytest.approx(0.01)
    assert report.row(METRIC, "mean", "Pop", scenario="dataset=A").value == 0.05


def test_nor_is_it_among_users(written, users):
    spread = users.groupby(["model", "user"])[METRIC].std().reset_index().assign(seed="std")
    report = written(["estimates"], scores=pd.concat([users.astype({"seed": str}), spread]))
    assert report.row(METRIC, "mean", "KNN").value == pytest.approx(
        users[METRIC][users.model == "KNN"].mean()
    )


def test_a_note_of_the_seed_is_no_measure(written, users):
    assert written(["estimates"], scores=users[users.seed == 1]).results.study.metrics == [METRIC]


def test_a_crashed_run_is_asked_about(written, runs):
    scores = runs.assign(State=np.where(runs.seed == 2, "crashed", "finished"))
    with pytest.raises(UserError, match=r"where: \{State: \[finished\]\}"):
        written(scores=scores)
    assert knn(written(scores={"frame": scores, "where": {"State": "finished"}})) == pytest.approx(0.105)
    both = {"State": ["finished", "crashed"]}
    assert knn(written(scores={"frame": scores, "where": both})) == pytest.approx(0.11)


@pytest.mark.parametrize(("column", "stages"), [("epoch", range(12)), ("split", ["valid", "test"])])
def test_the_stages_of_a_run_are_not_users(written, runs, column, stages):
    scores = runs.merge(pd.DataFrame({column: stages}), "cross")
    with pytest.raises(UserError, match=f"differ in '{column}'"):
        written(scores=scores)
    assert knn(written(scores={"frame": scores, "where": {column: stages[-1]}})) == pytest.approx(0.11)


def test_means_are_read_wherever_the_data_set_is_named(written, runs, tmp_path):
    for row in runs.to_dict("records"):
        (file := tmp_path / row["dataset"] / row["model"] / f"{row['seed']}.csv").parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(f"{METRIC},rr\n{row[METRIC]},0.5\n")
    runs[runs.dataset == "B"].drop(columns="dataset").to_csv(tmp_path / "B.csv", index=False)
    for settings in (
        {"scores": tmp_path / "{dataset}/{system}/{seed}.csv"},
        {"scores": runs, "datasets": ["B", "A"]},
        {"scores": tmp_path / "B.csv"},
    ):
        report = written(**settings, proposed="Ours")
        assert knn(report, "B") == pytest.approx(0.11)
        assert "holds only means" in report.text("summary")


def test_means_and_users_are_not_combined(written, runs, users):
    with pytest.raises(UserError, match="Give means for all data sets"):
        written(datasets={"A": {"scores": users}, "B": {"scores": runs}})


@pytest.mark.parametrize(("factor", "message"), [(100, "mix percentages"), (-1, "cannot be negative")])
def test_a_run_on_another_scale_is_refused(written, runs, users, factor, message):
    for scores in runs, users:
        scores.loc[(scores.model == "Ours") & (scores.seed == 1), METRIC] *= factor
        with pytest.raises(UserError, match=message):
            written(scores=scores)


def test_a_data_set_has_one_spelling(written, runs):
    runs.loc[:2, "dataset"] = "a"
    with pytest.raises(UserError, match="'A' seems to be 'a'"):
        written(scores=runs)


@pytest.mark.parametrize(
    "table",
    [
        "Dataset,KNN,KNN_std,Ours,RI\nA,0.1,0.01,0.3,200%\nB,0.1,0.01,0.2,100%\n",
        "Method,#Params (M),A,B\nKNN,0.1,\\underline{0.1},0.1\nOurs,0.4,$\\mathbf{0.3}^*$,0.2\n",
    ],
)
def test_only_methods_and_data_sets_are_read_from_a_printed_table(written, tmp_path, table):
    (file := tmp_path / "means.csv").write_text(table)
    main = written(scores=file, metrics=METRIC, proposed="Ours").displays["main"]
    assert main.header[2:] == ["KNN", "Ours", "Improv."]
    assert [line[-1].values[0] for line in main.lines] == pytest.approx([2, 1])


def test_a_data_set_with_odd_cells_is_not_dropped(written, tmp_path):
    (file := tmp_path / "means.csv").write_text("Method,A,B,C\nKNN,0.1,0.1,0.3\nOurs,0.2,0.2,0.2 (-33%)\n")
    with pytest.raises(UserError, match="column 'C'"):
        written(scores=file, metrics=METRIC)


def test_paths_that_fit_no_file_are_named_as_the_fault(written, tmp_path):
    with pytest.raises(UserError, match="no file fits any system's path"):
        written(datasets=["A"], truth=tmp_path / "test.csv", systems={"KNN": tmp_path / "{dataset}/*.csv"})


def test_data_sets_in_an_upper_header_are_not_read_as_one(written, tmp_path):
    (file := tmp_path / "means.csv").write_text(
        ",A,,B,\nMethod,HR@5,RR,HR@5,RR\nKNN,.1,.1,.3,.3\nOurs,.2,.2,.2,.2\n"
    )
    with pytest.raises(UserError, match="several columns called 'HR@5'"):
        written(scores=file)

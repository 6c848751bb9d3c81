"""Scores by training run, as research scripts and experiment trackers write them."""

import json

import numpy as np
import pandas as pd
import pytest

import recreport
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


@pytest.mark.parametrize("pair", [(METRIC, "hr@10"), ("recall@10", "recall@20")])
def test_metrics_under_each_others_headings_are_refused(written, runs, users, pair):
    low, high = pair
    runs[METRIC] *= 1 + runs.dataset.factorize()[0] / 10
    for table in runs, users:
        scores = table.assign(**{low: table[METRIC], high: 1.5 * table[METRIC]})
        written(scores=scores)
        is_ours = scores.model == "Ours"
        scores.loc[is_ours, [low, high]] = scores.loc[is_ours, [high, low]].to_numpy()
        with pytest.raises(UserError, match=f"The {low} of Ours is well above its {high}"):
            written(scores=scores)


def test_two_spellings_do_not_divide_a_data_sets_systems(written, runs):
    assert knn(written(scores=runs.replace({"A": "C", "B": "C++"})), "C") == pytest.approx(0.11)
    runs.loc[runs.dataset == "A", "dataset"] = ["ML-1M"] * 3 + ["ml1m"] * 3
    with pytest.raises(UserError, match="'ml1m' seems to be 'ML-1M'"):
        written(scores=runs)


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
    (file := tmp_path / "means.csv").write_text("Method,A,B,C\nKNN,0.1,0.1,0.3\nOurs,0.2,0.2,0.2 (rerun)\n")
    with pytest.raises(UserError, match="column 'C'"):
        written(scores=file, metrics=METRIC)


def test_paths_that_fit_no_file_are_named_as_the_fault(written, tmp_path):
    with pytest.raises(UserError, match="no file fits any system's path"):
        written(datasets=["A"], truth=tmp_path / "test.csv", systems={"KNN": tmp_path / "{dataset}/*.csv"})


def test_data_sets_in_an_upper_header_are_not_read_as_one(written, tmp_path):
    (file := tmp_path / "means.csv").write_text(
        ",A,,B,\nMethod,HR@5,RR,HR@5,RR\nKNN,.1,.1,.3,.3\nOurs,.2,.2,.2,.2\n"
    )
    means = recreport.evaluate(scores=file).results.query("statistic == 'mean' and system == 'KNN'")
    assert set(zip(means.scenario, means.value, strict=True)) == {("dataset=A", 0.1), ("dataset=B", 0.3)}
    file.write_text(file.read_text().partition("\n")[2])
    with pytest.raises(UserError, match="several columns called 'HR@5'"):
        written(scores=file)


def test_a_run_that_logged_zero_is_asked_about(written, runs):
    runs.loc[0, METRIC] = 0
    fixed = pd.DataFrame({"model": ["Pop"], "dataset": "A", "seed": None, METRIC: 0.05})
    scores = pd.concat([runs.astype({"seed": str}), fixed])
    with pytest.raises(UserError, match="first fill in every blank 'seed'"):
        written(scores=scores)
    scores = scores.fillna("no")
    with pytest.raises(UserError, match=r"(?s)of KNN is 0, but at least 0.11.*seed: \['0', '1', '2', 'no'\]"):
        written(scores=scores)
    report = written(scores={"frame": scores, "where": {"seed": ["0", "1", "2", "no"]}})
    assert knn(report) == pytest.approx(0.23 / 3)
    assert report.row(METRIC, "mean", "Pop", scenario="dataset=A").value == 0.05


@pytest.mark.parametrize("values", [[0, 0, 0], [0, 0.001, 0.001]])
def test_a_weak_system_may_score_zero(written, runs, values):
    runs.loc[:2, METRIC] = values
    assert knn(written(scores=runs)) == pytest.approx(np.mean(values))


def test_two_spellings_do_not_divide_a_systems_runs(written, runs):
    more = runs[(runs.model == "Ours") & (runs.seed < 2)]
    with pytest.raises(UserError, match="'ours' seems to be 'Ours'"):
        written(scores=pd.concat([runs, more.assign(model="ours", seed=more.seed + 3)]))


@pytest.mark.parametrize("column", ["k", "variant", "split"])
@pytest.mark.parametrize("table", ["runs", "users"])
def test_rows_that_are_not_to_be_averaged_are_named(written, request, table, column):
    scores = request.getfixturevalue(table)
    with pytest.raises(UserError, match=f"differ in '{column}'"):
        written(scores=pd.concat([scores.assign(**{column: value}) for value in (10, 20)]))


def test_a_file_of_users_for_each_run_with_a_summary_below(written, users, tmp_path):
    for (system, seed), own in users.groupby(["model", "seed"]):
        summary = f"mean,{own[METRIC].mean()}\nstd,{own[METRIC].std()}\n"
        (tmp_path / f"{system}_{seed}.csv").write_text(own[["user", METRIC]].to_csv(index=False) + summary)
    report = written(["estimates"], scores=str(tmp_path / "{system}_{seed}.csv"))
    expected = users[METRIC][users.model == "KNN"].mean()
    assert report.row(METRIC, "mean", "KNN").value == pytest.approx(expected)


@pytest.mark.parametrize("name", ["test/ndcg@10", "metrics.ndcg_at_10", "ndcg@10_mean", "Mine (↑)"])
def test_a_trackers_test_score_leads_with_its_direction(written, runs, name):
    scores = runs.assign(lr=0.01, val_ndcg=1 - runs[METRIC], **{name: runs[METRIC]}).drop(columns=METRIC)
    report = written(scores=scores, proposed="Ours")
    assert report.row(name, "mean-rank", "Ours").value == 1
    assert report.row("lr", "mean", "KNN", scenario="dataset=A") is None
    assert "Ours has the best mean rank" in report.text("summary")


def test_a_trackers_names_do_not_hide_mixed_scales(written, runs):
    runs.loc[runs.model == "Ours", METRIC] *= 100
    with pytest.raises(UserError, match="mix percentages"):
        written(scores=runs.rename(columns={METRIC: f"test/{METRIC}"}))


def test_a_record_of_results_gives_its_fields(written, runs):
    scores = runs.assign(test_result=[{METRIC: value} for value in runs[METRIC]]).drop(columns=METRIC)
    report = written(scores=scores, metrics=METRIC)
    assert report.row(f"test_result.{METRIC}", "mean", "KNN", scenario="dataset=A").value == pytest.approx(
        0.11
    )


@pytest.mark.parametrize("rule", ["|---|---|---|---|", "| :--- | --- | ---: | ---: |"])
def test_a_markdown_rule_is_no_system(written, runs, tmp_path, rule):
    header, *rows = (f"| {line.replace(',', ' | ')} |" for line in runs.to_csv(index=False).splitlines())
    (tmp_path / "r.md").write_text("\n".join([header, rule, *rows]))
    assert "---" not in written(scores=str(tmp_path / "r.md"), proposed="Ours").text("summary")


def _named_by_seed(runs):
    return runs.assign(model=runs.model + "_seed" + runs.seed.astype(str)).drop(columns="seed")


def _seeds_as_columns(runs):
    wide = runs.pivot(index=["model", "dataset"], columns="seed", values=METRIC)
    return wide.add_prefix("seed_").assign(mean=wide.mean(axis=1)).reset_index()


@pytest.mark.parametrize(
    "shape",
    [
        _named_by_seed,
        _seeds_as_columns,
        lambda runs: (
            _named_by_seed(runs).pivot(index="model", columns="dataset", values=METRIC).reset_index()
        ),
        lambda runs: (
            _named_by_seed(runs).pivot(index="dataset", columns="model", values=METRIC).reset_index()
        ),
    ],
)
def test_seeds_in_names_or_headings_are_runs(written, runs, shape):
    report = written(scores=shape(runs), metrics=[METRIC])
    assert knn(report) == pytest.approx(0.11)
    assert report.row(METRIC, "sd-over-runs", "KNN", scenario="dataset=A").value == pytest.approx(0.01)


@pytest.mark.parametrize("is_wide", [False, True])
def test_so_they_are_among_users(written, users, is_wide):
    users = users[(users.model == "Ours") | (users.seed == 0)]
    named = _named_by_seed(users).replace({"KNN_seed0": "KNN"})
    named = named.pivot(index="user", columns="model", values=METRIC).reset_index() if is_wide else named
    clean, found = (
        written(["estimates"], scores=one, metrics=[METRIC]).row(
            METRIC, "mean-difference", "Ours", versus="KNN"
        )
        for one in (users, named)
    )
    assert (found.value, found.low) == pytest.approx((clean.value, clean.low))


def test_a_plain_name_beside_its_seeds_is_asked_about(written, runs):
    with pytest.raises(UserError, match="'KNN' could be a further seed"):
        written(scores=_named_by_seed(runs).replace({"KNN_seed0": "KNN"}))


def test_seeds_can_be_compared_on_request(written, users):
    scores = {"frame": _named_by_seed(users), "columns": {"seed": "none"}}
    assert written(["estimates"], scores=scores).row(METRIC, "mean", "KNN_seed1")


def test_lists_of_seeds_are_not_compared_as_systems(written):
    lists = pd.DataFrame({"user": range(20), "item": 1})
    with pytest.raises(UserError, match=r"`bpr: bpr_seed\{seed\}.csv`"):
        written(truth=lists, systems=dict.fromkeys(["pop", "bpr_seed1", "bpr_seed2"], lists))


def _by_dataset(runs):
    return runs.assign(mrr=0.5).pivot_table([METRIC, "mrr"], "model", "dataset")


def _spread(runs):
    return runs.groupby(["dataset", "model"])[[METRIC]].agg(["mean", "std"])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "shape",
    [
        _spread,
        _by_dataset,
        lambda runs: _by_dataset(runs).swaplevel(axis=1).sort_index(axis=1),
        lambda runs: _spread(runs).unstack("dataset").reorder_levels([2, 0, 1], axis=1),
        lambda runs: runs.pivot(index=["dataset", "model"], columns="seed", values=[METRIC]),
        lambda runs: _spread(runs).reset_index(),
    ],
)
def test_headers_of_several_rows(written, runs, tmp_path, shape, suffix):
    table, file = shape(runs), tmp_path / f"means.{suffix}"
    table.to_excel(file) if suffix == "xlsx" else table.to_csv(file, index=any(table.index.names))
    assert knn(written(scores=file)) == pytest.approx(0.11)


def test_a_blank_label_is_not_filled_in_unless_its_cell_is_merged(written, tmp_path):
    (file := tmp_path / "means.csv").write_text(
        "dataset,model,ndcg@10\nA,KNN,0.1\n,Ours,0.2\nB,KNN,0.3\n,Ours,0.4\n"
    )
    with pytest.raises(UserError, match="If a blank repeats the value above"):
        written(scores=file)


def test_a_header_with_merged_cells(written, tmp_path):
    (file := tmp_path / "means.csv").write_text(
        "Method,A,,B,\n,ndcg@10,mrr,ndcg@10,mrr\nKNN,0.11,0.2,0.3,0.4\nOurs,0.2,0.3,0.4,0.5\n"
    )
    assert knn(written(scores=file), "B") == 0.3


def test_cornacs_printed_table(written, tmp_path):
    table = (
        "\nTEST:\n...\n     | ndcg@10 | Train (s) | Test (s)\n---- + ------- + --------- + --------\n"
        "KNN  |  0.1100 |    1.2000 |   0.5000\nOurs |  0.1700 |   30.2000 |   0.7000\n\n"
    )
    (file := tmp_path / "A.log").write_text(table)
    assert knn(written(scores=file)) == 0.11
    validation = (
        "\nVALIDATION:\n...\n     | ndcg@10 | Time (s)\n---- + --- + ---\nKNN | 0.5 | 1.0\nOurs | 0.4 | 1.0\n"
    )
    file.write_text(validation + table)
    assert knn(written(scores=file)) == 0.11


@pytest.mark.parametrize("listed", [{}, {"datasets": ["A", "B"]}])
@pytest.mark.parametrize("heading", ["{}", "{}: ndcg@10"])
def test_data_sets_may_be_columns_beside_a_column_of_seeds(written, runs, heading, listed):
    runs[METRIC] += 0.3 * (runs.dataset == "B")
    wide = runs.pivot_table(METRIC, ["model", "seed"], "dataset").rename(columns=heading.format)
    report = written(scores=wide.reset_index(), metrics=[METRIC], **listed)
    assert [knn(report), knn(report, "B")] == pytest.approx([0.11, 0.41])


@pytest.mark.parametrize(
    ("part", "other"), [("test", "valid"), ("test_metrics", "val_metrics"), ("result", None)]
)
def test_the_parts_of_a_runs_json_are_no_users(tmp_path, runs, part, other):
    for system, dataset, seed, value in runs.to_numpy():
        parts = ({other: {METRIC: 0.9 - value}} if other else {}) | {part: {METRIC: value}}
        (tmp_path / dataset / system).mkdir(parents=True, exist_ok=True)
        (tmp_path / dataset / system / f"{seed}.json").write_text(json.dumps(parts))
    scores = str(tmp_path / "{dataset}/{system}/{seed}.json")
    found = recreport.evaluate(scores=scores, datasets=["A", "B"], proposed="Ours")
    means = found.results.query(f"measure == '{part}.{METRIC}' and statistic == 'mean' and system == 'KNN'")
    assert list(means.value) == pytest.approx([0.11, 0.11])
    assert f"better mean {part}.{METRIC} than every baseline on 2 of 2" in found.summary[0]


def test_a_run_that_learnt_nothing_is_asked_about(written, runs):
    runs.loc[0, METRIC] = 0.003
    with pytest.raises(UserError, match=r"KNN is 0\.003, but at least 0\.11"):
        written(scores=runs)
    assert knn(written(scores={"frame": runs, "where": {"seed": [0, 1, 2]}})) == pytest.approx(0.233 / 3)


@pytest.mark.parametrize("values", [[0.04, 0.11, 0.12], [0.0001, 0.002, 0.003], [0.005, 0.03, 0.12]])
def test_runs_that_vary_widely_all_count(written, runs, values):
    runs.loc[:2, METRIC] = values
    assert knn(written(scores=runs)) == pytest.approx(np.mean(values))


def test_a_hyperparameter_does_not_lead(written, runs):
    runs.insert(3, "embedding_size", np.where(runs.model == "KNN", 64, 32))
    runs.insert(3, "reg", 0.001)
    assert "nDCG@10" in recreport.evaluate(scores=runs).summary[0]


def test_a_run_tagged_as_a_try_out_is_asked_about(written, runs):
    scores = runs.assign(Tags=["paper, debug", "debug-fixed", *[None] * 10])
    with pytest.raises(UserError, match="'Tags' is 'paper, debug'"):
        written(scores=scores)
    kept = {"frame": scores, "where": {"Tags": ["debug-fixed", "(blank)"]}}
    assert knn(written(scores=kept)) == pytest.approx(0.115)
    assert knn(written(scores=runs.assign(Tags=["test", "final", None] * 4))) == pytest.approx(0.11)


def test_a_blank_attempt_gives_way_to_its_rerun(written, runs):
    scores = pd.concat([runs.head(1).assign(**{METRIC: np.nan}), runs])
    assert knn(written(scores=scores)) == pytest.approx(0.11)


def test_runs_may_be_named_within_their_configuration(tmp_path, runs):
    records = [{"metrics": {METRIC: row.pop(METRIC)}, "config": row} for row in runs.to_dict("records")]
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, records)))
    results = recreport.evaluate(scores=str(tmp_path / "runs.jsonl")).results
    assert list(results.query("statistic == 'mean' and system == 'KNN'").value) == pytest.approx([0.11, 0.11])


def test_recboles_results_may_be_a_file_for_each_run_on_one_data_set(tmp_path, runs):
    for system, _, seed, value in runs[runs.dataset == "A"].to_numpy():
        result = {"best_valid_score": 0.9 - value, "valid_score_bigger": True}
        result |= {"best_valid_result": {METRIC: 0.9 - value}, "test_result": {METRIC: value}}
        (tmp_path / f"{system}-{seed}.json").write_text(json.dumps(result))
    found = recreport.evaluate(scores=str(tmp_path / "{system}-{seed}.json"))
    assert f"Ours has the best mean test_result.{METRIC} in the table: 0.210" in found.summary[0]


@pytest.mark.parametrize("label", ["Mean ± SD", "mean+/-std", "Avg (std.)"])
def test_a_row_of_means_with_their_spread_is_no_run(written, runs, label):
    summaries = runs[runs.seed == 0].assign(seed=label, **{METRIC: "0.5 ± 0.01"})
    assert knn(written(scores=pd.concat([runs, summaries]).astype(str))) == pytest.approx(0.11)


@pytest.mark.parametrize("levels", [None, ["model"], ["model", "seed"]])
def test_headings_may_join_systems_to_one_metric(written, tmp_path, users, levels):
    users = users if levels and "seed" in levels else users[users.seed == 0]
    wide = users.pivot_table([METRIC] if levels else METRIC, "user", levels or "model")
    (wide if levels else wide.add_suffix(f"_{METRIC}")).to_csv(tmp_path / "wide.csv")
    report = written(scores=str(tmp_path / "wide.csv"), proposed="Ours")
    assert report.row(METRIC, "mean", "KNN").value == pytest.approx(
        users[users.model == "KNN"][METRIC].mean()
    )


def test_arms_headed_with_one_metric_keep_their_own_users(users):
    own = users[(users.seed == 0) & ((users.user < 15) == (users.model == "KNN"))]
    wide = own.pivot_table(METRIC, "user", "model").add_suffix("_ndcg").reset_index()
    means = recreport.evaluate(scores=wide, paired=False).results.query("statistic == 'mean'")
    assert set(zip(means.system, means.n, strict=True)) == {("KNN_ndcg", 15), ("Ours_ndcg", 15)}

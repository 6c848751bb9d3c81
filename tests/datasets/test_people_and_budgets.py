"""People are no data sets, and copies, variants, short runs and quoted numbers are no fair runs."""

import numpy as np
import pandas as pd
import pytest

from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.copied_runs import refuse_copied_runs
from recreport.evidence.datasets import find_datasets
from recreport.inputs.mixed_settings import split_by

PEOPLE = ["Ann", "Bob", "Cy"]
MEANS = pd.DataFrame({"model": ["BPR", "Ours"], "dataset": "Toys", "ndcg": [0.1234, 0.1456]})


def read(scores, **settings):
    return find_datasets(make_study({"scores": scores, **settings}))[1]


def values(scores, **settings):
    (own,) = read(scores, **settings).scenarios.values()
    return {key: column.tolist() for key, column in own.values.items()}


def wide(rows):
    return pd.DataFrame(rows, pd.Index(["BPR", "Ours"], name="model"), PEOPLE).reset_index()


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        ("precision@10", [[0.1, 0.3, 0.2], [0.2, 0.4, 0.5]]),
        ("hr@10", [[0, 1, 0], [1, 1, 0]]),
        ("recall@20", [[14.29, 33.33, 25.0], [28.57, 66.67, 37.5]]),
        ("mrr", [[0.1429, 0.3333, 0.0909], [0.25, 0.5, 0.125]]),
        ("ndcg@10", [[0.3869, 0.6131, 0.2961], [0.6309, 0.9197, 0.4693]]),
    ],
)
def test_single_peoples_scores_are_no_data_sets(metric, rows, is_long):
    scores = wide(rows).melt("model", var_name="dataset", value_name=metric) if is_long else wide(rows)
    with pytest.raises(UserError, match="seem to be users" if is_long else "If they are users"):
        read(scores, metrics=[metric])
    assert read(scores, metrics=[metric], datasets=PEOPLE).user_ids.to_pylist() == PEOPLE


@pytest.mark.parametrize("metric", ["recall@10", "ndcg@10", "mrr"])
@pytest.mark.parametrize(
    "rows", [[[0.12, 0.25, 0.07], [0.14, 0.3, 0.08]], [[0.1234, 0, 0.25], [0.1, 0.0712, 0.2611]]]
)
def test_round_means_and_a_failed_run_are_no_people(metric, rows):
    scores = wide(rows).melt("model", var_name="dataset", value_name=metric)
    assert read(scores).user_ids.to_pylist() == PEOPLE


@pytest.mark.parametrize(
    "names", [["Ann Lee", "Bo Ek"], ["ann", "bo"], ["rater_3", "rater_4"], ["p07", "p10"]]
)
@pytest.mark.parametrize("beside", [{}, {"dataset": "Toys"}])
def test_peoples_averages_are_neither_data_sets_nor_measures(names, beside):
    scores = pd.DataFrame([[0.1234, 0.2173], [0.1456, 0.2391]], columns=names).assign(
        model=["A", "B"], **beside
    )
    with pytest.raises(UserError, match=r"[Tt]ranspose|each user"):
        read(scores, metrics=["ndcg@10"])


@pytest.mark.parametrize("names", [["ML-1M", "In house"], ["AmazonBooks", "Ta Feng"], ["Last.FM", "Rekko"]])
def test_a_public_data_set_vouches_for_its_neighbour(names):
    scores = pd.DataFrame([[0.1234, 0.2173], [0.1456, 0.2391]], columns=names).assign(model=["A", "B"])
    assert read(scores, metrics=["ndcg@10"]).user_ids.to_pylist() == names


def test_ids_under_the_heading_of_data_sets():
    with pytest.raises(UserError, match="users under 'dataset'"):
        read(pd.concat(MEANS.assign(dataset=f"user_{at}") for at in range(3)))


@pytest.mark.parametrize(
    "keys",
    [[(system, "ndcg@10") for system in "ABC"], [("A", name) for name in ("ndcg@10", "hr@10", "ndcg@5")]],
)
def test_a_seed_that_agrees_in_several_places_is_a_copy(keys):
    runs = {
        key: np.array([0.1013, 0.1013, 0.1047, 0.0981, 0.1069]) + at * 0.0213 for at, key in enumerate(keys)
    }
    with pytest.raises(UserError, match="seems to be a copy"):
        refuse_copied_runs(["Toys"], list("12345"), runs)
    for key in keys[1:]:
        runs[key][1] += 0.0007
    refuse_copied_runs(["Toys"], list("12345"), runs)


def test_two_runs_pasted_as_six_unless_each_is_a_split():
    runs = {(name, "ndcg"): np.tile([0.1003, 0.0997], 3) + at / 50 for at, name in enumerate("ABC")}
    with pytest.raises(UserError, match="the same means for 1 as for 3"):
        refuse_copied_runs(["Toys"], list("123456"), runs)
    refuse_copied_runs(["Toys"], list("123456"), runs, list("ababab"))


def test_one_odd_run_counts_only_where_the_others_share_a_setting():
    score, task = np.array([0.201, 0.198, 0.203, 0.2, 0.15]), np.zeros(5, int)
    assert split_by(np.array([0, 0, 0, 0, 1]), score, task) == (4, 0)
    assert split_by(np.arange(5), score, task) is None
    assert split_by(np.array([1, 0, 0, 0, 0]), score, task) is None


@pytest.mark.parametrize(
    ("column", "cells", "words"),
    [
        ("epochs", ["5", "200"], "trained alike"),
        ("config.max_steps", ["1000.0", "50000.0"], "trained alike"),
        ("note", ["taken from the original paper", None], "quoted"),
        ("source", ["paper", "this paper"], "quoted"),
        ("reproduced", ["no", "yes"], "quoted"),
        ("model", ["BPR (reported)", "Ours"], "quoted"),
    ],
)
def test_a_short_or_quoted_baseline_is_asked_about(column, cells, words):
    scores = MEANS.assign(**{column: cells})
    with pytest.raises(UserError, match=words):
        read(scores)
    assert len(read({"frame": scores, "where": {column: [one or "(blank)" for one in cells]}}).systems) == 2


@pytest.mark.parametrize(
    "columns",
    [
        {"epochs": [100.0, 300.0]},
        {"epochs": [0, 200]},
        {"epochs": [15, 200], "model": ["iALS", "Ours"]},
        {"reproduced": ["yes", None]},
        {"best_epoch": [5, 200]},
        {"source": ["paper", "paper"]},
        {"note": ["rerun", "this paper"]},
    ],
)
def test_fair_baselines_raise_no_question(columns):
    assert len(read(MEANS.assign(**columns)).systems) == 2


@pytest.mark.parametrize("heading", ["#Users", "Users"])
def test_a_count_of_users_is_no_id(heading):
    by_row = pd.DataFrame({"Dataset": ["A", "B"], heading: [943, 6040], "X": [0.11, 0.23], "Y": [0.12, 0.27]})
    assert list(values(by_row, metrics=["ndcg"]).values()) == [[0.11, 0.23], [0.12, 0.27]]
    assert read(MEANS.assign(**{heading: 943})).measures == ["ndcg"]


def test_systems_scored_on_unlike_numbers_of_users():
    with pytest.raises(UserError, match="measured alike"):
        read(MEANS.assign(**{"#Users": [943, 300]}))


TABLE = r"""
% Results & notes
\begin{table*}[t]\centering
\caption{Main results.}
\resizebox{\linewidth}{!}{
\begin{tabular}{@{}ll|cc@{}}
\toprule
Dataset & Method & NDCG@10 $\uparrow$ & \textbf{HR@10} \\ \midrule
\multirow{2}{*}{Toys} & BPR\_MF~\cite{bpr} & \underline{0.1234}$_{\pm 0.002}$ & 0.2311{\tiny 0.004} \\
 & \textbf{Ours} & \cellcolor{gray!20}\textbf{0.1456}$^{*}$ & $\mathbf{0.2522}^{1,2}$ \\[2pt]
\cmidrule(lr){1-4}
% & Old & 0.9 & 0.9 \\
 & BPR\_MF & 0.0511 $\pm$ 0.001 & -- \\
\multirow{-2}{*}{Yelp} & Ours & {\bf 0.0622} & 0.0933$^\dagger$ \\
\bottomrule
\end{tabular}}
\end{table*}
"""


def test_a_latex_table_is_read(tmp_path):
    (path := tmp_path / "main.tex").write_text(TABLE)
    assert read(path).user_ids.to_pylist() == ["Toys", "Yelp"]
    np.testing.assert_equal(
        values(path),
        {
            ("BPR_MF", "NDCG@10 ↑"): [0.1234, 0.0511],
            ("BPR_MF", "HR@10"): [0.2311, np.nan],
            ("Ours", "NDCG@10 ↑"): [0.1456, 0.0622],
            ("Ours", "HR@10"): [0.2522, 0.0933],
        },
    )
    path.write_text(TABLE * 2)
    with pytest.raises(UserError, match="exactly one `tabular`"):
        read(path)


def test_a_latex_table_with_data_sets_over_its_metrics(tmp_path):
    (path := tmp_path / "main.tex").write_text(
        r"""\begin{tabular}{lcccc}
        \multirow{2}{*}{Method} & \multicolumn{2}{c}{Toys} & \multicolumn{2}{c}{Yelp} \\ \cline{2-5}
        & NDCG@10 & HR@10 & NDCG@10 & HR@10 \\ \hline
        BPR & 0.11 & 0.22 & 0.13 & 0.24 \\
        Ours & 0.15 & 0.26 & 0.17 & 0.28
        \end{tabular}"""
    )
    assert values(path, datasets=["Toys", "Yelp"])["Ours", "HR@10"] == [0.26, 0.28]

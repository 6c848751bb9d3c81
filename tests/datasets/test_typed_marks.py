"""What stands beside or beneath a mean, and scores that their metric rules out."""

import json

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.evidence.datasets import find_datasets
from recreport.evidence.imported import imported_values, read_imported
from recreport.inputs.datasets import read_means
from recreport.study import Source, make_study


def found(**settings):
    return by_system(find_datasets(make_study(settings))[1])


def means_in(path):
    return by_system(read_means(Source(path=path)))


def by_system(means):
    (units,) = means.scenarios.values()
    return {system: values.tolist() for (system, _), values in units.values.items()}


def typed(tmp_path, mark):
    rows = rf"Dataset & Method & NDCG@10 \\ A & KNN & 10.5{mark} \\ A & Ours & 12.5 \\ A & Pop & 2.5 \\"
    (path := tmp_path / "main.tex").write_text(rf"\begin{{tabular}}{{llr}}{rows}\end{{tabular}}")
    return path


@pytest.mark.parametrize(
    "mark",
    [
        *(r"\textsuperscript{3}", r"\textsuperscript{1,2}", r"\footnotemark[3]", r"\phantom{7}"),
        *(r"\textsubscript{3}", "$_{3}$", r"\std{3}", r"\std{0.3}", r"$_{\uparrow 5.2\%}$"),
        r" \\ & & (0.3)",
        r" \\ & & $\pm$0.3",
    ],
)
def test_a_mark_adds_no_digit_to_its_mean(tmp_path, mark):
    assert means_in(typed(tmp_path, mark)) == {"KNN": [10.5], "Ours": [12.5], "Pop": [2.5]}


@pytest.mark.parametrize("mark", [r"\e{3}", r"\textcolor{gray}{3}"])
def test_digits_in_an_unknown_group_stop(tmp_path, mark):
    with pytest.raises(UserError, match=r"'10.5 \[3\]' is not a number"):
        means_in(typed(tmp_path, mark))


def test_rows_of_spreads_under_a_column_for_each_data_set(tmp_path):
    (path := tmp_path / "main.csv").write_text("Method,A,B\nKNN,.1,.2\n,(.01),(.02)\nOurs,.3,.4\n,(.01),\n")
    means = found(scores=path, datasets=["A", "B"], metrics=["ndcg@10"])
    assert means == {"KNN": [0.1, 0.2], "Ours": [0.3, 0.4]}


def test_listed_names_say_where_a_file_name_is_cut(tmp_path):
    for name, value in ("KNN-ML-1M", 0.1), ("Ours-ML-1M", 0.2), ("KNN-Toys", 0.3), ("Ours-Toys", 0.4):
        (tmp_path / f"{name}.json").write_text(json.dumps({"ndcg@10": value}))
    means = found(scores=tmp_path / "{system}-{dataset}.json", datasets=["ML-1M", "Toys"])
    assert means == {"KNN": [0.1, 0.3], "Ours": [0.2, 0.4]}


def test_settings_beside_users_are_no_scores(written, tmp_path):
    users = {f"u{n}": {"ndcg@10": n / 20} for n in range(20)}
    (tmp_path / "KNN.json").write_text(json.dumps({"config": {"lr": 0.1}, "per_user": users}))
    with pytest.raises(UserError, match="Save the users’ part alone"):
        written(scores=tmp_path / "{system}.json")


def imported(column, *tops):
    rows = [
        {"system": f"S{at}", "user": user, column: value}
        for at, top in enumerate(tops)
        for user, value in enumerate(np.linspace(0, top, 20))
    ]
    study = make_study({"scores": pd.DataFrame(rows)})
    return imported_values(study, read_imported(study, study.scores))


@pytest.mark.parametrize("column", ["ndcg", "Recall@10"])
def test_one_system_cannot_pass_the_limit_of_a_metric(column):
    with pytest.raises(UserError, match=r"of S1 reaches 1\.63, but it cannot be above 1, and that of S0"):
        imported(column, 1, 1.63)


@pytest.mark.parametrize(
    ("column", "tops"),
    [
        ("ndcg", (1, 1.000001)),
        ("precision@100", (1, 12.5)),
        ("precision@100", (0.9, 2.5, 3.5)),
        ("hit@10", (1, 2)),
        ("err", (0.9, 1.4)),
    ],
)
def test_rounding_percentages_and_counts_may_pass_it(column, tops):
    assert imported(column, *tops)

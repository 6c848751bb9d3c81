"""Workbooks with a sheet for each system, arm or rater, and with merged cells."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

USER = np.arange(40)


def workbook(path, **tables):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["One row for each", "user"]}).to_excel(book, sheet_name="Notes", index=False)
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name, index=False)
    return path


def test_each_sheet_can_hold_one_systems_lists(tmp_path):
    truth = pd.DataFrame({"user": USER, "item": 100 + USER})
    old = truth.assign(item=100 + USER // 2 * 2, rank=1)
    path = workbook(tmp_path / "runs.xlsx", Old=old, New=truth.assign(rank=1))
    with pytest.raises(UserError, match=r"Each sheet is one system: `sheet: '\{system\}'`"):
        recreport.score(truth, path, "hit@1")
    evaluation = recreport.evaluate(truth=truth, systems={"path": path, "sheet": "{system}"}, metrics="hit@1")
    assert evaluation.per_user.groupby("system")["hit@1"].mean().to_dict() == {"Old": 0.5, "New": 1}


def test_each_sheet_can_hold_one_arm(written, tmp_path):
    control = pd.DataFrame({"user": USER, "revenue": USER})
    path = workbook(tmp_path / "log.xlsx", control=control, new=control.add([100, 3]))
    report = written(["online"], online={"log": {"path": path, "sheet": "{arm}"}})
    assert report.row("online:revenue", "mean-difference", "new", versus="control").value == pytest.approx(3)


def test_sheets_with_other_columns_are_not_stacked(written, tmp_path):
    control = pd.DataFrame({"user": USER, "revenue": USER})
    path = workbook(tmp_path / "log.xlsx", control=control, new=control.assign(clicks=1))
    with pytest.raises(UserError, match=r"sheets of log\.xlsx are not parts of one table.*sheet 'new' has"):
        written(["online"], online={"log": {"path": path, "sheet": "{arm}"}})


def test_labels_that_pandas_merged_hold_for_each_of_their_rows(tmp_path):
    scores = pd.DataFrame(
        [(system, user, gain + user / 100) for system, gain in (("A", 0), ("B", 0.2)) for user in USER],
        columns=["system", "user", "ndcg"],
    )
    scores.set_index(["system", "user"]).to_excel(path := tmp_path / "scores.xlsx")
    assert openpyxl.load_workbook(path).active.merged_cells.ranges
    means = recreport.evaluate(scores=path).per_user.groupby("system")["ndcg"].mean()
    assert means.to_dict() == pytest.approx({"A": 0.195, "B": 0.395})


def test_a_merged_amount_counts_once(written, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["user", "arm", "item", "revenue"])
    for user in USER.tolist():
        for item in "ab":
            book.active.append([user, "new" if user % 2 else "control", item, 10 + user])
        for column in "AD":
            book.active.merge_cells(f"{column}{2 * user + 2}:{column}{2 * user + 3}")
    book.save(path := tmp_path / "log.xlsx")
    report = written(["online"], online={"log": path, "blank-outcomes": "zero"})
    assert report.row("online:revenue", "mean", "control").value == pytest.approx(29)


def test_each_sheet_can_hold_one_raters_answers(written, tmp_path):
    shown = pd.DataFrame({"item": np.repeat(range(10), 2), "system": ["A", "B"] * 10})
    random = np.random.default_rng(0)
    sheets = {f"rater {at}": shown.assign(trust=random.integers(1, 6, 20)) for at in range(12)}
    ratings = {"path": workbook(tmp_path / "ratings.xlsx", **sheets), "sheet": "{rater}"}
    report = written(["user-study"], **{"user-study": {"ratings": ratings}})
    rows = [row for row in report.results.rows.all() if row.statistic == "mean" and not row.group]
    expected = pd.concat(sheets).groupby("system").trust.mean().to_dict()
    assert {row.system: row.value for row in rows} == pytest.approx(expected)

import json

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


def test_hives_headings_and_nested_records_are_read(written, tmp_path):
    user = np.arange(100)
    log = pd.DataFrame({"user": user, "variant": np.where(user % 2, "new", "control"), "revenue": user})
    log.add_prefix("t.").to_csv(tmp_path / "hive.csv", index=False)
    nested = pd.DataFrame({"user": user, "test": log[["variant", "revenue"]].to_dict("records")})
    nested.to_json(tmp_path / "nested.jsonl", orient="records", lines=True)
    for name in "hive.csv", "nested.jsonl":
        report = written(["online"], online={"log": tmp_path / name})
        row = report.row("online:revenue", "mean-difference", "new", versus="control")
        assert row.value == pytest.approx(1)


def test_properties_written_as_json_are_columns(written, tmp_path):
    cells = [json.dumps({"variant": "new" if at % 2 else "control", "revenue": at}) for at in range(100)]
    pd.DataFrame({"user": range(100), "properties": cells}).to_csv(tmp_path / "log.csv", index=False)
    report = written(["online"], online={"log": tmp_path / "log.csv"})
    assert report.row("online:revenue", "mean-difference", "new", versus="control").value == pytest.approx(1)


def test_a_value_that_is_also_a_columns_name_does_not_choose_the_sheet(written, tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        for arm in "control", "treatment":
            rows = pd.DataFrame({"user": [1, 2], "variant": arm, "revenue": 3})
            rows.to_excel(book, sheet_name=arm, index=False)
    with pytest.raises(UserError, match="both 'control' and 'treatment' could be meant"):
        written(["online"], online={"log": tmp_path / "log.xlsx"})


def test_an_id_under_its_tables_name_is_offered_as_the_user(written):
    row = np.arange(100)
    log = pd.DataFrame({"Orders User ID": row, "arm": row % 2, "store": row % 30, "revenue": row})
    with pytest.raises(UserError, match="'Orders User ID' holds the users' ids"):
        written(["online"], online={"log": log})


@pytest.mark.parametrize("heading", ["Measure Names", "variable"])
def test_melted_outcomes_are_not_averaged_together(written, heading):
    row = np.arange(100)
    wide = pd.DataFrame({"user": row, "arm": np.where(row % 2, "new", "control"), "a": row, "b": 1})
    log = wide.melt(["user", "arm"], var_name=heading)
    with pytest.raises(UserError, match="names 2 metrics"):
        written(["online"], online={"log": pd.concat([log, log.assign(value=2)])})
    assert written(["online"], online=log).row("online:a", "mean", "new").value == pytest.approx(50)
    report = written(["online"], online={"log": {"frame": log, "where": {heading: "a"}}})
    assert report.row("online:value", "mean-difference", "new", versus="control").value == pytest.approx(1)


def test_tableaus_measure_names_are_columns(written, tmp_path):
    row = np.arange(100)
    wide = pd.DataFrame(
        {"User": row, "Variant": np.where(row % 2, "new", "control"), "Converted": row % 4 // 3}
    )
    wide["Revenue"] = [f"${100 * one:,.2f}" for one in row]
    log = wide.melt(["User", "Variant"], var_name="Measure Names", value_name="Measure Values")
    log.sample(frac=1, random_state=0).to_csv(tmp_path / "log.csv", index=False)
    report = written(["online"], online=tmp_path / "log.csv")
    assert report.row("online:conversion", "mean", "new").value == pytest.approx(0.5)
    assert report.row("online:revenue", "mean", "new").value == pytest.approx(5000)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.15K", "850", "2k", "0"],
        ["$1.15K", "$850", "$0.003M", "($1K)"],
        ["1,15 K €", "850 €", "2 K €", "0 €"],
    ],
)
def test_abbreviated_amounts_are_read_unless_they_have_lost_their_digits(written, cells):
    row = np.arange(80)
    log = pd.DataFrame({"user": row, "arm": np.where(row < 40, "new", "control"), "revenue": cells * 20})
    assert written(["online"], online=log).row("online:revenue", "mean", "new").value == pytest.approx(1000)
    with pytest.raises(UserError, match="rounded to whole thousands"):
        written(["online"], online=log.assign(revenue=["1K", "850", "2K", "0"] * 20))

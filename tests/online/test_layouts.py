import numpy as np
import pandas as pd
import pytest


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

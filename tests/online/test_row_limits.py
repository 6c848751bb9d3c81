import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ONLY = ["online"]


def users(count):
    user = np.arange(count)
    return pd.DataFrame({"user": user, "arm": np.where(user % 2, "new", "control"), "clicks": user // 2 % 10})


@pytest.mark.parametrize("order", [["clicks"], ["arm", "clicks"]])
def test_the_top_rows_of_a_sorted_export_are_not_compared_unasked(written, order):
    with pytest.raises(UserError, match="exactly 500 rows, with the highest 'clicks' first"):
        written(ONLY, online=users(520).sort_values(order, ascending=False)[:500])


@pytest.mark.parametrize(
    ("count", "order", "where"),
    [
        (520, ["clicks"], {}),
        (500, ["user"], {}),
        (500, ["arm", "clicks"], {}),
        (500, ["clicks"], {"clicks": ["(filled)", "(blank)"]}),
    ],
)
def test_a_whole_export_may_be_sorted(written, count, order, where):
    log = {"frame": users(count).sort_values(order, ascending=False), "where": where}
    assert written(ONLY, online={"log": log}).row("online:clicks", "mean", "new").value == pytest.approx(4.5)


def test_snowflakes_escaped_null_is_a_blank(written):
    log = users(100).rename(columns={"clicks": "revenue"}).astype(str).replace({"revenue": {"0": r"\\N"}})
    report = written(ONLY, online={"log": log, "blank-outcomes": "zero"})
    assert report.row("online:revenue", "mean", "new").value == pytest.approx(4.5)

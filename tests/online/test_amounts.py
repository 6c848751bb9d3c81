"""Money in two units or currencies, and running totals."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USERS = 400


def spending(factor=1.0):
    rng, is_new = np.random.default_rng(0), np.arange(USERS) % 2 == 1
    paid = (rng.random(USERS) < 0.5) * rng.lognormal(3, 0.5, USERS) * np.where(is_new, factor, 1)
    return pd.DataFrame({"user": range(USERS), "system": np.where(is_new, "new", "control"), "revenue": paid})


@pytest.mark.parametrize(("factor", "verdict"), [(100, "cannot tell"), (0.01, "cannot tell"), (4, "better")])
def test_one_arm_in_cents_gets_no_verdict(written, factor, verdict):
    studies = {
        "online:revenue": {"online": spending(factor)},
        "revenue": {"scores": spending(factor), "paired": False},
    }
    for measure, study in studies.items():
        report = written(["estimates", "threats", "online"], **study)
        row = report.row(measure, "mean-difference", "new", versus="control")
        assert report.results.claim(row).verdict == verdict


def test_scores_in_several_currencies_are_refused(written):
    table = spending().assign(currency=["USD", "USD", "JPY", None] * (USERS // 4))
    with pytest.raises(UserError, match="2 currencies"):
        written(["estimates"], scores=table, paired=False)
    written(["estimates"], scores=table.rename(columns={"revenue": "revenue_usd"}), paired=False)


@pytest.mark.parametrize("column", ["date", "snapshot_date"])
def test_running_totals_are_not_added_up_unasked(written, column):
    rng = np.random.default_rng(0)
    daily = pd.concat(spending().assign(**{column: f"2026-05-0{day}"}) for day in range(1, 5))
    daily = daily.reset_index(drop=True).assign(revenue=rng.permutation(daily.revenue))
    written(["online"], online=daily)
    totals = daily.assign(revenue=daily.groupby("user").revenue.cumsum())[::-1]
    with pytest.raises(UserError, match="running total"):
        written(["online"], online=totals)
    written(["online"], online={"log": totals, "duplicates": "keep"})


def test_any_outcome_may_have_a_currency_sign(written):
    rows = spending().assign(margin=["$2.00", "$1,002.50"] * (USERS // 2))
    report = written(["online"], online={"log": rows, "outcomes": ["margin"]})
    assert report.row("online:margin", "mean", "new").value == pytest.approx(1002.5)
    with pytest.raises(UserError, match="mixes currencies"):
        written(["online"], online={"log": rows.replace("$2.00", "€2.00"), "outcomes": ["margin"]})


@pytest.mark.parametrize("form", ["CHF {}", "{} EUR", "R$ {}", "{} kr.", "{} zł"])
def test_a_currency_may_be_written_in_letters(written, form):
    rows = spending().assign(margin=[form.format("2.00"), form.format("1,002.50")] * (USERS // 2))
    report = written(["online"], online={"log": rows, "outcomes": ["margin"]})
    assert report.row("online:margin", "mean", "new").value == pytest.approx(1002.5)
    with pytest.raises(UserError, match="mixes currencies"):
        written(["online"], online={"log": rows.replace(form.format("2.00"), "$2"), "outcomes": ["margin"]})

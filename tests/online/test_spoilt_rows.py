"""Cancelled orders, codes for a failure, deleted rows and a spreadsheet's total."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USER = np.arange(600)
IS_NEW, BOUGHT = USER % 2 == 1, USER < 200
EXTRA = IS_NEW & (USER >= 450)


def log(**columns):
    return pd.DataFrame({"user": USER, "arm": np.where(IS_NEW, "new", "control"), **columns})


def verdict(written, table, measure="revenue", **settings):
    report = written(["online"], online=table, **settings)
    row = report.row(f"online:{measure}", "mean-difference", "new", versus="control")
    return report.results.claim(row).verdict


@pytest.mark.parametrize(
    ("column", "mark", "rest"),
    [("order_status", "CANCELED", None), ("is_refunded", True, False), ("cancelled_at", "2026-05-01", None)],
)
def test_a_gain_in_cancelled_orders_gets_no_verdict(written, column, mark, rest):
    bought = BOUGHT | EXTRA
    table = log(converted=bought, revenue=bought * (20.0 + USER % 7), **{column: np.where(EXTRA, mark, rest)})
    assert verdict(written, table) == verdict(written, table, "conversion") == "cannot tell"
    assert verdict(written, table, accept={"cancelled-orders": "We are paid anyway."}) == "better"


@pytest.mark.parametrize("is_cancelled", [USER < 20, USER >= 400], ids=["both arms", "of accounts"])
def test_a_real_gain_outlasts_cancellations(written, is_cancelled):
    status = np.where(is_cancelled, "cancelled", "fine")
    assert verdict(written, log(revenue=(BOUGHT | EXTRA) * (20.0 + USER % 7), status=status)) == "better"


def test_every_order_may_be_cancelled(written):
    table = log(revenue=EXTRA * (20.0 + USER % 7), status=np.where(EXTRA, "cancelled", None))
    assert verdict(written, table) == "cannot tell"


@pytest.mark.parametrize(
    ("failed", "saved", "expected"),
    [(EXTRA, 0, "cannot tell"), (IS_NEW, 0, "cannot tell"), (USER < 6, 40, "better")],
)
def test_a_code_for_a_failure_is_no_short_wait(written, failed, saved, expected):
    latency = np.where(failed, -1, 100 + USER // 2 % 50 - saved * IS_NEW)
    assert verdict(written, log(latency=latency), "latency") == expected


def test_deleted_rows_are_not_counted_unasked(written):
    with pytest.raises(UserError, match="may have been deleted"):
        written(["online"], online=log(revenue=20.0 + USER % 7, _fivetran_deleted=EXTRA))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_last_row_of_totals_is_no_user(written, tmp_path, suffix):
    table, path = log(revenue=20.0 + IS_NEW + USER // 2), tmp_path / f"log.{suffix}"
    table = table.astype(object)
    table.loc[len(table)] = ["Grand Total", None, table.revenue.sum()]
    (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
    row = written(["online"], online=str(path)).row(
        "online:revenue", "mean-difference", "new", versus="control"
    )
    assert row.value == pytest.approx(1)


def test_a_code_among_imported_scores_decides_nothing(written):
    wait = 100.0 + USER % 50
    scores = pd.DataFrame({"user": USER, "A": wait, "B": np.where(EXTRA, -1, wait[::-1])})
    scores = scores.melt("user", var_name="system", value_name="latency")
    report = written(["estimates"], scores=scores)
    claim = report.results.claim(report.row("latency", "mean-difference", "B", versus="A"))
    assert claim.is_significant and claim.verdict == "cannot tell"


@pytest.mark.parametrize("column", ["refund_amount", "Amount Refunded", "total_refunds_usd"])
def test_a_gain_that_was_paid_back_gets_no_verdict(written, column):
    bought = BOUGHT | EXTRA
    paid = bought * (20.0 + USER % 7)
    table = log(converted=bought, revenue=paid, **{column: EXTRA * paid})
    assert verdict(written, table) == verdict(written, table, "conversion") == "cannot tell"


def test_a_real_gain_outlasts_small_refunds_and_those_already_subtracted(written):
    paid = (BOUGHT | EXTRA) * (20.0 + USER % 7)
    assert verdict(written, log(revenue=paid, refund_amount=EXTRA * 1.0)) == "better"
    assert verdict(written, log(revenue=paid, refund_amount=EXTRA * 50.0)) == "better"


@pytest.mark.parametrize(
    ("column", "new", "old"), [("price_basis", "gross", "net"), ("Tax Included", True, False)]
)
def test_arms_that_were_measured_by_different_rules_get_no_verdict(written, column, new, old):
    table = log(converted=BOUGHT | EXTRA, revenue=(BOUGHT | EXTRA) * (20.0 + USER % 7))
    by_arm = table.assign(**{column: np.where(table.converted, np.where(IS_NEW, new, old), None)})
    assert verdict(written, by_arm) == "cannot tell"
    assert verdict(written, by_arm, "conversion") == "better"
    assert verdict(written, table.assign(**{column: np.where(USER % 3, new, old)})) == "better"


def test_ids_of_orders_are_not_averaged(written):
    def study(name, values):
        return {"log": log(**{name: values}), "outcomes": [name], "blank-outcomes": "zero"}

    with pytest.raises(UserError, match="'order_id' holds ids"):
        written(["online"], online=study("order_id", np.where(BOUGHT, USER + 5000, np.nan)))
    written(["online"], online=study("Count of order_id", USER * 7 % 601))


def test_a_factors_codes_are_not_all_conversions(written):
    with pytest.raises(UserError, match="always 1 or 2"):
        written(["online"], online=log(converted=1 + BOUGHT))


def test_a_minus_may_come_last(written):
    report = written(["online"], online=log(revenue=np.where(USER < 300, "10.00", "2.50-")))
    assert report.row("online:revenue", "mean", "new").value == pytest.approx(3.75)


def test_counts_that_recur_across_arms_are_not_offered_as_ids(written):
    with pytest.raises(UserError, match=r"so export those\.$"):
        written(["online"], online=log(users=USER // 2 + 10, converted=BOUGHT).drop(columns="user"))

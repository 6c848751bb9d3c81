import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from recreport.results import SOME

ONLY = ["estimates", "subgroups", "arms"]


def test_cookie_cats_agrees_with_scipy(written, real_data):
    file = real_data("cookie-cats") / "cookie_cats.csv"
    report, data = written(ONLY, scores=file, paired=False), pd.read_csv(file)
    new, old = (data[data.version == arm] for arm in ("gate_40", "gate_30"))

    def found(measure, statistic):
        return report.row(measure, statistic, "gate_40", versus="gate_30").value

    a, b = new.sum_gamerounds, old.sum_gamerounds
    assert found("retention_7", "mean-difference") == pytest.approx(8279 / 45489 - 8502 / 44700)
    assert found("sum_gamerounds", "t-test-p") == pytest.approx(
        scipy_stats.ttest_ind(a, b, equal_var=False).pvalue
    )
    assert found("sum_gamerounds", "wasserstein") == pytest.approx(scipy_stats.wasserstein_distance(a, b))
    assert found("sum_gamerounds", "superiority") == pytest.approx(
        scipy_stats.mannwhitneyu(a, b)[0] / len(a) / len(b)
    )
    assert found("sum_gamerounds", "share-zero-difference") == pytest.approx(
        (a == 0).mean() - (b == 0).mean()
    )


def test_a_wider_arm_at_the_same_mean_is_called_different(written):
    noise = np.random.default_rng(0).normal(size=2000)
    scores = pd.DataFrame({"system": np.repeat(["A", "B"], 2000), "minutes": np.r_[noise, 1.5 * noise]})
    report = written(ONLY, scores=scores, paired=False)
    assert "clearly differs between B and A, with no clear difference in the mean" in report.text(
        "arms", "headline"
    )
    assert report.row("minutes", "p10-difference", "B", versus="A").high < 0
    assert report.row("minutes", "sd-difference", "B", versus="A").low > 0


def test_lists_make_the_arms_and_no_group_is_small_in_either(written):
    user = np.arange(200)
    plan = np.where((user >= 97) & (user < 130), "trial", np.where(user % 2, "free", "paid"))
    lists = pd.DataFrame({"user": user, "item": np.where(user % 4 < 1 + (user >= 100), "hit", "miss")})
    report = written(
        ONLY,
        truth=pd.DataFrame({"user": user, "item": "hit"}),
        users=pd.DataFrame({"user": user, "plan": plan}),
        systems={"A": lists[:100], "B": lists[100:]},
        metrics=["hit"],
        user_groups=["plan"],
        paired=False,
    )
    difference = report.row("hit", "mean-difference", "B", versus="A")
    assert (difference.value, difference.n) == (0.25, 200)
    assert min(row.n for row in report.results.rows.select("mean", group=SOME)) >= 10
    assert len(report.results.rows.select("gap-change", group=SOME)) == 2

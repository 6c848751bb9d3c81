import numpy as np
import pandas as pd
import pytest

WITH_GATES = ["online", "threats", "gates"]


def arms(outcome, **counts):
    """A row a user. Each arm is given as its number of events and its number of users."""
    frames = [pd.DataFrame({"arm": arm, outcome: 1 * (np.arange(n) < k)}) for arm, (k, n) in counts.items()]
    return pd.concat(frames, ignore_index=True).rename_axis("user").reset_index()


def shifted(**t_values):
    """Two arms of 200 users, whose difference in each outcome has exactly the given t statistic."""
    noise = np.random.default_rng(0).normal(size=200)
    noise = 10 + (noise - noise.mean()) / noise.std(ddof=1)
    outcomes = {name: np.r_[noise, noise + t / 10] for name, t in t_values.items()}
    return pd.DataFrame({"user": range(400), "arm": np.repeat(["control", "new"], 200), **outcomes})


def test_a_small_canary_with_no_errors_is_undecided(written):
    online = {
        "log": arms("errors", control=(19, 3800), canary=(0, 200)),
        "allocation": {"control": 95, "canary": 5},
        "lower-is-better": ["errors"],
    }
    report = written(WITH_GATES, online=online, gates=[{"better-than": "control"}])
    claim = report.results.claim(report.row("online:errors", "mean-difference", "canary", versus="control"))
    assert claim.verdict == "undecided" and claim.p > 0.3
    assert report.pages["gates"].facts.verdict == "inconclusive"
    assert "clearly" not in report.text("summary")


def test_an_arm_that_lost_users_gets_no_verdict_and_no_pass(written):
    log = arms("conversion", control=(80, 400), new=(80, 250))
    report = written(WITH_GATES, online=log, gates=[{"better-than": "control", "measure": "conversion"}])
    claim = report.results.claim(report.row("online:conversion", "mean-difference", "new", versus="control"))
    assert claim.is_significant and claim.verdict == "cannot tell"
    assert report.pages["gates"].facts.verdict == "inconclusive"
    assert "cannot tell" in report.text("summary") and "clearly" not in report.text("summary")


def test_many_arms_under_a_threat_are_not_tallied_as_unclear(written):
    log = arms("conversion", control=(80, 400), a=(80, 250), b=(80, 400), c=(80, 400))
    summary = written(["online"], online=log).text("summary")
    assert "Cannot tell." in summary and "No verdict can be given on b" in summary and "best" not in summary


def test_the_other_outcomes_are_nominated_and_kept_out_of_page_ones_table(written):
    report = written(["online"], online={"log": shifted(revenue=0, gain=5), "outcomes": ["revenue", "gain"]})
    assert [key[0] for key in report.results.page_one] == ["online:gain"]
    assert "clearly better on gain" in report.text("summary")
    assert [table.id for table in report.pages["online"].primary_means] == ["online-primary"]


def test_beside_other_evidence_a_marginal_result_stays_off_page_one(written, example):
    for t, is_stated in (2.1, False), (6, True):
        report = written(["estimates", "subgroups", "online"], **example, online=shifted(revenue=t))
        assert "clearly better" in report.text("online")
        assert ("clearly better" in report.text("online", "headline")) == is_stated
        assert ("all of this page's findings" in report.text("online", "headline")) != is_stated


@pytest.mark.parametrize("under", ["online", "scores"])
@pytest.mark.parametrize(
    ("gain", "silent", "verdict"), [(0, 2, "cannot tell"), (3, 2, "better"), (0, 0, "undecided")]
)
def test_a_verdict_must_outlast_uneven_response(written, under, gain, silent, verdict):
    user = np.arange(600)
    is_new, liking = user % 2 == 1, user // 2 % 5 + 1.0
    is_blank = (user < 100) | (is_new & (liking <= silent))
    log = pd.DataFrame({"user": user, "system": np.where(is_new, "new", "control")})
    log["trust"] = np.where(is_blank, np.nan, liking + gain * is_new)
    settings = {"online": log} if under == "online" else {"scores": log, "paired": False}
    report = written(["online", "estimates", "sample-ratio"], blank_outcomes="missing", **settings)
    measure = "online:trust" if under == "online" else "trust"
    assert (
        report.results.claim(report.row(measure, "mean-difference", "new", versus="control")).verdict
        == verdict
    )

"""The sections on uncertainty say no more than the claims allow."""

import re

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

SECTIONS = ["estimates", "subgroups", "ranks", "repetitions", "browsing", "robustness", "bayes"]


def with_t(t, users=200):
    """Differences whose paired t statistic is exactly `t`."""
    noise = np.random.default_rng(1).normal(size=users)
    return (noise - noise.mean()) / noise.std(ddof=1) + t / users**0.5


def test_solid_names_its_findings_and_what_was_not_varied(written, world):
    text = written(SECTIONS, **world).text("robustness", "headline")
    assert re.search(r"Solid: B’s overall lead.* its lead for users whose side is [xy] hold", text)
    assert " ," not in text
    assert "Not varied: the data set, the split and the training seed." in text


def test_an_undecided_difference_is_no_lead(written, world):
    lists = world["systems"]["A"]
    rng = np.random.default_rng(0)
    equal = {
        name: pd.concat(lists.assign(repetition=run, score=rng.random(len(lists))) for run in (1, 2, 3))
        for name in "AB"
    }
    report = written(SECTIONS, **world | {"systems": equal})
    assert not report.results.claim(report.row("rbp(0.8)", "mean-difference", "B", versus="A")).is_clear
    texts = [report.text(name) for name in ("robustness", "browsing", "repetitions")]
    texts += [panel.title for panel in report.pages["robustness"].survival.options["panels"]]
    assert not re.search("lead|deficit|Solid|Fragile", " ".join(texts))
    assert "side" not in report.text("repetitions", "headline")


def test_n_does_not_count_a_user_once_for_each_seed(written, world):
    again = {
        name: pd.concat(one.assign(repetition=1, seed=seed) for seed in (1, 2, 3))
        for name, one in world["systems"].items()
    }
    report = written(SECTIONS, **world | {"systems": again}, uncertainty={"shards": 2, "draws": 10})
    assert (
        max(
            row.n or 0
            for row in report.results.rows.all()
            if not row.statistic.endswith(("-spread", "-holds"))
        )
        == 120
    )


def test_a_threat_reaches_every_section(written, world):
    first, second = world["systems"].values()
    arms = {"A": first[first.user >= 30], "B": second[second.user < 30]}
    report = written([*SECTIONS, "sample-ratio"], **world | {"systems": arms}, paired=False)
    assert not any(row.value for row in report.results.rows.select("mean-difference-solid"))
    assert "can be judged, because the arms differ in size" in report.text("robustness")
    assert "cannot tell which is better" in report.text("browsing")
    assert "clearly" not in report.text("browsing")
    assert "left out, because the arms differ in size" in report.text("bayes")
    assert report.pages["bayes"].posteriors is None


def test_ranks_and_posteriors_agree_with_the_adjusted_test(written, long):
    base = np.random.default_rng(0).normal(size=200)
    others = {name: base + np.roll(with_t(0), shift) for shift, name in enumerate("CDE", 1)}
    report = written(SECTIONS, scores=long({"A": base, "B": base + with_t(2.3), **others}), baseline="A")
    assert 0.05 < report.row("gain", "t-test-p-adjusted", "B", versus="A").value < 0.3
    assert report.row("gain", "rank", "A").low == 1
    assert "is clearly first" not in report.text("ranks")
    assert report.row("gain", "probability-better", "B", versus="A").value > 0.98
    assert "B against A is left out" in report.text("bayes")


def test_risk_is_set_against_that_of_equal_systems(written, long):
    base = np.random.default_rng(0).normal(size=200)
    report = written(SECTIONS, scores=long({"A": base, "B": base + with_t(0)}))
    risk, if_equal, riskier = (
        report.row("gain", statistic, "B", versus="A")
        for statistic in ("bayesian-risk", "bayesian-risk-if-equal", "probability-risky")
    )
    assert risk.low > 0
    assert if_equal.value == pytest.approx(risk.value, abs=0.02)
    assert riskier.value == pytest.approx(0.5, abs=0.01)


def test_item_attributes_are_refused_without_exposure(written, world, monkeypatch):
    monkeypatch.setattr("recreport.uncertainty.feasibility.feature_parts", lambda part: [])
    kinds = {"kind": pd.DataFrame({"item": range(40), "kind": "a", "probability": 0.5})}
    with pytest.raises(UserError, match="item-attributes needs the exposure feature"):
        written(["robustness"], **world, uncertainty={"item_attributes": kinds})


@pytest.mark.parametrize(("gain", "headline"), [(0, "None of the 24 systems is"), (2, "S3 is clearly first")])
def test_page_one_names_a_first_of_many_only_if_it_beats_them_all(written, long, gain, headline):
    rng = np.random.default_rng(0)
    scores = long({f"S{index}": rng.normal(size=40) + gain * (index == 3) for index in range(24)})
    assert written(["ranks"], scores=scores).text("ranks", "headline").startswith(headline)

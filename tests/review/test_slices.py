import numpy as np
import pytest

from recreport.errors import UserError
from recreport.results import SOME

PLANTED = "region=north & plan=b"


def users(rng, n):
    return {
        "region": rng.choice(["north", "south", "east", "west"], n),
        "plan": rng.choice(list("abcde"), n),
        "device": rng.choice(["phone", "tv"], n),
    }


@pytest.mark.parametrize(("paired", "lower_is_better"), [(True, False), (True, True), (False, False)])
def test_a_slice_that_a_candidate_hurts_is_found(written, long, paired, lower_is_better):
    rng = np.random.default_rng(0)
    known = users(rng, 20_000)
    old = rng.normal(size=20_000)
    harm = ((known["region"] == "north") & (known["plan"] == "b")) * (0.3 if paired else 0.7)
    new = old + rng.normal(0, 0.5, 20_000) + (harm if lower_is_better else -harm)
    if not paired:
        old[::2] = new[1::2] = np.nan
    report = written(
        ["slices"],
        scores=long({"Old": old, "New": new}, **known),
        paired=paired,
        lower_is_better=["gain"] * lower_is_better,
    )
    (hurt,) = report.results.rows.select("slice-mean-difference", group=SOME)
    assert (hurt.group, abs(hurt.value)) == (PLANTED, pytest.approx(harm.max(), rel=0.3))
    assert hurt.n < 600
    assert report.row("gain", "slice-mean", "New", group=PLANTED)
    assert "New hurts users whose region is north and plan is b" in report.text("slices", "headline")
    assert "found, not planned" in report.text("slices")


def test_a_slice_that_only_gains_less_is_not_hurt(written, long):
    rng = np.random.default_rng(1)
    known, old = users(rng, 2000), rng.normal(size=2000)
    new = old + rng.normal(0, 0.1, 2000) + np.where(known["plan"] == "b", 0.1, 1)
    report = written(["slices"], scores=long({"Old": old, "New": new}, **known))
    assert report.text("slices", "headline") == ""


def test_studies_in_which_nothing_differs_rarely_claim_anything(long):
    from recreport.analyses import analyse
    from recreport.evidence.gathering import gather
    from recreport.study import make_study
    from recreport.support.cache import Cache

    rng, claims = np.random.default_rng(2), []
    for _ in range(40):
        values = (rng.random((3, 600)) < 0.4) * rng.beta(1, 4, (3, 600))
        study = make_study({"scores": long(dict(zip("ABC", values, strict=True)), **users(rng, 600))})
        rows = analyse(gather(study, Cache.locate()), ["estimates", "slices"]).rows
        winner = any(row.value < 0.05 for row in rows.select("t-test-p-adjusted"))
        claims.append((winner, bool(rows.select("slice-gap", group=SOME))))
    assert np.sum(claims, axis=0).max() <= 4


def test_the_study_chooses_the_attributes(written, long):
    rng = np.random.default_rng(3)
    scores = long({"Old": rng.random(500)}, **users(rng, 500))
    assert written(["slices"], scores=scores, slices=["Plan"]).results.sections["slices"]["attributes"] == [
        "plan"
    ]
    assert "slices" not in written(["slices"], scores=scores, slices=False).sections
    with pytest.raises(UserError, match="Did you mean 'region'"):
        written(["slices"], scores=scores, slices=["regoin"])


def test_a_pass_names_the_slice_that_is_hurt(written, long):
    rng = np.random.default_rng(3)
    known, old = users(rng, 2000), rng.normal(size=2000)
    new = old + rng.normal(0, 0.1, 2000) + np.where(known["plan"] == "b", -0.5, 0.5)
    scores = long({"Old": old, "New": new}, **known)
    report = written(["estimates", "slices", "gates"], scores=scores, gates=[{"better-than": "Old"}])
    decision = report.text("gates", "decision")
    assert "pass" in decision and "Even so, New hurts users whose plan is b" in decision
    report.results.page_one.update(dict.fromkeys(report.results.page_one, 0.06))
    assert report.pages["gates"].harm is None

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recreport
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.uncertainty.analyses.depth import items_under


def test_one_top_hit_against_two_lower_ones_cross_at_the_golden_ratio(report, lists):
    users = range(30)
    found = report(
        truth=pd.DataFrame([(user, item) for user in users for item in "pq"], columns=["user", "item"]),
        systems={"A": lists(dict.fromkeys(users, "pxy")), "B": lists(dict.fromkeys(users, "xpq"))},
    )
    golden = (5**0.5 - 1) / 2
    assert found.row("patience-crossover", measure="rbp").value == pytest.approx(golden, abs=1e-4)
    share = stats.beta(5, 2).sf(golden)
    assert found.row("prior-win-probability").value == pytest.approx(share, abs=1e-3)
    assert found.under("patience", "mean-difference-holds").value == found.row("prior-win-probability").value
    assert found.under("cutoff", "mean-difference-holds").value == 0.5
    assert "A leads on RBP for impatient users and B for patient ones" in found.text("browsing")
    assert found.text("robustness").startswith(
        "Fragile: B’s overall lead depends on users’ patience and the lists’ length."
    )


def test_a_system_that_always_leads_has_no_crossover_and_is_solid(report, world):
    found = report(**world)
    assert found.row("patience-crossover") is None
    assert found.row("prior-win-probability", group="side=x").value == 1
    assert found.row("mean-difference-solid").value == 1
    assert "B has a higher mean RBP than A at every patience" in found.text("browsing")


def test_a_certain_prior_gives_back_the_plain_results(report, world):
    found = report(**world, uncertainty={"browsing": {"prior": [8e5, 2e5]}})
    group = found.results.sections["robustness"]["findings"][1]["group"]
    for statistic, keys in ("mean-difference", {}), ("gap-change", {"group": group}), ("gini-difference", {}):
        plain = found.row(f"{statistic}-found", **keys).value
        assert found.under("patience", f"{statistic}-spread", **keys).value == pytest.approx(plain, rel=1e-3)


@pytest.mark.parametrize("paired", [True, False])
def test_curves_and_cutoffs_agree_with_plain_scoring(report, world, paired):
    if not paired:
        world["systems"] = {n: f[f.user % 4 // 2 == at] for at, (n, f) in enumerate(world["systems"].items())}
    found = report(**world, paired=paired)
    plain = recreport.score(world["truth"], world["systems"], ["rbp(0.5)", "rbp(0.8)@3"], paired=paired)
    at_half, cut = plain[plain.system == "B"].value
    curve = found.results.curves.get(measure="rbp", statistic="mean-by-patience", system="B")
    assert np.interp(0.5, curve.x, curve.y) == pytest.approx(at_half)
    assert found.row("mean", scenario="cutoff=3").value == pytest.approx(cut)


def test_no_cutoff_goes_past_the_end_of_one_systems_lists(report, lists):
    users = range(30)
    found = report(
        truth=pd.DataFrame([(user, item) for user in users for item in "pq"], columns=["user", "item"]),
        systems={"A": lists(dict.fromkeys(users, "xyzpq")), "B": lists(dict.fromkeys(users, "pxy"))},
        metrics="recall@3",
    )
    assert found.under("cutoff", "mean-difference-holds").value == 1


def test_exposure_at_another_patience_is_close_to_a_full_pass(report, world):
    evidence = gather(make_study(world), Cache.locate())
    (banded,) = items_under(evidence, ["A"], np.array([[0.5], [0.95]]) ** np.arange(20)).values()
    exact = [
        report(**world, patience=patience).under("cutoff", "gini-spread", "A").low for patience in (0.5, 0.95)
    ]
    assert banded == pytest.approx(exact, abs=0.003)


def test_defaults_that_do_not_apply_are_skipped(report, world):
    alone = report(**world | {"systems": {"A": world["systems"]["A"]}})
    assert not {"robustness", "bayes", "repetitions"} & alone.results.sections.keys()
    assert "Patience is" in alone.text("browsing")
    twins = report(**world | {"systems": dict.fromkeys("AB", world["systems"]["A"])})
    assert "the same mean RBP at every patience" in twins.text("browsing")
    assert "browsing" not in report(**world, uncertainty=False).results.sections


def test_case_study(report, real_data):
    folder = real_data("case-study")
    found = report(
        truth=folder / "test.csv",
        systems={name: folder / f"recs-{name}.parquet" for name in ("IKNN", "IALS")},
        metrics=["rbp"],
    )
    crossover, win = (found.row(name, "IALS") for name in ("patience-crossover", "prior-win-probability"))
    assert (crossover.value, win.value) == pytest.approx((0.706, 0.566), abs=0.002)
    assert (crossover.low, crossover.high, win.low, win.high) == pytest.approx(
        (0.51, 0.81, 0.34, 0.87), abs=0.03
    )


def test_arms_of_unequal_size_get_no_finding_on_exposure(written, world):
    first, second = world["systems"].values()
    arms = {"A": first[first.user >= 20], "B": second[second.user < 20]}
    found = written(["exposure", "browsing"], **world | {"systems": arms}, paired=False)
    assert found.row("rbp(0.8)", "mean-difference-found", "B", versus="A")
    assert not found.row("exposure", "gini-difference-found", "B", versus="A")

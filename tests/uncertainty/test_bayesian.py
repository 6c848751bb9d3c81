import numpy as np
import pandas as pd
import pytest

import recreport


def test_gaussian_posterior_is_close_to_the_t_interval_and_ignores_other_systems(report, world):
    found = report(**world)
    posterior, t = found.row("posterior-difference"), found.row("mean-difference")
    assert posterior[7:10] == pytest.approx(t[7:10], abs=0.05 * (t.high - t.low))
    assert found.row("probability-better").value > 0.999
    assert found.row("bayesian-risk").value == pytest.approx(-found_urisk(world), abs=0.003)
    third = world["systems"] | {"C": world["systems"]["A"].assign(score=lambda f: -f.score)[::-1]}
    assert report(**world | {"systems": third}).row("posterior-difference") == posterior
    assert "better mean RBP(0.8) than A is >99%" in found.text("bayes")


def found_urisk(world):
    values = recreport.score(world["truth"], world["systems"], ["rbp"], per_user=True)
    d = np.diff(values.pivot(index="user", columns="system", values="rbp(0.8)"), axis=1)
    return np.where(d < 0, 2 * d, d).mean()


def test_judgment_models_estimate_the_difference_in_precision(report, world, monkeypatch):
    monkeypatch.setattr("recreport.stats.ordinal._CHEAP_PAIRS", 0)
    found = report(**world, uncertainty={"bayes": {"judgments": ["binary", "graded"], "depth": 3}})
    precision = np.diff(recreport.score(world["truth"], world["systems"], ["precision@3"]).value)[0]
    binary, graded = (
        found.row("posterior-difference", measure=f"judgments({f})@3") for f in ("binary", "graded")
    )
    assert binary.value == pytest.approx(precision, abs=0.01)
    assert graded.low < 2 * precision < graded.high


def test_a_failed_convergence_check_withholds_the_result(report, world, monkeypatch):
    monkeypatch.setattr("recreport.stats.sampling.diagnose", lambda draws: (1.2, 40.0))
    monkeypatch.setattr("recreport.stats.sampling._ROUNDS", 1)
    found = report(**world, uncertainty={"bayes": {"judgments": "binary"}})
    assert found.row("posterior-difference", measure="judgments(binary)@10") is None
    assert "withheld" in found.text("bayes")


@pytest.fixture
def many():
    rng = np.random.default_rng(0)
    effects = dict(zip("ABCDEF", [0, 0.01, 0.02, 0.03, 0.04, 1], strict=True))
    frames = [
        pd.DataFrame({"system": name, "user": range(80), "gain": gain, "twice": 2 * gain, "reversed": -gain})
        for name, effect in effects.items()
        for gain in [effect + rng.normal(size=80) / 3]
    ]
    return {"scores": pd.concat(frames), "higher_is_better": ["twice", "reversed"]}


def test_ranks_and_their_distances(report, many):
    found = report(**many)
    assert found.row("rank", "F")[7:10] == (1, 1, 1)
    assert found.row("rank", "B")[8:10] == (2, 6)
    assert found.row("rank-distance", "", measure="twice").value == 0
    assert found.row("rank-tau", "", measure="reversed").value == -1
    assert "F is clearly first of the 6 systems on gain. The order by reversed differs" in found.text("ranks")


def test_pooling_alike_systems_shrinks_their_differences(report, many):
    alike = {"scores": many["scores"].query("system != 'F'")}
    apart, pooled = (report(**alike, uncertainty={"bayes": {"pooling": how}}) for how in ("pair", "all"))
    for system in "BCDE":
        wide, narrow = apart.row("posterior-difference", system), pooled.row("posterior-difference", system)
        assert narrow.high - narrow.low < wide.high - wide.low


def test_rounding_error_is_no_evidence(written):
    base = np.array([0.6, 0.5, 0.4, 0.2] * 3)
    scores = pd.DataFrame({"user": [*range(12)] * 2, "system": [*"A" * 12, *"B" * 12]})
    found = written(["bayes"], scores=scores.assign(precision=np.r_[base, base + 0.1]))
    assert not found.results.rows.select("probability-better")

"""Margins in percent, the latest period, and gates on an online experiment."""

import numpy as np
import pandas as pd
import pytest

from recreport import UserError

ONLY = ["estimates", "subgroups", "monitoring", "online", "gates"]


def verdicts(report):
    return [gate.verdict for gate in report.pages["gates"].facts.gates]


def test_a_margin_in_percent_is_of_the_baselines_mean(written):
    arm = np.repeat(["control", "new"], 40_000)
    converts = np.random.default_rng(0).random(len(arm)) < np.where(arm == "new", 0.03, 0.045)
    log = pd.DataFrame({"user": range(len(arm)), "arm": arm, "conversion": converts.astype(int)})
    gates = [
        {"no-worse-than": "control", "margin": "2%"},
        {"no-worse-than": "baseline", "margin": "50 %", "measure": "Conversion"},
        {"no-worse-than": "control", "margin": 0.02, "measure": "online:conversion"},
        {"at-least": "2%"},
    ]
    report = written(ONLY, online=log, gates=gates)
    assert verdicts(report) == ["fail", "pass", "pass", "pass"]
    assert report.pages["gates"].facts.gates[0].needs == "≥ −2%"
    with pytest.raises(UserError, match="For 2 percent, write 2%"):
        written(ONLY, online=log, gates=[{"no-worse-than": "control", "margin": 2}])


def test_a_percentage_of_a_negative_mean_is_refused(written, long):
    base = np.random.default_rng(0).normal(-3, 1, (2, 50))
    with pytest.raises(UserError, match="needs a mean above zero"):
        written(
            ONLY,
            scores=long(dict(zip("AB", base, strict=True))),
            gates=[{"better-than": "A", "margin": "1%"}],
        )


def test_good_weeks_do_not_carry_a_bad_latest_one(written, long):
    rng, users = np.random.default_rng(0), pd.DataFrame({"user": range(200), "plan": ["free", "paid"] * 100})
    weeks = [
        long({"A": rng.normal(1, 0.1, 200), "B": rng.normal(1 + gain, 0.1, 200)}, period=f"2026-W0{week}")
        for week, gain in enumerate([0.2, 0.2, 0.2, -0.1], 1)
    ]
    gates = [
        {"better-than": "A"},
        {"no-worse-than": "A", "margin": "2%", "group": "every"},
        {"statistic": "hurt", "at-most": "50%"},
        {"better-than": "A", "scenario": "period=2026-W01"},
    ]
    report = written(
        [*ONLY, "differences"], scores=pd.concat(weeks), users=users, user_groups="plan", gates=gates
    )
    assert verdicts(report) == ["fail", "fail", "fail", "pass"]
    assert report.row("gain", "mean-difference", "B", versus="A").low > 0
    assert report.row("gain", "helped", "B", versus="A").n == 200


@pytest.mark.parametrize("users, verdict", [(100, "inconclusive"), (1000, "pass")])
@pytest.mark.parametrize("margin", [0.005, "1%"])
def test_a_small_sample_cannot_rule_out_rare_large_losses(written, long, users, verdict, margin):
    gain = np.random.default_rng(0).normal(0, 0.02, users)
    scores = long({"A": np.full(users, 0.5), "B": 0.505 + gain - gain.mean()})
    report = written(ONLY, scores=scores, gates=[{"no-worse-than": "A", "margin": margin}])
    assert report.row("gain", "mean-difference", "B", versus="A").low > 0
    assert verdicts(report) == [verdict]

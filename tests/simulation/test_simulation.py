import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.power import TTestPower

from recreport.analyses.findings import Findings
from recreport.metrics import parse_metric
from recreport.results import Results
from recreport.simulation.analyses.power import users_needed
from recreport.simulation.analyses.simulation import add_errors
from recreport.simulation.settings import Simulation
from recreport.simulation.worlds.drawing import draw_worlds
from recreport.study import make_study
from recreport.support.seeds import generator

RBP = "rbp(0.8)"


def test_errors_and_wrong_winners_from_known_means(example):
    out = Findings("simulation", make_study(example), Results())
    means = {
        "complete": np.array([[0.5, 0.6]] * 4),
        "random": np.array([[0.1, 0.2]] * 4),
        "observed": np.array([[0.3, 0.2]] * 3 + [[0.1, 0.2]]),
    }
    draws = draw_worlds(Simulation.model_validate({"runs": 4}), 0)
    add_errors(out, parse_metric("rr", patience=0.8), means, ["A", "B"], draws)
    found = {(row.statistic, row.system + row.scenario): row.value for row in out.results.rows.all()}
    assert found["wrong-winner", "truth=observed"] == 0.75
    assert found["wrong-winner", "truth=random"] == found["not-at-random-error", "B"] == 0
    assert found["not-at-random-error", "A"] == pytest.approx(0.15)
    assert found["missing-data-error", "A"] == pytest.approx(-0.25)


def test_worlds_flatter_popular_lists_and_not_random_ones(trained):
    simulation = {"runs": 3, "users": 100, "items": 150, "loops": 2, "rounds": 2}
    report = trained(["simulation"], simulation=simulation)
    assert report.row(RBP, "not-at-random-error", "Pop").value > 0.03
    assert report.row(RBP, "not-at-random-error", "Random").value == pytest.approx(0, abs=0.02)
    assert (
        report.row("loop-gini", "first-round", "Pop").value
        > 0.8
        > report.row("loop-gini", "first-round", "Random").value
    )
    assert "In 3 simulated worlds" in report.text("simulation")
    assert "Those worlds are not this study" in report.text("simulation", "headline")
    assert "Over 2 rounds" in report.text("simulation")


@pytest.mark.parametrize("effect", [0.02, 0.2, 0.6])
def test_users_needed_agrees_with_statsmodels(effect):
    assert users_needed(1, effect, 0.05) == pytest.approx(
        TTestPower().solve_power(effect, alpha=0.05, power=0.8), abs=1.1
    )


@pytest.mark.parametrize("paired", [True, False])
def test_that_many_users_find_the_difference_four_times_in_five(written, paired):
    rng = generator(0)

    def scores(*shape):
        return rng.random(shape) * (rng.random(shape) < 0.4)

    frames = [
        pd.DataFrame(
            {"system": name, "user": np.arange(5000) + 5000 * at * (not paired), "score": scores(5000)}
        )
        for at, name in enumerate("AB")
    ]
    report = written(
        ["simulation"], scores=pd.concat(frames), paired=paired, simulation={"differences": 0.06}
    )
    needed = report.row("score", "users-needed", "B", versus="A", scenario="difference=0.06")
    test, size = (
        (scipy_stats.ttest_rel, needed.value) if paired else (scipy_stats.ttest_ind, needed.value / 2)
    )
    p = test(scores(2000, int(size)) + 0.06, scores(2000, int(size)), axis=1).pvalue
    assert np.mean(p < 0.05) == pytest.approx(0.8, abs=0.035)
    assert f"needs {needed.value:,.0f} users" in report.text("simulation")

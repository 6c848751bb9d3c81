import numpy as np
import pandas as pd

from recreport.analyses.findings import Findings
from recreport.render.report import Report
from recreport.results import Results
from recreport.simulation.analyses.simulation import add_feedback
from recreport.simulation.pages.simulation import RetrainingEffect, SimulationPage
from recreport.simulation.worlds.judging import GROUPS
from recreport.study import make_study


def test_only_clear_effects_of_retraining_are_named(example):
    out = Findings("simulation", make_study(example), Results())
    histories = np.full((6, 3, 2, 2, len(GROUPS) + 1), 0.5)
    noise = np.array([0.01, -0.01] * 3)[:, None]
    histories[:, :, -1, 0, -1] += np.array([0.2, -0.2, 0.001]) + noise
    add_feedback(out, histories, ["Up", "Down", "Same"])
    page = SimulationPage(Report(out.results), {"worlds": None, "power": None})
    assert page.effect_on_gini == RetrainingEffect(["Up"], ["Down"])
    assert page.effect_on_utility == RetrainingEffect([], [])


def test_the_sentence_on_power_is_about_the_largest_difference(written):
    gains = np.random.default_rng(0).random(100)
    scores = pd.DataFrame({"system": ["A", "B"] * 50, "user": np.arange(100) // 2, "gain": gains})
    page = written(["simulation"], scores=scores, simulation={"differences": [0.2, 0.05]}).pages["simulation"]
    assert (page.sample_size.difference, page.sample_size.users.system) == (0.2, "B")
    assert page.wrong_winners is page.loop is page.world_shapes is None

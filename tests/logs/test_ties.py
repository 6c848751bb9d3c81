import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def copy_of_production():
    rng, position = np.random.default_rng(0), np.tile(np.arange(1, 6), 1500)
    return pd.DataFrame(
        {
            "user": np.repeat(np.arange(1500), 5),
            "item": position,
            "position": position,
            "click": (rng.random(7500) < 0.6 / position**2).astype(int),
            "new": 0.012 - position / 1000,
        }
    )


def run(written, frame, **study):
    log = {"frame": frame, "examination": [1 / k for k in range(1, 6)]}
    systems = {"Old": "logged", "New": {"score": "new"}}
    return written(["estimates", "log"], log=log, systems=systems, **study).results


def verdict(results):
    return next(iter(results.claims())).verdict


def test_rounded_scores_do_not_make_a_system_lose(written, copy_of_production):
    rounded = copy_of_production.round(2)
    results = run(written, rounded)
    assert [(one.name, "100%" in one.finding) for one in results.threats] == [("tied-scores", True)]
    assert verdict(results) == "cannot tell"
    assert verdict(run(written, rounded, ties="random")) == "worse"


def test_a_few_ties_are_no_threat(written, copy_of_production):
    assert not run(written, copy_of_production.assign(new=lambda log: log.new.clip(lower=0.008))).threats

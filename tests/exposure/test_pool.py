"""Small runs of the simulation behind the manual's figures."""

import importlib

import numpy as np
import pytest


@pytest.fixture
def simulation(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    return importlib.import_module("benchmarks.exposure_coverage")


def of_differences(covered, system):
    rates = [
        rate for (_, name, own), rate in covered.items() if own == system and name.endswith("-difference")
    ]
    assert len(rates) == 10
    return np.mean(rates)


def test_differences_are_covered_and_equal_systems_raise_few_alarms(simulation):
    covered = simulation.coverage(simulation.Setting(30, 200), 60)
    assert of_differences(covered, "Flatter") >= 0.92
    assert of_differences(covered, "Twin") >= 0.92


def test_seeds_of_one_split_do_not_count_as_further_splits(simulation):
    covered = simulation.coverage(simulation.Setting(500, 200, splits=2, seeds=3, spread=0.2), 15)
    assert covered["exposure", "gini", "Base"] >= 0.85
    assert of_differences(covered, "Twin") >= 0.85

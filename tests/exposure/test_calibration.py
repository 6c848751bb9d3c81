"""Small runs of the simulations behind the manual's figures."""

import importlib

import pytest


@pytest.fixture
def benchmark_module(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    return lambda name: importlib.import_module(f"benchmarks.calibration.{name}")


@pytest.fixture
def rates(benchmark_module):
    """Measures the named cell of a family, and gives its percentages by their labels."""

    def measure(family, name, runs):
        cells = {cell.name: cell for table in benchmark_module(family).tables() for cell in table.cells}
        return {rate.label: percent for rate, percent in cells[name].measure(runs).items()}

    return measure


@pytest.fixture
def catalogue(benchmark_module):
    return benchmark_module("exposure_catalogue")


def measured(catalogue, simulate, runs):
    return {rate.label: percent for rate, percent in catalogue.Cell("quick", simulate).measure(runs).items()}


def test_a_rare_genre_is_covered_and_an_ideal_system_does_not_depart(rates):
    percent = rates("exposure_groups", "30 users who keep to a genre or two", 40)
    assert min(percent["Rare share"], percent["Rare cells"]) >= 92
    assert max(percent["False departure"], percent["False cell"]) <= 7
    assert percent["No width"] == percent["Cannot tell"] == 0


def test_a_real_departure_is_found(rates):
    percent = rates("exposure_groups", "600 users, a genre favoured 1.3 times", 10)
    assert percent["Genre found"] >= 90
    assert percent["A cell found"] >= 40


def test_providers_shift_only_between_unequal_systems(rates):
    assert rates("exposure_groups", "Equal systems, 600 users", 40)["Artefact"] <= 10
    assert rates("exposure_groups", "One provider favoured 3 times, 30 users", 20)["Power"] >= 40


def test_tiers_allow_for_another_training_set(catalogue):
    percent = measured(catalogue, catalogue.tiers(30, 200, 10, pilots=40), 40)
    assert min(percent["Head"], percent["Torso"], percent["Tail"]) >= 92


def test_novelty_is_covered_for_its_training_set(catalogue):
    assert measured(catalogue, catalogue.tiers(60, 100, 5, pilots=1), 60)["Novelty"] >= 90


def test_differences_are_covered_and_equal_systems_raise_few_alarms(catalogue):
    percent = measured(catalogue, catalogue.Intervals(catalogue.Catalogue(30, 200), pilots=30), 30)
    assert percent["Differences"] >= 92
    assert min(percent["Gini"], percent["Entropy"], percent["Coverage"]) >= 88
    assert percent["False gain or loss"] <= 7


def test_seeds_of_one_split_do_not_count_as_further_splits(catalogue):
    studies = catalogue.Catalogue(500, 200, ("Base", "Twin"), splits=2, seeds=3, spread=0.2)
    percent = measured(catalogue, catalogue.Intervals(studies, pilots=10), 10)
    assert min(percent["Gini"], percent["Differences"]) >= 85
    assert percent["False gain or loss"] <= 10

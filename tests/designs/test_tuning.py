import numpy as np
import pandas as pd
import pytest

from recreport import stats
from recreport.data import PLAIN
from recreport.designs.analyses.tuning import unbeaten, worse_half
from recreport.errors import UserError
from recreport.evidence.tuning import best_by, prepare_if_needed
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.seeds import generator
from recreport.training.grids import grid_study
from recreport.training.study_splits import split_data

RBP = "rbp(0.8)"


def test_the_worse_half_is_its_mean_and_its_interval_covers():
    assert worse_half(np.array([9.0, 1, 3, 5]), stats.Design()).value == 2
    assert worse_half(np.array([9.0, 1, 3, 5]), stats.Design(), sign=-1).value == 7
    found = [worse_half(sample, stats.Design()) for sample in generator(0).random((1000, 200))]
    assert 0.93 < np.mean([one.low < 0.25 < one.high for one in found]) < 0.97


def test_only_a_setting_that_loses_on_every_count_is_beaten():
    assert unbeaten(np.array([[1, 0], [0, 1], [0, 1], [0, 0.5]])).tolist() == [True, True, True, False]


def test_the_winner_of_a_grid_is_the_one_tested(trained):
    system = {"lenskit": "item-knn", "config": {"feedback": "explicit"}}
    grid = {"feedback": ["explicit", "implicit"]}
    report = trained(["estimates", "tuning"], systems={"KNN": system | {"grid": grid}})
    loss = report.row(RBP, "validation-difference", "KNN", scenario="feedback=explicit")
    means = [
        report.row(RBP, "validation-mean", "KNN", scenario=f"feedback={f}").value for f in grid["feedback"]
    ]
    assert loss.value == pytest.approx(means[0] - means[1]) and loss.high < 0
    assert "the setting that was tested (feedback=implicit)" in report.text("tuning")
    implicit = trained(["estimates"], systems={"KNN": {"lenskit": "item-knn"}})
    assert report.row(RBP, "mean", "KNN") == implicit.row(RBP, "mean", "KNN")


@pytest.mark.parametrize(("aim", "winner"), [("mean", "uneven"), ("worse-half", "even")])
def test_the_aim_decides_between_a_high_mean_and_an_even_service(aim, winner):
    gains = {"uneven": np.array([1, 1, 0, 0, 1]), "even": np.full(5, 0.5)}
    assert best_by(aim, gains) == winner
    assert best_by(aim, {"low": np.array([0, 0, 0, 0.1]), "high": np.array([0, 0, 0, 0.9])}) == "high"


@pytest.mark.parametrize(
    "split",
    [
        {"holdout": 2, "users": 30, "repetitions": 2},
        {"last": 2, "validation": 2},
        {"cold-users": 8},
        {"time": "2025-09-01"},
        "test.csv",
    ],
)
def test_validation_never_sees_a_test_row(trained, tmp_path, split):
    data = pd.DataFrame({"user": np.repeat(range(40), 20), "item": np.arange(800) % 23})
    data["timestamp"] = generator(0).integers(1_740_000_000, 1_760_000_000, 800)
    data[::10].to_csv(tmp_path / "test.csv", index=False)
    systems = {"Pop": {"lenskit": "pop", "grid": {"score": "count"}}}
    study, cache = make_study({"data": data, "split": split, "systems": systems}, tmp_path), Cache(tmp_path)
    dataset, splits = split_data(study, cache)
    assert list(prepare_if_needed(study, cache).winners["Pop"]) == list(splits)
    for stored in splits.values():
        tuned = prepare_if_needed(grid_study(study, dataset, stored, "Pop"), cache).scenarios[PLAIN]
        test = pd.read_parquet(stored.test)
        assert all(pd.read_parquet(source.path).merge(test).empty for source in (tuned.train, tuned.truth))
        assert len(pd.read_parquet(tuned.truth.path)) == pytest.approx(len(test), rel=0.3)


def test_a_misspelt_grid_key_stops_all_training(trained, capsys):
    with pytest.raises(UserError, match="Did you mean 'epochs'"):
        trained(["tuning"], systems={"MF": {"lenskit": "ials", "grid": {"epoch": [1, 2]}}})
    assert "trained" not in capsys.readouterr().err


def test_tied_settings_offer_no_trade_off(trained):
    report = trained(["tuning"], systems={"Pop": {"lenskit": "pop", "grid": {"score": ["count", "rank"]}}})
    assert report.pages["tuning"].outcomes[0].grid.unbeaten[1:]
    assert "no clear trade-off" in report.text("tuning")

import numpy as np
import pandas as pd
import pytest

from recreport import stats
from recreport.data import PLAIN
from recreport.designs.analyses.tuning import unbeaten, worse_half
from recreport.errors import UserError
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.seeds import generator
from recreport.training.preparing import grid_study, prepare

RBP = "rbp(0.8)"


def test_the_worse_half_is_its_mean_and_its_interval_covers():
    assert worse_half(np.array([9.0, 1, 3, 5]), stats.Design()).value == 2
    assert worse_half(np.array([9.0, 1, 3, 5]), stats.Design(), sign=-1).value == 7
    found = [worse_half(sample, stats.Design()) for sample in generator(0).random((1000, 200))]
    assert 0.93 < np.mean([one.low < 0.25 < one.high for one in found]) < 0.97


def test_only_a_setting_that_loses_on_every_count_is_beaten():
    assert unbeaten(np.array([[1, 0], [0, 1], [0, 1], [0, 0.5]])).tolist() == [True, True, True, False]


def test_a_grid_finds_that_rating_prediction_ranks_badly_and_leaves_the_test_alone(trained):
    system = {"lenskit": "item-knn", "config": {"feedback": "explicit"}}
    grid = {"feedback": ["implicit", "explicit"]}
    report = trained(["estimates", "tuning"], systems={"KNN": system | {"grid": grid}})
    gain = report.row(RBP, "validation-difference", "KNN", scenario="feedback=implicit")
    means = [
        report.row(RBP, "validation-mean", "KNN", scenario=f"feedback={f}").value for f in grid["feedback"]
    ]
    assert gain.value == pytest.approx(means[0] - means[1])
    assert "of 2 settings" in report.text("tuning")
    assert "at feedback=implicit. That is clearly better" in report.text("tuning")
    assert report.row(RBP, "mean", "KNN") == trained(["estimates"], systems={"KNN": system}).row(
        RBP, "mean", "KNN"
    )


@pytest.mark.parametrize("split", [{"holdout": 2, "users": 30}, {"time": "2025-09-01"}, "test.csv"])
def test_validation_never_sees_a_test_row(trained, tmp_path, split):
    data = pd.DataFrame({"user": np.repeat(range(40), 20), "item": np.arange(800) % 23})
    data["timestamp"] = generator(0).integers(1_740_000_000, 1_760_000_000, 800)
    data[::10].to_csv(tmp_path / "test.csv", index=False)
    systems = {"Pop": {"lenskit": "pop", "grid": {"score": "count"}}}
    study, cache = make_study({"data": data, "split": split, "systems": systems}, tmp_path), Cache(tmp_path)
    tested = prepare(study, cache)
    tuned = prepare(grid_study(study, tested, "Pop")[0], cache).scenarios[PLAIN]
    test = pd.read_parquet(tested.scenarios[PLAIN].truth.path)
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

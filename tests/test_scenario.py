import pickle

import pandas as pd

from recreport.data import PLAIN, Scenario
from recreport.evidence.gathering import gather
from recreport.inputs.scenarios import serving
from recreport.study import make_study
from recreport.support.cache import Cache


def test_a_label_names_only_what_varies():
    assert PLAIN.label == ""
    assert Scenario(seed="2", repetition="3", dataset="Films").label == "dataset=Films, repetition=3, seed=2"
    assert Scenario(design=(("split", "last 5"), ("threshold", "4"))).label == "split=last 5, threshold=4"


def test_a_scenario_is_still_a_key_after_pickling():
    scenario = Scenario(period="May", design=(("threshold", "4"),))
    assert pickle.loads(pickle.dumps({scenario: 1}))[scenario] == 1


def test_the_narrowest_scenario_that_includes_another_serves_it():
    split = Scenario(repetition="1")
    assert serving(Scenario(repetition="1", seed="2"), [PLAIN, split]) == split
    assert serving(Scenario(repetition="2"), [PLAIN, split]) == PLAIN
    assert serving(Scenario(period="a, repetition=1"), [split, Scenario(period="a")]) is None


def test_a_period_named_like_a_scenario_keeps_its_lists_and_its_name(tmp_path):
    periods = {"a, seed=2": "hit", "a, seed=2, repetition=1": "miss"}
    rows = [(period, user, item) for period, item in periods.items() for user in range(12)]
    run = pd.DataFrame(rows, columns=["period", "user", "item"])
    truth, items = run.assign(item="hit"), pd.DataFrame({"item": ["hit", "miss"]})
    study = make_study({"truth": truth, "items": items, "systems": {"A": run}, "metrics": ["recall"]})
    table = gather(study, Cache(tmp_path)).per_user().to_pandas()
    assert list(table) == ["system", "user", "period", "recall"]
    assert table.groupby("period")["recall"].mean().to_dict() == dict(zip(periods, [1, 0], strict=True))

"""A system's runs do not become rivals through the way that they are named."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.inputs.datasets import read_means
from recreport.inputs.scores import read_scores

READERS = [("dataset", read_means), ("user", read_scores)]


def table(unit, names):
    rows = (f"{name},{at},0.2{place}{at}\n" for place, name in enumerate(names) for at in range(12))
    return f"model,{unit},ndcg\n" + "".join(rows)


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize("joint", ["_s", "-run", " rep "])
def test_several_systems_with_numbered_runs_are_asked_about(source, unit, reader, joint):
    names = [f"{system}{joint}{run}" for system in ("Old", "New") for run in (1, 2)]
    with pytest.raises(UserError, match="seem to be runs"):
        reader(source(table(unit, names)))
    assert reader(source(table(unit, names), columns={"seed": "none"})).systems == names


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize("names", [["Old", "New-S1", "New-S2"], ["Old_s1", "New_s1"], ["A-8", "A-16", "B-8"]])
def test_numbered_variants_are_systems(source, unit, reader, names):
    assert reader(source(table(unit, names))).systems == names


def test_lists_of_one_system_under_two_spellings_are_refused():
    truth = pd.DataFrame({"user": range(20), "item": 1})

    def score(runs):
        rows = [(*run, user, item, item) for run in runs for user in range(20) for item in (1, 2)]
        lists = pd.DataFrame(rows, columns=["model", "seed", "user", "item", "rank"])
        return recreport.evaluate(truth=truth, systems=lists, metrics=["rr"])

    with pytest.raises(UserError, match="differ only in letter case"):
        score([("Old", 1), ("Old", 2), ("New", 1), ("New", 2), ("new", 3)])
    assert score([("Old", 1), ("Old", 2), ("New", 3), ("New", 4)]).summary

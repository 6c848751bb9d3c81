"""A favour that only one system had is asked about, and one that all had is not."""

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.inputs.datasets import read_means
from recreport.study import Source
from tests.inputs.test_protocols import READERS, table


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize(
    ("column", "old", "new"),
    [
        ("monitor", "val_ndcg", "test_ndcg"),
        ("config.valid_metric", "valid/ndcg@10", "test/ndcg@10"),
        ("checkpoint", "last", "best"),
        ("train_data", "train", "train+valid"),
        ("selection", "all", "top3 of 10"),
        ("notes", "", "best of 10 seeds"),
    ],
)
def test_a_favour_is_asked_about(source, unit, reader, column, old, new):
    text = table(unit, column, old, new)
    with pytest.raises(UserError, match=f"for New and '{old}' for Old"):
        reader(source(text))
    assert reader(source(text, where={column: [old or "(blank)", new]})).systems == ["Old", "New"]
    assert reader(source(table(unit, column, new, new))).systems == ["Old", "New"]
    assert reader(source(text.replace("Old", "MostPop"))).systems == ["MostPop", "New"]


@pytest.mark.parametrize(
    "case",
    [
        ("monitor", "val_loss", "val_ndcg"),
        ("monitor", "val_loss", "latest"),
        ("checkpoint", "", "best"),
        ("pooling", "last", "best"),
        ("script", "run.py", "train_test.py"),
        ("script", "train.py", "train_test.py"),
        ("job_type", "train", "train_test"),
        ("notes", "", "best of 20 configs"),
    ],
)
def test_ordinary_settings_are_no_favour(source, case):
    assert read_means(source(table("dataset", *case))).systems == ["Old", "New"]


def test_each_data_set_may_have_its_own_rule(source):
    text = "model,dataset,ndcg,ckpt\nOld,A,.1,best\nNew,A,.2,best\nOld,B,.5,last\nNew,B,.6,last\n"
    assert read_means(source(text)).systems == ["Old", "New"]


def test_a_favour_may_stand_in_a_systems_name():
    rows = pd.DataFrame({"model": ["Old", "New (best of 5)"], "dataset": "A", "ndcg": [0.1, 0.2]})
    with pytest.raises(UserError, match="best of several"):
        read_means(Source(frame=rows.astype({"model": "category"})))

"""Tables of means in a study that lists its data sets."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

WIDE = pd.DataFrame(
    {"model": ["A", "B", "Improv."], "X": ["0.1 ± 0.01", "0.2", "100%"], "Y": [0.3, 0.33, 10]}
)


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(table):
        table.to_csv(path := tmp_path / "means.csv", index=False)
        return recreport.evaluate(scores=path, datasets=["X", "Y"], metrics=["ndcg@10"]).results

    return evaluate


def test_listed_data_sets_may_be_columns(evaluate):
    rows = evaluate(WIDE).query("statistic == 'mean' and measure == 'ndcg@10'")
    assert rows.query("scenario == 'dataset=X'").value.tolist() == [0.1, 0.2]
    assert rows.query("scenario == 'dataset=Y'").value.tolist() == [0.3, 0.33]
    with pytest.raises(UserError, match="also has means on 'Z'"):
        evaluate(WIDE.assign(Z=[0.4, 0.5, 25]))


def test_a_system_spelled_anew_on_another_data_set_is_refused(evaluate):
    table = pd.DataFrame({"dataset": list("XXYY"), "ndcg@10": [0.1, 0.2, 0.3, 0.35]})
    with pytest.raises(UserError, match=r"'BPR'.*'bpr'"):
        evaluate(table.assign(model=["BPR", "Ours", "bpr", "Ours"]))
    assert len(evaluate(table.assign(model=["BPR", "Ours", "Pop", "Ours"])))

"""Parquet files and categoricals hold text as a dictionary, which must read as plain text does."""

import pandas as pd
import pytest

import recreport


@pytest.mark.parametrize("stored", ["categorical", "parquet"])
@pytest.mark.parametrize("cell", ["**{}** ± 0.01", '{{"ndcg@10": {}}}'])
def test_marked_means_are_read(stored, cell, tmp_path):
    means = [0.11, 0.13, 0.21, 0.24]
    table = pd.DataFrame({"model": ["BPR", "Ours"] * 2, "dataset": ["Toys"] * 2 + ["Books"] * 2})
    table = table.assign(**{"result" if "ndcg" in cell else "ndcg@10": [cell.format(one) for one in means]})
    table.to_parquet(tmp_path / "means.parquet")
    scores = table.astype("category") if stored == "categorical" else tmp_path / "means.parquet"
    results = recreport.evaluate(scores=scores).results
    assert sorted(set(results.query("statistic == 'mean' and scenario != ''").value)) == means

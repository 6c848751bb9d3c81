"""R's write.table parts fields by spaces, and quotes the text."""

import pytest

import recreport

ROWS = [
    '"Video Games" "Item kNN" 0.11',
    '"Video Games" "Ours" 0.14',
    '"Yelp" "Item kNN" 0.23',
    '"Yelp" "Ours" 0.21',
]


@pytest.mark.parametrize("row_name", ["", '"{}" '])
def test_quoted_names_keep_their_spaces_and_lose_their_quotes(tmp_path, row_name):
    rows = [row_name.format(at) + row for at, row in enumerate(ROWS, 1)]
    (tmp_path / "means.txt").write_text("\n".join(['"dataset" "model" "ndcg"', *rows]))
    means = recreport.evaluate(scores=tmp_path / "means.txt").results.query("statistic == 'mean'")
    assert {(row.scenario, row.system): row.value for row in means.itertuples()} == {
        ("dataset=Video Games", "Item kNN"): 0.11,
        ("dataset=Video Games", "Ours"): 0.14,
        ("dataset=Yelp", "Item kNN"): 0.23,
        ("dataset=Yelp", "Ours"): 0.21,
    }

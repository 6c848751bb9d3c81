import json

import pandas as pd
import pytest

import recreport

TRUTH = pd.DataFrame({"user": ["u1", "u2"], "item": ["a", "b"]})


def reciprocal_ranks(run):
    return sorted(recreport.score(TRUTH, {"Run": run}, ["rr"], per_user=True)["rr"])


@pytest.mark.parametrize(
    "items",
    [
        [{"S": "b"}, {"S": "a"}],
        [{"M": {"item": {"S": item}, "score": {"N": score}}} for item, score in (("b", "10"), ("a", "9"))],
    ],
)
def test_dynamodbs_export_is_read_without_its_types(tmp_path, items):
    lines = [{"Item": {"user": {"S": user}, "items": {"L": items}}} for user in TRUTH.user]
    (path := tmp_path / "run.json").write_text("\n".join(map(json.dumps, lines)))
    assert reciprocal_ranks(path) == [0.5, 1]


def test_the_blank_ranks_of_an_outer_join_can_be_left_out():
    run = pd.DataFrame({"user": ["u1", "u1", "u2", "u2"], "item": list("abab"), "rank": [None, 1, 1, 2]})
    with pytest.raises(recreport.UserError, match=r"where: \{rank: \(filled\)\}"):
        reciprocal_ranks(run)
    assert reciprocal_ranks({"frame": run, "where": {"rank": "(filled)"}}) == [0, 0.5]

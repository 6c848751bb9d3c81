import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def test_a_returned_item_is_not_relevant_unasked():
    truth = pd.DataFrame({"user": 1, "item": [7, 7, 8, 8], "quantity": [1, -1, 2, -1]})
    runs = {"A": pd.DataFrame({"user": 1, "item": [7, 8], "rank": [1, 2]})}

    def reciprocal_rank(source):
        return recreport.score(source, runs, ["rr"])["value"].iloc[0]

    with pytest.raises(UserError, match="takes back 1 of the pairs"):
        reciprocal_rank(truth)
    assert reciprocal_rank({"frame": truth, "columns": {"weight": "quantity"}}) == 1
    assert reciprocal_rank(truth[1:]) == 0.5

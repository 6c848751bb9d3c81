"""Lists that an export lost or cut do not make a system look fairer."""

import numpy as np
import pandas as pd
import pytest

import recreport


@pytest.mark.parametrize(
    ("kept", "threat"), [("user >= 0", ""), ("user >= 10", "missing-lists"), ("rank <= 5", "cut-lists")]
)
def test_expected_exposure_is_withheld_where_lists_are_lacking(kept, threat):
    rng = np.random.default_rng(0)

    def lists():
        rows = [
            (user, item, at + 1) for user in range(200) for at, item in enumerate(rng.permutation(40)[:10])
        ]
        return pd.DataFrame(rows, columns=["user", "item", "rank"])

    truth, systems = lists()[["user", "item"]], {"Old": lists().query(kept), "New": lists()}
    claims = recreport.evaluate(truth=truth, systems=systems, metrics=["ndcg@10"]).claims.to_pandas()
    claim = claims.query("measure == 'ee-d' and statistic == 'mean-difference'").iloc[0]
    assert (claim.threats, claim.verdict == "cannot tell") == (threat, bool(threat))

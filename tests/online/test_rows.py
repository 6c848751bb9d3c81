import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ONLY = ["online"]


def buyers(old="control", new="new"):
    user = np.arange(100)
    return pd.DataFrame({"user": user, "arm": np.where(user % 2, new, old), "revenue": 5.0 + user // 2})


def gain(report, measure="online:revenue", new="new", old="control"):
    return report.row(measure, "mean-difference", new, versus=old).value


def test_copies_of_users_rows_are_not_added_up_unasked(written):
    log = pd.concat([buyers(), buyers()[1:2]])
    with pytest.raises(UserError, match="1 exact copy"):
        written(ONLY, online=log)
    for reading, expected in ("drop", 0), ("keep", 0.1):
        assert gain(written(ONLY, online={"log": log, "duplicates": reading})) == pytest.approx(expected)


def test_two_experiments_are_not_mixed_unasked(written):
    log = pd.concat(
        [buyers().assign(experiment_id="a"), buyers().assign(experiment_id="b", revenue=np.arange(100))]
    )
    with pytest.raises(UserError, match="2 experiments"):
        written(ONLY, online=log)
    for kept, expected in ("a", 0), ("(filled)", 1):
        source = {"frame": log, "where": {"experiment_id": kept}}
        assert gain(written(ONLY, online={"log": source})) == pytest.approx(expected)


@pytest.mark.parametrize(("old", "new"), [("old", "new"), ("production", "candidate"), ("control_v1", "b")])
def test_the_incumbent_is_the_baseline_wherever_it_sorts(written, old, new):
    assert gain(written(ONLY, online=buyers(old, new)), new=new, old=old) == 0


def test_a_mean_over_rows_says_so_and_totals_add_up(written):
    log = pd.concat([buyers(), buyers()[1::2].assign(revenue=1.0)]).rename(
        columns={"revenue": "minutes", "user": "anonymous_id"}
    )
    assert "lower than control on minutes per row" in written(ONLY, online=log).text("summary")
    assert gain(written(ONLY, online={"log": log, "totals": "minutes"}), "online:minutes") == pytest.approx(1)


def test_a_percentile_written_as_a_share_is_no_cap(written):
    with pytest.raises(UserError, match="write 99%"):
        written(ONLY, online={"log": buyers(), "caps": {"revenue": 0.99}})

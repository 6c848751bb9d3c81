"""Labels of groups and of repetitions."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recreport.errors import UserError
from recreport.inputs import open_run, read_scores, read_users
from recreport.metrics.membership import Membership


def test_item_groups_that_differ_in_case_are_one():
    groups = Membership.from_text(
        pa.array(["drama", "Drama|War", "Drama|War", "drama|DRAMA", None, "Unknown"])
    )
    assert dict(zip(groups.labels, groups.sizes, strict=True)) == {"Drama": 3, "War": 1, "unknown": 2}


def test_user_attributes_that_differ_in_case_are_one(source):
    users = read_users(source("user,city\n1,oslo\n2,Oslo\n3,Oslo\n3,OSLO\n4,\n"))
    assert users["city"].to_pylist() == ["Oslo", "Oslo", "Oslo", None]


def test_too_many_repetitions_are_refused_though_no_row_group_has_too_many(tmp_path, source):
    ones = np.ones(1001, int)
    for number, rows in enumerate(np.array_split(np.arange(1001), 3)):
        table = pa.table({"repetition": rows, "user": ones[rows], "item": ones[rows]})
        pq.write_table(table, tmp_path / f"part-{number}.parquet")
    with pytest.raises(UserError, match="repetitions in"):
        _ = open_run(source(tmp_path)).scenarios


def test_a_totals_row_is_no_system_but_a_system_may_be_called_mean(source):
    rows = "system,user,rr\nA,1,0.5\nA,2,1\n"
    assert read_scores(source(rows + "Total,3,1.5\n")).systems == ["A"]
    assert read_scores(source(rows + "Mean,1,0\nMean,2,1\n")).systems == ["A", "Mean"]

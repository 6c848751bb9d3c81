"""Folders and periods as warehouses and spreadsheets leave them."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recreport.errors import UserError
from recreport.inputs import read_scores, read_table


@pytest.fixture
def parts(tmp_path):
    (folder := tmp_path / "table").mkdir()
    for part in range(3):
        pq.write_table(pa.table({"user": [1], "x": [part]}), folder / f"part-{part}.parquet")
    return folder


def commit(folder, version, *actions):
    (log := folder / "_delta_log").mkdir(exist_ok=True)
    (log / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def part(action, number, **more):
    return {action: {"path": f"part-{number}.parquet", **more}}


def test_a_delta_table_is_read_as_it_now_stands(source, parts):
    commit(parts, 0, {"commitInfo": {}}, part("add", 0))
    commit(parts, 1, part("add", 1), part("remove", 0))
    assert read_table(source(parts)).numbers("x").tolist() == [1]


def test_a_delta_log_may_start_at_a_checkpoint(source, parts):
    commit(parts, 11, part("add", 2))
    with pytest.raises(UserError, match="log cannot be read"):
        read_table(source(parts))
    checkpoint = pa.Table.from_pylist([part("add", 1), {"add": None}])
    pq.write_table(checkpoint, parts / "_delta_log" / f"{10:020}.checkpoint.parquet")
    assert read_table(source(parts)).numbers("x").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("action", "message"),
    [(part("add", 0, deletionVector={"cardinality": 1}), "deleted rows"), (part("add", 7), "not all here")],
)
def test_a_delta_table_that_its_files_do_not_give(source, parts, action, message):
    commit(parts, 0, action)
    with pytest.raises(UserError, match=message):
        read_table(source(parts))


def test_parts_that_databricks_overwrote_do_not_count(source, parts):
    (parts / "_committed_2").write_text('{"added":["part-1.parquet"],"removed":["part-0.parquet"]}')
    assert read_table(source(parts)).numbers("x").tolist() == [1, 2]


def test_an_iceberg_table_is_read_only_if_it_was_never_rewritten(source, parts):
    (parts / "v1.metadata.json").write_text('{"snapshots": [{"summary": {"operation": "append"}}]}')
    assert len(read_table(source(parts))) == 3
    (parts / "v2.metadata.json").write_text('{"snapshots": [{"summary": {"operation": "overwrite"}}]}')
    with pytest.raises(UserError, match="Iceberg"):
        read_table(source(parts))


def test_redshifts_manifest_is_no_part(source, tmp_path):
    (tmp_path / "unload").mkdir()
    source("user|x\n1|5\n", "unload/0000_part_00")
    source('{"entries": []}', "unload/manifest")
    assert len(read_table(source(tmp_path / "unload"))) == 1


def test_psqls_timing_is_no_row(source):
    text = " user | x\n------+---\n 1 | 5\n 2 | 6\n(2 rows)\n\nTime: 12.345 ms\n"
    assert read_table(source(text)).numbers("x").tolist() == [5, 6]


def weekly(periods):
    return "system,user,period,ndcg\n" + "".join(f"A,1,{period},0.5\n" for period in periods.split("|"))


@pytest.mark.parametrize(
    "periods",
    ["22-Dec|29-Dec|05-Jan", "29-Apr|06-May", "w/c 29 Apr|w/c 6 May", "12/22|12/29|1/5", "22/04|29/04|06/05",
     "25-Nov|25-Dec|26-Jan", "01-Jan|01-Feb|01-Mar"],
)  # fmt: skip
def test_dates_without_a_year_are_not_put_in_a_wrong_order(source, periods):
    with pytest.raises(UserError, match="which is the latest"):
        read_scores(source(weekly(periods)))


@pytest.mark.parametrize(
    "periods",
    ["08-Apr|15-Apr", "04/22|04/29|05/06", "01-Jan|02-Feb", "1 Dec|2 Jan", "25-12|26-01", "25-52|26-01",
     "v1.9|v1.10|v2.1", "v1.1|v2.1|v3.1", "2025-12-29|2026-01-05"],
)  # fmt: skip
def test_periods_that_sort_rightly_are_read(source, periods):
    assert [one.period for one in read_scores(source(weekly(periods))).scenarios] == periods.split("|")

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recreport.data import Scenario
from recreport.errors import UserError
from recreport.support import limits

TRUTH = "user,item\n1,10\n1,20\n2,30\n"
LISTS = {"1": "20 10 30", "2": "30"}
ROWS = {"user": [1, 1, 1, 2], "item": [10, 20, 30, 30], "score": [0.5, 0.9, 0.1, 0.2]}
FORMS = {
    "python list": 'user,items\n1,"[20, 10, 30]"\n2,[30]\n',
    "quoted list": "user,item\n1,\"['20', '10', '30']\"\n2,['30']\n3,[]\n",
    "numpy list": "user,recs\n1,[ 20  10 30]\n2,[30]\n",
    "tensors": 'user,recs\n1,"tensor([20, 10, 30])"\n2,"array([30], dtype=int32)"\n',
    "numpy scalars": 'user,recs\n1,"[np.int64(20), np.int64(10), np.int64(30)]"\n2,[np.int64(30)]\n',
    "pairs": "user;items\n1;[('20', 0.9), ('10', 0.5), ('30', 0.1)]\n2;[('30', 1.0)]\n",
    "whole scores and ranks": "1,10,5,2\n1,20,9,1\n1,30,2,3\n2,30,2,1\n",
    "pandas without names": pd.DataFrame(zip(*ROWS.values(), strict=True)),
    "spaced": "user,recommendations\n1,20 10 30\n2,30\n",
    "piped": "user,items\n1,20|10|30\n2,30\n",
    "with scores": 'user,items,scores\n1,"[10, 20, 30]","[0.5, 0.9, 0.1]"\n2,[30],[1]\n',
    "no header": "1\t20,10,30\n2\t30\n",
    "user then items": "1 20 10 30\n2 30\n3 10 20\n",
    "numbered columns": "user,rec_1,rec_2,rec_10\n1,20,10,30\n2,30,,\n",
    "numbered ranks and items": "user,rank1,item1,rank2,item2,rank3,item3\n1,1,20,2,10,3,30\n2,1,30,,,,\n",
    "numbered columns and a year": "user,rec_1,rec_2,rec_3,2024\n1,20,10,30,7\n2,30,,,7\n",
    "pandas lists without names": pd.DataFrame(
        [[1, 20, 10, 30, None], [2, 30, *[None] * 3], [3, 7, 8, 9, 10]]
    ),
    "json lines": '{"user": 1, "items": [20, 10, 30]}\n{"user": 2, "items": [30]}\n',
    "json lines of scores": '{"user": 1, "items": {"10": 0.5, "20": 0.9, "30": 0.1}}\n'
    '{"user": 2, "items": {"30": 1}}\n',
    "json of lists": '{"1": [20, 10, 30], "2": [30]}',
    "ranx": '{"1": {"10": 0.5, "20": 0.9, "30": 0.1}, "2": {"30": 1}}',
    "arrow": pa.table(ROWS),
    "arrow records": pa.table({"user": [1, 2], "items": [[{"id": i} for i in (20, 10, 30)], [{"id": 30}]]}),
    "pandas": pd.DataFrame(ROWS),
    "pandas index": pd.DataFrame(ROWS).set_index(["user", "item"])["score"],
    "pandas categories": pd.DataFrame(ROWS).astype({"user": "category", "item": str}),
    "pandas mixed": pd.DataFrame(ROWS | {"item": [10, "20", 30.0, 30]}),
    "pandas arrays": pd.DataFrame({"user": [1, 2], "item": [np.array([20, 10, 30]), np.array([30])]}),
    "polars": pl.DataFrame(ROWS).with_columns(pl.col("user").cast(pl.String).cast(pl.Categorical)),
    "polars lazy lists": pl.LazyFrame({"user": ["1", "2"], "items": [["20", "10", "30"], ["30"]]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_lists(read, form):
    assert read(TRUTH, FORMS[form]).lists() == LISTS


def test_titles_as_ids_are_not_split_unless_asked(read, source):
    text = "user,item\n1,Toy Story\n"
    assert read(text).grades() == {"1": {"Toy Story": 1}}
    assert read(source(text, format="lists")).grades() == {"1": {"Toy": 1, "Story": 1}}


@pytest.mark.parametrize(
    ("single", "double"), [("[7]", '"[8, 9]"'), ("7", "8 9"), ("7", "8|9"), ("[]", "['8' '9']")]
)
def test_lists_are_split_though_the_first_users_have_one_item(read, single, double):
    rows = "".join(f"{user},{single}\n" for user in range(250))
    assert read(f"user,items\n{rows}300,{double}\n").grades()["300"] == {"8": 1, "9": 1}


def test_brackets_in_a_listed_title_are_no_pair(read):
    assert read("user;items\n1;['City (Cité, La)', 'Up']\n").grades() == {
        "1": {"City (Cité, La)": 1, "Up": 1}
    }


def test_an_empty_first_part_hides_no_lists(read, source, tmp_path):
    (folder := tmp_path / "run").mkdir()
    source("user,items\n", "run/part-0.csv")
    source(FORMS["python list"], "run/part-1.csv")
    assert read(TRUTH, folder).lists() == LISTS


def test_joined_files_leave_no_header_behind_their_byte_order_marks(read):
    assert read("\ufeffuser,item\n1,10\n\ufeffuser,item\n2,30\n").grades() == {"1": {"10": 1}, "2": {"30": 1}}


def test_extra_fields_after_spaces_are_never_dropped(read, source):
    text = "1 10\n2 20\n3 10 30\n"
    with pytest.raises(UserError, match="format: lists"):
        read(text)
    assert read(source(text, format="lists")).grades()["3"] == {"10": 1, "30": 1}


@pytest.mark.parametrize(
    ("truth", "run", "message"),
    [
        ("user;items\n1;[(10, 500), (20, 0)]\n", FORMS["piped"], "may be no grades"),
        (TRUTH, "user;items\n1;[(10, 0.1), (20, 0.5), (30, 0.9)]\n", "rise down every list"),
        (TRUTH, pd.DataFrame([[1, 10, 20, 30, 40]] * 2, index=["2", "1"]), "may hold the users"),
        (TRUTH, "user,10,20,30\n1,20,30,10\n", "a column for each item"),
        ("user,1,2,3,4,5,6\n1,0,5,0,0,3,0\n2,3,0,0,5,5,3\n", FORMS["piped"], "a column for each item"),
    ],
)
def test_numbers_that_a_list_would_lose_are_refused(read, truth, run, message):
    with pytest.raises(UserError, match=message):
        read(truth, run).lists()


def test_a_fault_in_a_nested_list_names_its_row(read):
    with pytest.raises(UserError, match="line 3, column 'items': the value is blank"):
        read(TRUTH, 'user,items\n1,"[10,20]"\n2,"[30,,10]"\n').lists()


def test_a_partitioned_folder_takes_systems_from_its_names(read, tmp_path):
    table = pa.table(
        {name: values * 2 for name, values in ROWS.items()} | {"system": ["a/b"] * 4 + ["c"] * 4}
    )
    pq.write_to_dataset(table, tmp_path / "run", partition_cols=["system", "user"])
    (tmp_path / "run" / "_SUCCESS").touch()
    found = read(TRUTH, tmp_path / "run")
    assert found.file.systems == ["a/b", "c"]
    assert found.lists(system="c") == LISTS


def test_a_list_may_straddle_files_of_different_types(read, source, tmp_path):
    (folder := tmp_path / "run").mkdir()
    source("user,item,score\n1,10.0,0.5\n", "run/part-1.csv")
    source("item,user,score\n20,1,0.9\n30,1,0.1\n30,2,1\n", "run/part-2.csv")
    assert read(TRUTH, folder).lists() == LISTS
    source("user,age\n1,20\n", "run/users.csv")
    with pytest.raises(UserError, match="not parts of one table"):
        read(TRUTH, folder)


def test_a_null_in_parquet_names_its_row(read, tmp_path):
    pq.write_table(pa.table(ROWS | {"item": ["10", "20", None, "30"]}), tmp_path / "run.parquet")
    with pytest.raises(UserError, match=r"run.parquet, row 3, column 'item'"):
        read(TRUTH, tmp_path / "run.parquet").lists()


def test_a_zipped_table_and_the_limit_on_its_size(read, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("run.csv", FORMS["piped"])
    assert read(TRUTH, tmp_path / "run.zip").lists() == LISTS
    monkeypatch.setattr(limits, "UNZIPPED_BYTES", 10)
    with pytest.raises(UserError, match="once unzipped"):
        read(TRUTH, tmp_path / "run.zip")


def test_a_workbook_with_notes_and_a_title(read, source, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("People")
    for row in ["Our users"], [], ["User ID", "Region", "Age"], [1.0, "NA", 31], [], [2, None, 40.5]:
        sheet.append(row)
    book.save(path := tmp_path / "users.xlsx")
    expected = {"Region": ["NA", None], "Age": ["31", "40.5"]}
    assert read(TRUTH, users=path).corpus.user_attributes.to_pydict() == expected
    with pytest.raises(UserError, match="Did you mean 'People'"):
        read(TRUTH, users=source(path, sheet="Peple"))


@pytest.mark.parametrize("genres", ["Drama|War", "Drama, War", "['Drama', 'War']", ["Drama", "War"]])
def test_several_values_for_an_item(read, genres):
    items = pd.DataFrame({"genres": [genres], "era": pd.cut([1999], [1990, 2000])}, index=["10"])
    assert read(TRUTH, items=items).corpus.item_attributes.to_pylist() == [
        {"genres": "Drama|War", "era": "(1990, 2000]"}
    ]


@pytest.mark.parametrize("header", ["user,item\n", ""])
def test_dated_files_are_one_table(read, source, tmp_path, header):
    for month, item in ("2026-05", 10), ("2026-06", 20):
        source(f"{header}1,{item}\n", f"recs-{month}.csv")
    dated = source(tmp_path / "recs-{period}.csv")
    found = read(dated, dated)
    assert (
        list(found.corpus.truths)
        == found.file.scenarios
        == [Scenario(period="2026-05"), Scenario(period="2026-06")]
    )
    assert found.lists(scenario=Scenario(period="2026-06")) == {"1": "20"}
    assert [file.name for file in dated.files] == ["recs-2026-05.csv", "recs-2026-06.csv"]
    # The cache is keyed by the settings, so a renamed file must change them.
    assert dated.model_dump()["path"] == "recs-{period}.csv (2026-05, 2026-06)"


@pytest.mark.parametrize(
    ("first", "second", "are_parts"),
    [
        ("part.0.csv", "part.1.csv", True),
        ("part-00000-9f2c-c000.csv", "part-00001-9f2c-c000.csv", True),
        ("3fa85f64571745-0.csv", "3fa85f64571745-1.csv", True),
        ("recs-000.csv", "recs-001.csv", True),
        ("MostPop.csv", "Random.csv", False),
        ("run1.csv", "run2.csv", False),
        ("knn_nn=100.csv", "knn_nn=200.csv", False),
        ("a/part-0.csv", "b/part-0.csv", False),
    ],
)
def test_a_folder_of_runs_is_never_read_as_one(read, tmp_path, first, second, are_parts):
    for name, rows in {first: "1,20,0.9\n1,10,0.5\n1,30,0.1\n", second: "2,30,1\n"}.items():
        (file := tmp_path / "run" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"user,item,score\n{rows}")
    if are_parts:
        assert read(TRUTH, tmp_path / "run").lists() == LISTS
    else:
        with pytest.raises(UserError, match=r"'run/\{system\}.csv'"):
            read(TRUTH, tmp_path / "run")


def test_an_array_of_top_items_is_not_read_as_users_and_items(read):
    top = pd.DataFrame([[1, 2, 3, 4, 5], [1, 3, 2, 5, 4], [0, 1, 2, 3, 4]])
    with pytest.raises(UserError, match="format: top-k"):
        read("user,item\n0,1\n1,3\n", top)
    assert read("user,item\n0,1\n1,3\n", top.rename_axis("user")).lists() == {
        "0": "1 ? 3 ? ?",
        "1": "1 3 ? ? ?",
    }


def test_ids_in_json_lines_that_look_like_dates_stay_as_written(read):
    assert read('{"user": "2026-05-01", "item": "a"}\n').grades() == {"2026-05-01": {"a": 1}}

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recreport.errors import UserError
from recreport.inputs import Role, Schema, read_interactions, read_table
from recreport.inputs.formats import text as text_files

CLEAN = "user,item,rating\n1,é,4.5\n1,b,3\n2,b,1\n"
GRADES = {"1": {"é": 4.5, "b": 3}, "2": {"b": 1}}
SAVED = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "colons": CLEAN.partition("\n")[2].replace(",", "::"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": "1;é;4,5\n1;b;3,0\n2;b;1,0\n",
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"user","item","rating"\n"1","é","4.5"\n"1","b","3"\n"2","b","1"\n',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "latin-1": CLEAN.replace("user", "Données de test\nuser").encode("latin-1"),
    "title": "Held-out user ratings\nExported:,today\n\n" + CLEAN,
    "padded title": "Ratings,,\n,,\n" + CLEAN,
    "comment, no header": "# test set\n" + CLEAN.partition("\n")[2],
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n1,b", "\n\n,,\n  \n1,b") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators, no header": "1,é,4.5,\n1,b,3,\n2,b,1,\n",
    "joined files": CLEAN.replace("2,b", "user,item,rating\n2,b"),
    "index": ",userId,movieId,Rating\n0,1,é,4.5\n1,1,b,3\n2,2,b,1\n",
    "row names": 'User ID,ITEM,rating\n"1",1,é,4.5\n"2",1,b,3\n"3",2,b,1\n',
    "recbole": CLEAN.replace("user,item,rating", "user_id:token,item_id:token,rating:float").replace(
        ",", "\t"
    ),
    "ranx": '{\n "1": {"é": 4.5, "b": 3},\n "2": {"b": 1}\n}',
    "json lines": '{"user":1,"item":"é","rating":4.5}\n\n{"user":1,"item":"b","rating":3}\n'
    '{"user":2,"item":"b","rating":1}',
    "mixed json lines": '{"user":1,"item":"é","rating":4.5}\n{"user":"1","item":"b","rating":"3"}\n'
    '{"user":2,"item":"b","rating":1}',
    "json records": '[{"user":1,"item":"é","rating":4.5},{"user":1,"item":"b","rating":3},'
    '{"user":2,"item":"b","rating":1}]',
    "json columns": '{"user":{"0":1,"1":1,"2":2},"item":{"0":"é","1":"b","2":"b"},'
    '"rating":{"0":4.5,"1":3,"2":1}}',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(read, form):
    assert read(SAVED[form]).grades() == GRADES


@pytest.mark.parametrize("name", ["truth.csv.gz", "TRUTH.GZ"])
def test_gzip(read, source, name):
    assert read(source(gzip.compress(CLEAN.encode()), name)).grades() == GRADES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("sampled", [44, 45, 46, 47, 2**16])
def test_ids_survive_decoding_wherever_the_sample_ends(source, monkeypatch, encoding, sampled):
    text = "user,item,rating\n1,Amélie,3\n" + "2,×××××××××××,1\n" * 9
    monkeypatch.setattr(text_files, "BLOCK_BYTES", sampled)
    assert "".join(text_files.TextFile.at(source(text.encode(encoding)).path, None).lines()) == text


def test_a_file_that_starts_as_ascii_goes_on_as_utf8(source, monkeypatch):
    text = '{"user":1,"item":2,"score":0.5}\n' * 9 + '{"user":1,"item":"é"}\n'
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 200)
    assert "".join(text_files.TextFile.at(source(text).path, None).lines()) == text


def test_a_nan_score_in_parquet_is_named_beside_a_rank(read, tmp_path):
    run = pa.table({"user": [1, 1], "item": ["b", "a"], "rank": [1, 2], "score": [0.5, float("nan")]})
    pq.write_table(run, tmp_path / "run.parquet")
    with pytest.raises(UserError, match=r"run.parquet, row 2, column 'score'"):
        read(CLEAN, tmp_path / "run.parquet").lists()


def test_another_encoding_can_be_named(read, source):
    assert read(source("user,item\n1,電影\n".encode("big5"), encoding="big5")).grades() == {"1": {"電影": 1}}


@pytest.mark.parametrize("header", ["", "user,item\n"])
@pytest.mark.parametrize(
    "lines", ["1,2\n3,4\n5,6\n", "u1,a\nu2,b\nu3,c\n", "ann,x\nbo,book\ncy,z\n", "0,1\n1,2\n2,3\n"]
)
def test_three_lines_are_three_records(read, header, lines):
    assert len(read(header + lines).truth) == 3


def test_movielens_titles_stay_whole(read):
    items = "9::Café: Deux, Trois (1999)::Drama|War\n".encode("latin-1")
    assert read("user,item\n1,9\n", items=items).corpus.item_attributes.to_pylist() == [
        {"title": "Café: Deux, Trois (1999)", "genres": "Drama|War"}
    ]


def test_an_open_quotation_mark_in_tabbed_text_swallows_nothing(read):
    found = read("user,item\n1,9\n", items='id\tname\n8\t"Weird Al\n9\tB\n10\t12" Mix\n')
    assert found.corpus.item_attributes["name"].to_pylist() == ['"Weird Al', "B", '12" Mix']


def test_a_role_can_be_left_unfilled(read, source):
    run = source("user,item,score,price\n1,é,0,0.5\n1,b,1,9.5\n", columns={"score": "none"})
    assert read(source(CLEAN, columns={"grade": "none"}), run).lists() == {"1": "é b"}


def test_training_rows_in_the_truth_are_refused(read):
    with pytest.raises(UserError, match="both training and test rows"):
        read("user,item,split\n1,a,Train\n1,b,test\n")


def test_an_inch_mark_is_no_open_quotation(read):
    assert read('user,item\n1,12" Mix\n2,b\n').grades() == {"1": {'12" Mix': 1}, "2": {"b": 1}}


def test_columns_by_name_or_position(read, source):
    assert read(source("who,what\n1,a\n", columns={"user": "Who", "item": 2})).grades() == {"1": {"a": 1}}
    assert read(source("a,1,3\n", columns={"user": 2, "item": 1})).grades() == {"1": {"a": 3}}


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (
            "user,item,score\n1,b,1\n\n,,\n1,a,\n",
            r"run.csv, line 5, column 'score': the value is blank or NaN",
        ),
        ("Title\nuser,item,prediction\n1,b,NaN\n", r"run.csv, line 3, column 'prediction'"),
        ('user,item,rank\n1,"b\nc",1\n1,a,x\n', r"run.csv, line 4, column 'rank': 'x' is not a number"),
        ("user,item,rank\n1,b,1\n1,a,\n", r"line 3, column 'rank'"),
        ("1\tb\t0.5\n1\ta\tnan\n", r"line 2, column 3 \(score\)"),
        ("user,item\n1,b\n ,a\n", r"line 3, column 'user': the value is blank"),
        ("user,item,rank\n1,b,1\n1,a\n1,c,3\n", r"line 3: expected 3 fields, found 2"),
        ("user,item,movieId\n1,b,a\n", r"(?s)both 'item' and 'movieId'.*`columns: \{item: item\}`"),
        ("user,item,item\n1,b,a\n", r"both 'item'"),
        ("cust,thing\n1,b\n2,b\n", r"no user column; its columns are 'cust', 'thing'"),
        ("user;item;score\n1;b;1,234\n", r"line 2.*decimals or thousands"),
        ('{"user":1,"item":"b"}\n{"user":1,\n', r"line 2: not valid JSON"),
        ('{"user":1,"items":["a","b"],"scores":[1]}', r"line 1.*different lengths"),
        ("user,items\n1,[1 2 ... 8 9]\n", r"line 2: NumPy cut"),
        ("user,item,als\n1,a,0.1\n1,b,0.9\n", r"'als' could give the order"),
        ("user,item,distance\n1,a,0.9\n1,b,0.1\n", r"`columns: \{rank: distance\}`"),
        ('user,item\n1,b\n1,"a\n2,b\n', "line 3: a quotation mark is never closed"),
        ("user,item\n", "no rows"),
        ("", "is empty"),
        (b"PAR1 cut short", "Cannot read run.csv"),
        (b"PK\x03\x04 cut short", "Cannot read run.csv"),
        (b"\x80\x04\x95....", "pickle"),
        (bytes(range(256)), "run.csv"),
    ],
)
def test_a_fault_is_named(read, run, message):
    with pytest.raises(UserError, match=message):
        read(CLEAN, run).lists()


@pytest.mark.parametrize("grade", ["", "nan", "inf"])
def test_a_missing_grade_is_named(read, grade):
    with pytest.raises(UserError, match=r"truth.csv, line 3, column 'rating'"):
        read(f"user,item,rating\n1,a,1\n1,b,{grade}\n")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1 234", "−2", " 3 "], [1234, -2, 3]),
        (["TRUE", "false", "12.5%"], [1, 0, 0.125]),
    ],
)
def test_numbers_as_spreadsheets_write_them(source, cells, numbers):
    text = "id;Clicks\n" + "".join(f"a;{cell}\n" for cell in cells)
    assert (
        read_table(source(text), Schema([Role("outcome", ("clicks",))])).numbers("outcome").tolist()
        == numbers
    )


@pytest.mark.parametrize(
    "moment",
    [
        "1779062400",
        "1779062400000",
        "2026-05-18",
        "2026-05-18T02:00:00+02:00",
        "18/05/2026",
        "18.05.2026",
        "5/18/2026 12:00 AM",
        "18 May 2026",
    ],
)
def test_times_in_any_spelling(source, moment):
    table = read_interactions(source(f"user,item,timestamp\n1,a,{moment}\n")).table
    assert table["timestamp"].to_pylist() == [1779062400]


TITLES = "user,item\n1,España\n1,Amélie\n2,b\n"


@pytest.mark.parametrize(("saved", "read_as"), [("cp1252", "cp1250"), ("utf-8", "cp1252")])
def test_ids_that_were_read_in_two_encodings_are_refused(read, source, saved, read_as):
    garbled = source(TITLES.encode(saved), encoding=read_as)
    for files in ({"run": garbled}, {"run": TITLES, "train": garbled}):
        with pytest.raises(UserError, match="one name read in two encodings"):
            read(TITLES, **files).run()


def test_ids_that_differ_in_an_accent_or_a_script_are_different(read):
    ids = ["pèche", "pêche", "é", "й", "北京", "東京"]
    truth = "user,item\n" + "".join(f"1,{item}\n" for item in ids)
    assert read(truth, truth).mean("recall") == 1

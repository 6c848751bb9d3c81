"""Tables with no column names, and lists in cells: one reading is taken, and several are asked about."""

import io

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

TOP = np.array([[2, 7, 5, 0, 8], [3, 8, 6, 1, 9], [0, 9, 3, 6, 7], [1, 6, 8, 5, 9]])
TRUTH = "user,item\n0,2\n1,3\n2,0\n3,1\n"


def saved(array, **options):
    text = io.StringIO()
    np.savetxt(text, array, **options)
    return text.getvalue()


@pytest.mark.parametrize("width", [4, 5])
@pytest.mark.parametrize(
    "save",
    [
        lambda top: saved(top, fmt="%d"),
        lambda top: saved(top, fmt="%d", delimiter=","),
        saved,
        pd.DataFrame,
        lambda top: pd.DataFrame(top).to_csv(),
        lambda top: pd.DataFrame(top).to_csv(index=False),
    ],
)
def test_an_array_of_top_items_is_asked_about(read, source, save, width):
    run = save(TOP[:, :width])
    with pytest.raises(UserError, match="format: top-k"):
        read(TRUTH, run)
    assert read(TRUTH, source(run, format="top-k")).mean("rr") == 1


@pytest.mark.parametrize("run", ["2 7 5\n" * 4, "2 7 6\n3 8 6\n2 9 7\n1 6 8\n"])
def test_top_items_that_repeat_are_no_users(read, run):
    with pytest.raises(UserError, match="format: top-k"):
        read(TRUTH, run)


MATRIX = np.array([[0, 0, 2, 0, 0, 4], [1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 5, 0, 0, 3, 0]])


@pytest.mark.parametrize(
    "truth",
    [
        saved(MATRIX, fmt="%d"),
        saved(MATRIX, fmt="%.1f", delimiter="\t"),
        saved(MATRIX, fmt="%d", delimiter=",").replace("0,0,0,0,0,0", "0,,,,,"),
        pd.DataFrame(MATRIX),
        pd.DataFrame(MATRIX).to_csv(),
        pd.DataFrame(MATRIX).rename_axis("user").to_csv(),
    ],
    ids=range(6),
)
def test_a_rating_matrix_is_asked_about(read, source, truth):
    with pytest.raises(UserError, match="format: matrix"):
        read(truth)
    grades = read(source(truth, format="matrix")).grades()
    assert grades == {"0": {"2": 2, "5": 4}, "1": {"0": 1}, "3": {"1": 5, "4": 3}}


@pytest.mark.parametrize("truth", ["0 0 3.5 0 4\n0 1 0 0 0\n2 0 0 4.5 0\n", "0 1 0\n0 0 5\n4 0 0\n"])
def test_a_matrix_that_starts_like_ratings_is_asked_about(read, truth):
    with pytest.raises(UserError, match="format: matrix"):
        read(truth)


def test_a_matrix_of_scores_is_a_run(read, source):
    run = source("user,a,b,c\n1,0,-0.5,0.3\n", format="matrix")
    assert read("user,item\n1,a\n1,b\n1,c\n", run).lists() == {"1": "c a b"}


def test_short_lists_are_asked_about(read, source):
    lists, truth = "1 11 12 13\n2 21 22 23\n3 31 32 33\n", "user,item\n1,11\n2,22\n3,33\n"
    for files in (truth, lists), (lists,):
        with pytest.raises(UserError, match=r"(?s)format: rows.*format: lists"):
            read(*files)
    assert read(truth, source(lists, format="lists")).mean("hit") == 1


def test_one_held_out_row_for_each_user_is_no_list(read, source):
    text = "1 11 5 90 2\n2 22 4 75 7\n3 33 3 60 1\n"
    with pytest.raises(UserError, match="format: rows"):
        read(text)
    assert read(source(text, format="rows")).grades() == {"1": {"11": 5}, "2": {"22": 4}, "3": {"33": 3}}


@pytest.mark.parametrize(
    "text",
    [
        "1 11 5\n2 22 4\n",
        "1,11,5.0,90\n2,22,4.0,75\n",
        "1 11 5 881250949 3\n2 22 4 881250950 7\n",
        "# the test set\n1 11 5\n2 22 4\n",
        "# user item rating\n1 11 5\n2 22 4\n",
        ",0,1,2\n0,1,11,5\n1,2,22,4\n",
    ],
)
def test_plain_rows_need_no_setting(read, text):
    assert read(text).grades() == {"1": {"11": 5}, "2": {"22": 4}}


@pytest.mark.parametrize(
    "text",
    [
        "0 5\n1 6 7 8\n2 1 2 3\n3 7 8 9\n4\n",
        "0 5 \r\n1 6 7 8 \r\n2 1 2 \r\n3 7 8 9 \r\n",
        "0,5,,\n1,6,7,8\n2,1,2,3\n3,7,8,9\n4,,,\n",
        "0 [5]\n1 [6, 7, 8]\n",
    ],
)
def test_lists_of_several_lengths_need_no_setting(read, text):
    grades = read(text).grades()
    assert (grades["0"], grades["1"]) == ({"5": 1}, {"6": 1, "7": 1, "8": 1})


@pytest.mark.parametrize("users", [[0, 1, 2, 3], ["u3", "u1", "u9", "u2"]])
def test_lists_whose_first_column_can_only_be_users_need_no_setting(read, users):
    run = "".join(f"{user} {' '.join(map(str, top))}\n" for user, top in zip(users, TOP, strict=True))
    assert read(pd.DataFrame({"user": users, "item": TOP[:, 1]}), run).mean("rr") == 0.5


@pytest.mark.parametrize("first", ["ann up", "u1 0439893577"])
def test_a_short_first_list_is_no_title(read, first):
    rest = "bo x y z\ncy x y\ndi x y z\n" if first == "ann up" else "u2 B1 B2 B3\nu3 B1 B2\nu4 B1 B2 B3\n"
    assert len(read(f"{first}\n{rest}").truth) == 4


def test_among_lists_only_a_note_is_a_comment(read):
    assert list(read("#1 15\n# a note\n2 6 7 8\n3 11 12\n4 11\n5 11 12 13 14\n").grades()) == [
        "#1",
        "2",
        "3",
        "4",
        "5",
    ]


def test_lists_that_start_after_the_first_rows_are_split(read):
    rows = "".join(f"{user},{'1' if user < 300 else '1 2'}\n" for user in range(400))
    grades = read("user,item_id\n" + rows).grades()
    assert (grades["0"], grades["399"]) == ({"1": 1}, {"1": 1, "2": 1})


def test_a_late_list_among_single_items_is_asked_about(read):
    rows = "".join(f"{row // 2},{row}\n" for row in range(400))
    with pytest.raises(UserError, match=r"(?s)format: lists.*format: rows"):
        read(f"user,item\n{rows}7,1 2\n")


def test_a_late_title_is_not_split(read):
    rows = "".join(f"{user},Up\n" for user in range(400))
    assert read(f"user,item\n{rows}500,Toy Story\n").grades()["500"] == {"Toy Story": 1}


PAIRS = [
    "[(10, {}), (20, {})]",
    "[('10', {}), ('20', {})]",
    "[[10,{}],[20,{}]]",
    "{{10: {}, 20: {}}}",
    "{{'10': np.float32({}), '20': np.float32({})}}",
    "[{{10, {}}}, {{20, {}}}]",
    "[10:{},20:{}]",
]


@pytest.mark.parametrize("pairs", PAIRS)
def test_the_numbers_of_pairs_are_grades_and_scores(read, pairs):
    rows = "".join(f"{user}\t{pairs.format(1, 1)}\n" for user in range(300))
    truth = f"user\titems\n{rows}300\t{pairs.format(0, 3)}\n301\t[]\n"
    files = read(truth, f"user\titems\n1\t{pairs.format(0.2, 0.9)}\n2\t{pairs.format(0.9, 0.2)}\n")
    assert files.grades()["300"] == {"20": 3}
    assert files.lists() == {"1": "20 10", "2": "10 20"}


def test_stored_pairs_are_read_as_written_ones(read):
    assert read('{"1": [[10, 2], [20, 0]]}').grades() == {"1": {"10": 2}}


def test_a_list_of_records_in_text_is_not_cut_into_ids(read):
    with pytest.raises(UserError, match="line 2: this list holds records"):
        read("user;items\n1;[(10, 0.5, 'a'), (20, 0.1, 'b')]\n")


def test_competition_submissions(read, source):
    truth = "t_dat,customer_id,article_id\n2020-09-16,ca,0700000002\n2020-09-16,cb,0700000001\n"
    run = "customer_id,prediction\nca,0700000001 0700000002\ncb,0700000001 0700000002\n"
    assert read(truth, run).mean("ap(capped)@12") == 0.75
    assert read(truth, pd.read_csv(io.StringIO(run)).to_csv()).mean("ap(capped)@12") == 0.75
    truth, run = (
        source(f"session_type,labels\n{rows}", columns={"user": "session_type", "item": "labels"})
        for rows in ("1_clicks,5\n2_clicks,7 8\n", "1_clicks,4 5 6\n2_clicks,7 1 2\n")
    )
    assert read(truth, run).mean("recall@20") == 0.75


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("gbk", ["北京", "上海"]),
        ("cp932", ["東京", "大阪"]),
        ("cp1250", ["Łódź", "Kraków"]),
        ("cp1252", ["Montréal", "Zürich"]),
    ],
)
def test_groups_keep_their_names_in_a_national_encoding(read, encoding, cities):
    users = "user,city\n" + "".join(f"{user},{cities[user % 2]}\n" for user in range(4))
    assert read(TRUTH, users=users.encode(encoding)).corpus.user_attributes["city"].to_pylist() == cities * 2

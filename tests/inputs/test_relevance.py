"""Which column says what is relevant, and when the user is asked."""

import re
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

import recreport
from recreport.cli import commands
from recreport.errors import UserError

RUN = "user,item,rank\n1,a,1\n1,b,2\n1,c,3\n"


def truth_with(**columns):
    return pd.DataFrame({"user": 1, "item": list("abc"), **columns}).to_csv(index=False)


@pytest.fixture
def rr(tmp_path, monkeypatch):
    """The reciprocal rank that the command line gives for a truth, a run and further flags."""
    monkeypatch.chdir(tmp_path)

    def rr(truth, *flags, run=RUN):
        (tmp_path / "truth.csv").write_text(truth)
        (tmp_path / "run.csv").write_text(run)
        words = ["score", "--truth", "truth.csv", "--run", "run.csv", "--metric", "rr", "--format", "csv"]
        result = CliRunner().invoke(commands, [*words, *flags], catch_exceptions=False)
        return float(result.stdout.splitlines()[1].split(",")[2])

    return rr


def answers(rr, truth, **given):
    """The value that each flag in the question leads to."""
    with pytest.raises(UserError) as question:
        rr(truth, **given)
    flags = re.findall(r"`(--set .*)`", str(question.value))
    return [pytest.approx(rr(truth, *shlex.split(flag), **given)) for flag in flags]


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ({"click": [0, 1, 1], "purchase": [0, 0, 1]}, [1 / 2, 1 / 3, 1]),
        ({"Clicked": [0, 1, 1], "added to: cart": ["no", "no", "yes"]}, [1 / 2, 1 / 3, 1]),
        ({"rating": [1, 2, 5], "bought": [0, 0, 1]}, [1, 1 / 3, 1]),
        ({"rating": [0, 2, 5], "relevance": [0, 0, 1]}, [1 / 2, 1 / 3, 1]),
        ({"watch_ratio": [0, 0.1, 2.5]}, [1 / 2, 1]),
        ({"level": [0, 0, 3], "score": [-0.5, 1.5, -2.5]}, [1 / 2, 1 / 3, 1]),
        ({"clicked": ["nein", "ja", "nein"]}, [1 / 2, 1, 1]),
        ({"dwell": [3, 40, 90]}, [1, 1]),
        ({"outcome_flag": [0, 1, 0], "score": [0.9, 0.5, 0.1]}, [1, 1 / 2, 1]),
        ({"event": ["impression", "Purchase", "impression"]}, [1 / 2, 1, 1]),
        ({"kind": ["view", "view", "add to cart"]}, [1 / 3, 1, 1]),
        ({"behavior_type": [1, 1, 4]}, [1 / 3, 1]),
        ({"shown_at": [1593898068] * 3, "clicked_at": ["", "1593898069", ""]}, [1 / 2, 1]),
        ({"order_id": ["NULL", "NULL", "A17"]}, [1 / 3, 1]),
        ({"rating": [4, 1, 5], "was_bought": [0, 1, 0]}, [1, 1 / 2]),
        ({"rating": [4, 1, 5], "skipped": [1, 1, 0]}, [1, 1 / 3]),
        ({"vote": ["down", "up", "down"]}, [1, 1 / 2]),
        ({"type": [1, 1, 2]}, [1, 1 / 3]),
        ({"marked": ["", "1", ""]}, [1 / 2, 1]),
        ({"clicked": ["", "1", ""]}, [1 / 2]),
        ({"wanted": ["N", "Y", "N"]}, [1, 1 / 2, 1]),
    ],
)
def test_each_reading_that_is_offered_gives_its_value(rr, columns, values):
    offered = answers(rr, truth_with(**columns))
    assert all(value in offered for value in values)


@pytest.mark.parametrize(
    ("columns", "value"),
    [
        ({"y_true": [0, 1, 0], "score": [0.9, 0.5, 0.1]}, 1 / 2),
        ({"clicked": [0, 1, 0], "score": [0.9, 0.5, 0.1], "price": [3, 4, 9]}, 1 / 2),
        ({"click": [0, 1, 0], "purchase": [0, 2, 0]}, 1 / 2),
        ({"rating": [0, 4, 5], "count": [7, 1, 3], "helpful": [4, 0, 0]}, 1 / 2),
        ({"weight": [13883, 11690, 2]}, 1),
        ({"shown_at": [1593898068, 1593898069, 1593898070], "storeId": [1, 2, 3], "year": [1, 2, 3]}, 1),
        ({"event": ["buy", "Buy", "buy"], "title": ["Up", "It", "Us"], "version": [2, 2, 2]}, 1),
        ({"event": ["view", "buy", "view"], "label": [0, 1, 0]}, 1 / 2),
    ],
)
def test_one_plausible_reading_is_taken(rr, columns, value):
    assert rr(truth_with(**columns)) == value


@pytest.mark.parametrize("name", ["event", "kind", "seen_through"])
def test_a_second_value_far_down_the_file_is_noticed(read, name):
    usual, other = (1, 0) if name == "seen_through" else ("purchase", "view")
    rows = "".join(f"{user},a,{usual}\n" for user in range(5000))
    with pytest.raises(UserError, match=name):
        read(f"user,item,{name}\n{rows}1,b,{other}\n")


def test_what_the_study_names_beats_what_is_recognised(rr):
    truth = truth_with(rating=[5, 4, 3], bought=[0, 0, 1], watch_ratio=[0.1, 2.5, 0])
    assert rr(truth, "--set", "truth:columns.weight=bought") == pytest.approx(1 / 3)
    assert rr(truth, "--set", "truth:columns.grade=watch_ratio", "--threshold", "2") == 1 / 2


def test_a_filter_takes_several_values_and_refuses_a_misspelt_one(rr):
    truth = truth_with(event=["view", "ｃａｒｔ.", "buy"])
    assert rr(truth, "--set", "truth:where.event=[Cart, buy]") == 1 / 2
    with pytest.raises(UserError, match="Did you mean 'cart'"):
        rr(truth, "--set", "truth:where.event=[crat, buy]")


def test_filtered_rows_leave_no_id_behind(read, source):
    log = pd.DataFrame(
        {"user": range(4), "item": pd.Categorical(list("abbb")), "event": ["view", *["buy"] * 3]}
    )
    assert read(source(log, where={"event": "buy"})).corpus.item_ids.to_pylist() == ["b"]


def test_a_file_without_a_flag_of_its_own_is_given_as_a_setting(rr, tmp_path):
    (tmp_path / "people.csv").write_text("who,city\n1,Oslo\n")
    assert rr(truth_with(), "--set", "users=people.csv", "--set", "users:columns.user=who") == 1


def test_a_fault_in_a_filtered_file_is_placed_in_the_whole_file(rr):
    with pytest.raises(UserError, match="line 4"):
        rr(truth_with(event=["view", "buy", "buy"], rating=[1, 2, None]), "--set", "truth:where.event=buy")


def test_a_file_of_both_sides_of_a_split_offers_each(rr):
    assert answers(rr, truth_with(split=["train", "test", "train"])) == [1, 1 / 2]


def test_two_item_columns_are_asked_about_only_if_they_differ(rr):
    assert rr("user,item,movieId\n1,b,b\n") == 1 / 2
    assert answers(rr, "user,item,movieId\n1,b,c\n") == [1 / 2, 1 / 3]


def test_a_named_score_beats_the_logged_position(rr):
    log = truth_with(position=[1, 2, 3], click=[1, 0, 0], old=[-1, -2, -3], new=[1, 2, 3])
    assert rr(log, "--set", "run:columns.score=old", run=log) == 1
    assert rr(log, "--set", "run:columns.score=new", run=log) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ({"position": [1, 2, 3], "score": [0.1, 0.2, 0.3]}, [1, 1 / 3]),
        ({"rating": [5, 3, 1], "svd": [2.2, 4.1, 1.5]}, [1 / 2, 1 / 2, 1]),
        ({"score": [0.9, 0.5, 0.1], "final_rank": [3, 1, 2]}, [1 / 3, 1, 1]),
        ({"rank": [1, 2, 3], "new_rank": [3, 1, 2]}, [1 / 3, 1, 1]),
        ({"rank_label": ["#3", "#1", "#2"]}, [1 / 3, 1, 1]),
        ({"score": [0.9, 0.5, 0.1], "reranked": [0.2, 0.1, 0.7]}, [1 / 2, 1 / 2, 1]),
        ({"votes": [20, 70, 90]}, [1 / 3, 1, 1]),
    ],
)
def test_columns_that_would_order_a_run_differently_are_asked_about(rr, columns, values):
    assert answers(rr, "user,item\n1,a\n", run=truth_with(**columns)) == values


def test_a_score_that_disagrees_only_far_down_the_file_is_noticed(read):
    rows = "".join(f"{user},a,0.9\n{user},b,0.1\n" for user in range(2000))
    with pytest.raises(UserError, match="'als' could give the order"):
        read("user,item\n1,a\n", f"user,item,als\n{rows}x,a,0.1\nx,b,0.9\n")


def test_competition_submissions(rr):
    submission = "customer_id,prediction\nca,0701 0702\ncb,0701 0702\n"
    truth = "t_dat,customer_id,article_id\n2020-09-16,ca,0702\n2020-09-16,cb,0701\n"
    assert rr(truth, run=submission) == 0.75
    flags = ["--set", "truth:columns={user: session_type, item: labels}", "--set", "run.csv:columns.user=1"]
    header = "session_type,labels\n"
    assert (
        rr(f"{header}1_clicks,5\n2_clicks,7 8\n", *flags, run=f"{header}1_clicks,4 5\n2_clicks,7 1\n") == 0.75
    )


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("truht:format=csv", "Did you mean 'truth'"),
        ("truth:colums.item=2", "Did you mean 'columns'"),
        ("ties", "KEY=VALUE"),
        ("truth:where.item=[a", "write a list"),
    ],
)
def test_a_mistyped_flag_is_named(rr, flag, message):
    with pytest.raises(UserError, match=message):
        rr(truth_with(), "--set", flag)


def test_a_data_frame_takes_a_files_settings():
    log = pd.DataFrame({"who": 1, "item": list("abc"), "event": ["view", "buy", "view"], "new": [1, 2, 3]})
    truth = {"frame": log, "columns": {"user": "who"}, "where": {"event": "buy"}}
    run = {"frame": log, "columns": {"user": "who", "score": "new"}}
    assert recreport.score(truth, run, "rr").value.tolist() == [0.5]
    assert recreport.score(truth, {"New": run}, "rr").value.tolist() == [0.5]


def test_each_input_gets_a_line_that_says_how_it_was_read(tmp_path, capsys):
    truth, run = tmp_path / "test.csv", tmp_path / "als.csv"
    truth.write_text("userId,movieId,rating,note\nann,a,5,x\nbo,b,2,y\n")
    run.write_text("user,item,score\nann,b,1\nann,a,1\nann,c,2\n")
    recreport.score({"path": truth, "where": {"userId": "ann"}}, {"ALS": run}, "rr", threshold=4)
    assert [line.removeprefix("recreport: ") for line in capsys.readouterr().err.splitlines()[:2]] == [
        "truth from test.csv: user = userId, item = movieId, grade = rating; only rows where userId is as "
        "the study says; relevant where the grade is at least 4, with the grade as gain; unused: note",
        "ALS from als.csv: user = user, item = item, score = score; ordered by score, highest first, "
        "with ties by item id descending",
    ]


def test_per_user_values_read_back_with_the_same_ids(rr, source):
    from recreport.inputs import read_scores

    ids = ["+1", "-Yx0", "=a", "@b", "o'neil"]
    rows = "user,item\n" + "".join(f"{user},a\n" for user in ids)
    rr(rows, "--per-user", "out.csv", run=rows)
    with open("out.csv") as written:  # noqa: PTH123
        assert read_scores(source(written.read())).user_ids.to_pylist() == ids


def test_what_describes_an_item_or_a_user_is_not_asked_about(rr):
    truth = "user,item,genre,sequel_id,plan\n1,b,drama,,free\n1,c,comedy,7,free\n2,b,drama,,paid\n"
    run = "user,item,score,price\n1,a,0.9,1.5\n1,b,0.1,2.5\n2,a,0.8,1.5\n2,b,0.2,2.5\n"
    assert rr(truth, run=run) == 1 / 2


def test_labels_that_run_parallel_to_a_list_are_asked_about(rr):
    line = '{"user": 1, "items": ["a", "b", "c"], "labels": [0, 1, 0]}\n'
    assert answers(rr, 2 * line) == [1 / 2, 1, 1]


def lines(pattern, items=(57, 31, 44, 12)):
    """Three users' rows, each with the same items in the same order."""
    return "".join(
        pattern.format(user=user, item=item, rank=rank, hit=int(item == 31)) + "\n"
        for user in (1, 2, 3)
        for rank, item in enumerate(items, 1)
    )


@pytest.mark.parametrize(
    "pattern", ["{user} {rank} {item}", "{user} {rank} {item} 0.5", "{user},{item},0.{rank}"]
)
def test_a_run_with_no_header_and_other_positions_is_asked_about(rr, pattern):
    truth = "user,item\n1,31\n2,31\n3,31\n4,1\n"
    assert answers(rr, truth, run=lines(pattern))[0] == 3 / 8


@pytest.mark.parametrize("pattern", ["{user} 1 {item} {hit}", "{user},{item},170000000{rank},{hit}"])
def test_a_truth_with_no_header_and_a_fourth_column_of_grades_is_asked_about(rr, pattern):
    run = "user,item,rank\n" + lines("{user},{item},{rank}", (57, 31, 1))
    with pytest.raises(UserError) as question:
        rr(lines(pattern), run=run)
    first = re.search(r"`(--set .*)`", str(question.value))[1]
    assert rr(lines(pattern), *shlex.split(first), run=run) == 1 / 2


def test_an_unnamed_third_column_that_could_hold_grades_or_counts_is_asked_about(rr):
    with pytest.raises(UserError, match="grades or counts"):
        rr("1,b,40\n1,c,12\n2,a,3\n")
    assert rr("1,b,4000\n1,c,12\n") == 1 / 2


def test_lists_whose_first_field_may_be_an_item_are_asked_about(rr):
    with pytest.raises(UserError, match="format: top-k"):
        rr("120 105 132\n116 133 124 103 126\n136 142 158 101\n")


def test_items_with_scores_after_colons(rr):
    assert rr("user,item\n1,9\n2,9\n", run="1\t5:0.9 9:0.4\n2\t9:0.8 5:0.1\n") == 3 / 4


def test_a_header_that_comes_again_in_another_order_is_refused(rr):
    with pytest.raises(UserError, match="line 302: the header comes again"):
        rr("user,item\n" + "1,a\n" * 300 + "item,user\nb,1\n")


def test_per_user_values_replace_only_an_untouched_earlier_output(rr, tmp_path, monkeypatch):
    monkeypatch.setenv("RECREPORT_CACHE", str(tmp_path / "cache"))
    for _ in range(2):
        rr(truth_with(), "--per-user", "mine.csv")
    edited = (tmp_path / "mine.csv").read_text() + "Old,1,0.5\n"
    (tmp_path / "mine.csv").write_text(edited)
    with pytest.raises(UserError, match="would overwrite"):
        rr(truth_with(), "--per-user", "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == edited

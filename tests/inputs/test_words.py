"""Every reader takes the same words for yes and no, for a blank and for a summary."""

import numpy as np
import pytest

from recreport.errors import UserError
from recreport.inputs import read_scores, read_table
from recreport.inputs.cells import list_cells
from recreport.inputs.filters import is_blank
from recreport.inputs.words import NULL_MARKS, NULL_WORDS, YES_AND_NO
from recreport.user_studies.inputs.choices import votes


@pytest.mark.parametrize(("yes", "no"), YES_AND_NO)
def test_yes_and_no(source, yes, no):
    table = read_table(source(f"user,x\n1,{yes.upper()}\n2,{no}\n"))
    assert table.numbers("x").tolist() == votes(table, "x").tolist() == [1, 0]


@pytest.mark.parametrize("cells", [("y", "y"), ("t", "n"), ("y", "n", "3")])
def test_other_letters_are_no_numbers(source, cells):
    with pytest.raises(UserError, match="is not a number"):
        read_table(source("user,x\n" + "".join(f"1,{cell}\n" for cell in cells))).numbers("x")


@pytest.mark.parametrize("word", sorted(NULL_WORDS))
def test_blanks(source, word):
    table = read_table(source(f"user,x\n1,1\n2,{word.upper()}\n"))
    assert np.isnan([table.numbers("x", blanks=True)[1], votes(table, "x")[1]]).all()
    assert is_blank(table.text("x")).tolist() == [False, True]
    assert list_cells(table, "x").to_pylist() == [["1"], []]


@pytest.mark.parametrize("mark", NULL_MARKS)
def test_a_mark_for_a_blank_is_no_user(read, source, mark):
    assert read(f"user,item\nann,a\nbo,a\n{mark},b\n").grades().keys() == {"ann", "bo"}
    scores = f"user,A,B\nann,1,2\nbo,2,4\n{mark},3,3\n"
    with pytest.raises(UserError, match="missing id"):
        read_scores(source(scores))
    assert len(read_scores(source(scores, where={"user": "(filled)"})).user_ids) == 2


@pytest.mark.parametrize("word", ["Total", "Grand Total", "Subtotal", "avg", "Overall", "Mean:", "all"])
def test_summaries(read, source, word):
    assert len(read_scores(source(f"user,A,B\n1,1,2\n{word},3,3\n2,2,4\n")).user_ids) == 2
    with pytest.raises(UserError, match="summary of other rows"):
        read(f"user,item\n1,5\n{word},7\n2,5\n")
    seeds = "".join(f"A,{user},{seed},0.5\n" for user in (1, 2) for seed in (1, 2, word, "count"))
    assert len(read_scores(source(f"system,user,seed,ndcg\n{seeds}")).scenarios) == 2


@pytest.mark.parametrize(("column", "side"), [("split", "valid"), ("eval_set", "train"), ("subset", "dev")])
def test_sides_of_a_split(read, source, column, side):
    with pytest.raises(UserError, match="and test rows"):
        read(f"user,item,{column}\n1,a,{side}\n1,b,test\n")
    with pytest.raises(UserError, match=f"differ in '{column}'"):
        read_scores(source(f"system,user,{column},ndcg\nA,1,{side},0.1\nA,1,test,0.2\n"))


def test_scores_are_checked_for_bots(source):
    with pytest.raises(UserError, match="may not be customers"):
        read_scores(source("user,arm,is_bot,clicks\n1,A,no,1\n2,B,yes,90\n"))


@pytest.mark.parametrize("name", ["target", "item_id", "target_item", "session_id"])
def test_an_id_is_no_measure(source, name):
    rows = "".join(f"{system},{user},{100 + user},{user}\n" for system in "AB" for user in range(1, 5))
    scores = read_scores(source(f"system,user,{name},rank\n{rows}"))
    assert (scores.measures, scores.user_attributes) == (["rank"], None)


def test_postgres_arrays_are_lists(read):
    items = 'item,category\na,"{toys,sale}"\nb,"{""home, garden"",toys,NULL}"\nc,{}\nd,\\N\n'
    corpus = read("user,item\n1,a\n", items=items).corpus
    assert corpus.item_attributes["category"].to_pylist() == ["toys|sale", "home, garden|toys", None, None]


def test_users_may_have_a_row_for_each_week(read, source):
    truth, users = "user,item\n1,a\n2,a\n", "user,week,plan\n1,9,free\n2,9,paid\n1,10,free\n2,10,{}\n"
    assert read(truth, users=users.format("paid")).corpus.user_attributes.to_pydict() == {
        "plan": ["free", "paid"]
    }
    with pytest.raises(UserError, match=r"(?s)another 'plan'.*As of '9'.*As of '10'"):
        read(truth, users=users.format("free"))
    corpus = read(truth, users=source(users.format("free"), where={"week": "10"})).corpus
    assert corpus.user_attributes["plan"].to_pylist() == ["free", "free"]


@pytest.mark.parametrize("label", ["(All)", "control Total", "v2 Total", "Total control"])
def test_a_pivot_tables_subtotal_is_no_user(read, label):
    with pytest.raises(UserError, match="summary of other rows"):
        read(f"user,item\nu1,5\n{label},7\nu2,5\n")
    assert len(read("user,item\nann,5\nTotal Fitness,7\nbo,5\n").grades()) == 3


@pytest.mark.parametrize(
    "footer", ['"Applied filters:\nday is 3"', "No filters applied", "No filters applied,"]
)
def test_power_bis_footer_is_no_row(source, footer):
    assert read_table(source(f"user,x\n1,4\n2,5\n\n{footer}\n")).numbers("x").tolist() == [4, 5]

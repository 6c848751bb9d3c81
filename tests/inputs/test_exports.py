"""Files as databases, spreadsheets and logs give them, with columns and rows that judge nothing."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

LOG = pd.DataFrame({"user": np.repeat(range(1, 21), 3), "item": [11, 12, 13, 12, 13, 14] * 10})
TRUTH = "user,item\n1,11\n2,12\n"
GRADES = {"1": {"11": 1}, "2": {"12": 1}}
RUN = "user,item,rank\n1,12,2\n1,11,1\n2,11,2\n2,12,1\n"
LISTS = {"1": "11 12", "2": "12 11"}


def drawn(*values):
    return np.random.default_rng(0).choice(np.array(values, object), len(LOG))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("city", drawn("Rome", "Oslo")),
        ("deviceType", drawn("ios", "web")),
        ("page_type", drawn("home", "cart")),
        ("utm_campaign", drawn("", "spring")),
        ("courier", drawn("", "van", "bike")),
        ("warehouse_id", drawn(1, 2)),
        ("app_version", drawn(4.1, 4.2)),
        ("day_of_week", drawn(0, 3, 6)),
        ("is_mobile", drawn(0, 1)),
        ("unit_price", drawn(0.99, 4.5)),
        ("calories", LOG.item % 3 * 100),
        ("household", LOG.user % 4),
        ("time", [0, 1, 2] * 20),
    ],
)
def test_context_and_attributes_leave_every_row_relevant(read, name, values):
    assert read(LOG.assign(**{name: values}).to_csv(index=False)).grades() == read(LOG).grades()


@pytest.mark.parametrize(
    ("name", "values", "likeliest"),
    [
        ("status", drawn("cancelled", "completed"), "Only 'completed'"),
        ("step", drawn("product_viewed", "order_placed"), "Only 'order_placed'"),
        ("source", drawn("view", "purchase"), "Only 'purchase'"),
        ("price", drawn("", 4.5, 2), "Only the rows that have it"),
        ("price", drawn(0, 4.5, 2), "By 'price'"),
        ("time", drawn(0, 0, 0, 31, 45), "By 'time'"),
        ("engaged", LOG.item % 2, "By 'engaged'"),
        ("ok", (LOG.user < 20) * 1, "By 'ok'"),
        ("humidity", drawn(40, 55, 70), "Every row is relevant"),
    ],
)
def test_what_may_be_an_outcome_is_asked_about_with_the_likeliest_reading_first(
    read, name, values, likeliest
):
    with pytest.raises(UserError) as question:
        read(LOG.assign(**{name: values}).to_csv(index=False))
    assert str(question.value).splitlines()[1].strip().startswith(likeliest)


def test_a_price_does_not_order_a_run(read):
    assert read(TRUTH, "user,item,price\n1,11,2\n1,12,9\n2,12,9\n2,11,2\n").lists() == LISTS


def test_sessions_are_pooled_for_lists_that_have_none_unless_they_are_named():
    truth = pd.DataFrame({"user": 1, "item": [11, 12], "session_id": ["a", "b"]})
    run = pd.DataFrame({"user": 1, "item": [11, 12], "rank": [1, 2]})
    assert recreport.score(truth, run, "precision@2").value.tolist() == [1]
    with pytest.raises(UserError, match="no request column"):
        recreport.score({"frame": truth, "columns": {"request": "session_id"}}, run, "precision@2")


@pytest.mark.parametrize(
    "form",
    [
        "WrappedArray({}, {})",
        "ArraySeq({}, {})",
        "List({}, {})",
        "ARRAY[{},{}]",
        "array([{}, {}], dtype=int32)",
        "array(['{}', '{}'], dtype='<U2')",
        "tensor([{}, {}], device='cuda:0')",
        "[tensor({}), tensor({})]",
        "c({}L, {}L)",
        'c("{}", "{}")',
        "WrappedArray([{},0.9], [{},0.4])",
    ],
)
def test_wrapped_lists(read, form):
    run = pd.DataFrame({"user": [1, 2], "recs": [form.format(11, 12), form.format(12, 11)]})
    assert read(TRUTH, run.to_csv(index=False)).lists() == LISTS


def test_an_unknown_wrapper_is_refused(read):
    with pytest.raises(UserError, match="unknown name"):
        read(TRUTH, 'user,recs\n1,"Bag(11, 12)"\n2,"Bag(12, 11)"\n').lists()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text + "Total,23\n" if text == TRUTH else text + "Total,,6\n",
        lambda text: text + "Grand Total" + "," * text.split()[0].count(",") + "\n",
        lambda text: text + "\n(4 rows affected)\n",
        lambda text: text + "\n(4 rows affected)\n\nCompletion time: 2026-03-17T10:11:12.1234567+01:00\n",
        lambda text: text.replace(",", " ") + "(4 rows)\n",
        lambda text: text.replace("\n", "\n----" + ",----" * text.split()[0].count(",") + "\n", 1),
        lambda text: text.replace("\n", "\n----+----\n", 1).replace(",", " | ") + "(4 rows)\n",
        lambda text: text.replace(",", "\x01"),
    ],
)
def test_totals_rules_footers_and_hives_separator(read, save):
    files = read(save(TRUTH), save(RUN))
    assert (files.grades(), files.lists()) == (GRADES, LISTS)


@pytest.mark.parametrize("orient", ["split", "table"])
def test_pandas_json(read, orient):
    truth = pd.DataFrame({"user": [1, 2], "item": [11, 12]})
    assert read(truth.to_json(orient=orient)).grades() == GRADES


@pytest.mark.parametrize(("row", "column"), [("1,\\N", "item"), ("1,NA", "item")])
def test_a_word_for_a_blank_is_no_id(read, source, row, column):
    with pytest.raises(UserError, match=f"missing id(?s:.*){column}: \\(filled\\)"):
        read(f"{TRUTH}{row}\n")
    assert read(source(f"{TRUTH}{row}\n", where={column: "(filled)"})).grades() == GRADES


def test_such_words_may_be_real_ids(read):
    assert read(TRUTH + "3,null\n").grades()["3"] == {"null": 1}
    assert set(read("user,item\nann,1\nnan,2\ntotal,3\n").grades()) == {"ann", "nan", "total"}


def test_subtotals_and_a_pivot_tables_blanks_are_named(read):
    with pytest.raises(UserError, match="summary of other rows"):
        read(TRUTH + "Subtotal,2\n3,11\n")
    with pytest.raises(UserError, match="pivot table"):
        read(TRUTH + ",13\n")


def test_a_run_that_was_saved_twice_is_read_once_unless_the_copies_differ(read):
    rows = RUN.partition("\n")[2]
    assert read(TRUTH, RUN + rows).lists() == LISTS
    with pytest.raises(UserError, match="several lists"):
        read(TRUTH, RUN + rows.replace("12", "13")).lists()


def test_ranks_with_a_sign_or_an_ending(read):
    assert read(TRUTH, "user,item,rank\n1,12,#2\n1,11,#1\n2,11,2nd\n2,12,1st\n").lists() == LISTS

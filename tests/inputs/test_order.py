import pickle
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recreport.errors import UserError
from recreport.inputs.formats import parquet
from recreport.inputs.runs import batches, dividing
from recreport.support import limits

TRUTH = "user,item\nu,a\nu,b\nu,c\nu,9\nu,10\nv,a\n"


@pytest.mark.parametrize("ranks", [(1, 2, 3), (0, 1, 2), (2, 10, 40000), (1.0, 2.5, 3.0)])
def test_the_rank_decides(read, ranks):
    first, second, third = ranks
    run = (
        f"user,item,rank,score\nu,a,{third},9\nv,b,{second},1\nu,c,{first},1\nv,a,{first},0\nu,b,{second},5\n"
    )
    found = read(TRUTH, run)
    assert found.lists() == found.lists(scores=True) == {"u": "c b a", "v": "a b"}
    assert found.scores("rr")["v"] == 1


def test_scores_that_never_rise_keep_the_written_order_with_its_ties(read):
    found = read(TRUTH, "user,item,score\nu,a,2\nv,c,7\nu,b,2\nu,c,1\n")
    assert found.lists() == {"u": "a b c", "v": "c"}
    assert found.audit()["tied_positions"] == 2


def test_other_rows_go_by_score_and_then_id_descending_as_text(read):
    run = "user,item,score\nu,10,1\nu,9,1\nu,b,1.0000000000000002\nu,a,1\nv,a,1\nv,b,1\n"
    assert read(TRUTH, run).lists() == {"u": "b a 9 10", "v": "b a"}


def test_a_trec_run_ignores_its_ranks_and_its_written_ties(read):
    run = "u Q0 a 1 0.5 mine\nu Q0 b 2 0.5 mine\nu\tQ0  c 0 0.1 mine and a remark\n"
    found = read("u 0 a 1\nu 0 b 0\nu 0 c 2\n", run)
    assert found.lists() == {"u": "b a c"}
    assert found.grades() == {"u": {"a": 1, "c": 2}}


def test_a_nameless_column_of_rising_whole_numbers_is_a_rank(read, source):
    run = "u\ta\t1\nu\tb\t2\nu\tc\t5\nv\ta\t1\n"
    assert read(TRUTH, run).lists()["u"] == "a b c"
    assert read(TRUTH, source(run, columns={"score": 3})).lists()["u"] == "c b a"
    assert read(TRUTH, "user\titem\tscore\n" + run).lists()["u"] == "c b a"


def test_nameless_shuffled_ranks_are_not_guessed_to_be_scores(read):
    with pytest.raises(UserError, match="ranks or scores"):
        read(TRUTH, "u,a,2\nu,b,1\nu,c,3\nv,a,1\nv,b,2\n").lists()


def test_without_rank_or_score_the_written_order_stands(read):
    assert read(TRUTH, "user,item\nu,b\nv,a\nu,c\nu,a\n").lists() == {"u": "b c a", "v": "a"}


def test_lists_that_ran_together_are_refused(read):
    with pytest.raises(UserError, match="several lists"):
        read(TRUTH, "user,item,rank,engine\nu,a,1,x\nu,b,2,x\nu,b,1,y\nu,c,2,y\n").lists()


def test_ranks_made_from_tied_scores_are_counted(read):
    found = read(TRUTH, "user,item,rank\nu,a,1\nu,b,1\nu,c,3\n")
    assert found.lists() == {"u": "b a c"}
    assert found.audit()["tied_positions"] == 2


def test_samples_are_several_lists_for_a_request(read):
    run = "user,sample,item,rank\nu,2,b,1\nv,1,a,1\nu,1,a,1\nu,1,b,2\n"
    assert read(TRUTH, run).lists() == {"u": "a b / b", "v": "a"}
    assert read(TRUTH, "u Q0 a 1 1 x\nu Q1 b 1 1 x\n").lists() == {"u": "a / b"}


def test_scores_and_their_deviations_follow_their_items(read):
    found = read(TRUTH, "user,item,score,score_sd\nu,a,1,0.1\nu,b,2,0.2\n")
    (batch,) = found.file.lists(found.corpus, found.truth, scores=True)
    assert (batch.score.tolist(), batch.score_sd.tolist()) == ([2, 1], [0.2, 0.1])


def test_a_list_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "LIST_LENGTH", 2)
    with pytest.raises(UserError, match="Too many items in a list"):
        read(TRUTH, "user,item\nu,a\nu,b\nu,c\n").lists()


@pytest.mark.parametrize("layout", ["grouped", "shuffled"])
@pytest.mark.parametrize("order_by", ["rank", "gaps", "score"])
@pytest.mark.parametrize("prefix", ["", "x"])
@pytest.mark.parametrize("part_rows", [60, 10**6])
def test_any_layout_agrees_with_plain_sorting(
    read, tmp_path, monkeypatch, layout, order_by, prefix, part_rows
):
    monkeypatch.setattr(dividing, "PART_ROWS", part_rows)
    monkeypatch.setattr(batches, "BATCH_ROWS", 25)
    monkeypatch.setattr(parquet, "PIECE_ROWS", 1)
    random = np.random.default_rng([len(layout), len(order_by), len(prefix)])
    name = (lambda number: f"{prefix}{number}") if prefix else int
    rows = [
        {
            "user": name(user),
            "item": name(random.integers(30)),
            "rank": at,
            "gaps": at**2,
            "score": random.integers(4) / 2,
        }
        for user in random.permutation(50)
        for at in range(random.integers(1, 14))
    ]
    rows = [rows[at] for at in random.permutation(len(rows))] if layout == "shuffled" else rows
    table = pa.Table.from_pylist(rows).select(["user", "item", order_by])
    pq.write_table(
        table.rename_columns({"gaps": "rank"} if order_by == "gaps" else {}), tmp_path / "run.parquet", 23
    )
    found = read(
        pa.table({"user": [name(u) for u in range(45)], "item": [name(i % 25) for i in range(45)]}),
        tmp_path / "run.parquet",
    )

    expected, known = {}, found.corpus.item_ids.to_pylist()
    for user in range(45):
        own = [row for row in rows if row["user"] == name(user)]
        own.sort(
            key=lambda r: (r["score"] if order_by == "score" else -r["rank"], str(r["item"])), reverse=True
        )
        items = [str(row["item"]) for row in own]
        shown = [
            "-" if item in items[:at] else item if item in known else "?" for at, item in enumerate(items)
        ]
        expected[str(name(user))] = " ".join(shown)
    assert found.lists() == expected

    parts = pickle.loads(pickle.dumps(found.file.parts(found.corpus, found.truth)))
    assert (len(parts) > 1) == (part_rows == 60)
    audit = sum((batch.audit for part in parts for batch in part.lists(found.corpus, found.truth)), Counter())
    assert audit["users_without_truth"] == 5
    assert audit["repeats"] == " ".join(expected.values()).count("-")


@pytest.mark.parametrize("divider", ["sample", "request"])
def test_several_lists_for_a_user_survive_division_into_parts(read, tmp_path, monkeypatch, divider):
    monkeypatch.setattr(parquet, "PIECE_ROWS", 1)
    user, draw, rank = np.indices((30, 2, 8)).reshape(3, -1)
    item = np.random.default_rng(0).integers(20, size=len(user))
    run = pa.table({"user": user * 7 % 30, divider: draw.astype(str), "item": item, "rank": rank})
    pq.write_table(run, tmp_path / "run.parquet", 37)
    found = read(pa.table({"user": range(3, 23), "item": range(20)}), tmp_path / "run.parquet")
    whole = found.lists(), found.audit()
    monkeypatch.setattr(dividing, "PART_ROWS", 100)
    parts = found.file.parts(found.corpus, found.truth)
    assert len(parts) > 2 and parts[0].stretches[0].surveyed
    assert (found.lists(), found.audit()) == whole


@pytest.mark.parametrize(("column", "role"), [("dt", "period"), ("model_version", "system")])
def test_scored_lists_of_two_days_or_versions_are_not_merged(read, source, column, role):
    run = f"user,item,score,{column}\nu,a,6,1\nu,b,5,1\nu,c,4,1\nu,c,3,2\nu,9,2,2\nu,10,1,2\n"
    with pytest.raises(UserError, match=f"a list for each '{column}'"):
        read(TRUTH, run)
    assert read(TRUTH, source(run, where={column: ["2"]})).lists() == {"u": "c 9 10"}
    assert read(TRUTH, source(run, columns={role: "none"})).lists() == {"u": "a b c - 9 10"}


def test_an_index_is_asked_about_only_if_it_could_be_the_place_in_a_list(read):
    with pytest.raises(UserError, match="'idx' could give the order"):
        read(TRUTH, "user,item,idx\nu,a,1\nu,b,0\nv,a,0\n")
    assert read(TRUTH, "user,item,index\nu,a,7\nu,b,5\nv,a,9\n").lists() == {"u": "a b", "v": "a"}


def test_a_database_clients_word_for_null_is_no_user(read):
    found = read("user,item\n1,a\n2,a\n(null),a\n")
    assert list(found.grades()) == ["1", "2"]
    assert "rows with no user left out: 1" in str(found.corpus.readings)


def twelve_lists(step=1):
    """Each user's relevant item is in the first row, and ids ascend as numbers but not as text."""
    return [(user, user + step * place) for user in range(50, 62) for place in (0, 9, 45)]


@pytest.mark.parametrize("in_cells", [False, True])
def test_lists_that_are_sorted_by_item_id_are_asked_about(read, source, in_cells):
    def text(rows):
        if in_cells:
            rows = [(user, " ".join(str(i) for u, i in rows if u == user)) for user in dict(rows)]
        return "user,item\n" + "".join(f"{user},{item}\n" for user, item in rows)

    truth = "user,item\n" + "".join(f"{user},{user}\n" for user in range(50, 62))
    with pytest.raises(UserError, match="sorted by item id"):
        read(truth, text(twelve_lists())).lists()
    assert read(truth, source(text(twelve_lists()), columns={"score": "none"})).mean("rr") == 1
    assert read(truth, text(twelve_lists(-1))).mean("rr") == 1


def test_a_score_that_rises_down_every_list_may_be_a_distance(read, source):
    truth = "user,item\n" + "".join(f"{user},{user}\n" for user in range(50, 62))
    rows = "".join(f"{user},{item},{item / 7}\n" for user, item in twelve_lists())
    run = f"user,item,score\n{rows}"
    with pytest.raises(UserError, match="rises down every list"):
        read(truth, run).lists()
    assert read(truth, source(run, columns={"rank": "score"})).mean("rr") == 1
    assert read(truth, source(run, columns={"score": "score"})).mean("rr") == pytest.approx(1 / 3)
    assert read(truth, f"user,item,probability\n{rows}").mean("rr") == pytest.approx(1 / 3)


@pytest.mark.parametrize("name, worse, better", [("rn", 2, 1), ("slot", 1, 0), ("model_score", 0.2, 0.7)])
def test_a_lone_column_with_a_telling_name_gives_the_order(read, name, worse, better):
    assert read("user,item\nu,a\n", f"user,item,{name}\nu,b,{worse}\nu,a,{better}\n").lists() == {"u": "a ?"}

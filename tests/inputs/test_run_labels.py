"""What a run's file says about itself, beside its lists."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

TRUTH = pd.DataFrame({"user": range(12), "item": 100})


def lists(place=1, **labels):
    """Every user's relevant item is at `place` of 2."""
    rows = [(user, 100 if at == place else 101, at) for user in range(12) for at in (1, 2)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"]).assign(**labels)


def means(runs):
    return sorted(recreport.score(TRUTH, runs, metrics=["rr@2"]).select_dtypes("float").iloc[:, -1])


def test_lists_for_the_validation_set_are_no_rivals_to_lists_for_the_test_set():
    old, new = lists(2, split="test"), lists(phase="Valid")
    with pytest.raises(UserError, match="'phase' is 'Valid' for New, but the lists of Old are for 'test'"):
        means({"Old": old, "New": new})
    assert means({"Old": old, "New": {"frame": new, "where": {"phase": ["Valid"]}}}) == [0.5, 1]


def test_the_sides_of_systems_in_one_file_are_compared_too():
    both = pd.concat([lists(2, model="Old", split="test"), lists(model="New", split="dev")])
    with pytest.raises(UserError, match=r"(?s)'dev' for New.*split: \[test, dev\]"):
        recreport.evaluate(truth=TRUTH, systems=both)


@pytest.mark.parametrize(
    ("old", "new"),
    [("valid", "val"), ("test", "Testing"), ("test", "eval"), ("test", None), ("dev", "rerank"), (1, 2.5)],
)
def test_lists_for_one_side_raise_no_question(old, new):
    assert means({"Old": lists(2, stage=old), "New": lists(stage=new)}) == [0.5, 1]


def seeded(tmp_path, tags, as_trec=False):
    """Seed 1 puts the relevant item first, and seed 2 second."""
    for seed, tag in enumerate(tags, 1):
        rows = lists(seed, model=tag)
        trec = "".join(f"{user} Q0 {item} {at} {1 / at} {tag}\n" for user, item, at, _ in rows.to_numpy())
        (tmp_path / f"new-{seed}.txt").write_text(trec if as_trec else rows.to_csv(index=False))
    systems = {"Old": lists(2), "New": str(tmp_path / "new-{seed}.txt")}
    results = recreport.evaluate(truth=TRUTH, systems=systems, metrics=["rr@2"]).results
    return results.query("section == 'estimates' and statistic == 'mean' and system == 'New'").value.iloc[0]


@pytest.mark.parametrize("as_trec", [False, True])
@pytest.mark.parametrize("tag", ["bpr_{}", "New-seed{}", "v1_s{}_d64"])
def test_each_seed_may_have_its_own_run_tag(tmp_path, tag, as_trec):
    assert seeded(tmp_path, [tag.format(1), tag.format(2)], as_trec) == pytest.approx(0.75)


@pytest.mark.parametrize("tags", [["bpr_1", "knn_2"], ["bpr_16", "bpr_32"]])
def test_tags_that_differ_in_more_than_the_seed_are_systems(tmp_path, tags):
    with pytest.raises(UserError, match="has no system 'New'"):
        seeded(tmp_path, tags)


def test_the_files_of_one_path_may_spell_their_headings_differently(tmp_path):
    lists(2).to_csv(tmp_path / "Old.csv", index=False)
    new = lists().set_axis(["userId", "item_id", "Rank"], axis=1)
    new.iloc[:, ::-1].to_csv(tmp_path / "New.csv", index=False)
    found = recreport.evaluate(truth=TRUTH, systems=str(tmp_path / "{system}.csv"), metrics=["rr@2"]).results
    found = found.query("section == 'estimates' and statistic == 'mean'")
    assert dict(zip(found.system, found.value, strict=True)) == {"Old": 0.5, "New": 1}


@pytest.mark.parametrize("names", [["user_idx", "item", "rank"], ["user", "item", "score"]])
def test_headings_that_may_mean_something_else_are_not_merged(tmp_path, names):
    lists(2).to_csv(tmp_path / "Old.csv", index=False)
    lists().set_axis(names, axis=1).to_csv(tmp_path / "New.csv", index=False)
    with pytest.raises(UserError, match="not parts of one table"):
        recreport.evaluate(truth=TRUTH, systems=str(tmp_path / "{system}.csv"))

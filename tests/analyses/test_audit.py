import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

from recreport.cli.scoring import score
from recreport.errors import UserError

USERS = range(100)
TRUTH = pd.DataFrame({"user": USERS, "item": [user % 7 for user in USERS]})


def lists(items=range(10), users=USERS):
    return pd.DataFrame([(user, item) for user in users for item in items], columns=["user", "item"])


@pytest.fixture
def audited(written):
    def run(system, **settings):
        settings = {"truth": TRUTH, "systems": {"A": lists(), "B": system}} | settings
        return written(only=["audit"], **settings)

    return run


def test_clean_data_leaves_page_one_alone(audited):
    report = audited(lists([1, 0, 2, 3, 4, 5, 6, 17, 18, 19]), items=pd.DataFrame({"item": range(20)}))
    assert report.text("audit", "notice") == ""
    assert "There are no users without a list" in report.text("audit")
    assert report.row("audit", "top-overlap", "B", versus="A").value == approx(0.7)
    assert report.row("data", "pairs", group="truth").value == 100
    assert report.row("data", "density", group="truth").value == approx(1 / 7)
    assert report.row("data", "catalogue-size").value == 20


@pytest.mark.parametrize(
    ("system", "settings", "warning"),
    [
        (lists(users=range(90)), {}, "Users without a list: 10 (10%) for B"),
        (lists([1, 1, *range(2, 10)]), {}, "Repeated items in lists: 100 (10%) for B"),
        (
            pd.concat([lists(users=range(80)), lists([1], range(80, 100))]),
            {},
            "shorter than usual: 20 (20%) for B",
        ),
        (
            lists([1, 0, *range(2, 10)]).assign(score=1),
            {"ties": "written"},
            "Tied positions: 1,000 (100%) for B",
        ),
        (
            lists([*range(1, 10), 50]),
            {"items": pd.DataFrame({"item": range(10)})},
            "catalogue: 100 (10%) for B",
        ),
        (lists([*range(1, 10), 50]), {"train": lists([50])}, "Training items in lists: 100 (10%) for B"),
        (lists(range(1, 11)), {"train": TRUTH[:3]}, "also in training: 3 (3.0%)"),
        (lists(), {}, "A and B have the same RBP"),
        (lists(range(29, -1, -1)), {}, "B’s lists look upside down: 100% of its hits"),
        (
            lists(range(3)),
            {"metrics": ["ndcg@10"]},
            "B are shorter than the cutoff of nDCG@10 (typically 3 items)",
        ),
        (lists(range(3)), {"metrics": ["ap"]}, "typically 3 items against 10"),
        (
            lists(range(1, 11)),
            {"users": pd.DataFrame({"user": range(80), "a": "x"}), "user-groups": ["a"]},
            "Users without attributes: 20 (20%)",
        ),
    ],
)
def test_what_could_change_a_conclusion_reaches_page_one(audited, system, settings, warning):
    assert warning in audited(system, **settings).text("summary")


def test_the_appendix_says_how_each_input_was_read_with_no_folder(audited, tmp_path):
    lists(range(1, 11)).assign(**{"<b>*note*": "x"}).to_csv(tmp_path / "b.csv", index=False)
    text = audited(tmp_path / "b.csv").text("audit")
    assert "B from b.csv: user = user, item = item; ordered as written; unused: <b>*note*" in text
    assert "every row is relevant" in text and tmp_path.name not in text


def test_a_rare_fault_stays_in_the_appendix(audited):
    system = lists(range(1, 11))
    system.loc[1, "item"] = 1
    report = audited(system)
    assert report.text("audit", "notice") == ""
    assert (report.row("audit", "repeats", "B").value, report.row("audit", "repeats", "B").n) == (1, 1000)


def test_the_other_arm_of_a_test_is_not_missing(written):
    arms = {"A": lists(users=range(50)), "B": lists(users=range(50, 100))}
    with pytest.raises(UserError, match="paired: false"):
        written(only=["audit"], truth=TRUTH, systems=arms)
    assert written(only=["audit"], truth=TRUTH, systems=arms, paired=False).text("audit", "notice") == ""


def test_scores_for_different_users_are_not_paired(written):
    scores = pd.DataFrame({"system": np.repeat(["A", "B"], 50), "user": range(100), "rr": 0.5})
    with pytest.raises(UserError, match="B has scores for 50 users and A for 50, with 0 in common"):
        written(only=["audit"], scores=scores)


def test_missing_scores_are_counted_on_the_primary_measure(written):
    values = np.linspace(0, 1, 100)
    scores = pd.concat(
        pd.DataFrame(
            {"system": name, "user": USERS, "ap": values, "MRR": np.where(values < gap, np.nan, values**2)}
        )
        for name, gap in [("A", 0), ("B", 0.1)]
    )
    report = written(only=["audit"], scores=scores, metrics=["rr"])
    assert "Users without a score: 10 (10%) for B" in report.text("summary")


def test_the_terminal_says_how_each_input_was_read_and_what_was_counted(tmp_path):
    (tmp_path / "truth.csv").write_text("user,item,rating\nu1,a,5\nu2,b,2\nu4,a,5\n")
    (tmp_path / "run.csv").write_text("user,item\nu1,a\nu1,x\nu1,a\nu2,a\nu3,a\n")
    options = ["--truth", tmp_path / "truth.csv", "--run", f"A={tmp_path}/run.csv", "--threshold", 4]
    assert CliRunner().invoke(score, list(map(str, options))).stderr.splitlines() == [
        "recreport: truth from truth.csv: user = user, item = item, grade = rating; "
        "relevant where the grade is at least 4, with the grade as gain",
        "recreport: A from run.csv: user = user, item = item; ordered as written",
        "recreport: truth: users with no relevant item: 1 of 3",
        "recreport: A: users without a list: 1 of 2; repeated items in lists: 1 of 3; "
        "users with a list but no truth: 1",
    ]

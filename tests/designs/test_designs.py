import pandas as pd
import pytest

from recreport.designs.pages.specification import Side
from recreport.errors import UserError
from recreport.results import Verdict

RBP = "rbp(0.8)"


@pytest.fixture(scope="module")
def opposed():
    """A ranks the mildly liked item first and B the loved one, so the threshold picks the winner."""
    users = range(30)
    truth = [(user, item, grade) for user in users for item, grade in ((1, 3), (2, 3), (3, 5))]

    def lists(*items):
        rows = [(user, item, rank) for user in users for rank, item in enumerate(items[: 2 + user % 2], 1)]
        return pd.DataFrame(rows, columns=["user", "item", "rank"])

    systems = {"A": lists(1, 2, 9), "B": lists(3, 8, 9)}
    return {"truth": pd.DataFrame(truth, columns=["user", "item", "rating"]), "systems": systems}


def test_a_threshold_that_reverses_the_winner_is_counted(written, opposed):
    report = written(["designs"], **opposed, metrics="rbp", designs={"threshold": [2, 4]})
    differences = {
        least: report.row(RBP, "mean-difference", "B", versus="A", scenario=f"threshold={least}").value
        for least in ("any", 2, 4)
    }
    assert differences == pytest.approx({"any": -0.16, 2: -0.16, 4: 0.2})
    holds = report.row(RBP, "mean-difference-holds", "B", versus="A", scenario="source=design")
    assert holds.value == pytest.approx(2 / 3)
    assert "lower than A's under 2 of 3 designs" in report.text("designs")
    assert "higher under 1" in report.text("designs")


def test_each_design_gives_what_it_would_as_a_study(trained):
    report = trained(
        ["estimates", "designs"], designs={"split": [{"holdout": 0.2}, {"last": 2}], "threshold": 4}
    )
    assert report.row("study", "designs").value == 3
    alone = trained(["estimates"], split={"last": 2}, threshold=4)
    for label, plain in ("split=random 20%, threshold=any", report), ("split=last 2, threshold=4", alone):
        assert report.row(RBP, "mean", "Pop", scenario=label)[7:] == plain.row(RBP, "mean", "Pop")[7:]


@pytest.mark.parametrize(
    ("designs", "message"),
    [
        ([{"last": 1}], "needs 'data'"),
        ([{"threshold": 9}], "In the design 'threshold=9'"),
        ({"threshold": list(range(201))}, "Too many designs"),
        ([{"treshold": 4}], "treshold"),
    ],
)
def test_an_impossible_design_is_named(written, opposed, designs, message):
    with pytest.raises(UserError, match=message):
        written(["designs"], **opposed, designs=designs)


def test_the_page_puts_the_usual_sign_first(written, opposed):
    page = written(["designs"], **opposed, metrics="rbp", designs={"threshold": [2, 4]}).pages["designs"]
    (tally,) = page.tallies
    assert (tally.usual, tally.other) == (Side(Verdict.LOWER, 2, 2), Side(Verdict.HIGHER, 1, 1))


def test_a_lone_system_gets_its_table_once(written, opposed):
    alone = opposed | {"systems": {"A": opposed["systems"]["A"]}}
    report = written(["designs"], **alone, designs={"threshold": [4]})
    assert [display.id for display in report.pages["designs"].displays()] == ["designs"]

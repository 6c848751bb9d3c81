import pandas as pd
import pytest

from recreport import evaluate


@pytest.mark.parametrize(("weeks", "is_said"), [((8, 9), True), ((9, 10), False)])
def test_page_one_says_when_the_latest_lists_have_no_truth(weeks, is_said):
    lists = pd.DataFrame(
        [(week, user, (user + week) % 3) for week in (8, 9, 10) for user in range(30)],
        columns=["period", "user", "item"],
    )
    truth = lists[lists.period.isin(weeks)].assign(item=1)
    page = " ".join(evaluate(truth=truth, systems={"Old": lists}, metrics=["rr"], resamples=200).summary)
    assert ("periods with lists but no truth" in page) == is_said

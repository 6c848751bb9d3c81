import re

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.evidence.directions import known_direction

JUDGING = re.compile(r"clearly (better|worse)|does better|best mean|favourable")


@pytest.mark.parametrize(
    ("names", "direction"),
    [
        ("NDCG@10 ndcg_cut_10 P_5 recip_rank Click-through conversion Revenue trust", True),
        ("RMSE error errors log_loss load_time", False),
        ("error_free loss_avoided churn_prevented unsubscribes ad_clicks -ndcg 1-auc p score", None),
    ],
)
def test_only_whole_names_are_known(names, direction):
    assert {name: known_direction(name) for name in names.split()} == dict.fromkeys(names.split(), direction)


@pytest.fixture
def log():
    """Unsubscribes triple, and more sessions are free of errors."""
    place = np.tile(np.arange(200), 2)
    new = np.repeat([False, True], 200)
    columns = {"unsubscribes": place < np.where(new, 60, 20), "error_free": place < np.where(new, 190, 140)}
    arm = np.where(new, "new", "control")
    return pd.DataFrame({"user": range(400), "arm": arm, **{k: v.astype(int) for k, v in columns.items()}})


def test_an_unknown_outcome_is_only_higher_or_lower(written, log):
    text = written(["online"], online=log).text("online")
    assert text.count("clearly higher") == 2
    assert not JUDGING.search(text)


@pytest.mark.parametrize("at_the_top", [True, False])
def test_a_gate_asks_and_the_answer_decides_it(written, log, at_the_top):
    gates = [{"no-worse-than": "control", "measure": "online:unsubscribes", "margin": 0.01}]
    only = ["online", "gates"]
    with pytest.raises(UserError, match=r"higher-is-better: \[unsubscribes\].*lower-is-better.*`online`"):
        written(only, online=log, gates=gates)
    said = {"lower-is-better": "unsubscribes", "higher-is-better": "error_free"}
    report = written(
        only, gates=gates, **({"online": log, **said} if at_the_top else {"online": {"log": log, **said}})
    )
    assert report.results.sections["gates"]["verdict"] == "fail"
    assert "clearly worse" in report.text("online")
    assert "clearly better on error_free" in report.text("online")


def test_a_gate_on_who_is_hurt_asks_but_a_limit_on_the_mean_does_not(written, log):
    scores = log.assign(user=log.user % 200).rename(columns={"arm": "system"})
    only = ["estimates", "differences", "gates"]
    with pytest.raises(UserError, match="does not say whether higher or lower"):
        written(only, scores=scores, gates=[{"statistic": "hurt", "at-most": 0.1}])
    report = written(only, scores=scores, gates=[{"at-most": 0.5}])
    assert report.results.sections["gates"]["verdict"] == "pass"


def test_an_unknown_question_has_no_good_side(written):
    rater = np.repeat(range(20), 2)
    ratings = pd.DataFrame({"rater": rater, "system": ["A", "B"] * 20, "confusion": [1, 4] * 20 + rater % 2})
    report = written(["user-study"], user_study=ratings)
    assert "clearly higher" in report.text("user-study")
    assert report.row("rating:confusion", "share-favourable", "B") is None
    said = written(["user-study"], user_study={"ratings": ratings, "lower-is-better": "confusion"})
    assert "clearly worse" in said.text("user-study")


def test_a_direction_must_name_a_measure_and_only_one_way(written, log):
    with pytest.raises(UserError, match="higher-is-better: there is no measure 'error_fre'"):
        written(["online", "gates"], online=log, higher_is_better="error_fre")
    with pytest.raises(UserError, match="in both"):
        written(online=log, higher_is_better="error_free", lower_is_better="Error_free")


def test_money_with_its_table_or_unit_has_a_direction():
    assert all(map(known_direction, ["Orders Total Revenue", "revenue_cents", "Orders Converted (Yes / No)"]))
    assert not any(map(known_direction, ["Refunds Total Revenue", "lost_revenue_cents"]))

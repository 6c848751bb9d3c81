import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ONLY = ["online", "gates", "online-baseline"]


def log_of(first, second, sizes=(300, 300)):
    converted = np.random.default_rng(0).random(sum(sizes)) < np.repeat([0.2, 0.5], sizes)
    arm = np.repeat([first, second], sizes)
    return pd.DataFrame({"user": range(len(arm)), "arm": arm, "conversion": converted})


@pytest.mark.parametrize("gate", [{"better-than": "baseline"}, {"at-least": 0.3}])
def test_a_gate_asks_which_of_two_unknown_arms_is_the_control(written, gate):
    with pytest.raises(UserError, match="baseline: zebra"):
        written(ONLY, online=log_of("zebra", "lion"), gates=[gate])
    report = written(ONLY, online=log_of("zebra", "lion"), gates=[gate], baseline="zebra")
    assert report.pages["gates"].facts.verdict == "pass"


@pytest.mark.parametrize(("arms", "rival"), [(("A", "B"), "baseline"), (("lion", "zebra"), "lion")])
def test_a_gate_that_is_clear_about_the_control_does_not_ask(written, arms, rival):
    report = written(ONLY, online=log_of(*arms), gates=[{"better-than": rival}])
    assert report.pages["gates"].facts.verdict == "pass"


def test_an_allocation_may_be_in_percent(written):
    log = log_of("control", "new", (950, 50))
    report = written(["online"], online={"log": log, "allocation": {"control": "95%", "new": "5%"}})
    assert report.row("online", "planned-share", "new").value == pytest.approx(0.05)
    with pytest.raises(UserError, match="as a percentage, or none"):
        written(["online"], online={"log": log, "allocation": {"control": "95%", "new": 0.05}})


def test_page_one_counts_the_users_in_both_arms(written):
    log = log_of("control", "new")
    assert "overlap" not in written(["online"], online=log).text("summary")
    summary = written(["online"], online=log.assign(user=log.user % 560)).text("summary")
    assert "Of 560 users, 40 appeared in more than one arm" in summary

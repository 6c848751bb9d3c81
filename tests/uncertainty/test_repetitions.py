from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recreport.analyses import analyse
from recreport.data import Scenario
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache


def scores(gains):
    """A scores 0.2 for side x and 0.4 for side y; B adds each repetition's gains for the two sides."""
    rows = [
        (system, repetition, user, 0.2 + 0.2 * (user % 2) + (system == "B") * gain[user % 2])
        for repetition, gain in enumerate(gains, 1)
        for system in "AB"
        for user in range(24)
    ]
    return {
        "scores": pd.DataFrame(rows, columns=["system", "repetition", "user", "utility"]),
        "users": pd.DataFrame({"user": range(24), "side": ["x", "y"] * 12}),
        "user_groups": ["side"],
    }


def test_leads_are_counted_overall_by_group_and_in_the_gap(report):
    found = report(**scores([(0.1, 0), (0.1, -0.15), (0.5, 0), (-0.1, 0), (0, 0)]))
    assert found.row("mean-difference-leads")[7:] == pytest.approx((2, np.nan, np.nan, 5), nan_ok=True)
    assert found.row("mean-difference-leads", group="side=x").value == 3
    assert found.row("gap-change-leads", group="side=x").value == 3
    # The third repetition overshoots, and leaves a wider gap the other way.
    assert found.row("gap-narrower", group="side=x").value == 2
    assert found.under("repetitions", "mean-difference-holds").value == 0.4
    text = found.text("repetitions")
    assert "B scores better than A in 2 of 5 repetitions, and in 3 for users whose side is x, but" in text


def test_lower_is_better_turns_the_counts(report):
    found = report(**scores([(0.1, 0.1), (0.1, 0.1), (-0.1, -0.1)]), lower_is_better=["utility"])
    assert found.row("mean-difference-leads").value == 1
    assert found.row("mean-difference-leads", group="side=y").value == 1
    always = report(**scores([(0.1, 0.11), (0.11, 0.1), (0.1, 0.12)]), lower_is_better=["utility"])
    assert "overall deficit" in always.text("robustness")


def test_identical_runs_made_elsewhere_give_back_the_plain_result(report, world):
    again = {
        n: pd.concat([f.assign(repetition=1), f.assign(repetition=2)]) for n, f in world["systems"].items()
    }
    # Runs that differ in nothing are no repetitions, so a weak system has fewer lists in the second.
    first = next(iter(world["systems"].values())).groupby("user").head(1)
    again["Weak"] = pd.concat([first.assign(repetition=1), first[::2].assign(repetition=2)])
    found, plain = report(**world | {"systems": again}), report(**world)
    for statistic in "mean-difference", "gini-difference":
        spread = found.under("repetitions", f"{statistic}-spread")
        assert [spread.low, spread.high] == pytest.approx([plain.row(f"{statistic}-found").value] * 2)
    assert "spreads exposure more evenly in 2" in found.text("repetitions")


def test_variance_is_split_between_splits_and_seeds():
    evidence = gather(
        make_study(scores([(g, g) for g in (0.01, 0.03, 0.05, 0.07, 0.09, 0.11)])), Cache.locate()
    )
    runs = [Scenario(repetition=split, seed=seed) for split in "123" for seed in "12"]
    seeded = replace(evidence, observations=replace(evidence.observations, scenarios=runs))
    rows = analyse(seeded, only=["repetitions"]).rows
    assert rows.select("mean-difference-split-share")[0].value == pytest.approx(15 / 17)
    assert rows.select("mean-difference-seed-sd")[0].value == pytest.approx(0.01 * 2**0.5)


@pytest.mark.parametrize(("last", "shown"), [(24, 2), (14, 1), (5, 0)])
def test_a_repetition_publishes_nothing_about_a_few_people(written, last, shown):
    settings = scores([(0.1, 0), (0.2, 0.1)])
    settings["scores"] = settings["scores"].query(f"repetition == 1 or user < {last}")
    rows = written(["subgroups", "repetitions"], **settings).results.rows
    assert len(rows.select("mean-difference", group=["", "side=x"], scenario="repetition=2")) == shown

import numpy as np
import pandas as pd
import pytest


def ratings(merit, within=True):
    rng = np.random.default_rng(0)
    rows = np.arange(960)
    is_y = rows % 2 == 1
    trust = np.clip(np.rint(3 + merit * is_y + rng.normal(0, 1, len(rows))), 1, 5)
    rater = rows // 24 if within else rows
    return pd.DataFrame(
        {"rater": rater, "item": rows // 2 % 12, "system": np.where(is_y, "Y", "X"), "trust": trust}
    )


def judged(written, table):
    report = written(["user-study", "threats"], user_study=table)
    return report.pages["user-study"].effects.comparisons[0].claim.verdict, report.text("summary")


@pytest.mark.parametrize(("within", "blank"), [(True, True), (True, False), (False, True)])
def test_skipping_a_systems_bad_explanations_does_not_make_it_better(written, within, blank):
    table = ratings(0, within)
    kept = (table.system == "X") | (table.trust > 2)
    verdict, summary = judged(written, table.assign(trust=table.trust.where(kept)) if blank else table[kept])
    assert verdict == "cannot tell"
    assert "Trust is known for 100.0% of X but" in summary


def test_a_large_difference_survives_the_bounds(written):
    table = ratings(1.5)
    assert judged(written, table[(table.system == "X") | (table.index % 14 != 1)])[0] == "better"


def test_groups_of_unequal_size_are_no_threat(written):
    table = ratings(0.4, within=False)
    assert judged(written, table[(table.system == "X") | (table.index < 400)])[0] == "better"


def test_a_few_items_do_not_hide_the_gaps(written):
    table = ratings(0).assign(rater=np.arange(960) // 8, item=np.arange(960) // 2 % 4)
    kept = (table.system == "X") | (table.trust > 2) | (table["item"] == 0)
    assert judged(written, table[kept])[0] == "cannot tell"


def test_the_bounds_allow_for_chance_in_the_share_that_is_missing(written):
    # X has 45% low answers and Y 35%, which chance explains, and Y's were skipped.
    rng = np.random.default_rng(0)
    x = rng.permutation([2] * 54 + [4] * 66)
    y = rng.permutation([np.nan] * 42 + [4] * 78)
    table = pd.DataFrame(
        {"rater": np.tile(np.arange(120), 2), "system": np.repeat(["X", "Y"], 120), "trust": np.r_[x, y]}
    )
    assert judged(written, table)[0] == "cannot tell"

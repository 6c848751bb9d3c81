"""Lists that lost items or rows on their way out of a warehouse."""

import numpy as np
import pandas as pd
import pytest

from recreport import UserError

USER, RANK = np.divmod(np.arange(1000), 10)
WHOLE = pd.DataFrame({"user": USER, "item": (1 + (USER + RANK) % 100).astype(str), "rank": RANK + 1})
TRUTH = WHOLE[RANK == USER % 7][["user", "item"]]


@pytest.fixture
def run(written):
    def study(old, **settings):
        systems = {"Old": old, "New": WHOLE}
        return written(["estimates", "threats"], truth=TRUTH, systems=systems, **settings)

    return study


def test_a_blank_item_is_padding_only_at_the_end_of_a_list(run):
    for rank, blank in (2, "NULL"), (0, "[PAD]"), (3, "-1"):
        with pytest.raises(UserError, match="NULL above real items"):
            run(WHOLE.assign(item=WHOLE.item.mask(rank == RANK, blank)))
    report = run(WHOLE.assign(item=WHOLE.item.mask(RANK > 7, "NULL")), metrics=["hit@10"])
    assert report.row("hit@10", "mean", "Old").value == 1


@pytest.mark.parametrize("prefix", ["00", "SKU_"])
def test_items_that_only_some_rows_write_with_a_prefix_are_refused(run, prefix):
    with pytest.raises(UserError, match=r"spells \d+ items differently"):
        run(WHOLE.assign(item=WHOLE.item.mask(USER < 30, prefix + WHOLE.item)))


def test_lost_rows_withhold_a_verdict_but_ranks_in_tens_do_not(run):
    thinned = WHOLE[np.random.default_rng(0).random(len(WHOLE)) > 0.3]
    threats = run(thinned, metrics=["hit@10"]).results.threats
    assert ("cut-lists", []) in [(one.name, one.rechecked) for one in threats]
    for sound, metric in (thinned, "hit@2"), (thinned.assign(rank=10 * thinned["rank"]), "hit@10"):
        assert "cut-lists" not in [one.name for one in run(sound, metrics=[metric]).results.threats]

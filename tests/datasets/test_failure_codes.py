"""A paper's table and text never print a mean that counts failures as scores."""

import numpy as np
import pandas as pd

from recreport.render.numbers import UNDEFINED
from recreport.render.quotes import for_shortcode


def test_a_mean_that_codes_have_moved_is_withheld_with_the_gain_over_it(written):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(
        [(name, system, user) for name in ("A", "B") for system in ("Old", "Ours") for user in range(200)],
        columns=["dataset", "system", "user"],
    ).assign(quality=rng.random(800))
    scores.loc[:39, "quality"] = -1
    found = written(scores=scores, proposed="Ours", higher_is_better=["quality"], resamples=200)
    spoilt, sound = found.displays["main"].lines
    assert [cell.text == UNDEFINED for cell in spoilt[2:]] == [True, False, True]
    assert not any(cell.strong for cell in spoilt)
    assert UNDEFINED not in [cell.text for cell in sound]
    quotes = for_shortcode(found.results)
    assert quotes["quality\tmean\tOld\t\t\tdataset=A"]["value"] == UNDEFINED
    assert quotes["quality\tmean\tOld\t\t\tdataset=B"]["value"] != UNDEFINED
    blank = [row for row in found.results.published_rows() if row.statistic == "mean" and not row.has_value]
    assert [(row.system, row.scenario, row.has_interval) for row in blank] == [("Old", "dataset=A", False)]

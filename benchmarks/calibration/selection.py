"""Self-selected ratings: two lists that are liked equally, one of which holds items that are seldom rated."""

from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.calibration.runner import FALSE_CLEAR, Cell, Outcome, Rate, Table
from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache

UNWEIGHTED = Rate("The same without weights")
LENGTH = 5


def equally_liked(rng: np.random.Generator, users: int, niche_chance: float) -> Outcome:
    user, item = np.divmod(np.arange(users * 2 * LENGTH), 2 * LENGTH)
    is_popular = item < LENGTH
    chance = np.minimum(1, np.where(is_popular, 0.5, niche_chance) * rng.lognormal(0, 0.7, len(item)))
    is_rated = rng.random(len(item)) < 0.4 * chance
    lists = pa.table({"user": user, "item": item, "rank": item % LENGTH + 1})
    settings = {
        "truth": pa.table({"user": user, "item": item, "propensity": chance}).filter(is_rated),
        "systems": {"Popular": lists.filter(is_popular), "Niche": lists.filter(~is_popular)},
        "metrics": [f"precision@{LENGTH}"],
    }
    rows = analyse(gather(make_study(settings), Cache.locate()), ["estimates", "robustness"]).rows.all()
    p = {row.scenario: row.value for row in rows if row.statistic == "t-test-p" and not row.group}
    return {FALSE_CLEAR: p["ratings=weighted"] < 0.05, UNWEIGHTED: p[""] < 0.05}


def tables() -> list[Table]:
    cells = [
        Cell(
            f"{users} users; niche items rated at {chance:.0%}",
            partial(equally_liked, users=users, niche_chance=chance),
        )
        for users, chance in ((300, 0.1), (300, 0.01))
    ]
    return [Table("Weighted differences", cells)]

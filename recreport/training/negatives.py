"""Sample the negatives among which each test user's items are ranked."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.support import limits
from recreport.support.arrays import group_rows

_MOST_CANDIDATES = 200_000_000


def draw_candidates(rows: pa.Table, test: pa.Table, negatives: int, rng: np.random.Generator) -> pa.Table:
    """Return each test user's test items, and `negatives` items with which they have no row at all.

    `rows` holds every interaction, those of `test` too. Negatives are drawn uniformly without replacement.
    A user's candidates are shuffled, so that a ranker's ties cannot favour the test items.
    """
    users, items = test["user"].unique(), rows["item"].unique().sort()
    limits.refuse_over(len(users) * negatives, _MOST_CANDIDATES, "sampled negatives")

    def by_user(table: pa.Table) -> list[np.ndarray]:
        table = table.filter(pc.is_in(table["user"], users))
        user, item = pc.index_in(table["user"], users), pc.index_in(table["item"], items).to_numpy()
        return [np.unique(item[own]) for own in group_rows(user.to_numpy(), len(users))]

    candidates = []
    for met, held_out in zip(by_user(rows), by_user(test), strict=True):
        if (unmet := len(items) - len(met)) < negatives:
            raise UserError(
                f"split.negatives is {negatives:,}, but some user has met all but {unmet:,} of the items."
            )
        # The nth item that the user has not met lies past every met one with at most n unmet ones below it.
        nth = rng.choice(unmet, negatives, replace=False)
        drawn = nth + np.searchsorted(met - np.arange(len(met)), nth, side="right")
        candidates.append(rng.permutation(np.concatenate([held_out, drawn])))
    owner = np.repeat(np.arange(len(users)), list(map(len, candidates)))
    return pa.table({"user": users.take(owner), "item": items.take(np.concatenate(candidates))})

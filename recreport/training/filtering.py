"""Filter interactions by rating and to their k-core, before they are split."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.study.protocol import Filters
from recreport.support.arrays import Codes


def apply_filters(rows: pa.Table, filters: Filters) -> tuple[pa.Table, dict[str, int]]:
    """Return those of the distinct `rows` that pass, and how many each filter left out."""
    given = len(rows)
    if filters.min_rating is not None:
        if "grade" not in rows.column_names:
            raise UserError("prepare.min-rating needs a column of ratings, and the data has none.")
        highest = pc.max(rows["grade"]).as_py()
        if highest < filters.min_rating:
            raise UserError(
                f"prepare.min-rating is {filters.min_rating:g}, and the highest rating is {highest:g}."
            )
        rows = rows.filter(pc.greater_equal(rows["grade"], filters.min_rating))
    user, item = (rows[name].combine_chunks().dictionary_encode().indices for name in ("user", "item"))
    least_of_user, least_of_item = filters.least_rows
    core = k_core(user.to_numpy(), item.to_numpy(), least_of_user, least_of_item)
    if not len(core):
        raise UserError(
            f"No rows are left once every user must have {least_of_user:,} and every item "
            f"{least_of_item:,}. Lower prepare.core."
        )
    dropped = {"low_ratings_dropped": given - len(rows), "outside_core_dropped": len(rows) - len(core)}
    return rows.take(core), dropped


def k_core(user: Codes, item: Codes, least_of_user: int, least_of_item: int) -> Codes:
    """Return the row numbers of the largest subset in which every user and item has enough rows."""
    kept = np.arange(len(user))
    # Dropping an item can leave a user short, and the reverse, so one pass is not enough.
    while True:
        enough = (np.bincount(user)[user] >= least_of_user) & (np.bincount(item)[item] >= least_of_item)
        if enough.all():
            return kept
        kept, user, item = kept[enough], user[enough], item[enough]

"""One recheck from several, for a fault that can only be bounded."""

from collections import defaultdict

import numpy as np

from recreport.results import Row


def hulls(rows: list[Row], *, are_exhaustive: bool = False) -> list[Row]:
    """For each estimate, a row whose interval holds the intervals of all its versions.

    A difference that is unclear in some version gets none, since its size is then anyone's guess, unless
    the versions `are_exhaustive`.
    """
    alike = defaultdict(list)
    for row in rows:
        alike[row[1:7]].append(row)
    widest = []
    for versions in alike.values():
        low, high = (
            float(np.min([row.low for row in versions])),
            float(np.max([row.high for row in versions])),
        )
        if versions[0].versus and low <= 0 <= high and not are_exhaustive:
            low = high = np.nan
        widest.append(versions[0]._replace(low=low, high=high))
    return widest

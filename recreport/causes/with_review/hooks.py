"""The members of each slice that the search confirmed, for the page of examples."""

import numpy as np
from numpy.typing import NDArray

from recreport.evidence.gathering import Evidence
from recreport.results import SOME, Results


def found_slices(evidence: Evidence, results: Results) -> dict[str, NDArray[np.bool_]]:
    from recreport.review.analyses.slices import searched_attributes

    # A slice that a candidate hurts comes before one that is under-served.
    confirmed = sorted(results.rows.select("slice-gap", group=SOME), key=lambda row: not row.versus)
    attributes = searched_attributes(evidence, evidence.observed) if confirmed else []
    conditions = {label: (one, at) for one in attributes for at, label in enumerate(one.labels)}
    members = {}
    for name in dict.fromkeys(row.group for row in confirmed):
        # A slice has one condition or two, and a level's own name may hold " & ".
        pairs = ([first, name.removeprefix(f"{first} & ")] for first in conditions if name.startswith(first))
        labels = next(pair for pair in ([name], *pairs) if all(label in conditions for label in pair))
        members[name] = np.all([one.codes == at for one, at in map(conditions.__getitem__, labels)], axis=0)
    return members

"""Whether whole cities, stores or households were assigned to the arms, rather than users one by one.

Users of one such cluster are alike, so they count for less than their number. The sign is in the data and
not in a column's name: everyone who shares a value is in the same arm.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.data import Codes
from recreport.evidence.observations import Observations
from recreport.inputs.ids import encode
from recreport.inputs.roles import ITEM
from recreport.inputs.vocabulary import names_price
from recreport.results import Results, Row, Threat
from recreport.stats.allocation import keeps_clusters_whole
from recreport.support.arrays import distinct_values

THREAT = "assigned-in-clusters"


def check_clusters(
    out: Findings, observations: Observations, arm: Codes, columns: Mapping[str, pa.Array], at: Codes
) -> None:
    """Record a threat for the coarsest column whose values were assigned whole.

    `arm` gives each row's arm, and `at` its place in the `columns`.
    """
    users = observations.design.users
    one_each = slice(None) if users is None else np.unique(users, return_index=True)[1]
    nested = {}
    for name, column in columns.items():
        if may_be_clusters(name, column):
            cluster = clusters_of(column.take(at[one_each]))
            if keeps_clusters_whole(cluster, arm[one_each]):
                nested[name] = cluster if users is None else cluster[users]
    if not nested:
        return
    name = min(nested, key=lambda name: len(distinct_values(nested[name])))
    finding = (
        f"everyone with the same '{name}' is in the same arm, "
        "so those seem to have been assigned whole, and they are fewer than the users"
    )
    remedy = f"Assign more values of '{name}' to each arm, or assign users one by one."
    measures = [measure.name for measure in observations.measures]
    threat = Threat(THREAT, finding, remedy, measures, observations.systems, only_between=True)
    out.threaten(replace(threat, rechecked=differences_by(out, observations, nested[name])))


def differences_by(out: Findings, observations: Observations, cluster: Codes) -> list[Row]:
    """Return the mean differences with these clusters as the units."""
    return differences_in(out, replace(observations, design=replace(observations.design, user=cluster)))


def differences_in(out: Findings, observations: Observations) -> list[Row]:
    """Return the mean differences of these observations, apart from the results that are published."""
    again = Findings("threats", out.study, Results())
    for measure in observations.measures:
        common.add_mean_differences(again, observations, measure)
    return again.results.rows.all()


def may_be_clusters(name: str, column: pa.Array | pa.ChunkedArray) -> bool:
    """The items and prices that a user gets are effects of their arm."""
    return not (ITEM.has_name(name) or names_price(name) or pa.types.is_nested(column.type))


def clusters_of(column: pa.Array | pa.ChunkedArray) -> Codes:
    """A code for each value. Each blank is a cluster of its own."""
    values = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    codes = np.asarray(encode(values).indices).astype(np.int64)
    is_blank = np.asarray(values.is_null(nan_is_null=True))
    codes[is_blank] = codes.max(initial=0) + 1 + np.arange(np.count_nonzero(is_blank))
    return codes

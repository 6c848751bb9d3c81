"""Whether an outcome is missing more often in one arm than in another.

If so, those who were measured are no longer alike in the two arms. The comparison is made again at the
bounds of Lee (2009): the arm that kept more users loses the surplus from its top, and then from its bottom.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses import common
from recreport.analyses.deciding_user import Omission
from recreport.analyses.findings import Findings
from recreport.analyses.hulls import hulls
from recreport.evidence.observations import Observations
from recreport.pages.sample_ratio import ALARM
from recreport.results import Measure, Results, Threat
from recreport.support.arrays import Floats


def check_response(
    out: Findings, own: Observations, measure: Measure, response: Mapping[str, Floats], without: Omission
) -> None:
    """Record a threat to each pair of arms whose response rates differ by more than a random split allows.

    Args:
        out: Where the threats go.
        own: The users' own values.
        measure: The outcome.
        response: For each arm, 1 on the rows that were measured, 0 on its other rows, and NaN elsewhere.
        without: Gives the observations that are compared, less some rows.
    """
    remedy = 'Measure everyone, or set "blank-outcomes" to zero if a blank means that nothing happened.'
    for pair in own.pairs:
        if set(pair) <= response.keys():
            threaten_if_uneven(
                out, own, measure, pair, response, own.design, lambda _, rows: without(rows), remedy
            )


def threaten_if_uneven(
    out: Findings,
    own: Observations,
    measure: Measure,
    pair: tuple[str, str],
    response: Mapping[str, Floats],
    design: stats.Design,
    without: Callable[[str, NDArray[np.bool_]], Observations],
    remedy: str,
) -> None:
    """Check one pair. `design` is that of `response`, and `without` leaves out some rows of one arm."""
    x, y = (response[arm] for arm in pair)
    if not ((x == 0).any() or (y == 0).any()):
        return
    contrast = stats.mean_contrast(x, y, design, (0, 1), paired=own.paired)
    gap = contrast.interval(ALARM / len(own.pairs))
    if not (gap.low > 0 or gap.high < 0):
        return
    rates = {arm: float(np.nanmean(response[arm])) for arm in pair}
    fewer, more = sorted(pair, key=rates.__getitem__)
    # The surplus is itself an estimate, whose error the intervals of the trimmed means leave out.
    likely = contrast.interval(1 - design.confidence)
    surplus = 1 - rates[fewer] / rates[more]
    most = min(max(-likely.low, likely.high) / rates[more], (1 + surplus) / 2)
    rows = []
    for is_trimmed in _tails(own.of(measure)[more], max(surplus, most)):
        again = Findings("threats", out.study, Results())
        common.add_mean_differences(again, without(more, is_trimmed), measure)
        rows += again.results.rows.all()
    finding = (
        f"{measure.label} is known for {rates[more]:.1%} of {more} but {rates[fewer]:.1%} of {fewer}, "
        "so those who were measured may not be comparable"
    )
    threat = Threat("uneven-response", finding, remedy, [measure.name], list(pair), only_between=True)
    out.threaten(replace(threat, rechecked=hulls(rows)))


def _tails(values: Floats, share: float) -> list[NDArray[np.bool_]]:
    """Flags for the lowest and for the highest `share` of the values that are not NaN."""
    count = int(np.ceil(share * np.count_nonzero(~np.isnan(values))))
    return [np.isin(np.arange(len(values)), np.argsort(sign * values)[:count]) for sign in (1, -1)]

"""Where examination is unknown, make each comparison over a range of position bias."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.hulls import hulls
from recreport.analyses.registry import declare_statistics
from recreport.analyses.threats.rechecking import recheck
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.logs.pages.log import LEAST_BIAS, MOST_BIAS, BiasRange
from recreport.logs.scores import PREFIX, WeighedLog
from recreport.logs.weighting import Correction
from recreport.results import Row, Threat
from recreport.stats.sweep import Sweep

BIASES = np.r_[LEAST_BIAS, np.linspace(0, MOST_BIAS, 9)[1:]]
"""Position k is looked at 1/k^bias as often as the top one."""

declare_statistics("difference-by-bias", "bias-crossover")


def add_position_bias(out: Findings, evidence: Evidence, weighed: WeighedLog) -> list[BiasRange]:
    """Add each difference against position bias, and the threat that lets only a steady verdict stand."""
    observations = evidence.observed
    primary, design = observations.primary, observations.design
    rows: list[Row] = []
    curves = defaultdict(list)
    for bias in BIASES:
        is_end = bias in (LEAST_BIAS, MOST_BIAS)
        values = _values_under(bias, weighed, list(weighed.log.outcomes)[: None if is_end else 1])
        if is_end:
            rows += recheck(evidence, observations, values)
        for system, versus in observations.pairs:
            x, y = values[system, primary.name], values[versus, primary.name]
            difference = stats.mean_contrast(x, y, design, primary.bounds, paired=True).interval(design.alpha)
            curves[system, versus].append((difference.value, difference.low, difference.high))
            rows.append(
                Row("", primary.name, "mean-difference", system, versus, "", "", *curves[system, versus][-1])
            )

    ranges = []
    for (system, versus), points in curves.items():
        if any(weighed.overlap.caveat(name, primary.name) for name in (system, versus)):
            continue
        (value, low, high), pair = np.array(points).T, {"system": system, "versus": versus}
        out.curve(primary.name, "difference-by-bias", BIASES, value, low, high, **pair)
        # A sweep's parameter runs from 0 to 1.
        for crossing in Sweep(BIASES / MOST_BIAS, value, (high - low) / 2, len(observations)).crossings()[:1]:
            flip, least, most = (MOST_BIAS * end for end in (crossing.value, crossing.low, crossing.high))
            out.add(primary.name, "bias-crossover", stats.Estimate(flip, least, most, crossing.n), **pair)
        ranges.append(BiasRange(system, versus, starts_higher=bool(value[0] > 0)))

    threat = Threat(
        "position-bias",
        "nothing says how much less often lower positions are looked at, and the answer depends on that",
        'Give "examination" under "log", or shuffle some requests and mark them in a column "randomised".',
        [measure.name for measure in observations.measures],
        list(weighed.overlap.sums),
    )
    out.threaten(replace(threat, rechecked=hulls(rows)))
    return ranges


def _values_under(bias: float, weighed: WeighedLog, outcomes: list[str]) -> dict[tuple[str, str], Floats]:
    values: dict[tuple[str, str], Floats] = {}
    correction = Correction.assuming(bias, weighed.log)
    for system, own in weighed.policies.items():
        policy = own.under(correction)
        weights = policy.weights()
        values |= {
            (system, PREFIX + name): policy.ips(weighed.log.outcomes[name], weights) for name in outcomes
        }
    return values

"""How the arms of an A/B test differ, beyond their means."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses import common
from recreport.analyses.deciding_user import deciding_users
from recreport.analyses.extremes import least_people
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.pages.arms import ArmsFacts
from recreport.results import Measure, Row
from recreport.stats import unpaired
from recreport.support.seeds import generator

_LEVELS = np.arange(2, 99, 2) / 100
_LEAST_BEYOND = 5
"""A curve stops where fewer rows than this lie beyond the quantile, in the smaller arm."""

declare_statistics(
    "wasserstein",
    "jensen-shannon",
    "sd-difference",
    "iqr-difference",
    "share-zero-difference",
    "quantile-difference",
)


@section("arms", Part.DIFFERENCES)
def arms(evidence: Evidence, out: Findings) -> ArmsFacts | None:
    if (observations := evidence.observations) is None or observations.paired:
        return None
    if not observations.pairs:
        out.skip("Differences between arms", "a second system")
        return None
    out.adjust(tests := add_arm_differences(out, observations, observations.primary))
    out.nominate(test for test in tests if test.system == out.results.study.lead)
    out.adjust(
        [
            test
            for measure in observations.measures[1:]
            for test in add_arm_differences(out, observations, measure)
        ]
    )
    for grouping in observations.groupings:
        for label, rows in grouping.rows().items():
            add_arm_differences(out, observations.take(rows), observations.primary, group=label)

    def without(rows: NDArray[np.bool_]) -> Observations:
        return observations.take(np.flatnonzero(~rows))

    unbounded = [measure for measure in observations.measures if measure.bounds[1] == np.inf]
    return ArmsFacts(list(deciding_users(observations, unbounded, without)))


def add_arm_differences(
    out: Findings, observations: Observations, measure: Measure, **keys: str
) -> list[Row]:
    """Quantiles, superiority, spread, zeros and distances. Returns the tests of equal distributions."""
    tests, least = [], least_people(out, observations)
    is_yes_or_no = observations.is_yes_or_no(measure)
    for pair, x, y in common.unpaired_arms(observations, measure):
        at, bounds = pair | keys, measure.bounds
        rng = generator(out.study.seed, "distances", measure.name, *at.values())
        superiority = unpaired.superiority(x, y)
        if measure.higher_is_better is False:
            superiority = replace(
                superiority, value=1 - superiority.value, low=1 - superiority.high, high=1 - superiority.low
            )
        distance = unpaired.jensen_shannon(x, y, rng)
        estimates = {
            "superiority": superiority,
            "wasserstein": unpaired.wasserstein(x, y, rng, bounds),
            "sd-difference": unpaired.difference(stats.sd, x, y, bounds),
            "iqr-difference": unpaired.difference(partial(stats.iqr, least=least), x, y, bounds),
        }
        if bounds[0] == 0:
            estimates["share-zero-difference"] = unpaired.difference(_share_zero, x, y, stats.UNIT)
        levels = {"difference-of-medians": 0.5} | {
            f"p{p:g}-difference": p / 100 for p in out.study.percentiles
        }
        differences = unpaired.quantile_differences(x, y, list(levels.values()), bounds, least)
        for statistic, estimate in (estimates | dict(zip(levels, differences, strict=True))).items():
            out.add(measure.name, statistic, estimate, None, **at)
        if "group" in keys:
            out.add(measure.name, "jensen-shannon", distance, None, **at)
        else:
            tests.append(out.add_tested(measure.name, "jensen-shannon", distance, good="neither", **at))
            if not is_yes_or_no:
                _add_quantile_curve(out, measure, x, y, least, at)
    return tests


def _share_zero(values: Floats, design: stats.Design, bounds: stats.Bounds) -> stats.Estimate:
    return stats.share(values == 0, design)


def _add_quantile_curve(
    out: Findings, measure: Measure, x: unpaired.Arm, y: unpaired.Arm, least: int, keys: dict[str, str]
) -> None:
    levels = _LEVELS[np.minimum(_LEVELS, 1 - _LEVELS) * min(len(x), len(y)) >= max(_LEAST_BEYOND, least)]
    if len(levels) > 1:
        shifts = unpaired.quantile_differences(x, y, levels.tolist(), measure.bounds, least)
        values, lows, highs = zip(*((one.value, one.low, one.high) for one in shifts), strict=True)
        out.curve(measure.name, "quantile-difference", levels, values, lows, highs, **keys)

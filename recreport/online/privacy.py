"""Which groups and distributions of an online experiment may be published."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from recreport.evidence.disclosure import USER_MEANS, Breakdown
from recreport.evidence.dominance import rounding_factors
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.evidence.privacy import protect
from recreport.groups import Grouping, regrouped
from recreport.online.evidence import OnlineExperiment
from recreport.online.logs import Log
from recreport.stats.design import crossed
from recreport.support.arrays import quotient


def protect_experiment(
    experiment: OnlineExperiment,
    observe_by: Callable[[Grouping], OnlineExperiment],
    groupings: list[Grouping],
    least: int,
) -> tuple[Observations, list[Grouping]]:
    """Returns observations whose `disclosure` holds the decisions, and the groupings as pooled.

    `groupings` have a code for each row of the log, and `observe_by` divides the experiment's units by one.
    """
    finest = experiment
    if groupings:
        # A user's rows may fall into several groups, so the check needs a unit for each combination.
        finest = observe_by(Grouping("", [""], reduce(crossed, (one.codes for one in groupings))))
    before = [replace(grouping, codes=grouping.codes[finest.log_row]) for grouping in groupings]
    protected = protect(replace(finest.own, groupings=before), least)

    # The mean of users' own ratios weighs them differently from the pooled ratio.
    withheld = list(protected.disclosure.withheld)
    for measure in protected.measures:
        denominators = experiment.denominators[measure.name]
        if len(np.unique(denominators[denominators > 0])) > 1:
            weights = quotient(np.ones(len(denominators)), denominators, 0.0)[experiment.unit[finest.log_row]]
            if would_leak(protected, measure, [Breakdown(weights=weights)]):
                withheld.append((measure.name, USER_MEANS))
    protected = replace(protected, disclosure=replace(protected.disclosure, withheld=withheld))
    return protected, list(map(regrouped, groupings, before, protected.groupings))


def round_dominant_users(
    log: Log, experiment: OnlineExperiment, groupings: list[Grouping], least: int
) -> tuple[Log, list[str]]:
    """Return the log with each dominant user's outcomes rounded up, and the measures that this changed."""
    parts = [grouping.codes[experiment.log_row] for grouping in groupings]
    outcomes, rounded = dict(log.outcomes), []
    for name, measure in zip(log.outcomes, experiment.own.measures, strict=True):
        # The study's own cap already hides how far anyone stands out.
        factors = None if name in log.caps else rounding_factors(experiment.own, measure, parts, least)
        if factors is not None:
            outcomes[name] = outcomes[name] * factors[experiment.unit]
            rounded.append(measure.name)
    return replace(log, outcomes=outcomes), rounded

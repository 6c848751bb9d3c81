"""Which groups and distributions of an online experiment may be published."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from recreport.evidence.disclosure import USER_MEANS, Breakdown
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.evidence.privacy import protect
from recreport.groups import Grouping, regrouped
from recreport.online.evidence import OnlineExperiment
from recreport.stats.design import crossed
from recreport.support.arrays import distinct_values, quotient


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
        if len(distinct_values(denominators[denominators > 0])) > 1:
            weights = quotient(np.ones(len(denominators)), denominators, 0.0)[experiment.unit[finest.log_row]]
            if would_leak(protected, measure, [Breakdown(weights=weights)]):
                withheld.append((measure.name, USER_MEANS))
    protected = replace(protected, disclosure=replace(protected.disclosure, withheld=withheld))
    return protected, list(map(regrouped, groupings, before, protected.groupings))

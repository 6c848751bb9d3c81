"""The ways that a study could have turned out, each reduced to the quantities that its findings rest on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recreport import stats
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.support.memo import per_object
from recreport.uncertainty.analyses.bridges import item_bridges
from recreport.uncertainty.quantities import Outcome, Quantity

MOST_GROUPINGS = 3


@dataclass(frozen=True)
class Variations:
    """One source's equally likely scenarios. It holds only the statistics that the source can move."""

    source: str
    values: dict[Quantity, Floats]
    """A value for each scenario; NaN where it is undefined."""
    sampled: bool = False
    """Whether the scenarios are random draws, and not a full list."""
    plain: Outcome = field(default_factory=dict)
    """The study's own values of any statistics that `observe` does not give."""

    @classmethod
    def of(cls, source: str, outcomes: Iterable[Outcome], sampled: bool = False) -> Self:
        """Gather one outcome for each scenario into a column for each quantity."""
        listed = list(outcomes)
        keys = dict.fromkeys(key for outcome in listed for key in outcome)
        return cls(source, {key: np.array([one.get(key, np.nan) for one in listed]) for key in keys}, sampled)

    def get(self, key: Quantity) -> Floats | None:
        """Return a quantity's values. An unstored difference is that of the two systems' own values."""
        if key in self.values:
            return self.values[key]
        own, other = (self.values.get(key._replace(system=name, versus="")) for name in key[2:4])
        return None if own is None or other is None else stats.differences(own, other)


def named_groupings(evidence: Evidence) -> list[Grouping]:
    """The first few groupings that the study names. Those that the tool found make no headline."""
    groupings = evidence.observations.groupings if evidence.observations else []
    return [one for one in groupings if one.name in evidence.planned_groupings and len(one) > 1][
        :MOST_GROUPINGS
    ]


def summarise(key: Quantity, values: Floats, groupings: Sequence[Grouping]) -> Outcome:
    """A column's mean, each group's mean, and each group's gap from the rest. NaN rows are left out."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0)
    total, count = values.sum(), known.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        outcome = {key: float(total / count)}
        for grouping in groupings:
            sums, sizes = (np.bincount(grouping.codes, column, len(grouping)) for column in (values, known))
            means, rest = sums / sizes, np.where(sizes < count, (total - sums) / (count - sizes), np.nan)
            for label, mean, gap in zip(grouping.labels, means, stats.differences(means, rest), strict=True):
                outcome[key._replace(group=label)] = mean
                outcome[key._replace(statistic="gap", group=label)] = gap
    return outcome


def summarise_systems(evidence: Evidence, values: Mapping[str, Floats]) -> Outcome:
    """Return the outcome of other values of the primary metric, by system, on the evidence's own rows."""
    name, groupings = evidence.observed.primary.name, named_groupings(evidence)
    parts = (
        summarise(Quantity(name, "mean", system), column, groupings) for system, column in values.items()
    )
    return {key: value for part in parts for key, value in part.items()}


@per_object
def observe(evidence: Evidence) -> Outcome:
    """Return every quantity that the findings need from one variant of a study."""
    observations = evidence.observed
    outcome = summarise_systems(evidence, observations.of(observations.primary))
    outcome |= _paired(observations, named_groupings(evidence))
    for bridge in item_bridges():
        outcome |= bridge.observe(evidence)
    return outcome


def _paired(observations: Observations, groupings: Sequence[Grouping]) -> Outcome:
    """Where scores are missing, the mean of the differences is not the difference of the means."""
    values = observations.of(observations.primary)
    outcome: Outcome = {}
    for system, versus in observations.pairs if observations.paired else ():
        if versus == observations.baseline and {system, versus} <= values.keys():
            d = stats.differences(values[system], values[versus])
            if np.isnan(d).any():
                outcome |= summarise(
                    Quantity(observations.primary.name, "mean", system, versus), d, groupings
                )
    return outcome

"""A scenario is one way that the study could have turned out, reduced to what its findings rest on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from recreport import stats
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.exposure.analyses.folds import SystemExposure
from recreport.groups import Grouping
from recreport.metrics import gini
from recreport.support.memo import per_object

EXPOSURE = "exposure"
MOST_GROUPINGS = 3


class Key(NamedTuple):
    """A statistic of one system, or with `versus` its difference from another's."""

    measure: str
    statistic: str
    system: str
    versus: str = ""
    group: str = ""

    @property
    def keys(self) -> dict[str, str]:
        return {"system": self.system, "versus": self.versus, "group": self.group}


Outcome = dict[Key, float]


@dataclass(frozen=True)
class Scenarios:
    """One source's equally likely scenarios. It holds only the statistics that the source can move."""

    source: str
    values: dict[Key, Floats]
    """A value for each scenario; NaN where it is undefined."""
    sampled: bool = False
    """Whether the scenarios are random draws, and not a full list."""
    plain: Outcome = field(default_factory=dict)
    """The study's own values of any statistics that `observe` does not give."""

    @classmethod
    def of(cls, source: str, outcomes: Iterable[Outcome], sampled: bool = False) -> Self:
        listed = list(outcomes)
        keys = dict.fromkeys(key for outcome in listed for key in outcome)
        return cls(source, {key: np.array([one.get(key, np.nan) for one in listed]) for key in keys}, sampled)

    def get(self, key: Key) -> Floats | None:
        """A difference that is not stored is that of the two systems' own values."""
        if key in self.values:
            return self.values[key]
        own, other = (self.values.get(key._replace(system=name, versus="")) for name in key[2:4])
        return None if own is None or other is None else stats.differences(own, other)


def named_groupings(evidence: Evidence) -> list[Grouping]:
    """The first few groupings that the study names. Those that the tool found make no headline."""
    found = evidence.observations.groupings if evidence.observations else []
    return [one for one in found if one.name in evidence.planned_groupings and len(one) > 1][:MOST_GROUPINGS]


def summarise(key: Key, values: Floats, groupings: Sequence[Grouping]) -> Outcome:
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
    """From other values of the primary metric, on the evidence's own rows."""
    name, groupings = evidence.found.primary.name, named_groupings(evidence)
    parts = (summarise(Key(name, "mean", system), column, groupings) for system, column in values.items())
    return {key: value for part in parts for key, value in part.items()}


def gini_key(system: str) -> Key:
    return Key(EXPOSURE, "gini", system)


@per_object
def observe(evidence: Evidence) -> Outcome:
    """All that the findings need from one variant of a study."""
    found = evidence.found
    outcome = summarise_systems(evidence, found.of(found.primary))
    return outcome | _paired(found, named_groupings(evidence)) | _exposure(evidence)


def _paired(found: Observations, groupings: Sequence[Grouping]) -> Outcome:
    """Where scores are missing, the mean of the differences is not the difference of the means."""
    values = found.of(found.primary)
    outcome: Outcome = {}
    for system, versus in found.pairs if found.paired else ():
        if versus == found.baseline and {system, versus} <= values.keys():
            d = stats.differences(values[system], values[versus])
            if np.isnan(d).any():
                outcome |= summarise(Key(found.primary.name, "mean", system, versus), d, groupings)
    return outcome


def _exposure(evidence: Evidence) -> Outcome:
    def mean_gini(system: str) -> float:
        runs = (SystemExposure(evidence.study, trial, system, with_folds=False) for trial in evidence.trials)
        return float(np.mean([gini(run.exposure()[0]) for run in runs]))

    return {gini_key(system): mean_gini(system) for trial in evidence.trials[:1] for system in trial.runs}


def moves_exposure(evidence: Evidence) -> bool:
    """Whether exposure follows from ranks alone, so that other ranks or attention can be carried into it."""
    return evidence.study.exposure.model == "geometric"

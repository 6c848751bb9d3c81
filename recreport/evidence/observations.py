"""Observations: a value for each system, scenario, unit and measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from recreport.data import PLAIN, Codes, Floats, Scenario
from recreport.evidence.disclosure import Disclosure
from recreport.evidence.weighted import Overlap, withheld
from recreport.groups import Grouping
from recreport.groups.pooling import Flags
from recreport.results import Measure
from recreport.stats import UNBOUNDED, Design, Estimate
from recreport.support.arrays import quotient


def rows_of_arm(values: Mapping[tuple[str, str], Floats], system: str) -> NDArray[np.bool_]:
    """The rows for which a system has a value of any measure."""
    return np.any([~np.isnan(column) for (owner, _), column in values.items() if owner == system], axis=0)


@dataclass(frozen=True, eq=False)
class Observations:
    """Held as aligned columns: a row is one unit in one scenario, so systems are paired by position."""

    unit: str
    """What a row is, in the singular: "user", "request", "explanation"."""
    measures: list[Measure]
    """The first is the primary one."""
    systems: list[str]
    values: dict[tuple[str, str], Floats]
    """By system and measure's name. NaN where undefined, or where the unit is not in that system's arm."""
    design: Design
    baseline: str
    paired: bool = True
    all_pairs: bool = False
    scenarios: list[Scenario] = field(default_factory=lambda: [PLAIN])
    scenario: Codes | None = None
    """Each row's index in `scenarios`, where there are several."""
    groupings: list[Grouping] = field(default_factory=list)
    disclosure: Disclosure = field(default_factory=Disclosure)
    """What may be published, as `evidence.privacy.protect` decided for all of the rows."""

    weights: dict[str, Floats] = field(default_factory=dict)
    """By name, for each measure that is a linearised ratio, the rows' denominators."""
    shared_variances: dict[str, float] = field(default_factory=dict)
    """By name, for each measure that a covariate adjusts, its design's `shared_variance`."""
    proposed: str = ""
    """The system that every comparison is about, if there is one."""
    variants: list[str] = field(default_factory=list)
    """The proposed system's ablations and other settings."""

    of_people: bool = True
    """False for search topics, whose single values may be published."""
    personal_measures: frozenset[str] = frozenset()
    """The names of the measures that came with the explanations, and may be a user's own answers."""
    overlap: Overlap | None = None
    """Set where the values are weighted outcomes. Their means are estimates, and their spread is noise."""

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    @property
    def primary(self) -> Measure:
        return self.measures[0]

    def of(self, measure: Measure) -> dict[str, Floats]:
        """The values of each system that has this measure."""
        return {s: self.values[s, measure.name] for s in self.systems if (s, measure.name) in self.values}

    def design_of(self, measure: Measure) -> Design:
        """The design with which to estimate and compare this measure's means and gaps."""
        design = self.design
        if self.unit == "row" and not self.paired:
            # Rows with no id line up across the systems by accident.
            design = replace(design, user=None)
        if measure.name in self.shared_variances:
            design = replace(design, shared_variance=self.shared_variances[measure.name])
        return replace(design, weight=self.weights[measure.name]) if measure.name in self.weights else design

    @property
    def is_weighted(self) -> bool:
        return self.overlap is not None

    def vetted(self, estimate: Estimate, measure: Measure, *systems: str) -> Estimate:
        """The estimate, with no interval or test if these rows overlap poorly with one of its systems."""
        caveats = [self.overlap.caveat(system, measure.name) for system in systems] if self.overlap else []
        bounds = measure.bounds if len(systems) == 1 else UNBOUNDED
        return withheld(estimate, next(filter(None, caveats), None), bounds)

    def vetted_gaps(
        self, gaps: Sequence[Estimate], measure: Measure, codes: Codes, *systems: str
    ) -> list[Estimate]:
        """The same for each group's gap to the rest, given each row's group."""
        for system in systems:
            if self.overlap:
                caveats = self.overlap.gap_caveats(system, measure.name, codes, len(gaps))
                gaps = [withheld(*pair, UNBOUNDED) for pair in zip(gaps, caveats, strict=True)]
        return list(gaps)

    def has_blanks(self, measure: Measure) -> bool:
        return any(np.isnan(values).any() for values in self.of(measure).values())

    def is_yes_or_no(self, measure: Measure) -> bool:
        return all(np.isin(values[~np.isnan(values)], (0, 1)).all() for values in self.of(measure).values())

    @property
    def rivals(self) -> list[str]:
        """The systems that are neither the proposed one nor a variant of it."""
        return [system for system in self.systems if system not in (self.proposed, *self.variants)]

    def strongest(self, measure: Measure) -> str:
        """Return the rival with the best mean, or "" if none has a value."""
        means = {
            system: measure.sign * np.nanmean(values)
            for system, values in self.of(measure).items()
            if system in self.rivals and not np.isnan(values).all()
        }
        return max(means, key=means.__getitem__, default="")

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Each comparison as (system, versus), those with the baseline first."""
        others = [system for system in self.systems if system != self.baseline]
        if self.proposed:
            rivals = [self.baseline, *(system for system in others if system in self.rivals)]
            pairs = [(self.proposed, rival) for rival in rivals]
            pairs += [(variant, self.proposed) for variant in self.variants]
            rest = combinations(rivals, 2) if self.all_pairs else ()
            return pairs + [(later, earlier) for earlier, later in rest]
        among = [(later, earlier) for earlier, later in combinations(others, 2)] if self.all_pairs else []
        return [(system, self.baseline) for system in others] + among

    def bases(self, measure: Measure) -> dict[tuple[str, ...], Flags]:
        """The rows behind each system's estimates and each pair's; only the first if none has a blank."""
        known: dict[tuple[str, ...], Flags] = {(s,): ~np.isnan(own) for s, own in self.of(measure).items()}
        if all(rows.all() for rows in known.values()):
            return dict(islice(known.items(), 1))
        pairs = [(a, b) for a, b in self.pairs if self.paired and {(a,), (b,)} <= known.keys()]
        return known | {(a, b): known[a,] & known[b,] for a, b in pairs}

    def coverage(self, measure: Measure) -> list[Flags]:
        """Each distinct set of rows that some estimate rests on."""
        return list({rows.tobytes(): rows for rows in self.bases(measure).values() if rows.any()}.values())

    def has_fewer(self, people: int, measure: Measure) -> bool:
        """Whether some estimate of this measure rests on fewer people."""
        return any(0 < self.design.users_among(rows) < people for rows in self.coverage(measure))

    def measures_by(self, breakdown: str) -> list[Measure]:
        """The measures that may be published by this breakdown: a grouping's name, or one in `disclosure`."""
        return [one for one in self.measures if (one.name, breakdown) not in self.disclosure.withheld]

    def take(self, rows: Codes) -> "Observations":
        return replace(
            self,
            values={key: values[rows] for key, values in self.values.items()},
            design=self.design.take(rows),
            overlap=self.overlap and self.overlap.take(rows),
            weights={name: weight[rows] for name, weight in self.weights.items()},
            scenario=None if self.scenario is None else self.scenario[rows],
            groupings=[replace(grouping, codes=grouping.codes[rows]) for grouping in self.groupings],
        )

    def user_means(self) -> "Observations":
        """One row for each user: their mean over their requests and scenarios."""
        users = np.arange(len(self)) if self.design.users is None else self.design.users

        def means(values: Floats) -> Floats:
            counts = np.bincount(users, ~np.isnan(values))
            sums = np.bincount(users, np.nan_to_num(values))
            return quotient(sums, counts)

        values = {key: means(values) for key, values in self.values.items()}
        design = Design(self.design.confidence)
        return replace(
            self,
            unit="user",
            values=values,
            design=design,
            scenarios=[PLAIN],
            scenario=None,
            groupings=[],
            weights={},
        )

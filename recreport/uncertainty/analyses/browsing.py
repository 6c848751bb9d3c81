"""The browsing model: results against patience, under a prior on it, and at other cutoffs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Codes, Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.features import hooks
from recreport.metrics import parse_metric
from recreport.results import Measure
from recreport.stats.sweep import Sweep, power_series, prior_points
from recreport.support.cores import over_columns
from recreport.uncertainty.analyses.depth import add_cutoffs, items_under, longest_list
from recreport.uncertainty.analyses.headlines import NEEDS, add_source, headline_groups, spread
from recreport.uncertainty.analyses.variations import Variations, named_groupings
from recreport.uncertainty.pages.browsing import RBP, BrowsingFacts
from recreport.uncertainty.quantities import Quantity
from recreport.uncertainty.settings import uncertainty_of

PRIOR_POINTS = 1000
MOST_GROUPS = 24
GRID = np.r_[np.arange(1, 199) / 200, 0.9925, 0.995]
KNOTS = np.array([0.005, 0.1, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.94, 0.97, 0.985, 0.995])
"""Errors and exposure vary smoothly with patience, so they are computed here and interpolated."""

declare_statistics(
    *("mean-by-patience", "difference-by-patience", "prior-cdf", "prior-spread", "prior-win-probability"),
    *("patience-crossover", "patience-crossovers", "patient-lead-sign"),
)


@dataclass(frozen=True)
class HitRanks:
    """One system's hits, over the rows of all scenarios."""

    row: Codes
    position: Codes
    weight: Floats
    """1 over the number of lists that the row's request has."""
    present: Floats
    """For each row 0, or NaN if it is in another arm of an A/B test."""

    def rbp(self, patience: float) -> Floats:
        seen = (1 - patience) * patience ** np.arange(self.position.max(initial=0) + 1)
        return self.present + np.bincount(self.row, self.weight * seen[self.position], len(self.present))

    def by_position(self, positions: Codes, rows: Codes | slice) -> Floats:
        """The rows' mean number of hits at each of the positions."""
        chosen = np.zeros(len(self.present), bool)
        chosen[rows] = ~np.isnan(self.present[rows])
        sums = np.bincount(self.position, self.weight * chosen[self.row], positions[-1] + 1)[positions]
        return sums / (chosen.sum() or np.nan)


@dataclass(frozen=True)
class PatienceCurves:
    """Mean RBP at any patience, exactly: it is a polynomial whose coefficients are the hits at each rank."""

    hits: dict[str, HitRanks]

    @cached_property
    def _positions(self) -> Codes:
        return np.flatnonzero(np.bincount(np.concatenate([[0], *(h.position for h in self.hits.values())])))

    def means(self, parts: dict[str, Codes | slice], *patience: Floats) -> list[dict[str, dict[str, Floats]]]:
        """For each array of patience: by part of the rows, and system."""
        lines = [
            hits.by_position(self._positions, rows) for rows in parts.values() for hits in self.hits.values()
        ]
        coefficients = np.reshape(lines, (-1, len(self._positions)))
        curves = (iter((1 - at) * power_series(coefficients, self._positions, at)) for at in patience)
        return [{name: {system: next(one) for system in self.hits} for name in parts} for one in curves]


@section("browsing", Part.ROBUSTNESS, after="repetitions", needs=[*NEEDS, "sample-ratio"])
def browsing(evidence: Evidence, out: Findings) -> BrowsingFacts | None:
    """Add mean RBP against patience and under a prior on it, and the primary metric at other cutoffs."""
    asked = uncertainty_of(out.study).browsing
    if asked is None or not evidence.trials or (observations := evidence.observations) is None:
        return None
    primary, systems = evidence.metrics[0], out.results.study.featured
    is_rbp = primary.definition.name == RBP and primary.settings["scale"] == "none"
    metric = primary if is_rbp else parse_metric(RBP, patience=out.study.patience)
    fitted = next(filter(None, (fit(evidence) for fit in hooks("patience_posterior"))), None)
    a, b = fitted or asked.prior
    patience, prior = float(metric.settings["patience"]), prior_points(a, b, PRIOR_POINTS)  # type: ignore[arg-type]
    curves = PatienceCurves({system: _hit_ranks(evidence, system, metric.cutoff) for system in systems})

    focus = headline_groups(evidence, out)
    members = {
        label: rows for grouping in named_groupings(evidence) for label, rows in grouping.rows().items()
    }
    shown = {*focus, *list(members)[:MOST_GROUPS]}
    parts: dict[str, Codes | slice] = {"": slice(None)} | {
        g: rows for g, rows in members.items() if g in shown
    }
    out.define(
        [Measure(RBP, "RBP" + (f"@{metric.cutoff}" if metric.cutoff else ""))]
        * (RBP not in out.results.measures)
    )
    on_grid, on_prior = curves.means(parts, GRID, prior)
    _add_patience(out, observations, curves, parts, patience, prior, on_grid, on_prior)
    tested = _add_tests(out, observations, curves, prior)

    of_items = items_under(evidence, systems, KNOTS[:, None] ** np.arange(longest_list(evidence, systems)))
    moved = {key: np.interp(prior, KNOTS, values) for key, values in of_items.items()}
    if is_rbp:
        (rests,) = curves.means(
            {g: np.delete(np.arange(len(observations)), members[g]) for g in focus}, prior
        )
        for system in systems:
            moved[Quantity(primary.name, "mean", system)] = on_prior[""][system]
            for group in focus:
                mean = moved[Quantity(primary.name, "mean", system, group=group)] = on_prior[group][system]
                moved[Quantity(primary.name, "gap", system, group=group)] = mean - rests[group][system]
    add_source(evidence, out, Variations("patience", moved))
    return BrowsingFacts(
        prior=(a, b),
        is_fitted=fitted is not None,
        patience=patience,
        tested=tested,
        groups=list(parts)[1:],
        panel_groups=next((one.labels for one in named_groupings(evidence) if len(one) <= 3), []),
        was_asked_for="browsing" in uncertainty_of(out.study).model_fields_set,
        solid_share=uncertainty_of(out.study).solid,
        cutoffs=add_cutoffs(evidence, out, asked.cutoffs),
    )


def _hit_ranks(evidence: Evidence, system: str, cutoff: int | None) -> HitRanks:
    parts, start = [], 0
    for trial in evidence.trials:
        run = trial.runs[system]
        hits, draws = run.hits.take(run.hits.rank <= (cutoff or np.inf)), run.draws
        request = run.request[hits.list].astype(np.intp)
        present = np.where((draws > 0) | evidence.study.paired, 0, np.nan)
        parts.append((start + request, hits.rank.astype(np.intp) - 1, 1 / draws[request], present))
        start += len(trial.truth)
    return HitRanks(*map(np.concatenate, zip(*parts, strict=True)))


def _add_tests(
    out: Findings, observations: Observations, curves: PatienceCurves, prior: Floats
) -> dict[str, float]:
    """Test the differences at the prior's impatient and patient ends, and return those by their scenarios.

    The ends are fixed before the data are seen. A search along the curve would find something by chance.
    """
    ends = np.clip(np.quantile(prior, [0.025, 0.975]).round(2), 0.01, 0.99).tolist()
    scenarios, tests = {f"patience={patience:g}": patience for patience in ends}, []
    for scenario, patience in scenarios.items():
        values = {system: hits.rbp(patience) for system, hits in curves.hits.items()}
        for system, versus in (pair for pair in observations.pairs if set(pair) <= values.keys()):
            contrast = stats.mean_contrast(
                values[system], values[versus], observations.design, (0, 1), paired=observations.paired
            )
            difference = contrast.estimate(observations.design.alpha)
            keys = {"system": system, "versus": versus, "scenario": scenario}
            tests.append(out.add_tested(RBP, "mean-difference", difference, test="t-test-p", **keys))
    out.adjust(tests, "differences by patience")
    study = out.results.study
    out.nominate(test for test in tests if (test.system, test.versus) == (study.lead, study.baseline))
    # RBP is scored from the same lists and truth as the primary metric, and so shares its faults.
    out.results.threats = [
        replace(threat, measures=[*threat.measures, RBP]) if study.primary in threat.measures else threat
        for threat in out.results.threats
    ]
    return scenarios


def _add_patience(
    out: Findings,
    observations: Observations,
    curves: PatienceCurves,
    parts: dict[str, Codes | slice],
    patience: float,
    prior: Floats,
    on_grid: dict[str, dict[str, Floats]],
    on_prior: dict[str, dict[str, Floats]],
) -> None:
    designs = {group: observations.design.take(rows) for group, rows in parts.items()}
    pairs = [pair for pair in observations.pairs if set(pair) <= curves.hits.keys()]
    knots = np.union1d(KNOTS, [patience])
    compared = [(*pair, group) for pair in pairs for group in parts]

    def margins_at(knot: float) -> list[float]:
        values = {system: hits.rbp(knot) for system, hits in curves.hits.items()} if compared else {}
        contrasts = (
            stats.mean_contrast(
                values[system][parts[group]],
                values[versus][parts[group]],
                designs[group],
                paired=observations.paired,
            )
            for system, versus, group in compared
        )
        return [contrast.error.margin(observations.design.alpha) for contrast in contrasts]

    by_knot = over_columns(margins_at, knots.tolist(), len(observations))
    margins = dict(zip(compared, zip(*by_knot, strict=True), strict=True))

    sizes = {
        group: stats.sample_size(np.zeros(len(observations))[parts[group]], designs[group]) for group in parts
    }
    levels = np.linspace(0, PRIOR_POINTS - 1, 100).astype(int)
    for group in parts:
        for system, means in on_prior[group].items():
            at = {"system": system, "group": group}
            out.curve(RBP, "mean-by-patience", GRID, on_grid[group][system], **at)
            out.curve(RBP, "prior-cdf", np.sort(means)[levels], (levels + 0.5) / PRIOR_POINTS, **at)
            out.add(RBP, "prior-spread", spread(means, observations.design.alpha), **at)
    for (system, versus, group), margin in margins.items():
        at = {"system": system, "versus": versus, "group": group}
        swept, weighed = (
            Sweep(
                x,
                stats.differences(y[group][system], y[group][versus]),
                np.interp(x, knots, margin),
                sizes[group],
            )
            for x, y in ((GRID, on_grid), (prior, on_prior))
        )
        if np.isnan(swept.difference + swept.margin).any():
            continue
        d = swept.difference
        out.curve(RBP, "difference-by-patience", GRID, d, d - swept.margin, d + swept.margin, **at)
        out.add(RBP, "prior-win-probability", weighed.share_positive(), **at)
        out.add(RBP, "patience-crossovers", len(crossings := swept.crossings()), sizes[group], **at)
        if crossings:
            out.add(RBP, "patience-crossover", min(crossings, key=lambda c: abs(c.value - patience)), **at)
        # Says who leads at the patient end, and with the number of crossovers, everywhere else.
        out.add(RBP, "patient-lead-sign", float(np.sign(np.r_[0, d[d != 0]][-1])), sizes[group], **at)

"""The headline differences, and the one analysis that weighs any source's scenarios against them."""

from dataclasses import dataclass

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.uncertainty.analyses.variations import Variations, named_groupings, observe
from recreport.uncertainty.pages.sources import source_scenario
from recreport.uncertainty.quantities import Outcome, Quantity

COMPARED = {
    "mean": "mean-difference",
    "gap": "gap-change",
    "gini": "gini-difference",
    "expected-l2": "expected-l2-difference",
}
"""For each statistic that a finding is about, what its difference between two systems is called."""
NEEDS = ("estimates", "subgroups", "exposure")
"""The sections that test the headline differences. A section that calls `add_source` needs them."""

declare_statistics("share-spread", *(f"{name}-spread" for name in COMPARED))
declare_statistics(
    *(f"{name}-{suffix}" for name in COMPARED.values() for suffix in ("found", "spread", "holds", "solid"))
)


@dataclass(frozen=True)
class Headline:
    """A candidate's difference from the baseline, whose sign each source of uncertainty puts to the test."""

    key: Quantity
    value: float
    good_sign: int
    """The sign of a difference that favours the candidate."""

    @property
    def statistic(self) -> str:
        return COMPARED[self.key.statistic]


def headline_groups(evidence: Evidence, out: Findings) -> list[str]:
    """Return the groups that findings are about, from the subgroups section's claims.

    They are the one that the baseline serves worst in the first named grouping, and in others where that is
    clear; and the one whose gap the leading candidate changes most clearly.
    """
    primary, baseline, groupings = (
        evidence.observed.primary,
        evidence.observed.baseline,
        named_groupings(evidence),
    )
    groups = []
    for grouping in groupings:
        gaps = out.rows("gap", measure=primary.name, system=baseline, group=grouping.labels)
        gaps = [gap for gap in gaps if not np.isnan(gap.value)]
        # A finding about the leftovers tells a reader little.
        proper = [gap for gap in gaps if not gap.group.endswith(("=other", "=missing"))] or gaps
        worst = min(proper, key=lambda gap: primary.sign * gap.value, default=None)
        if worst and (grouping is groupings[0] or out.results.claim(worst).is_clear):
            groups.append(worst.group)
    # Of two groups, the other's change is the same finding.
    labels = [
        label
        for one in groupings
        if len(one) > 2 or not set(one.labels) & set(groups)
        for label in one.labels
    ]
    leader = out.results.study.candidates[:1]
    changes = out.clear("gap-change", measure=primary.name, system=leader, versus=baseline, group=labels)
    groups += [change.estimate.group for change in changes[:1]]
    return list(dict.fromkeys(groups))


def find_headlines(evidence: Evidence, out: Findings, extra: Outcome | None = None) -> list[Headline]:
    """Return each featured candidate's differences in its mean, headline groups, their gaps and exposure.

    `extra` has the study's own values of quantities that only one source knows. A tie is left out.
    """
    study, primary = out.results.study, evidence.observed.primary
    outcome = observe(evidence) | (extra or {})
    plain, groups = Variations.of("", [outcome]), headline_groups(evidence, out)
    of_items = [key for key in outcome if key.measure != primary.name and key.statistic in COMPARED]
    if has_sampled_lists(evidence):
        of_items = []
    headlines = []
    for system in (system for system in study.candidates if system in study.featured):
        keys = [
            Quantity(primary.name, "mean", system),
            *(Quantity(primary.name, name, system, group=one) for one in groups for name in ("mean", "gap")),
            *(key for key in of_items if key.system == system),
        ]
        for key in (key._replace(versus=study.baseline) for key in keys):
            is_of_items = key.measure != primary.name
            if is_of_items and not study.paired and not _is_compared(out, key):
                continue
            if (value := plain.get(key)) is not None and abs(value[0]) > 0:
                headlines.append(Headline(key, float(value[0]), -1 if is_of_items else primary.sign))
    return headlines


def _is_compared(out: Findings, key: Quantity) -> bool:
    """Exposure looks more even with more users, so it is not compared between A/B arms of unequal size."""
    return bool(out.row(None, measure=key.measure, statistic=COMPARED[key.statistic], **key.keys))


def add_source(evidence: Evidence, out: Findings, variations: Variations) -> None:
    """Add each headline's spread over a source's scenarios, and the share of them in which it holds.

    The rows belong to the robustness section, whichever analysis made the scenarios.
    """
    headlines = find_headlines(evidence, out, variations.plain)
    out = Findings("robustness", out.study, out.results)
    at = {"scenario": source_scenario(variations.source)}
    design = stats.Design(out.study.confidence)
    for key, column in variations.values.items():
        is_of_items = key.measure != out.results.study.primary
        if not key.versus and (not has_sampled_lists(evidence) if is_of_items else not key.group):
            out.add(key.measure, f"{key.statistic}-spread", spread(column, design.alpha), **key.keys, **at)
    for headline in headlines:
        if (values := variations.get(headline.key)) is None or np.isnan(values).all():
            continue
        measure, statistic, keys = headline.key.measure, headline.statistic, headline.key.keys
        if out.row(None, measure=measure, statistic=f"{statistic}-found", **keys) is None:
            out.add(measure, f"{statistic}-found", headline.value, **keys)
        holds = stats.share(values[~np.isnan(values)] * np.sign(headline.value) > 0, design)
        out.add(measure, f"{statistic}-spread", spread(values, design.alpha), **keys, **at)
        share = holds if variations.sampled else holds.value
        out.add(measure, f"{statistic}-holds", share, holds.n, **keys, **at)


def spread(values: Floats, alpha: float) -> stats.Estimate:
    """Return the median scenario, and the range that leaves out at most `alpha` of them."""
    if not len(values := np.sort(values[~np.isnan(values)])):
        return stats.UNDEFINED
    outside = int(len(values) * alpha / 2 + 1e-9)
    return stats.Estimate(float(np.median(values)), values[outside], values[-1 - outside], len(values))

"""The headline findings, and the one analysis that weighs any source's scenarios against them."""

from dataclasses import dataclass

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.results import Row
from recreport.uncertainty.analyses.scenarios import (
    EXPOSURE,
    Key,
    Outcome,
    Scenarios,
    gini_key,
    named_groupings,
    observe,
)

COMPARED = {
    "mean": "mean-difference",
    "gap": "gap-change",
    "gini": "gini-difference",
    "expected-l2": "expected-l2-difference",
}
"""For each statistic that a finding is about, what its difference between two systems is called."""


@dataclass(frozen=True)
class Claim:
    """That a candidate's difference from the baseline has the sign that the study found."""

    key: Key
    value: float
    better: int
    """The sign of a difference that favours the candidate."""

    @property
    def statistic(self) -> str:
        return COMPARED[self.key.statistic]


def headline_groups(evidence: Evidence, out: Findings) -> list[str]:
    """The groups that findings are about, from the subgroups section's rows.

    They are the one that the baseline serves worst in the first named grouping, and in others where that is
    clear; and the one whose gap the leading candidate changes most clearly.
    """
    found, rows, groupings = evidence.found, out.results.rows, named_groupings(evidence)
    name, alpha = found.primary.name, found.design.alpha
    sign = found.primary.sign

    def p(row: Row) -> float:
        test = rows.get(row, statistic=f"{row.statistic}-p-adjusted")
        return test.value if test else np.nan

    groups = []
    for grouping in groupings:
        gaps = rows.select("gap", measure=name, system=found.baseline, group=grouping.labels)
        gaps = [gap for gap in gaps if not np.isnan(gap.value)]
        # A finding about the leftovers tells a reader little.
        proper = [gap for gap in gaps if not gap.group.endswith(("=other", "=missing"))] or gaps
        worst = min(proper, key=lambda gap: sign * gap.value, default=None)
        if worst and (grouping is groupings[0] or p(worst) < alpha):
            groups.append(worst.group)
    # Of two groups, the other's change is the same finding.
    labels = [
        label
        for one in groupings
        if len(one) > 2 or not set(one.labels) & set(groups)
        for label in one.labels
    ]
    leader = out.results.study.candidates[:1]
    changes = rows.select("gap-change", measure=name, system=leader, versus=found.baseline, group=labels)
    groups += [row.group for row in sorted((row for row in changes if p(row) < alpha), key=p)[:1]]
    return list(dict.fromkeys(groups))


def find_claims(evidence: Evidence, out: Findings, extra: Outcome | None = None) -> list[Claim]:
    """Each featured candidate's mean, headline groups, their gaps and exposure. A tie is no claim."""
    found, study = evidence.found, out.results.study
    outcome = observe(evidence) | (extra or {})
    plain, groups, name = Scenarios.of("", [outcome]), headline_groups(evidence, out), found.primary.name
    claims = []
    for system in (system for system in study.candidates if system in study.featured):
        keys = [
            Key(name, "mean", system),
            *(Key(name, statistic, system, group=group) for group in groups for statistic in ("mean", "gap")),
            gini_key(system),
            *(key for key in extra or () if key.system == system and key.statistic in COMPARED),
        ]
        for key in (key._replace(versus=found.baseline) for key in keys):
            if key.measure == EXPOSURE and not found.paired and not _is_compared(out, key):
                continue
            sign = -1 if key.measure == EXPOSURE else found.primary.sign
            if (value := plain.get(key)) is not None and abs(value[0]) > 0:
                claims.append(Claim(key, float(value[0]), sign))
    return claims


def _is_compared(out: Findings, key: Key) -> bool:
    """Exposure looks more even with more users, so it is not compared between A/B arms of unequal size."""
    return bool(out.results.rows.get(None, measure=EXPOSURE, statistic=COMPARED[key.statistic], **key.keys))


def add_source(evidence: Evidence, out: Findings, scenarios: Scenarios) -> None:
    """Each finding's spread over a source's scenarios, and the share of them in which it holds.

    The rows belong to the robustness section, whichever analysis made the scenarios.
    """
    out = Findings("robustness", out.study, out.results)
    at = {"scenario": f"source={scenarios.source}"}
    design = stats.Design(out.study.confidence)
    for key, values in scenarios.values.items():
        if not key.versus and (not key.group or key.measure == EXPOSURE):
            out.add(key.measure, f"{key.statistic}-spread", spread(values, design.alpha), **key.keys, **at)
    for claim in find_claims(evidence, out, scenarios.plain):
        if (found := scenarios.get(claim.key)) is None or np.isnan(found).all():
            continue
        measure, keys = claim.key.measure, claim.key.keys
        if out.results.rows.get(None, measure=measure, statistic=f"{claim.statistic}-found", **keys) is None:
            out.add(measure, f"{claim.statistic}-found", claim.value, **keys)
        holds = stats.share(found[~np.isnan(found)] * np.sign(claim.value) > 0, design)
        out.add(measure, f"{claim.statistic}-spread", spread(found, design.alpha), **keys, **at)
        share = holds if scenarios.sampled else holds.value
        out.add(measure, f"{claim.statistic}-holds", share, holds.n, **keys, **at)


def spread(values: Floats, alpha: float) -> stats.Estimate:
    """The median scenario, and the range that leaves out at most `alpha` of them."""
    if not len(values := np.sort(values[~np.isnan(values)])):
        return stats.UNDEFINED
    outside = int(len(values) * alpha / 2 + 1e-9)
    return stats.Estimate(float(np.median(values)), values[outside], values[-1 - outside], len(values))

"""Whole reports: false findings on page one, and artefacts of a gain that is the same share for everyone."""

from functools import partial

import numpy as np

from benchmarks.calibration import studies
from benchmarks.calibration.runner import FALSE_CLEAR, Cell, Outcome, Rate, Table
from recreport.pages.differences import DifferencesPage
from recreport.render.report import Report
from recreport.results import ANY, SOME
from recreport.uncertainty.pages.robustness import RobustnessPage

FALSE_SECONDARY = Rate("False secondary claim", at_most=7)
SOLID = Rate("“Solid”", at_most=3)
UNDECIDED_LEAD = Rate("Undecided “lead” or “deficit”", at_most=0)
RISKY = Rate("Risky over 99%", at_most=7)
THREATENED = Rate("False threat", at_most=3)
"""A threat withholds claims, which would pass for a low rate of false ones."""
FINDINGS = ("A gap changes", "Favours the well served", "A slice is hurt")

PAGE_ONE = [
    *("estimates", "sample-ratio", "subgroups", "slices", "arms", "monitoring"),
    *("exposure", "browsing", "repetitions", "robustness", "bayes"),
]


def null_settings(rng: np.random.Generator, users: int, kind: str) -> studies.Settings:
    """Return a study of three equal systems and three groupings that are unrelated to anything."""
    groups = studies.with_groups(studies.draw_groups(rng, users))
    if kind == "lists":
        return groups | studies.of_lists(rng, rng.integers(5, 12, users), [rng.beta(2, 8, users)] * 3)
    if kind in ("scores", "arms"):
        return groups | studies.of_scores(studies.draw_scores(rng, users), paired=kind == "scores")
    values = studies.draw_scores(rng, users, runs=3)
    if kind == "seed":
        values *= rng.lognormal(0, 0.1, (3, 3, 1))
    return groups | studies.of_scores(values, run=kind)


def nothing_differs(users: int, kind: str, rng: np.random.Generator) -> Outcome:
    """Every claim that page one may state counts, whether or not a sentence picks it."""
    results = studies.evaluate(null_settings(rng, users, kind), PAGE_ONE)
    report, names = Report(results), []
    if "robustness" in results.sections:
        page = RobustnessPage(report, results.sections["robustness"])
        for finding in page.facts.findings:
            keys = {
                key: getattr(finding, key) for key in ("measure", "statistic", "system", "versus", "group")
            }
            if not ((claim := report.claim(None, **keys)) and claim.is_clear):
                names.append(page.topic(finding))
    solid = [row for row in results.rows.all() if row.statistic.endswith("-solid")]
    return {
        FALSE_CLEAR: bool(report.clear("mean-difference", measure=report.study.primary)),
        FALSE_SECONDARY: any(claim.is_headline for claim in results.claims()),
        SOLID: any(row.value for row in solid),
        UNDECIDED_LEAD: any("lead" in name or "deficit" in name for name in names),
        RISKY: any(row.value > 0.99 for row in report.rows("probability-risky")),
        THREATENED: bool(results.threats),
    }


def gain(planted: str, rng: np.random.Generator, users: int = 600) -> Outcome:
    """One plan has twice the test items, and so twice the hits. B changes everyone's hits by one share."""
    groups = studies.draw_groups(rng, users)
    relevant = 6 * (1 + groups["plan"])
    rate = 0.025 * relevant * rng.uniform(0.2, 1.8, users)
    ratio = {
        "gain": 1.45,
        "loss": 1 / 1.45,
        "group": np.where(groups["plan"], 1.8, 1),
        "level": np.where(rate > 0.25, 1.8, 0.8),
        "slice": np.where(groups["age"] == 0, 0.4, 1.45),
    }[planted]
    settings = studies.with_groups(groups) | studies.of_lists(rng, relevant, [rate, rate * ratio])
    results = studies.evaluate(settings, ["estimates", "differences", "subgroups", "slices"])
    report = Report(results)
    trend = DifferencesPage(report, results.sections["differences"]).trend
    stated = (
        bool(report.headlines("gap-change", group=ANY)),
        trend is not None and bool(trend.favours),
        bool(report.clear("slice-gap", group=SOME, versus=SOME)),
    )
    most = 7 if planted in ("gain", "loss") else np.inf
    claims = {Rate(name, at_most=most): happened for name, happened in zip(FINDINGS, stated, strict=True)}
    return claims | {THREATENED: bool(results.threats)}


def tables() -> list[Table]:
    nulls = {
        "Lists, 600 users": (600, "lists"),
        "Scores, 600 users": (600, "scores"),
        "Lists, 30 users": (30, "lists"),
        "Scores, 100 users": (100, "scores"),
        "Three seeds, 100 users": (100, "seed"),
        "Three periods, 100 users": (100, "period"),
        "Three arms of 200 users": (600, "arms"),
    }
    proportional = {"Everyone gains 45%": "gain", "Everyone loses 31%": "loss"}
    planted = {
        "One plan gains 80%, the other nothing": "group",
        "The well served gain 80%, the rest lose 20%": "level",
        "A third lose 60%, the rest gain 45%": "slice",
    }
    return [
        Table(
            "Nothing differs", [Cell(name, partial(nothing_differs, *kind)) for name, kind in nulls.items()]
        ),
        Table(
            "Proportional changes", [Cell(name, partial(gain, kind)) for name, kind in proportional.items()]
        ),
        Table("Planted changes", [Cell(name, partial(gain, kind)) for name, kind in planted.items()]),
    ]

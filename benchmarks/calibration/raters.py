"""User studies, in which raters, items and users each favour one system a little."""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.calibration.judging import ALPHA, covers, sign_found
from benchmarks.calibration.runner import (
    CANNOT_TELL,
    COVERAGE,
    FALSE_CLEAR,
    FALSE_PASS,
    POWER,
    Cell,
    Outcome,
    Rate,
    Table,
)
from recreport import stats
from recreport.stats.agreement import agreement
from recreport.stats.crossed import CORRELATION, crossed_jackknife, spearman
from recreport.support.arrays import Codes, Floats
from recreport.support.seeds import generator
from recreport.user_studies.analyses.comparisons import preferred_share
from recreport.user_studies.evidence.factors import Factors

SCALE = (1.0, 5.0)
EFFECT, NOISE = 0.6, 0.7
"""The better system's advantage and the sd of one answer, before answers are rounded to the scale."""


class Ratings(NamedTuple):
    """What each rater felt about the two systems' explanations of a recommendation."""

    factors: Factors
    felt: Floats
    """A row for the candidate, and one for the baseline. The middle of the scale is 3."""
    automatic: Floats
    """A noisy measure of the candidate's explanation."""

    @property
    def design(self) -> stats.Design:
        return self.factors.design(1 - ALPHA, np.arange(len(self.automatic)))


@dataclass(frozen=True)
class Panel:
    """A kind of study. Each sd is that of one system's quality between the levels of a factor."""

    raters: int
    users: int
    items: int
    overlap: int
    """How many raters judge each recommendation."""
    rater_sd: float = 0.0
    user_sd: float = 0.0
    item_sd: float = 0.0
    kind: str = "ratings"
    """Or "votes", "preferences" or "unpaired ratings", in which each rater sees one system."""
    own_items: bool = False
    """Whether each user has different items."""

    @property
    def name(self) -> str:
        sds = {"rater": self.rater_sd, "user": self.user_sd, "item": self.item_sd}
        varied = ", ".join(f"{factor} {sd:g}" for factor, sd in sds.items() if sd) or "none"
        cases = f"{self.users} × {self.items}" + " own" * self.own_items
        return f"{self.kind.capitalize()}; {self.raters}, {cases}, {self.overlap}; {varied}"

    def draw(self, rng: np.random.Generator, effect: float) -> Ratings:
        cases = self.users * self.items
        case = np.repeat(np.arange(cases), self.overlap)
        # Each case has a run of raters from a random start, which keeps them distinct.
        rater = (rng.integers(self.raters, size=(cases, 1)) + np.arange(self.overlap)).ravel() % self.raters
        user, item = case // self.items, case if self.own_items else case % self.items

        def quality(codes: Codes, shared_sd: float, own_sd: float) -> Floats:
            levels = codes.max() + 1
            return (rng.normal(0, shared_sd, levels) + rng.normal(0, own_sd, (2, levels)))[:, codes]

        of_item = quality(item, 0.4, self.item_sd)
        felt = 3 + of_item + quality(rater, 0.4, self.rater_sd) + quality(user, 0, self.user_sd)
        felt += rng.normal(0, NOISE, felt.shape) + np.array([[effect], [0]])
        return Ratings(Factors(rater, item, user), felt, of_item[0] + rng.normal(size=cases)[case])

    def compare(self, study: Ratings) -> stats.Estimate:
        """Return the report's estimate of the candidate's advantage, which is zero for equal systems."""
        if self.kind == "preferences":
            share = preferred_share(self.scores(study)[0], study.design)
            ends = (end - 0.5 for end in (share.value, share.low, share.high))
            return stats.Estimate(*ends, share.n, share.p, share.caveat)
        (x, y), paired = self.scores(study), self.kind != "unpaired ratings"
        if not paired:
            sees_candidate = study.factors.rater % 2 == 0
            x, y = np.where(sees_candidate, x, np.nan), np.where(sees_candidate, np.nan, y)
        bounds = stats.UNIT if self.kind == "votes" else SCALE
        return stats.mean_contrast(x, y, study.design, bounds, paired=paired).estimate(ALPHA)

    def scores(self, study: Ratings) -> Floats:
        """Return the answers on the candidate and on the baseline; for a preference, the wins and a half."""
        if self.kind == "preferences":
            advantage = study.felt[0] - study.felt[1]
            wins = np.where(np.abs(advantage) < 0.3, 0.5, advantage > 0)
            return np.array([wins, np.full(len(wins), 0.5)])
        return 1.0 * (study.felt > 3) if self.kind == "votes" else np.rint(study.felt).clip(*SCALE)


@cache
def _true_advantage(panel: Panel) -> float:
    """Averaged over so many answers, each with its own rater, user and item, that it has next to no error."""
    rng, count = generator(0, "population"), 2_000_000
    own_sd = np.linalg.norm([panel.rater_sd, panel.user_sd, panel.item_sd, NOISE])
    felt = 3 + rng.normal(0, 0.4 * 2**0.5, count) + rng.normal([[EFFECT], [0]], own_sd, (2, count))
    x, y = panel.scores(Ratings(Factors(*np.zeros((3, 0), int)), felt, np.zeros(0)))
    return float(np.mean(x - y))


def judge(panel: Panel, rng: np.random.Generator) -> Outcome:
    """Judge a study of equal systems, and one whose true advantage is on a gate's margin."""
    null, advantage = (panel.compare(panel.draw(rng, effect)) for effect in (0.0, EFFECT))
    truth = _true_advantage(panel)
    return {
        FALSE_CLEAR: sign_found(null) != 0,
        FALSE_PASS: advantage.low >= truth,
        COVERAGE: covers(advantage, truth),
        POWER: sign_found(advantage) > 0,
        CANNOT_TELL: null.caveat is not None,
    }


def _descriptions(panel: Panel, rng: np.random.Generator) -> dict[str, stats.Estimate]:
    """The estimates that describe the candidate alone, in one study."""
    study = panel.draw(rng, 0.0)
    (rater, item, user), design, x = study.factors, study.design, panel.scores(study)[0]
    case, level = user * panel.items + item, (x - 1).astype(int)

    def coefficients(keep: NDArray[np.bool_]) -> list[float]:
        agreed = agreement(case[keep], rater[keep], level[keep], 5)
        return [agreed.quadratic_kappa, agreed.fleiss_kappa, agreed.ordinal_alpha]

    kappa, fleiss, alpha = crossed_jackknife(coefficients, len(x), design, rng, CORRELATION)
    return {
        "Mean": stats.mean(x, design, SCALE),
        "Quadratic kappa": kappa,
        "Fleiss's kappa": fleiss,
        "Ordinal alpha": alpha,
        "Correlation with a measure": spearman(study.automatic, x, design, rng, np.zeros(len(x), int)),
    }


@cache
def _true_descriptions() -> dict[str, float]:
    population = Panel(1500, 1, 60_000, 2, rater_sd=0.25, item_sd=0.4)
    return {name: one.value for name, one in _descriptions(population, generator(0, "population")).items()}


def describe(panel: Panel, rng: np.random.Generator) -> Outcome:
    """Say which of one study's descriptive intervals hold the truth."""
    truths = _true_descriptions()
    return {
        Rate(name, at_least=COVERAGE.at_least): covers(estimate, truths[name])
        for name, estimate in _descriptions(panel, rng).items()
    }


PANELS = [
    Panel(20, 10, 10, 3, user_sd=0.4),
    Panel(20, 10, 10, 3),
    Panel(20, 10, 10, 3, item_sd=0.4),
    Panel(20, 10, 10, 3, rater_sd=0.4),
    Panel(20, 10, 10, 3, 0.4, 0.4, 0.4),
    Panel(20, 30, 5, 3, user_sd=0.4),
    Panel(20, 5, 30, 3, user_sd=0.4),
    Panel(20, 5, 5, 6, item_sd=0.6),
    Panel(20, 3, 20, 3, user_sd=0.4),
    Panel(60, 1, 3, 60, item_sd=0.4),
    Panel(6, 20, 10, 3, 0.4, 0.2, 0.2),
    Panel(20, 10, 10, 3, user_sd=0.4, own_items=True),
    Panel(50, 40, 20, 2, 0.3, 0.3, 0.3),
    *(
        Panel(20, 10, 10, 3, *sds, kind=kind)
        for kind in ("votes", "preferences", "unpaired ratings")
        for sds in ((0, 0.4, 0), (0.4, 0.4, 0.4))
    ),
]
DESCRIBED = [
    Panel(raters, 1, items, overlap, rater_sd=0.25, item_sd=0.4)
    for raters, items, overlap in ((6, 40, 6), (20, 60, 3), (40, 20, 10))
]


def tables() -> list[Table]:
    return [
        Table("User studies: comparisons", [Cell(one.name, partial(judge, one)) for one in PANELS]),
        Table(
            "User studies: coverage of the rest",
            [Cell(one.name, partial(describe, one)) for one in DESCRIBED],
        ),
    ]

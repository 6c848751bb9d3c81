"""The section on how an impression log was corrected."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from recreport.pages import displays
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Claim, Measure, Row

COUNTS, EXAMINATION = "log", "log-positions"
"""The measures that the log's counts and its fitted examination are stored under."""
LEAST_BIAS, MOST_BIAS = 0.05, 2.0
"""The range of position bias that is tried. With none at all, every order of the same items would tie."""
AUC = Measure(
    "log:auc", "AUC", meaning="The chance that a clicked item outscores an unclicked one of the same request."
)
LOG_LOSS = Measure(
    "log:log-loss",
    "Log loss",
    (0.0, inf),
    higher_is_better=False,
    meaning="The mean over impressions of minus the natural logarithm of the chance given to what happened.",
)


@dataclass(frozen=True)
class BiasRange:
    """One comparison over the range of position bias."""

    system: str
    versus: str
    starts_higher: bool
    """Whether the system is ahead at the least bias."""


@dataclass(frozen=True)
class LogFacts:
    correction: str
    """The kind of `weighting.Correction`."""
    doubly_robust: list[str]
    """The measures that the doubly robust estimator decides."""
    weighted: list[str]
    """The systems other than the logged ranking."""
    bias_ranges: list[BiasRange]


class Flip(NamedTuple):
    comparison: BiasRange
    crossover: Row | None
    is_steady: bool
    """Whether the verdict is clear over the whole range."""


class LogPage(Page[LogFacts], section="log"):
    least_bias, most_bias = LEAST_BIAS, MOST_BIAS

    def count(self, what: str) -> int:
        return int(self.require(measure=COUNTS, statistic=what).value)

    @cached_property
    def misled(self) -> Claim | None:
        """A clear comparison that the naive figures would have got the wrong way round."""
        for claim in self.clear("mean-difference", measure=self.study.primary, system=SOME, versus=SOME):
            ours, theirs = (
                self.require(measure=self.study.primary, statistic="naive", system=name).value
                for name in (claim.estimate.system, claim.estimate.versus)
            )
            if (ours < theirs) if claim.is_higher else (ours > theirs):
                return claim
        return None

    @cached_property
    def flips(self) -> list[Flip]:
        flips = []
        for one in self.facts.bias_ranges:
            difference = Row("", self.study.primary, "mean-difference", one.system, one.versus)
            claim = self.claim(difference)
            flips.append(
                Flip(one, self.row(difference, statistic="bias-crossover"), bool(claim and claim.is_clear))
            )
        return flips

    @property
    def patience(self) -> Row | None:
        return self.row(measure=EXAMINATION, statistic="patience")

    def _estimators(self, measure: str) -> Table | None:
        columns = [column("IPS", "ips"), column("Self-normalised", "snips")]
        columns += [column("Doubly robust", "doubly-robust"), column("Naive", "naive")]
        deciding = "The doubly robust estimate" if measure in self.facts.doubly_robust else "IPS"
        caption = (
            f"Mean {self.label(measure)} by each estimator, with {self.level} intervals. {deciding} decides. "
            "IPS weights each outcome by how much more or less the system would have shown its item, and "
            "self-normalising divides by the mean weight. The naive figure makes no correction."
        )
        rows = self.rows("ips", measure=measure)
        return self.table(
            ["log-estimators", measure],
            rows,
            by=["system"],
            columns=columns,
            same_digits=True,
            caption=caption,
        )

    @display
    def front(self) -> Table | None:
        return self._estimators(self.study.primary) if self.facts.weighted else None

    @display
    def other_estimators(self) -> Tabs:
        measures = self.study.metrics[1:] if self.facts.weighted else []
        return Tabs({measure: [self._estimators(measure)] for measure in measures})

    @display
    def overlap(self) -> Table | None:
        columns = [
            column("Effective impressions", style="count"),
            column("Largest weight", "largest-weight", digits=1),
            column("Weight in the ten largest", "largest-weights-share", style="percent", digits=1),
            column("Never shown", "unseen-share", style="percent", digits=1),
        ]
        caption = (
            f"How well the log’s {self.count('impressions'):,} impressions stand in for each system. "
            "The last column is the share of its slots, by attention, that the weights do not account for."
        )
        rows = self.rows("effective-n", measure=self.study.primary, system=self.facts.weighted)
        return self.table("log-overlap", rows, by=["system"], columns=columns, caption=caption)

    @display
    def examination(self) -> Table | None:
        return self.table(
            "log-examination",
            self.rows("examination", measure=EXAMINATION, group=SOME),
            by=["group"],
            columns=[column("Examination")],
            caption=f"How often each position is looked at, relative to the top, "
            f"with {self.level} intervals.",
        )

    @display
    def by_bias(self) -> Figure | None:
        study = self.study
        return self.figure(
            "lines",
            "log-bias",
            self.curves(
                "difference-by-bias", measure=study.primary, system=study.featured, versus=study.baseline
            ),
            series="pair",
            x="Position bias",
            y=f"Difference in {self.label(study.primary)}",
            y_marks=[0],
            caption=f"The difference from {study.baseline} if position k is looked at 1/k to this "
            f"power as often as the top, with {self.level} intervals. At 0 position does not matter; "
            "at 1 the second gets half.",
            alt="Differences against position bias with bands, one line for each system.",
        )

    @display
    def trade_off(self) -> Figure | None:
        study = self.study
        rows = self.rows(
            "relative-difference", measure=study.metrics, system=study.featured, versus=study.baseline
        )
        return self.figure(
            "dots",
            "log-trade-off",
            [row for row in rows if row.high < inf] if len(study.metrics) > 1 else [],
            line="measure",
            series="system",
            x=f"Change from {study.baseline}",
            x_marks=[0],
            percent=True,
            caption=f"Each outcome’s change from {study.baseline}, with {self.level} intervals. "
            "A system with marks on both sides of zero trades one outcome for another. "
            "Estimates with no interval are left out.",
            alt="Relative changes with intervals, one line for each outcome.",
        )

    @display
    def prediction(self) -> list[Table]:
        caption = (
            f"How well each score column predicts the logged responses, with {self.level} intervals. "
            "Those follow the logged positions, so this favours a score that copies the logged ranking."
        )
        measures = [one.name for one in (AUC, LOG_LOSS) if one.name in self.results.measures]
        return displays.means_tables(self, self.study, "log-prediction", measures, caption)

"""The section on the text and features of explanations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from recreport.explanations.data import measures_quality
from recreport.explanations.pages.controls import (
    ControlFinding,
    Standing,
    control_finding,
    controlled_scores,
    controls_table,
    leading_controlled_scores,
    standings,
)
from recreport.explanations.pages.meaning import LIKENESS, SHARES
from recreport.explanations.pages.reversals import Reversal, reversals
from recreport.explanations.pages.scores import ScoreFacts, ScoresPage
from recreport.pages import displays
from recreport.pages.effects import Effects
from recreport.pages.scorecard import group_lines, measure_lines
from recreport.render.figures import Figure
from recreport.render.page import display
from recreport.render.report import Tabs
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.model import Table
from recreport.results import Row

_SCORES = (
    "rouge-1",
    "rouge-2",
    "rouge-l",
    "feature-f1",
    "feature-precision",
    "feature-recall",
    "sentence-bleu",
)
_ON_SCORECARD = ("rouge-l", "rouge-1", "rouge-2", "feature-f1", *LIKENESS, *SHARES)


@dataclass(frozen=True, kw_only=True)
class TextFacts(ScoreFacts):
    tokenizer: str
    """Its name, or "" where no system gives text."""
    tokenizer_rule: str
    """What the tokenizer does, as sentences."""
    vocabulary_origin: str
    """Where the list of all features came from, in words."""
    vocabulary_is_the_systems: bool
    """Whether that list is only what the systems themselves name."""
    same_pairs: bool
    """False where systems explain different items, and so are paired by user alone."""
    supplied: list[str]
    """The measures that are columns of the tables, or plugins'."""
    unused_scores: list[str]
    """The columns of numbers that the study does not name as measures."""
    has_users: bool
    simulated: bool


@dataclass(frozen=True)
class PooledScores:
    """One system's measures over all its explanations together. Each is None where the inputs rule it out."""

    system: str
    bleu_1: Row | None
    bleu_4: Row | None
    usr: Row | None
    fcr: Row | None
    fd: Row | None
    vocabulary: Row | None
    """The number of features."""


class TextPage(ScoresPage[TextFacts], section="explanation-text"):
    @property
    def has_features(self) -> bool:
        return "fd" in self.facts.pooled

    @property
    def has_references(self) -> bool:
        return "rouge-l" in self.about.metrics

    @property
    def subjects(self) -> list[str]:
        """What was measured, for the title."""
        return ["text"] * bool(self.facts.tokenizer) + ["features"] * self.has_features or ["coverage"]

    @property
    def has_quality_measure(self) -> bool:
        """Whether the primary measure is one of quality, rather than of length or emptiness."""
        return measures_quality(self.results.measures[self.about.primary])

    @property
    def against_controls(self) -> ControlFinding | None:
        """The best system against its controls, on the primary measure."""
        best = self.best(controlled_scores(self, [self.about.primary], self.about.systems))
        return control_finding(self, best) if best else None

    @property
    def hollow_winner(self) -> str:
        """The system that page one's answer favours, if it does not beat its own controls."""
        claim = self.effects.comparisons[0].claim if self.effects.comparisons else None
        if not (claim and claim.is_clear):
            return ""
        winner = claim.estimate.system if claim.is_favourable else claim.estimate.versus
        scores = controlled_scores(self, [self.about.primary], [winner])
        return winner if scores and not control_finding(self, scores[0]).beats_controls else ""

    @property
    def lacks_direction(self) -> bool:
        """Whether the primary measure is one of the study's own, with no word of which way is better."""
        return self.about.primary in self.facts.supplied and not self.has_quality_measure

    @cached_property
    def standings(self) -> list[Standing]:
        """Which systems beat which controls, for page one. One system's own finding may say it already."""
        scores = leading_controlled_scores(self, self.about)
        is_said = len(scores) == 1 and self.is_on_page_one and self.against_controls
        return [] if is_said or self.study.systems else standings(self, scores)

    @cached_property
    def reversals(self) -> list[Reversal]:
        return reversals(self, self.facts.supplied, self.about.systems)

    @property
    def _leading_measures(self) -> list[str]:
        """The measures whose controls stand in the section itself."""
        return list(dict.fromkeys([self.about.primary, "rouge-l", "feature-f1", *self.facts.supplied]))

    @property
    def size_range(self) -> tuple[float, float]:
        """The fewest and the most explanations that a system gives."""
        sizes = [row.value for row in self.rows("given", measure="explanations")]
        return min(sizes), max(sizes)

    def counts(self, statistic: str) -> list[Row]:
        """Return the counts, such as of "empty" or "trimmed" explanations, of the systems that have any."""
        return [row for row in self.rows(statistic, measure="explanations") if row.value]

    @property
    def pooled_scores(self) -> PooledScores:
        """Those of the system with the best mean."""
        system = self.about.ranked[0]
        bleu_1, bleu_4, usr, fcr, fd = (
            self.row(measure=measure, statistic="corpus", system=system)
            for measure in ("bleu-1", "bleu-4", "usr", "fcr", "fd")
        )
        if fd and not math.isfinite(fd.value):
            fd = None
        vocabulary = self.row(measure="explanations", statistic="vocabulary")
        return PooledScores(system, bleu_1, bleu_4, usr, fcr, fd, vocabulary)

    @property
    def spread_is_on_page_one(self) -> bool:
        return self.is_on_page_one and self.has_section("summary")

    @property
    def is_on_page_one(self) -> bool:
        """Rankings and evidence from people each leave no room there for automatic measures."""
        main = self.results.main_measure
        return not self.is_appendix and (not main or self.results.outline_of(main).is_proxy)

    @property
    def has_verdict(self) -> bool:
        """Whether any section has a measure of quality to answer with."""
        return bool(self.results.main_measure)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self, self.about)

    @property
    def meaning(self) -> str:
        """The first sentence of the primary measure's definition."""
        return self.results.measures[self.about.primary].meaning.partition(". ")[0].removesuffix(".")

    def score_lines(self) -> list[ScoreLine]:
        measures = [name for name in (*_ON_SCORECARD, *self.facts.supplied) if name in self.about.metrics]
        # A line has no room to say that people contradict its verdict.
        contradicted = {reversal.judge for reversal in self.reversals}
        shown = [name for name in dict.fromkeys([self.about.primary, *measures]) if name not in contradicted]
        groupings = [] if self.about.primary in contradicted else list(self.about.groups)
        return measure_lines(self, self.about, shown) + group_lines(self, self.about, groupings)

    @property
    def _shows_differences(self) -> bool:
        return self.has_quality_measure and self.facts.same_pairs

    @display
    def overview(self) -> Table | None:
        tokenizer = f" Tokenizer: {self.facts.tokenizer}." if self.facts.tokenizer else ""
        if self.has_references:
            measures = ["bleu-1", "bleu-4", "rouge-1", "rouge-2", "rouge-l", "usr"]
            caption = (
                "Overlap with the references, and variety (USR). "
                "All run from 0 to 1; papers often print them times 100."
            )
        else:
            measures = ["usr", "length", "empty"] if tokenizer else ["empty"] * (not self.has_features)
            caption = "What can be measured without references."
        return self.overview_table(
            self.section, measures, caption + tokenizer, percent=["empty"], with_key=True
        )

    @display
    def controls(self) -> Table | None:
        scores = controlled_scores(self, self._leading_measures, self.about.featured)
        return controls_table(self, "explanation-controls", scores)

    @display
    def supplied(self) -> Table | None:
        caption = "Scores that the study supplied, as columns or through plugins."
        return self.overview_table("explanation-supplied", self.facts.supplied, caption, with_key=True)

    @display
    def peter_rouge(self) -> Table | None:
        caption = "ROUGE as PETER’s code computes it, for comparison with papers that use that code."
        return self.overview_table("explanation-peter", [f"rouge-{kind}(peter)" for kind in "12l"], caption)

    @display
    def features(self) -> Table | None:
        return self.overview_table(
            "explanation-features",
            ["feature-precision", "feature-recall", "feature-f1", "fmr", "fcr", "fd", "featureless"],
            "The features that explanations name. FCR is the share of all features that are ever named. "
            "A lower FD means more variety, but explanations with no feature lower it too.",
            percent=["featureless"],
        )

    @display
    def spread(self) -> Table | None:
        return self.spread_table()

    @display
    def histograms(self) -> Figure | None:
        if self.is_appendix:
            return None
        label = self.label(self.about.primary)
        return self.figure(
            "histograms",
            self.section,
            self.curves(["histogram", "density"], measure=self.about.primary, system=self.about.featured),
            x=label,
            y="Share of explanations",
            caption=f"The share of explanations in each band of {label}. "
            "The line is the density, leaving out any spike at zero.",
            alt="A histogram with a density curve for each system.",
        )

    @display
    def differences(self) -> list[Table | Figure | None]:
        if not self._shows_differences:
            return []
        about, id = self.about, "explanation-differences"
        with_key = not self.has_section("differences")
        return [
            displays.differences_table(self, about, id, about.primary, with_key=with_key),
            None if self.is_appendix else displays.difference_ecdf(self, about, id, about.primary),
        ]

    @display
    def groups(self) -> Tabs | None:
        return None if self.is_appendix else Tabs({name: [self._groups(name)] for name in self.about.groups})

    def _groups(self, grouping: str) -> Table | None:
        about = self.about
        return displays.sparkline_table(
            self,
            about,
            ["explanation-groups", grouping],
            about.primary,
            f"{self.label(about.primary)} by {grouping}, over the explanations that all systems share.",
            systems=about.featured,
            groups=about.groups[grouping],
            extremes=False,
        )

    @display
    def further_tables(self) -> list[Table | None]:
        if self.is_appendix:
            return [self.group_means_table()]
        rouge_parts = [f"rouge-{kind}-{part}" for kind in "12l" for part in ("precision", "recall")]
        others = [
            name for name in ("bleu-1", "bleu-4", *_SCORES, "fmr") if name not in self._leading_measures
        ]
        scores = controlled_scores(self, others, self.about.featured)
        return [
            controls_table(self, "explanation-further-controls", scores, with_key=False),
            self._distributions(
                "explanation-scores", [*_SCORES, *self.facts.supplied], "Further measures over explanations."
            ),
            self._distributions(
                "explanation-sizes", ["length", "feature-count"], "How much the explanations say."
            ),
            self.overview_table(
                "explanation-rouge-parts",
                rouge_parts,
                "The precision (P) and recall (R) behind each ROUGE score.",
            ),
            self.overview_table(
                "explanation-bleu", ["bleu-1", "bleu-2", "bleu-3", "bleu-4"], "BLEU of every order."
            ),
            self.tests_table(["bleu-1", "bleu-4", *_SCORES, "fmr", "usr", "fcr", "fd", *self.facts.supplied]),
        ]

    def _distributions(self, id: str, measures: Sequence[str], caption: str) -> Table | None:
        """The distributions of those of `measures` that `spread` does not show."""
        return self.distributions_table(
            id, [name for name in measures if name in self.facts.spread[1:]], caption
        )

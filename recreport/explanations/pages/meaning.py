"""The section on the measures that language models give."""

from dataclasses import dataclass, replace
from functools import cached_property

from recreport.explanations.pages.controls import (
    ControlFinding,
    control_finding,
    controlled_scores,
    controls_table,
)
from recreport.explanations.pages.scores import ScoreFacts, ScoresPage
from recreport.pages.comparisons import Comparison, compare
from recreport.render.page import display
from recreport.render.tables.model import Table
from recreport.results import Row

LIKENESS = ("bertscore-f1", "embedding-similarity")
SHARES = ("contradiction", "entailment", "fact-contradiction", "fact-entailment", "sentiment-agreement")
_PARTS = ("bertscore-precision", "bertscore-recall")
_MOST_STATED = 3


@dataclass(frozen=True)
class ModelUsed:
    """A model, and the first of the measures that it gave."""

    measure: str
    name: str
    revision: str
    layer: int | None


@dataclass(frozen=True)
class Quote:
    """A sentence that contradicts its premise. The premise is empty where it may not be shown."""

    system: str
    sentence: str
    premise: str
    against_facts: bool
    probability: float


@dataclass(frozen=True, kw_only=True)
class MeaningFacts(ScoreFacts):
    models: list[ModelUsed]
    quotes: list[Quote]
    sample_size: int | None
    """The number of pairs that the models scored, or None if they scored all."""
    neutral_rating: float | None
    libraries: dict[str, str]
    """The versions of those that ran the models."""

    @property
    def measures(self) -> list[str]:
        """The model-based measures that the section's findings are about."""
        return [name for name in (*LIKENESS, *SHARES) if name in self.about.metrics]


class MeaningPage(ScoresPage[MeaningFacts], section="explanation-meaning"):
    @cached_property
    def comparisons(self) -> list[Comparison]:
        """For each measure, the system that differs most clearly from the baseline."""
        chosen = []
        for measure in self.facts.measures:
            compared = (compare(self, self.about, system, measure) for system in self.about.candidates)
            tested = [(one.claim, one) for one in compared if one.claim]
            tested.sort(key=lambda pair: (not pair[0].is_clear, -abs(pair[0].estimate.value)))
            # A share that rises from 2% to 96% is not helpfully called 4,700% higher.
            chosen += [replace(one, relative=None) if measure in SHARES else one for _, one in tested[:1]]
        return chosen

    @property
    def headline_comparisons(self) -> list[Comparison]:
        """The few that page one may state, the largest difference first."""
        clear = [(one.claim, one) for one in self.comparisons if one.claim and one.claim.is_headline]
        clear.sort(key=lambda pair: -abs(pair[0].estimate.value))
        return [one for _, one in clear if one.measure != self.about.primary][:_MOST_STATED]

    @property
    def contradicting(self) -> tuple[str, str] | None:
        """A system that contradicts the truth clearly more often than another does, and that other."""
        for one in self.headline_comparisons:
            if one.claim and one.measure.endswith("contradiction"):
                return (one.system, one.baseline) if one.claim.is_higher else (one.baseline, one.system)
        return None

    @property
    def against_controls(self) -> list[ControlFinding]:
        """The best system against its controls, on the first measure of likeness unless that is primary."""
        measures = [name for name in LIKENESS if name in self.about.metrics][:1]
        scores = controlled_scores(self, [m for m in measures if m != self.about.primary], self.about.systems)
        return [control_finding(self, best)] if (best := self.best(scores)) else []

    @property
    def contradiction_shares(self) -> list[Row]:
        """For references and for facts, the share of the system that contradicts them most."""
        shares = (self.rows("mean", measure=name) for name in ("contradiction", "fact-contradiction"))
        return [max(rows, key=lambda row: row.value) for rows in shares if rows]

    @property
    def empty_counts(self) -> list[Row]:
        """How many of each system's explanations have no sentence, and so no value for contradiction."""
        return list(self.rows("without-sentence"))

    @property
    def truncations(self) -> list[Row]:
        return [row for row in self.rows("truncated") if row.value]

    @display
    def overview(self) -> Table | None:
        caption = "Scores given by language models, and not by people."
        return self.overview_table(self.section, self.facts.measures, caption, percent=SHARES, with_key=True)

    @display
    def controls(self) -> Table | None:
        scores = controlled_scores(self, self.facts.measures, self.about.featured)
        return controls_table(self, "explanation-meaning-controls", scores)

    @display
    def contradictions(self) -> Table | None:
        lines = [
            [
                quote.system,
                quote.sentence,
                ("Facts: " if quote.against_facts else "Reference: ") + (quote.premise or "withheld"),
                f"{quote.probability:.2f}",
            ]
            for quote in self.facts.quotes
        ]
        return self.text_table(
            "explanation-contradictions",
            ["System", "Sentence", "Contradicts", "Probability"],
            lines,
            text_columns=3,
            caption="The sentences that the model is surest are contradictions. It can be wrong.",
        )

    @display
    def further_tables(self) -> list[Table | None]:
        measures = [*self.facts.measures, *_PARTS]
        spread = [
            name for name in measures if name != self.about.primary and self.rows("median", measure=name)
        ]
        return [
            self.distributions_table(
                "explanation-meaning-spread", spread, "Models’ scores over explanations."
            ),
            self.tests_table(self.facts.measures),
        ]

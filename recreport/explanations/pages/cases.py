"""The section of case studies. Its tables hold highlights, bars and paths, so the template lays them out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from recreport.explanations.pages.attention import Attention
from recreport.explanations.pages.scores import noun
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.results import Row

MarkedText = list[tuple[str, bool]]
"""The pieces of a text, each with whether it is a feature."""
CaseSource = Literal["content", "tested"]
"""Whether cases are of the explanations as written, or of those that the counterfactual test used."""


@dataclass(frozen=True)
class WeightedPart:
    """A feature, word, history item or path of an explanation."""

    name: str
    weight: float | None
    digits: int
    path: list[tuple[str, str]] = field(default_factory=list)
    """For a path, which has no name: each relation, and the node that it leads to."""


@dataclass(frozen=True)
class ShownExplanation:
    """What a case shows of one system's explanation. The truth is empty unless users may be quoted."""

    item: str
    text: MarkedText
    parts: list[WeightedPart]
    reference: MarkedText = field(default_factory=list)
    true_features: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    kind: str
    """One of "best", "typical", "worst" and "random"."""
    number: int
    scenario: str
    """The scenario of its rows."""
    explanations: dict[str, ShownExplanation]
    """By system."""

    @property
    def first(self) -> ShownExplanation:
        return next(iter(self.explanations.values()))

    @property
    def has_one_item(self) -> bool:
        """Whether all the systems explain the same item."""
        return len({shown.item for shown in self.explanations.values()}) == 1

    @property
    def has_truth(self) -> bool:
        return bool(self.first.reference or self.first.true_features)


@dataclass(frozen=True)
class CaseSet:
    """The cases that were chosen from one pool."""

    source: CaseSource
    scenario: str
    """The scenario of the row with the pool's size."""
    ranking: list[str]
    """The measures whose mean ordered the pool. With none, the cases are random."""
    scored: list[str]
    """Those of them whose values are shown."""
    cases: list[Case]
    has_all_systems: bool

    @property
    def only_system(self) -> str:
        """The system whose cases these are, or "" if there are several."""
        first, *others = self.cases[0].explanations
        return "" if others else first

    @property
    def is_numbered(self) -> bool:
        """Whether some kind of case occurs more than once."""
        return len(self.cases) > 3 or not self.ranking

    def fits_one_line(self, case: Case) -> bool:
        """Return whether a case needs no line of its own for its heading."""
        return bool(self.only_system) and not case.has_truth


@dataclass(frozen=True)
class CaseFacts:
    sets: list[CaseSet]
    aspects: dict[str, dict[str, list[WeightedPart]]]
    """For each system, its first aspects with their heaviest words."""
    quotes_users: bool
    attention: Attention


def _heaviest(lists: Iterable[list[WeightedPart]]) -> float:
    return max((abs(part.weight or 0) for parts in lists for part in parts), default=0)


class CasesPage(Page[CaseFacts], section="explanation-cases"):
    @property
    def has_highlights(self) -> bool:
        cases = (case for chosen in self.facts.sets for case in chosen.cases)
        texts = (shown.text for case in cases for shown in case.explanations.values())
        return any(is_feature for text in texts for _, is_feature in text)

    def full_bar(self, chosen: CaseSet) -> float:
        """Return the weight of the longest bar in these cases' table, or 0 if they have no weights."""
        return _heaviest(shown.parts for case in chosen.cases for shown in case.explanations.values())

    def full_aspect_bar(self, system: str) -> float:
        """Return the same for the table of a system's aspects."""
        return _heaviest(self.facts.aspects[system].values())

    def pool_size(self, chosen: CaseSet) -> float:
        """Return how many cases these were chosen from."""
        return self.require(measure="cases", statistic="pool", scenario=chosen.scenario).value

    def ranking_nouns(self, chosen: CaseSet) -> list[str]:
        """Return the measures that ordered the pool, as a sentence names them."""
        return [noun(self, measure) for measure in chosen.ranking]

    def scores(self, chosen: CaseSet, case: Case, system: str) -> list[Row | None]:
        """Return a system's score in this case on each of the measures that are shown."""
        keys = {"statistic": "case", "system": system, "scenario": case.scenario}
        return [self.row(None, measure=measure, **keys) for measure in chosen.scored]

    @display
    def attention(self) -> list[Figure | None]:
        attention = self.facts.attention
        withheld = " The labels could be a user’s own, and are withheld. The setting quote-users shows them."
        labels = "" if self.facts.quotes_users else withheld
        return [
            self.figure(
                "attention_graph",
                "explanation-paths",
                attention.graphs,
                caption="The heaviest paths of one case, read from left to right. "
                "An edge is as wide as the total weight of the paths along it.",
                alt="A graph of reasoning paths for each system.",
            ),
            self.figure(
                "attention_matrix",
                "explanation-attention",
                attention.matrices,
                caption=f"Attention in cases drawn at random, in their heaviest rows and columns.{labels}",
                alt="A shaded matrix of attention weights for each case.",
            ),
            self.figure(
                "attention_regions",
                "explanation-regions",
                attention.pictures,
                caption="Attention over the regions of images drawn at random.",
                alt="Images in grey, with each region shaded by its weight.",
            ),
        ]

"""The section on how much of the ranking systems' lists can be explained."""

from dataclasses import dataclass

from recreport.explanations.pages.scores import ScoreFacts, ScoresPage
from recreport.render.page import display
from recreport.render.tables.model import Table
from recreport.results import Row

_MOST_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class ListFacts(ScoreFacts):
    top: int
    """How many items of a list count as recommended."""
    neighbours: int
    neighbour_share: float | None
    """The share of neighbours that makes an item explainable; None where neighbours do not decide that."""
    is_sample: bool
    own_scenario: str
    """The scenario in which the systems' own explanations are matched with their lists."""


class ListsPage(ScoresPage[ListFacts], section="explanation-lists"):
    @property
    def own_fidelities(self) -> list[Row]:
        """For the first few systems that explain their own lists, the share that they explain."""
        return self.rows("corpus", measure="own-fidelity")[:_MOST_NAMED]

    @property
    def sample_size(self) -> int | None:
        """The number of lists that were measured, if that is not all of them."""
        return self.rows("corpus", measure="fidelity")[0].n if self.facts.is_sample else None

    @display
    def overview(self) -> Table | None:
        return self.overview_table(
            self.section,
            ["mep", "mer", "fidelity", "own-fidelity"],
            f"How much of the top {self.facts.top} can be explained. "
            "Fidelity pools all lists, so it equals MEP where they are all full.",
            with_key=True,
        )

    @display
    def spread(self) -> Table | None:
        return self.spread_table()

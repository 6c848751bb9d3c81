"""Where another feature adds findings about items to those about the primary measure."""

from collections.abc import Sequence
from typing import Protocol, cast

from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.features import feature_parts
from recreport.uncertainty.quantities import Outcome, Quantity


class ItemBridge(Protocol):
    """The module `item_findings` of a `with_FEATURE` folder. Its quantities are better when lower."""

    def observe(self, evidence: Evidence) -> Outcome:
        """Return each system's quantities in one variant of a study."""

    def under_attention(
        self, evidence: Evidence, systems: list[str], attention: Floats
    ) -> dict[Quantity, Floats]:
        """Return them for each line of `attention`, which has a weight for each position in a list."""

    def of_reranked(self, evidence: Evidence, system: str, exposures: Sequence[Floats]) -> Outcome:
        """Return them for a system's reranked lists, given its items' exposure in each trial."""

    def under_attributes(self, evidence: Evidence, out: Findings) -> tuple[Outcome, list[Outcome]]:
        """Return the study's own outcome with uncertain item attributes, and one for each draw of them."""

    def supports_findings(self, out: Findings) -> bool:
        """Return whether enough is known of the items for the report to state findings about them."""


def item_bridges() -> list[ItemBridge]:
    """Return the bridges to those features that are registered."""
    return cast(list[ItemBridge], feature_parts("item_findings"))

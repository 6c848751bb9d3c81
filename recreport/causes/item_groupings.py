"""The ways in which a study divides its catalogue."""

from dataclasses import dataclass

import numpy as np

from recreport.data import Codes, Floats
from recreport.metrics import Membership


@dataclass(frozen=True, eq=False)
class ItemGrouping:
    name: str
    groups: Membership
    """An item in m groups counts 1/m in each, so that the groups' parts add up."""
    is_planned: bool = True
    """Whether the study names it."""

    def label(self, group: int) -> str:
        return f"{self.name}={self.groups.labels[group]}"

    def totals(self, items: Codes, amounts: Floats) -> Floats:
        """Return each group's part of these items' amounts. Items outside the catalogue are in no group."""
        size = len(self.groups.kind_of_item)
        return self.groups.total(np.bincount(items, amounts, size)[:size])

    def weights(self, group: int, items: Codes) -> Floats:
        """Return how much each of these items belongs to one group."""
        groups = self.groups
        of_kind = np.bincount(groups.kind, groups.weight * (groups.group == group))
        # The padding stands for the items on either side of the catalogue.
        return np.pad(of_kind[groups.kind_of_item], 1).take(items + 1, mode="clip")

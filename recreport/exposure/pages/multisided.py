"""The section on exposure by groups of users and of items at once."""

from dataclasses import dataclass
from functools import cached_property

from recreport.exposure.pages import targets
from recreport.exposure.pages.concentration import (
    leading_system,
)
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Claim, Row

MULTISIDED = "multisided"
_MOST_MAPPED_GROUPS = 24
# A third system's map fits on the page with up to this many user groups.
_FEW_GROUPS = 5


def cell_label(user_group: str, attribute: str, item_group: str) -> str:
    """The `group` of the rows about one user group's exposure to one item group."""
    return f"{user_group} × {attribute}={item_group}"


@dataclass(frozen=True)
class MultisidedFacts:
    grouping: str
    """The grouping of users that the table is by."""
    attribute: str
    """The item attribute that the table and the map are by."""
    user_groups: list[str]
    """The map's rows, which may be of several groupings."""
    item_groups: list[str]
    """The map's columns."""


@dataclass(frozen=True)
class CellDeparture:
    """A user group that clearly sees more or less of an item group than the ideal policy would show it."""

    users: str
    items: str
    excess: Row


class MultisidedPage(Page[MultisidedFacts], section="multisided"):
    @property
    def system(self) -> str:
        return leading_system(self)

    @cached_property
    def cells(self) -> list[Claim]:
        return self.claims("excess", measure=MULTISIDED, system=self.system, group=SOME)

    @cached_property
    def departures(self) -> list[CellDeparture]:
        """The clearest over-exposure and then the clearest under-exposure, of those that are clear."""
        facts = self.facts
        groups_of = {
            cell_label(users, facts.attribute, items): (users, items)
            for users in facts.user_groups
            for items in facts.item_groups
        }
        clearest = targets.clearest_departures(self.cells)
        return [CellDeparture(*groups_of[excess.group], excess) for excess in clearest if excess]

    @display
    def excess_map(self) -> Figure | None:
        study, attribute, users = self.study, self.facts.attribute, self.facts.user_groups
        systems = [study.baseline, *study.candidates][: 3 if len(users) <= _FEW_GROUPS else 2]
        caption = (
            f"The exposure that each group of {study.unit}s gives each group of {attribute}, against the "
            f"ideal policy’s for the same {study.unit}s. Orange is more, purple less, and the middle colour "
            "within a tenth of it. A cross marks items that the ideal policy would show to nobody in the "
            "group. Chance alone colours the cells of small groups, and the supplement has "
            "each cell’s interval and test."
        )
        if len(users) > _MOST_MAPPED_GROUPS:
            caption += f" The first {_MOST_MAPPED_GROUPS} groups are shown."
        return self.figure(
            "excess_map",
            "exposure-map",
            self.rows("excess", measure=MULTISIDED, system=systems, group=SOME),
            users=users[:_MOST_MAPPED_GROUPS],
            items=[f"{attribute}={name}" for name in self.facts.item_groups],
            attribute=attribute,
            caption=caption,
            alt="A grid of user groups by item groups for each system, coloured by over- and under-exposure.",
        )

    @display
    def overview(self) -> Table | None:
        grouping, attribute = self.facts.grouping, self.facts.attribute
        groups = {
            "ii": "",
            "ig": attribute,
            "gi": grouping,
            "gg": f"{grouping} × {attribute}",
            "ai": "",
            "ag": attribute,
        }
        return self.table(
            "multisided",
            self.rows("ii", measure=MULTISIDED),
            by=["system"],
            columns=[
                column(statistic.upper(), statistic, group=group, style="scientific", best=True)
                for statistic, group in groups.items()
            ],
            caption=f"Joint multisided exposure by {grouping} and {attribute}; lower is better. "
            "The first letter is the users (Individual, Group or All) and the second the items. "
            "The supplement has any other groupings that the study names.",
        )

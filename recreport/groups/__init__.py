"""Groups of people by their attributes, none so small that it gives a person away."""

from recreport.groups.grouping import Grouping, attribute_name, coarsened, group_by, pooled_around, regrouped
from recreport.groups.isolation import Totals, isolated_rows

__all__ = [
    "Grouping",
    "Totals",
    "attribute_name",
    "coarsened",
    "group_by",
    "isolated_rows",
    "pooled_around",
    "regrouped",
]

"""Groups of people by their attributes, none so small that it gives a person away."""

from recreport.groups.grouping import Grouping, attribute_name, coarsened, group_by
from recreport.groups.overlap import isolates, kept_apart

__all__ = ["Grouping", "attribute_name", "coarsened", "group_by", "isolates", "kept_apart"]

"""The quantities that a source of uncertainty can move."""

from typing import NamedTuple


class Quantity(NamedTuple):
    """A statistic of one system, or with `versus` its difference from another's."""

    measure: str
    statistic: str
    system: str
    versus: str = ""
    group: str = ""

    @property
    def keys(self) -> dict[str, str]:
        """The keys of its rows, other than the measure and the statistic."""
        return {"system": self.system, "versus": self.versus, "group": self.group}


Outcome = dict[Quantity, float]
"""The quantities' values in one scenario."""

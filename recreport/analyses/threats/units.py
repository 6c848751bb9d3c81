"""Money that one system's rows give in another unit, such as cents."""

from collections.abc import Iterator
from itertools import permutations

from recreport.evidence.observations import Observations
from recreport.inputs.money import names_amount
from recreport.results import Threat
from recreport.stats.units import log_amounts, unit_factor


def different_units(observations: Observations) -> Iterator[Threat]:
    """Yield a threat for each measure of money in which some system's amounts dwarf another's."""
    for measure in (one for one in observations.measures if names_amount(one.name)):
        amounts = {system: log_amounts(values) for system, values in observations.of(measure).items()}
        pairs = permutations(amounts, 2)
        if not (apart := [(high, low) for high, low in pairs if unit_factor(amounts[high], amounts[low])]):
            continue
        high, low = apart[0]
        yield Threat(
            "different-scales",
            f"{measure.label} is many times as high for {high} as for {low} where it is not 0, "
            "as when one is in cents or another currency",
            "Give all amounts in one unit. If they are, say so under `accept: {different-scales: REASON}`.",
            [measure.name],
            list(dict.fromkeys(high for high, _ in apart)),
            only_across=True,
        )

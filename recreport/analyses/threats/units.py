"""Values that one system's rows give in another unit, such as cents, or with the other sign."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from recreport.evidence.observations import Observations
from recreport.inputs.money import names_amount
from recreport.results import Threat
from recreport.stats.units import are_mirrored, log_amounts, unit_factor

_CONSTANT = 0.01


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


def reversed_signs(observations: Observations) -> Iterator[Threat]:
    """Yield a threat for each measure that some systems seem to give negated, as scikit-learn does errors."""
    for measure in observations.measures:
        own = observations.of(measure)
        if not any((values < 0).any() for values in own.values()):
            continue
        # Wins and losses against each other are mirrored by design.
        totals = np.sum(list(own.values()), axis=0)
        if np.isfinite(totals).any() and np.nanstd(totals) < _CONSTANT * np.nanstd(list(own.values())):
            continue
        for first, values in own.items():
            if others := [name for name in own if are_mirrored(values, own[name])]:
                yield Threat(
                    "different-scales",
                    f"{measure.label} seems to have one sign for {first} and the other for {others[0]}",
                    "Give all scores the same sign. If they have it, "
                    "say so under `accept: {different-scales: REASON}`.",
                    [measure.name],
                    others,
                    only_across=True,
                )
                break

"""Which of a user study's raters, items and users are samples, whose variation its intervals allow for."""

from typing import NamedTuple

import numpy as np

from recreport.data import Codes
from recreport.stats import Design
from recreport.stats.design import compact, crossed

LEAST_RATERS = 5
"""Fewer raters than this are a panel, and the intervals describe that panel."""
LEAST_CASES = 3
"""Fewer items or users than this say too little of others, so intervals take them as given."""


class Factors(NamedTuple):
    """Each answer's rater, item and user, as codes."""

    rater: Codes
    item: Codes
    user: Codes

    @property
    def sampled(self) -> dict[str, Codes]:
        """The random factors by name. Two that are the same, as where users are the raters, count once."""
        sampled: dict[str, Codes] = {}
        for name, codes in self._asdict().items():
            is_large = count_levels(codes) >= (LEAST_RATERS if name == "rater" else LEAST_CASES)
            if is_large and not any(_are_the_same(codes, other) for other in sampled.values()):
                sampled[name] = codes
        return sampled

    @property
    def given(self) -> list[str]:
        """Those of "item" and "user" that vary, but too little to be a sample."""
        cases = {"item": self.item, "user": self.user}
        return [
            name
            for name, codes in cases.items()
            if 1 < count_levels(codes) < LEAST_CASES and not _are_the_same(codes, self.rater)
        ]

    def design(self, confidence: float, occasion: Codes) -> Design:
        """Return the design that clusters the answers by every random factor at once.

        That also covers each factor's interaction with the system, such as a system that suits some users.
        Where no factor is random, the clusters are those of `occasion`.
        """
        first, *others = list(self.sampled.values()) or [occasion]
        # The last factor's variance is net of what it shares with the one before, which is safe only with
        # many levels.
        others.sort(key=count_levels)
        by_row = dict(zip(("repetition", "seed"), others, strict=False))
        return Design(
            confidence, first, by_row.get("repetition"), by_row.get("seed"), seeds_repeat_rows=False
        )


def count_levels(codes: Codes) -> int:
    """Return how many different codes there are."""
    return int(np.count_nonzero(np.bincount(codes)))


def _are_the_same(first: Codes, second: Codes) -> bool:
    """Whether two factors divide the answers alike, however their levels are numbered."""
    return count_levels(first) == count_levels(second) == count_levels(crossed(compact(first), second))

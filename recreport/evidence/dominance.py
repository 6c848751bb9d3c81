"""Round up the value of a person who stands so far out that a mean and its spread would give it away.

Withholding the standard deviation would not do, since every interval and p-value holds it too. Rounding up
widens an interval by more than it moves it, so no verdict becomes clear through it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recreport.data import Codes, Floats
from recreport.evidence.observations import Observations
from recreport.results import Measure
from recreport.support.arrays import quotient

_TELLING_SHARE = 0.9
"""With this share of a variance, a person's value is within about 5% of the sd times the root of n."""
_STANDING_OUT = 0.26
"""With a smaller share of the whole variance, rounding would move a 95% interval more than it widens it."""
_FAR, _STEPS_TO_DOUBLE = 10, 2


def rounding_factors(
    observations: Observations, measure: Measure, parts: Sequence[Codes], least: int
) -> Floats | None:
    """Return what to multiply each row by, or None if nobody dominates.

    Each of `parts` gives the rows' groups in one published breakdown. A person has one factor for all
    systems, so that their differences keep their signs.
    """
    if least < 2 or np.isfinite(measure.bounds[1]) or observations.has_fewer(least, measure):
        return None
    users, columns = observations.design.users, observations.of(measure).values()
    user = np.arange(len(observations)) if users is None else users
    factors = np.ones(len(user))
    for person in {person for values in columns for person in _dominant(values, user, parts)}:
        is_theirs = user == person
        size = max(np.nanmax(np.abs(values[is_theirs]), initial=0) for values in columns)
        peers = np.any([np.abs(values) >= size / _FAR for values in columns], axis=0)
        # Where many come near the value, a reader cannot tell that the spread is one person's.
        if observations.design.users_among(peers) < least:
            factors[is_theirs] = np.exp2(np.ceil(_STEPS_TO_DOUBLE * np.log2(size)) / _STEPS_TO_DOUBLE) / size
    return factors if (factors != 1).any() else None


def _dominant(values: Floats, user: Codes, parts: Sequence[Codes]) -> Iterator[int]:
    """The people who stand out overall, and hold nearly all the variance of some published group."""
    known = ~np.isnan(values)
    overall = _variance_shares(values[known], user[known])
    for person in np.flatnonzero(overall >= _STANDING_OUT).tolist():
        theirs = known & (user == person)
        cells = (known & (codes == code) for codes in parts for code in np.unique(codes[theirs]))
        within = (_variance_shares(values[rows], user[rows])[person] for rows in cells)
        if max([overall[person], *within]) >= _TELLING_SHARE:
            yield person


def _variance_shares(values: Floats, user: Codes) -> Floats:
    squares = np.bincount(user, np.square(values - values.mean())) if len(values) else values
    return quotient(squares, np.full(len(squares), squares.sum()), 0.0)


def with_dominant_rounded(observations: Observations) -> Observations:
    """Return protected observations with each dominant person's values rounded up."""
    disclosure = observations.disclosure
    parts = [one.codes for one in disclosure.breakdowns if one.codes is not None]
    changed, rounded = {}, []
    # What stands out among weighted outcomes is a weight.
    for measure in () if observations.is_weighted else observations.measures:
        if (factors := rounding_factors(observations, measure, parts, disclosure.least)) is not None:
            rounded.append(measure.name)
            columns = observations.of(measure)
            # A person's ordinary value may be known from elsewhere, and scaling it would show the factor.
            large = np.fmax.reduce(np.abs(list(columns.values()))) / 2
            for system, own in columns.items():
                changed[system, measure.name] = np.where(np.abs(own) >= large, own * factors, own)
    originals = {key: observations.values[key] for key in changed} | disclosure.unaligned
    disclosure = replace(disclosure, rounded=rounded, unaligned=originals)
    return replace(observations, values=observations.values | changed, disclosure=disclosure)

"""Imported scores which show that a system was chosen with the test data in view."""

import re
from itertools import combinations, product

import numpy as np

from recreport.data import Floats, Scores
from recreport.errors import UserError
from recreport.inputs.leading import NAMES_A_METRIC
from recreport.inputs.series import WIDE_MEASURE
from recreport.inputs.words import HELD_OUT, VALIDATION

_BY_CHANCE, _MOST_DIGITS = 1e-4, 8
_FEWEST_TIES = 10
"""Distinct values. Hits have too few, and there a strong system may well lose on nobody."""


def refuse_validation_as_test(scores: Scores) -> None:
    """Stop where one system's test means are its validation means, and the other systems' are not."""
    words = {
        name: set(re.split(r"[\W_]+", name.casefold()))
        for name in filter(NAMES_A_METRIC.search, scores.measures)
    }
    tests, validations = ([name for name in words if words[name] & side] for side in (HELD_OUT, VALIDATION))
    for test, validation in product(tests, validations):
        if test == validation or words[test] - HELD_OUT != words[validation] - VALIDATION:
            continue
        values = _values(scores, test)
        gaps = np.abs(values - _values(scores, validation))
        for at, system in enumerate(scores.systems):
            if is_no_chance(values[at], gaps[at], np.delete(gaps, at, axis=0)):
                raise UserError(
                    f"The {test} of {system} is the same as its {validation}, and that of other systems is "
                    "not. If it was tuned on the test data, or its validation result was reported, measure "
                    f"it as the others were. If it had no validation, leave its {validation} blank."
                )


def is_no_chance(values: Floats, gaps: Floats, others: Floats) -> bool:
    """Whether a system's gaps are all 0, though `others` show that rounding would not make them so."""
    equal, others = np.unique(values[gaps == 0]), others[np.isfinite(others)]
    if (gaps > 0).any() or not equal.any() or not len(others):
        return False
    digits = next((at for at in range(_MOST_DIGITS) if np.allclose(equal.round(at), equal, 0)), _MOST_DIGITS)
    step = 10.0**-digits
    return bool((step / max(np.median(others), step)) ** np.count_nonzero(equal) < _BY_CHANCE)


def refuse_best_of_rivals(scores: Scores, proposed: str) -> None:
    """Stop where the method has the better of two rivals' scores for many users, and never a worse one."""
    # A system that runs both rivals does take as long as the slower.
    measures = [name for name in scores.measures if name == WIDE_MEASURE or NAMES_A_METRIC.search(name)]
    for measure in measures if proposed in scores.systems else ():
        values = dict(zip(scores.systems, _values(scores, measure), strict=True))
        own = values.pop(proposed)
        followed = [
            name
            for name, one in values.items()
            if not (own < one).any() and len(np.unique(own[own == one])) >= _FEWEST_TIES
        ]
        for pair in combinations(followed, 2):
            first, second = (values[name] for name in pair)
            ties = (own == first) & (first > second), (own == second) & (second > first)
            if all(len(np.unique(own[tied])) >= _FEWEST_TIES for tied in ties):
                raise UserError(
                    f"{proposed} has the higher of the scores of {pair[0]} and {pair[1]} for many users, and "
                    "never a lower one, as if each user's best had been picked on the test data. Pick on "
                    "validation data. If it is an upper bound, do not name it as `proposed`."
                )


def _values(scores: Scores, measure: str) -> Floats:
    """A row for each system, over the units of all scenarios."""
    return np.array(
        [
            np.concatenate(
                [
                    own.values.get((system, measure), np.full(len(own.user), np.nan))
                    for own in scores.scenarios.values()
                ]
            )
            for system in scores.systems
        ]
    )

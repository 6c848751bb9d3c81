"""Scores whose zeros were exported as blanks, as by a pivot or a join on the hits."""

import re
from collections.abc import Mapping

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.words import RANKING_METRIC

_LEAST_BLANKS = 10
_LEAST_SHARE = 0.1


def refuse_blank_zeros(label: str, series: Mapping[tuple[str, str], tuple[Codes, Floats]]) -> None:
    """Leaving out each system's misses would raise its mean and shrink every difference."""
    for measure in dict.fromkeys(measure for _, measure in series):
        # AUC is hardly ever 0, so a lack of zeros says nothing.
        if not re.fullmatch(RANKING_METRIC, measure) or measure.lower().startswith("auc"):
            continue
        columns = [values for (_, own), (_, values) in series.items() if own == measure]
        blanks = [int(np.isnan(values).sum()) for values in columns]
        # Users who cannot be scored are blank for every system alike.
        if len(set(blanks)) > 1 and all(
            max(_LEAST_BLANKS, _LEAST_SHARE * len(values)) <= count < len(values) and not (values == 0).any()
            for values, count in zip(columns, blanks, strict=True)
        ):
            raise UserError(
                f"{label}: {measure} is often blank and never 0, so a blank may stand for a list with no "
                "hit. If so, write 0. If those users were not scored, remove their rows."
            )

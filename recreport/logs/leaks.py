"""Signs that a score column was computed with the outcome in view."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.origins import Origins, names_end_of_training_data
from recreport.inputs.roles import TIMESTAMP, fold, is_answered
from recreport.inputs.table import Table
from recreport.study import Source

THREAT = "leaked-truth"
REMEDY = "Score every row with only what was known before it was shown."
_MOST_ROWS = 200_000
_LEAST_SURE, _NEARLY_ALL = 20, 0.95
_LEAST_EXPECTED, _PILE = 20, 5
_DAY, _LEAST_SHARE = 86_400, 0.005


def dating_columns(names: Sequence[str], source: Source) -> list[str]:
    """Return the log's column of times and then those that say when training data ended, if it has both."""
    ends = [name for name in filter(names_end_of_training_data, names) if not is_answered(source, name)]
    times = [
        name for name in names if TIMESTAMP.has_name(name) or fold(name) in ("eventtimestamp", "shownat")
    ]
    return [times[0], *ends] if ends and times else []


def refuse_training_on_the_log(table: Table, names: list[str], source: Source) -> None:
    """Ask if a model's training data, by the `dating_columns`, ran past the impressions that judge it."""
    for name in names[1:]:
        # Times may be mere dates or in other zones.
        is_learnt = Origins(table).times(names[0]) + _DAY < Origins(table).times(name)
        if is_learnt.mean() >= _LEAST_SHARE:
            raise ask(
                f"In {table.label}, '{name}' is after '{names[0]}' in {is_learnt.sum():,} of the rows, so a "
                "model may have learnt from the responses that judge it. Keep only the later requests.",
                {"No compared system learnt from these rows": {"where": {name: [FILLED, BLANK]}}},
                source,
            )


def sign_of_leak(score: np.ndarray, outcome: np.ndarray, position: np.ndarray) -> str | None:
    """Return, as a clause about the score, how it knows more of the responses than a model could."""
    # An odd stride is less likely to keep in step with the requests' length.
    rows = slice(None, None, len(score) // _MOST_ROWS | 1)
    score, responded, is_lower = score[rows], outcome[rows] != 0, position[rows] > 0
    if _foresees_responses(score[is_lower], responded[is_lower]):
        return "is highest on rows that nearly all got a response, even below the top position"
    if _is_filled_where_ignored(score, responded):
        return "has one value on many rows, none of which got a response, as when blanks were filled"
    return None


def _foresees_responses(score: np.ndarray, responded: NDArray[np.bool_]) -> bool:
    """The best model cannot know who will look below the top position."""
    count = max(int(responded.sum()) // 4, _LEAST_SURE)
    if responded.sum() < count or responded.mean() > 0.5:
        return False
    return bool(responded[score >= np.partition(score, -count)[-count]].mean() >= _NEARLY_ALL)


def _is_filled_where_ignored(score: np.ndarray, responded: NDArray[np.bool_]) -> bool:
    """A filler is the lowest score, or else far the commonest, as 0 or -1 is among logits."""
    values, counts = np.unique(score, return_counts=True)
    if len(values) < 2:
        return False
    # Of two values, the commoner is no pile.
    is_piled = (counts >= _PILE * np.partition(counts, -2)[-2]) & (len(values) > 2)
    return any(_is_ignored(score, responded, value) for value in {values[0], *values[is_piled]})


def _is_ignored(score: np.ndarray, responded: NDArray[np.bool_], value: float) -> bool:
    """Rows that are merely poor get about the responses of the tenth just below them, or the lowest tenth."""
    is_own = score == value
    if responded[is_own].any():
        return False
    rest = score[~is_own].astype(np.float64)
    end = max(float((rest < value).mean()), 0.1)
    low, high = np.quantile(rest, [end - 0.1, end])
    is_next = (low <= rest) & (rest <= high)
    return bool(min(is_own.sum(), 10 * is_next.sum()) * responded[~is_own][is_next].mean() >= _LEAST_EXPECTED)

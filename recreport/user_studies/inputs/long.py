"""The one table that answers of every kind and layout are read into: a row for each answer."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.user_studies.settings import Scale

Kind = Literal["rating", "vote", "preference"]
KEYS = ("kind", "question", "rater", "user", "item", "system", "versus", "detail")
_BY_CHANCE = 1e-4


@dataclass(frozen=True)
class Judgments:
    """The answers in one file, or in one folder of sheets."""

    answers: pa.Table
    """`KEYS` and `text`, empty where unknown, and `value`. `detail` tells apart explanations that share
    the rest. A preference is 1 for `system`, which was shown first, 0 for `versus` and a half for a tie.
    `place` is where the explanation came in the order shown, and `time` when it was judged, or null.
    `doubt` names a column of the file that casts doubt on the rater, or is empty."""
    blanks: pa.Table
    """The same, for what a rater was asked and did not answer."""
    scale: Scale
    reading: str
    """How they were read, in a line."""
    unread: list[str] = field(default_factory=list)
    """Columns of numbers that were not taken as questions."""
    audit: Counter[str] = field(default_factory=Counter)
    negated: frozenset[str] = frozenset()
    """The questions whose wording in the file may run against their name."""
    titles: list[str] = field(default_factory=list)
    """The items' titles, which a quotation may show."""


def long_form(values: Floats, **keys: Any) -> pa.Table:
    """Answers with their keys, each a column or one text for all."""
    given = {key: keys.get(key, "") for key in (*KEYS, "text", "doubt")}
    columns = {k: pa.repeat(v, len(values)) if isinstance(v, str) else v for k, v in given.items()}
    numbers = {key: keys.get(key, pa.nulls(len(values), pa.float64())) for key in ("place", "time")}
    return pa.table({**columns, **numbers, "value": values})


def key_codes(columns: pa.Table, *keys: str) -> Codes:
    """A code for each combination of text, in sorted order so that the order of rows does not matter."""
    joined = pc.binary_join_element_wise(*(columns[key] for key in keys), "\x1f")
    return np.asarray(pc.rank(joined, tiebreaker="dense")).astype(np.int64) - 1


def are_copies(long: pa.Table) -> NDArray[np.bool_]:
    """Which rows repeat an earlier answer to the same explanation, as a join or a resend does."""
    codes = key_codes(long.append_column("typed", long["value"].cast(pa.string())), *KEYS, "typed")
    # Without these, one rater's rows may be about different explanations.
    is_copy = np.array(pc.or_(pc.not_equal(long["item"], ""), pc.not_equal(long["detail"], "")))
    is_copy[np.unique(codes, return_index=True)[1]] = False
    return is_copy


def agree_beyond_chance(long: pa.Table, is_copy: NDArray[np.bool_]) -> bool:
    """Whether so many repeats agree that they cannot be answers to different explanations.

    A rater who gives one system the same answer every time would agree with themselves in any case.
    """
    is_answer = ~np.isnan(long["value"].to_numpy())
    long, is_copy = long.filter(is_answer), is_copy[is_answer]
    long = long.append_column("typed", long["value"].cast(pa.string()))

    def originals(*keys: str) -> np.ndarray:
        codes = key_codes(long, "question", "system", "versus", *keys)
        return np.asarray(np.bincount(codes, ~is_copy)[codes[is_copy]])

    # The share of the rater's other answers that are the same, with everyone's share as one more answer.
    chances = (originals("rater", "typed") - 1 + originals("typed") / originals()) / originals("rater")
    return bool(chances.prod() < _BY_CHANCE)


def first_repeat(long: pa.Table, ignored: NDArray[np.bool_] | bool = False) -> int | None:
    """The first row that answers what an earlier row has."""
    rows = np.flatnonzero(~(np.isnan(long["value"].to_numpy()) | ignored))
    repeats = np.delete(rows, np.unique(key_codes(long, *KEYS)[rows], return_index=True)[1])
    return int(repeats[0]) if len(repeats) else None


def without_blanks(
    long: pa.Table, scale: Scale, reading: str, unread: list[str], audit: Counter[str]
) -> Judgments:
    """Return the rows that hold an answer, with the others counted in the audit."""
    is_blank = pc.is_nan(long["value"])
    kept, blanks = long.filter(pc.invert(is_blank)), long.filter(is_blank)
    return Judgments(kept, blanks, scale, reading, unread, audit + Counter(blank_answers=len(blanks)))

"""One attribute's values as a few named levels: categories, or bins of a number."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.support.arrays import distinct_values
from recreport.support.spelling import one_spelling

MISSING = "missing"
BINS = 4
NUMERIC_CODES = 25
"""Up to this many distinct whole numbers are codes for categories, as MovieLens's 21 occupations are."""
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NAMES_A_CODE = re.compile(r"zip|postal|post.?code|(^|[\W_])(code|id|plz)$", re.IGNORECASE)


def levels(name: str, column: pa.Array, ends: Sequence[float] = ()) -> tuple[list[str], Codes]:
    """The levels' names in reading order, and each row's level. `ends` sets the bins' upper ends."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        numbers = column.to_numpy(zero_copy_only=False).astype(np.float64)
        known = np.isfinite(numbers)
        names, known_codes = _bins(numbers[known], ends)
        codes = np.full(len(numbers), len(names))
        codes[known] = known_codes
        return [*names, MISSING], codes
    texts, codes = _distinct(column)
    is_number = pc.match_substring_regex(texts, _NUMBER)
    numbers = pc.if_else(is_number, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    numeric, missing = np.isfinite(numbers), pc.equal(texts, MISSING).to_numpy(zero_copy_only=False)
    order = np.lexsort((pc.rank(pc.utf8_lower(texts)).to_numpy(), numbers, missing))
    is_code = _NAMES_A_CODE.search(name) or pc.any(pc.match_substring_regex(texts, r"^0\d{3,}$")).as_py()
    many = np.count_nonzero(numeric) > (NUMERIC_CODES if np.all(numbers[numeric] % 1 == 0) else 10)
    if is_code or not (many or ends) or np.count_nonzero(numeric) < 0.8 * np.count_nonzero(~missing):
        return texts.take(order).to_pylist(), np.argsort(order)[codes]
    # Words among the numbers, such as "unknown", stay levels of their own.
    binned = numeric[codes]
    names, bins = _bins(numbers[codes[binned]], ends)
    words = order[~numeric[order]]
    level = np.zeros(len(texts), np.intp)
    level[words] = len(names) + np.arange(len(words))
    codes = level[codes]
    codes[binned] = bins
    return names + texts.take(words).to_pylist(), codes


def _distinct(column: pa.Array) -> tuple[pa.Array, Codes]:
    """Distinct values, and each row's. Spellings that differ in case or padding take the commonest one."""
    encoded = column.cast(pa.string()).fill_null("").dictionary_encode()
    rows = encoded.indices.to_numpy()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    texts = pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(["", MISSING])), MISSING, texts)
    merged = one_spelling(texts, np.bincount(rows, minlength=len(texts))).dictionary_encode()
    return merged.dictionary, merged.indices.to_numpy()[rows]


def _bins(numbers: Floats, ends: Sequence[float]) -> tuple[list[str], Codes]:
    """Bins with these ends, or else as equal in size as ties allow. Each includes its upper end."""
    if not len(numbers):
        return [], np.zeros(0, np.intp)
    cuts = np.quantile(numbers, np.arange(1, BINS) / BINS, method="inverted_cdf")
    whole = bool(np.all(numbers % 1 == 0))
    if not whole:
        digits = 2 - int(np.floor(np.log10(cuts[-1] - cuts[0] or np.ptp(numbers) or 1)))
        cuts = np.round(cuts, digits)
    cuts = np.unique(cuts[cuts < numbers.max()])
    if ends:
        cuts = np.array(ends, float)
    elif not len(cuts):
        cuts = distinct_values(numbers)[-2:-1]
    if not len(cuts):
        return [_text(numbers[0])], np.zeros(len(numbers), np.intp)
    middle = [
        _text(high) if whole and low + 1 == high else f"{_text(low + whole)} to {_text(high)}"
        for low, high in pairwise(cuts)
    ]
    return [f"up to {_text(cuts[0])}", *middle, f"over {_text(cuts[-1])}"], np.searchsorted(cuts, numbers)


def _text(number: float) -> str:
    return f"{number:.12g}"

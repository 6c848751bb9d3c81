"""Controls: explanations that were not written for a pair, to be scored as if they were.

Each control gives every pair a donor, which is another row of the same system. So a control keeps the
system's style, length and vocabulary, and lacks only what fits the explanation to its pair.
"""

import numpy as np
import pyarrow as pa

from recreport.data import Codes
from recreport.explanations.data import CONSTANT, SAME_ITEM, SHUFFLED, ExplainedPairs, Explanations
from recreport.explanations.measures.features import as_sets, feature_names, listed_features
from recreport.explanations.measures.tokens import Rows, tokenize
from recreport.inputs.ids import UNKNOWN, positions
from recreport.support.arrays import distinct_values, quotient
from recreport.support.seeds import generator


def control_explanations(
    explained: ExplainedPairs, system: Explanations, seed: int, least_people: int
) -> dict[str, Explanations]:
    """Return each control that the data allows for this system, by its name."""
    rows = np.flatnonzero(system.given)
    if len(rows) < 2 or (system.text is None and system.features is None):
        return {}
    user = np.arange(len(rows)) if explained.user is None else _codes(explained.user.take(rows))
    donors = {
        SHUFFLED: rotate(np.zeros(len(rows), np.int64), user, generator(seed, "control", SHUFFLED)),
        CONSTANT: np.full(len(rows), most_typical(_words(system, explained.tokenizer).take(rows))),
    }
    if explained.user is not None and explained.item is not None:
        rng = generator(seed, "control", SAME_ITEM)
        same_item = rotate(_codes(explained.item.take(rows)), user, rng)
        donors[SAME_ITEM] = _without_small_remainder(same_item, user, least_people, rng)
    return {name: _donated(system, rows, donor) for name, donor in donors.items() if (donor != UNKNOWN).any()}


def rotate(group: Codes, user: Codes, rng: np.random.Generator) -> Codes:
    """Return for each row another user's row in the same group, or `UNKNOWN`. No row is used twice.

    A group's users stand in a random circle, and each row takes the one that is further on by the most rows
    that any of them has. A donor that served many rows would make the intervals too narrow.
    """
    count = len(group)
    order = np.lexsort([rng.permutation(count), rng.permutation(count)[user], group])
    group, user = group[order], user[order]
    first_of_user = np.flatnonzero((np.diff(group, prepend=-1) != 0) | (np.diff(user, prepend=-1) != 0))
    step = np.zeros(group.max() + 1, np.int64)
    np.maximum.at(step, group[first_of_user], np.diff(first_of_user, append=count))
    start, size = np.searchsorted(group, group), np.bincount(group)[group]
    place = (start + (np.arange(count) - start + step[group]) % size).astype(np.intp)
    donors = np.empty(count, np.int64)
    donors[order] = np.where(user[place] == user, UNKNOWN, order[place])
    return donors


def most_typical(words: Rows) -> int:
    """Return the row that shares most words with the others, for its length. The truth plays no part."""
    sets = as_sets(words.row, words.code, len(words))
    shared = np.bincount(sets.row, np.bincount(sets.code)[sets.code], len(words)).astype(float)
    return int(quotient(shared, words.sizes + words.sizes.mean(), 0.0).argmax())


def _codes(ids: pa.Array) -> Codes:
    return positions(ids, ids).astype(np.int64)


def _words(system: Explanations, tokenizer: str) -> Rows:
    if system.text is not None:
        return tokenize(tokenizer, system.text)[0]
    assert system.features is not None
    return listed_features(system.features, feature_names([system.features.flatten()], tokenizer), tokenizer)


def _without_small_remainder(donors: Codes, user: Codes, least: int, rng: np.random.Generator) -> Codes:
    """Leave out further users where only a few lack a donor, since subtraction would give those away."""
    lacking = distinct_values(user[donors == UNKNOWN])
    if not 0 < len(lacking) < least:
        return donors
    further = rng.permutation(np.setdiff1d(user, lacking))[: least - len(lacking)]
    return np.where(np.isin(user, further), UNKNOWN, donors)


def _donated(system: Explanations, rows: Codes, donors: Codes) -> Explanations:
    source = np.full(len(system.given), UNKNOWN)
    source[rows] = np.where(donors == UNKNOWN, UNKNOWN, rows[donors])
    taken = pa.array(source, mask=source == UNKNOWN)
    text, features = (None if part is None else part.take(taken) for part in (system.text, system.features))
    return Explanations(source != UNKNOWN, text, features, rating=system.rating)

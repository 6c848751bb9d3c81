"""What each generated text shares with its reference, and BLEU and ROUGE from that."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from recreport.data import Codes, Floats
from recreport.explanations.measures.tokens import Rows
from recreport.support.arrays import quotient
from recreport.support.ragged import offsets_of, position_of

ORDERS = 4
_BLOCK_TOKENS = 2**16
_WORD_BITS = 64


@dataclass(frozen=True)
class Overlap:
    """Counts with a column for each pair."""

    generated: Floats
    """Lengths in tokens; so too `reference`."""
    reference: Floats
    matches: Floats
    """Row n − 1: the generated n-grams found in the reference, each at most as often as it is there."""
    subsequence: Floats
    """The length of the longest common subsequence."""

    def grams(self, order: int) -> Floats:
        return np.maximum(self.generated - order + 1, 0)


def overlap(generated: Rows, reference: Rows) -> Overlap:
    counts = np.zeros((ORDERS + 1, len(generated)))
    # Blocks that fit the processor's cache sort several times faster, and bound the memory.
    block = (generated.offsets + reference.offsets)[:-1] // _BLOCK_TOKENS
    for start, stop in pairwise([*np.flatnonzero(np.diff(block, prepend=-1)), len(generated)]):
        counts[:, start:stop] = _count(generated.between(start, stop), reference.between(start, stop))
    return Overlap(
        generated.sizes.astype(float), reference.sizes.astype(float), counts[:ORDERS], counts[ORDERS]
    )


def _count(generated: Rows, reference: Rows) -> Floats:
    pairs, split = len(generated), len(generated.code)
    counts = np.zeros((ORDERS + 1, pairs))
    pair = np.concatenate([generated.row, reference.row])
    token = np.concatenate([generated.code, reference.code]).astype(np.int64)
    base = int(token.max(initial=0)) + 1
    at, key = np.arange(len(token)), pair * base + token
    for order in range(ORDERS):
        distinct, gram = np.unique(key, return_inverse=True)
        cut = np.searchsorted(at, split)
        shared = np.minimum(*(np.bincount(side, minlength=len(distinct)) for side in np.split(gram, [cut])))
        owner = np.zeros(len(distinct), np.int64)
        owner[gram] = pair[at]
        counts[order] = np.bincount(owner, shared, pairs)
        kept = shared[gram] > 0
        at, gram = at[kept], gram[kept]
        if not order:
            cut = np.searchsorted(at, split)
            ours, theirs = (
                Rows(offsets_of(np.bincount(pair[at[side]], minlength=pairs)), gram[side])
                for side in (slice(cut), slice(cut, None))
            )
            counts[ORDERS] = _subsequence(ours, theirs, len(distinct))
        # A longer gram can match only where two shorter matches stand side by side.
        joined = np.flatnonzero((np.diff(at) == 1) & (np.diff(pair[at]) == 0) & (at[1:] != split))
        at, key = at[joined], gram[joined] * base + token[at[joined] + order + 1]
    return counts


def _subsequence(ours: Rows, theirs: Rows, codes: int) -> Codes:
    """The bit-parallel recurrence, for all pairs at once. No code occurs in two pairs."""
    lengths = np.zeros(len(ours), np.int64)
    short = np.flatnonzero(theirs.sizes <= _WORD_BITS)
    short = short[np.argsort(-ours.sizes[short])]
    places, patterns = np.zeros(codes, np.uint64), theirs.take(short)
    np.add.at(places, patterns.code, np.uint64(1) << position_of(patterns.offsets).astype(np.uint64))
    state = np.full(len(short), ~np.uint64(0))
    starts, sizes = ours.offsets[short], ours.sizes[short]
    for step, active in enumerate(np.searchsorted(-sizes, -np.arange(sizes.max(initial=0)))):
        matched = state[:active] & places[ours.code[starts[:active] + step]]
        state[:active] = (state[:active] + matched) | (state[:active] - matched)
    lengths[short] = np.bitwise_count(~state)
    for row in np.flatnonzero(theirs.sizes > _WORD_BITS).tolist():
        lengths[row] = _long_subsequence(
            *(side.between(row, row + 1).code.tolist() for side in (ours, theirs))
        )
    return lengths


def _long_subsequence(ours: list[int], theirs: list[int]) -> int:
    places = dict.fromkeys(theirs, 0)
    for place, code in enumerate(theirs):
        places[code] |= 1 << place
    state = every = (1 << len(theirs)) - 1
    for code in ours:
        matched = state & places[code]
        state = ((state + matched) | (state - matched)) & every
    return len(theirs) - state.bit_count()


def rouge(counts: Overlap) -> dict[str, Floats]:
    sides = {
        str(order): (
            counts.matches[order - 1],
            counts.grams(order),
            np.maximum(counts.reference - order + 1, 0),
        )
        for order in (1, 2)
    }
    sides["l"] = counts.subsequence, counts.generated, counts.reference
    values = {}
    for kind, (shared, ours, theirs) in sides.items():
        values[f"rouge-{kind}"] = quotient(2 * shared, ours + theirs, 0.0)
        values[f"rouge-{kind}-precision"] = quotient(shared, ours, 0.0)
        values[f"rouge-{kind}-recall"] = quotient(shared, theirs, 0.0)
    return values


def peter_rouge(generated: Rows, reference: Rows, counts: Overlap) -> dict[str, Floats]:
    """PETER counts each distinct n-gram once, and its ROUGE-L leans to the smaller of P and R."""
    base = int(max(generated.code.max(initial=0), reference.code.max(initial=0))) + 1
    values = {}
    for order in 1, 2:
        ours, theirs = (_distinct_grams(side, order, base) for side in (generated, reference))
        both = np.concatenate([ours, theirs], axis=1)
        total, union = (np.bincount(grams[0], minlength=len(generated)) for grams in (both, _distinct(both)))
        values[f"rouge-{order}(peter)"] = quotient(2.0 * (total - union), total.astype(float), 0.0)
    p, r = (quotient(counts.subsequence, size, 0.0) for size in (counts.generated, counts.reference))
    values["rouge-l(peter)"] = quotient(p * r * (p**2 + r**2), p**3 + r**3, 0.0)
    return values


def _distinct_grams(rows: Rows, order: int, base: int) -> Codes:
    row, gram = rows.row, rows.code.astype(np.int64)
    if order == 2:
        inside = row[1:] == row[:-1]
        row, gram = row[1:][inside], (gram[:-1] * base + gram[1:])[inside]
    return _distinct(np.stack([row, gram]))


def _distinct(columns: Codes) -> Codes:
    columns = columns[:, np.lexsort(columns[::-1])]
    return columns[:, np.diff(columns, prepend=-1).any(axis=0)]


def sentence_bleu(counts: Overlap) -> Floats:
    """BLEU-4 of each pair alone, with one added to the counts of every order but the first."""
    product = quotient(counts.matches[0], counts.generated, 0.0)
    for order in range(2, ORDERS + 1):
        product *= (counts.matches[order - 1] + 1) / (counts.grams(order) + 1)
    brevity = np.exp(np.minimum(0, 1 - quotient(counts.reference, counts.generated, 0.0)))
    return brevity * product ** (1 / ORDERS)

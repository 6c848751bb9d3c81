"""The features that explanations mention."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats, Lists
from recreport.data.lists import find_items
from recreport.explanations.measures.tokens import Rows, folded, list_offsets, token_spans, tokenize
from recreport.support.arrays import quotient
from recreport.support.ragged import offsets_of, row_of


def _spelled(names: pa.Array, tokenizer: str) -> pa.Array:
    encoded = names.cast(pa.string()).dictionary_encode()
    plain = [" ".join(folded(name, tokenizer).split()) for name in encoded.dictionary.to_pylist()]
    return pa.array(plain, pa.string()).take(encoded.indices)


def feature_names(groups: Iterable[pa.Array], tokenizer: str) -> pa.Array:
    """The distinct features in order, where spacing, and case unless the tokenizer keeps it, do not count."""
    spelled = [_spelled(names, tokenizer) for names in groups]
    return pc.unique(pa.chunked_array(spelled, pa.string())).drop_null().sort()


def codes_of(names: pa.Array, among: pa.Array, tokenizer: str) -> Codes:
    """Each name's index among `feature_names`, or −1."""
    return pc.fill_null(pc.index_in(_spelled(names, tokenizer), among), -1).to_numpy()


def listed_features(lists: pa.Array, names: pa.Array, tokenizer: str) -> Rows:
    return as_sets(row_of(list_offsets(lists)), codes_of(lists.flatten(), names, tokenizer), len(lists))


def as_sets(row: Codes, code: Codes, rows: int) -> Rows:
    """Each row's distinct codes, ascending."""
    keys = np.sort(row.astype(np.int64) << 32 | code)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Rows(offsets_of(np.bincount(keys >> 32, minlength=rows)), keys & (2**32 - 1))


def find_features(texts: pa.Array, vocabulary: pa.Array, tokenizer: str) -> Rows:
    """For each text, the indices of the vocabulary's words and phrases whose tokens it holds in a row."""
    text, phrases = tokenize(tokenizer, texts, vocabulary)
    base = int(max(text.code.max(initial=0), phrases.code.max(initial=0))) + 1
    row = text.row
    # Walk a trie of the phrases from every place in the texts at once, one token deeper each time.
    phrase, at = np.flatnonzero(phrases.sizes), np.arange(len(text.code))
    phrase_node, node = np.zeros(len(phrase), np.int64), np.zeros(len(at), np.int64)
    rows: list[Codes] = [row[:0]]
    codes: list[Codes] = [phrase[:0]]
    for depth in range(int(phrases.sizes.max(initial=0))):
        steps = phrase_node * base + phrases.code[phrases.offsets[phrase] + depth]
        edges, phrase_node = np.unique(steps, return_inverse=True)
        inside = at + depth < text.offsets[row[at] + 1]
        at = at[inside]
        taken = node[inside] * base + text.code[at + depth]
        going = np.isin(taken, edges)
        at, node = at[going], np.searchsorted(edges, taken[going])
        whole = phrases.sizes[phrase] == depth + 1
        ending = as_sets(phrase_node[whole], phrase[whole], len(edges)).take(node)
        rows.append(row[at][ending.row])
        codes.append(ending.code)
        phrase, phrase_node = phrase[~whole], phrase_node[~whole]
    return as_sets(np.concatenate(rows), np.concatenate(codes), len(text))


def common_entries(ours: Rows, theirs: Rows) -> Codes:
    """The entries of `ours` that are in the same row of `theirs`, for rows that are sets."""
    lists = Lists(np.arange(len(ours)), ours.offsets, ours.code)
    return find_items(lists, theirs.code, theirs.offsets[:-1], theirs.sizes)[0]


def shared_sizes(ours: Rows, theirs: Rows) -> Floats:
    return np.bincount(ours.row[common_entries(ours, theirs)], minlength=len(ours)).astype(float)


def feature_accuracy(features: Rows, true: Rows) -> dict[str, Floats]:
    """Undefined without true features; precision also without features of the explanation's own."""
    shared = np.where(true.sizes > 0, shared_sizes(features, true), np.nan)
    ours, theirs = features.sizes.astype(float), true.sizes.astype(float)
    return {
        "feature-f1": quotient(2 * shared, ours + theirs),
        "feature-precision": quotient(shared, ours),
        "feature-recall": quotient(shared, theirs),
    }


def highlight(text: str, features: Sequence[str], tokenizer: str) -> list[tuple[str, bool]]:
    """The text in pieces, each marked with whether it names one of the features."""
    tokens = token_spans(text, tokenizer)
    words = [word for word, _, _ in tokens]
    marked = np.zeros(len(text), bool)
    for feature in features:
        phrase = [word for word, _, _ in token_spans(feature, tokenizer)]
        for at in range(len(words) if phrase else 0):
            if words[at : at + len(phrase)] == phrase:
                marked[tokens[at][1] : tokens[at + len(phrase) - 1][2]] = True
    cuts = [0, *(np.flatnonzero(np.diff(marked)) + 1), len(text)]
    return [(text[start:stop], bool(marked[start])) for start, stop in pairwise(cuts) if text]

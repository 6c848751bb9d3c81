"""Labels that differ only in letter case are one label."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def one_spelling(labels: pa.Array, uses: np.ndarray | None = None) -> pa.Array:
    """Each label in its commonest spelling. `uses` says how often each entry is used; by default, once."""
    encoded = labels.dictionary_encode()
    spellings = encoded.dictionary
    folded = pc.utf8_lower(spellings).dictionary_encode()
    if len(folded.dictionary) == len(spellings):
        return labels
    counts = np.bincount(
        encoded.indices.fill_null(len(spellings)).to_numpy(), uses, minlength=len(spellings) + 1
    )
    # Equally common spellings go by their text, so that the order of rows does not matter.
    preferred = np.lexsort((pc.rank(spellings).to_numpy(), -counts[:-1]))
    label = folded.indices.to_numpy()
    first = np.unique(label[preferred], return_index=True)[1]
    return spellings.take(preferred[first][label]).take(encoded.indices)

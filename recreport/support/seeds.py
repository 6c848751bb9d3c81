"""All randomness comes from the study's seed, keyed by what is computed."""

import numpy as np
import xxhash


def generator(seed: int, *key: object) -> np.random.Generator:
    """A stream that depends on the seed and the key alone, so that other work never shifts it."""
    return np.random.default_rng([seed, xxhash.xxh3_64_intdigest("\0".join(map(str, key)).encode())])

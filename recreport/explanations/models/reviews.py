"""Simulated reviews, and three template writers that learn from those in the training set.

A review names the features that stand out in the item and that its author cares about. So the
writer that knows both should lead, by most for the users who have written most, and the one
that knows neither should trail.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from scipy import sparse

from recreport.data import Codes, Corpus, Floats, Interactions, Truth
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.settings import Writer
from recreport.support.ragged import row_of
from recreport.support.seeds import generator

FEATURES = np.array([
    "story", "acting", "ending", "characters", "music", "humour", "dialogue", "special effects", "pacing",
    "scenery", "cast", "camera work", "atmosphere", "plot twists", "costumes", "action scenes", "editing",
    "villain", "romance", "sound design",
])  # fmt: skip
PAIRS = 3000
_PRAISE = ("great", "superb", "memorable", "excellent", "wonderful", "fresh")
_FORMS = (
    ("I loved the {0}.", "Worth watching for the {praise} {0}.", "The {praise} {0} made this film for me."),
    (
        "I loved the {0} and the {praise} {1}.",
        "Worth watching for the {0} and the {1}.",
        "A film with {praise} {0}, and I enjoyed the {1} too.",
    ),
    (
        "I loved the {0}, the {1} and the {praise} {2}.",
        "Worth watching for the {praise} {0}, the {1} and the {2}.",
        "A film with {praise} {0} and {1}, and I enjoyed the {2} too.",
    ),
)


def simulate_explanations(
    corpus: Corpus, truth: Truth, train: Interactions, writers: Mapping[str, Writer], seed: int
) -> ExplainedPairs:
    """Reviews of some held-out pairs, and each writer's explanation of those pairs."""
    rng = generator(seed, "reviews")
    users, items = len(corpus.user_ids), len(corpus.item_ids)
    cares = rng.normal(0, 1.5, (users, len(FEATURES))) - np.log(np.arange(2, len(FEATURES) + 2))
    stands_out = rng.normal(0, 1.7, (items, len(FEATURES)))

    def review(user: Codes, item: Codes) -> tuple[Codes, Codes]:
        pull = cares[user] + stands_out[item] + rng.gumbel(size=(len(user), len(FEATURES)))
        return np.argsort(-pull, axis=1)[:, :3], rng.integers(1, 4, len(user))

    named, count = review(train.user, train.item)
    mentioned = np.arange(3) < count[:, None]

    def shares(owner: Codes, owners: int) -> Floats:
        cells = np.repeat(owner, count), named[mentioned]
        mentions = sparse.coo_array((np.ones(count.sum()), cells), (owners, len(FEATURES))).toarray()
        mentions += 3 * (mentions.sum(axis=0) + 1) / (mentions.sum() + len(FEATURES))
        return mentions / mentions.sum(axis=1, keepdims=True)

    pairs = np.sort(rng.permutation(len(truth.item))[:PAIRS])
    user, item = truth.user[row_of(truth.offsets)[pairs]], truth.item[pairs]
    overall = shares(np.zeros_like(train.user), 1)
    by_item = shares(train.item, items)[item]
    beliefs = {
        "generic": overall.repeat(len(pairs), axis=0),
        "item": by_item,
        "personal": by_item * shares(train.user, users)[user] / overall,
    }
    true, true_count = review(user, item)
    return ExplainedPairs(
        {name: _write(beliefs[writer], writer, seed) for name, writer in writers.items()},
        corpus.user_ids.take(user),
        corpus.item_ids.take(item),
        _sentences(true, true_count, rng),
        _lists(FEATURES[true], true_count),
        pa.array(FEATURES[true[:, 0]]),
        pa.array(FEATURES),
    )


def _write(belief: Floats, writer: Writer, seed: int) -> Explanations:
    best = np.argsort(-belief, axis=1, kind="stable")[:, :3]
    weights = np.take_along_axis(belief / belief.sum(axis=1, keepdims=True), best, axis=1)
    count = (weights > 0.45 * weights[:, :1]).sum(axis=1)
    text = _sentences(best, count, generator(seed, "writer", writer))
    return Explanations(
        np.ones(len(belief), bool), text, _lists(FEATURES[best], count), weights=_lists(weights, count)
    )


def _sentences(features: Codes, count: Codes, rng: np.random.Generator) -> pa.Array:
    forms, praises = rng.integers(3, size=len(count)), rng.choice(_PRAISE, len(count))
    parts = zip(FEATURES[features].tolist(), count, forms, praises, strict=True)
    return pa.array(
        [_FORMS[size - 1][form].format(*names, praise=praise) for names, size, form, praise in parts]
    )


def _lists(values: np.ndarray, count: Codes) -> pa.Array:
    return pa.array([row[:size] for row, size in zip(values.tolist(), count, strict=True)])

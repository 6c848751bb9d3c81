"""Explanations as arrays: what `inputs` and `models` hand to `measures` and the analyses."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import PLAIN, Scenario
from recreport.results import Measure


@dataclass(frozen=True)
class Explanations:
    """One system's explanations, a row for each pair. All columns but `text` hold lists."""

    given: NDArray[np.bool_]
    """Whether the system has a row for the pair. An empty explanation is a row."""
    text: pa.Array | None = None
    features: pa.Array | None = None
    evidence: pa.Array | None = None
    paths: pa.Array | None = None
    weights: pa.Array | None = None
    """One for each evidence item, or else each path, or else each feature."""
    rating: NDArray[np.float64] | None = None
    """The rating that the text's sentiment should agree with. NaN means unknown."""
    scores: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """The columns that the study names as measures, by their names in lower case."""
    audit: Counter[str] = field(default_factory=Counter)
    failed: NDArray[np.bool_] | None = None
    """Whether an error message stood in place of the text."""
    file_row: NDArray[np.integer] | None = None
    """Where the pair stands among the system's rows, as they were written."""

    @property
    def parts(self) -> pa.Array | None:
        """What the weights belong to."""
        return next((part for part in (self.evidence, self.paths, self.features) if part is not None), None)


@dataclass(frozen=True)
class ExplainedPairs:
    """User-item pairs, what is true of each, and each system's explanations. Null means unknown."""

    systems: dict[str, Explanations]
    user: pa.Array | None = None
    item: pa.Array | None = None
    reference: pa.Array | None = None
    true_features: pa.Array | None = None
    requested: pa.Array | None = None
    vocabulary: pa.Array | None = None
    tokenizer: str = "unicode"
    readings: list[str] = field(default_factory=list)
    """A line for each file that says how it was read."""
    facts: pa.Array | None = None
    """What is known of each pair's item, as a text."""
    unused_scores: list[str] = field(default_factory=list)
    """The columns of numbers that the study does not name as measures."""
    on_stated_scale: list[str] = field(default_factory=list)
    """The scores that every system writes as `4/5` or the like, by their names in lower case."""
    judges: frozenset[str] = frozenset()
    """The models that the files name as having scored the explanations."""
    generators: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each system, the models that its file names as having written them."""
    names: list[pa.Table] = field(default_factory=list)
    """Tables of `user`, and `name` or `detail`, which a quotation must hide, or of items' `title`."""

    def __len__(self) -> int:
        return len(next(iter(self.systems.values())).given)


def measures_quality(measure: Measure) -> bool:
    """Return whether a measure says how good an explanation is, as its length or emptiness does not."""
    return measure.higher_is_better is not None and measure.name not in ("empty", "featureless")


LEAST_COPIED_WORDS = 8
"""A shorter text may match a review by chance."""

SHUFFLED = "someone else's explanation"
CONSTANT = "one constant explanation"
SAME_ITEM = "another user's explanation of the item"
"""The three controls of the text and feature measures, as the `versus` of their results."""

EFFECTIVENESS = {
    "BLEU-4": ["bleu-4"],
    "ROUGE-L": ["rouge-l"],
    "features": ["feature-f1", "fmr"],
    "BERTScore": ["bertscore-f1"],
    "similarity": ["embedding-similarity"],
    "entailment": ["entailment", "fact-entailment"],
    "sentiment": ["sentiment-agreement"],
}
"""The measures that stand for each kind of evidence on effectiveness, once they beat their controls."""

CONDITIONS = ("original", "without", "only", "without-random", "only-random")
"""The inputs as they were; without the explanation; with it alone; and the same for a random one."""
RANDOM = "-random"
"""The suffix of a condition or a measure that is for random explanations."""


@dataclass(frozen=True)
class Probe:
    """A recommendation, its explanation, and what the model recommends under each condition."""

    user: str
    item: str
    lists: dict[str, list[str]]
    explanation: dict[str, float | None] = field(default_factory=dict)
    """Each part with its weight. Logged lists come without."""
    scenario: Scenario = PLAIN
    """The split, seed or period whose model was asked."""


@dataclass(frozen=True)
class Probes:
    """One system's counterfactual test."""

    probes: list[Probe]
    method: str
    """Where the explanations came from, in words."""
    by_history: bool = False
    """Whether the parts of an explanation are items from the user's history."""
    unexplained: list[Probe] = field(default_factory=list)
    """The sampled recommendations whose explanation was empty. They have no lists."""
    not_recommended: int = 0
    """Explained items that were not among the model's top items to begin with."""
    repeatable: bool = True
    """False if the model gave two answers to one question."""
    readings: list[str] = field(default_factory=list)
    """For logged lists, the line that says how their file was read."""

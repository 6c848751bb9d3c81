"""Every measure of text and features that a set of explanations allows."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures import features as feature
from recreport.explanations.measures import pooled
from recreport.explanations.measures.overlap import ORDERS, overlap, peter_rouge, rouge, sentence_bleu
from recreport.explanations.measures.pooled import Pooling
from recreport.explanations.measures.tokens import Rows, list_offsets, sentence_codes, tokenize
from recreport.support.ragged import offsets_of

LISTED_BY_SYSTEMS = "the features that the systems list"
"""The origin of a vocabulary for which nothing better was given."""


@dataclass
class SystemScores:
    """One system's results, a row for each unit. NaN means undefined."""

    each: dict[str, Floats] = field(default_factory=dict)
    """The measures that have a value for each row."""
    pooled: dict[str, Pooling] = field(default_factory=dict)
    """The measures of a whole set of rows, such as BLEU."""
    features: pa.Array | None = None
    """Each explanation's features, as given or as found in its text."""

    def add(self, values: dict[str, Floats], defined: NDArray[np.bool_]) -> None:
        if defined.any():
            self.each |= {name: np.where(defined, column, np.nan) for name, column in values.items()}


def score_explanations(explained: ExplainedPairs, *, peter: bool = False) -> dict[str, SystemScores]:
    """Return each system's scores, with a row for each pair. `peter` adds PETER's variant of ROUGE."""
    lexicon = Lexicon(explained)
    return {name: score_system(lexicon, system, peter) for name, system in explained.systems.items()}


def score_system(lexicon: "Lexicon", system: Explanations, peter: bool) -> SystemScores:
    """Return the scores of one system, or of a control, on the pairs that the lexicon was made from."""
    explained, scored = lexicon.explained, SystemScores()
    filled = np.zeros(len(explained), bool)
    if system.text is not None:
        filled |= _score_text(scored, explained, system, peter).sizes > 0
    if (features := lexicon.features(system.features, system.text)) is not None:
        _score_features(scored, lexicon, features, system.given)
    for lists in system.features, system.evidence, system.paths:
        if lists is not None:
            filled |= np.diff(list_offsets(lists)) > 0
    scored.add({"empty": 1.0 - filled}, system.given)
    return scored


def _score_text(scored: SystemScores, explained: ExplainedPairs, system: Explanations, peter: bool) -> Rows:
    references = explained.reference if explained.reference is not None else pa.nulls(len(explained))
    text, reference = tokenize(explained.tokenizer, system.text, references)
    if (judged := system.given & (reference.sizes > 0)).any():
        counts = overlap(text, reference)
        scored.add(rouge(counts) | {"sentence-bleu": sentence_bleu(counts)}, judged)
        if peter:
            scored.add(peter_rouge(text, reference, counts), judged)
        for order in range(1, ORDERS + 1):
            scored.pooled[f"bleu-{order}"] = Pooling(judged, partial(pooled.bleu, counts, order))
    sentences = Rows(np.arange(len(text) + 1), sentence_codes(text))
    scored.pooled["usr"] = Pooling(system.given, partial(pooled.distinct_share, sentences, None))
    scored.add({"length": text.sizes.astype(float)}, system.given)
    return text


def _score_features(
    scored: SystemScores, lexicon: "Lexicon", features: Rows, given: NDArray[np.bool_]
) -> None:
    scored.features = features.as_lists(lexicon.names)
    if lexicon.true is not None:
        scored.add(feature.feature_accuracy(features, lexicon.true), given & (lexicon.true.sizes > 0))
    if (requested := lexicon.requested) is not None:
        scored.add({"fmr": feature.shared_sizes(features, requested)}, given & (requested.sizes > 0))
    scored.add(
        {"feature-count": features.sizes.astype(float), "featureless": 1.0 - (features.sizes > 0)}, given
    )
    scored.pooled["fd"] = Pooling(given, partial(pooled.feature_diversity, features))
    if size := len(lexicon.vocabulary):
        known = np.asarray(pc.is_in(lexicon.names, lexicon.vocabulary))[features.code]
        covered = Rows(offsets_of(known)[features.offsets], features.code[known])
        scored.pooled["fcr"] = Pooling(given, partial(pooled.distinct_share, covered, size))


@dataclass(frozen=True)
class Lexicon:
    """One set of codes for the features in the vocabulary, the truth and every system."""

    explained: ExplainedPairs

    @cached_property
    def _sources(self) -> dict[str, list[pa.Array]]:
        """Where the vocabulary could come from, the best first."""
        explained = self.explained
        true = None if explained.true_features is None else explained.true_features.flatten()
        listed = [system.features for system in explained.systems.values() if system.features is not None]
        sources = {
            "the study's file of features or reviews": [explained.vocabulary],
            "the true and requested features": [true, explained.requested],
            LISTED_BY_SYSTEMS: [lists.flatten() for lists in listed],
        }
        present = {origin: [part for part in parts if part is not None] for origin, parts in sources.items()}
        return {origin: parts for origin, parts in present.items() if parts}

    @property
    def origin(self) -> str:
        return next(iter(self._sources), "")

    @cached_property
    def vocabulary(self) -> pa.Array:
        return feature.feature_names(self._sources.get(self.origin, []), self.explained.tokenizer)

    @cached_property
    def names(self) -> pa.Array:
        parts = [part for parts in self._sources.values() for part in parts]
        return feature.feature_names(parts, self.explained.tokenizer)

    def features(self, listed: pa.Array | None, text: pa.Array | None) -> Rows | None:
        tokenizer = self.explained.tokenizer
        if listed is not None:
            return feature.listed_features(listed, self.names, tokenizer)
        if text is None or not len(self.vocabulary):
            return None
        # A requested feature is looked for even where the vocabulary lacks it, or FMR could not be met.
        requested = [] if self.explained.requested is None else [self.explained.requested]
        sought = feature.feature_names([self.vocabulary, *requested], tokenizer)
        named = feature.find_features(text, sought, tokenizer)
        return Rows(named.offsets, feature.codes_of(sought, self.names, tokenizer)[named.code])

    @cached_property
    def true(self) -> Rows | None:
        return self.features(self.explained.true_features, self.explained.reference)

    @cached_property
    def requested(self) -> Rows | None:
        if self.explained.requested is None:
            return None
        codes = feature.codes_of(self.explained.requested, self.names, self.explained.tokenizer)
        return Rows(offsets_of(codes >= 0), codes[codes >= 0])

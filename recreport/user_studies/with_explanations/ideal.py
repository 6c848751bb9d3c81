"""Explanations scored against those that raters would have given."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.baselines import choose_baseline
from recreport.evidence.observations import Observations
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.inputs.aligning import pair_names
from recreport.explanations.measures.scores import Lexicon, score_explanations
from recreport.explanations.measures.tokens import folded
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.ids import UNKNOWN
from recreport.inputs.matching import match
from recreport.results import Measure
from recreport.stats import Design
from recreport.study import Source, Study
from recreport.support.arrays import quotient
from recreport.user_studies.inputs.long import key_codes
from recreport.user_studies.with_explanations.ideal_labels import read_ideal
from recreport.user_studies.with_explanations.rated import FEATURE_MEASURES, TEXT_MEASURES, pair_ids


@dataclass(frozen=True)
class IdealScores:
    observations: Observations
    """A row for each labelled pair of user and item."""
    counts: dict[str, int]
    """The numbers of pairs, raters and labels left out, by their statistics."""
    reading: str


def score_against_ideal(study: Study, explained: ExplainedPairs, source: Source) -> IdealScores:
    """Score the systems' explanations with the raters' labels in `source` as the truth."""
    labels, reading = read_ideal(source)
    ours, theirs = pair_names(*pair_ids(explained)), pair_names(labels["user"], labels["item"])
    at = match(theirs, ours, source.label, "the explanations", "user and item")
    labels = labels.filter(matched := at != UNKNOWN)
    pairs, pair = np.unique(at[matched], return_inverse=True)
    values: dict[tuple[str, str], Floats] = {}
    counts = {
        "pairs": len(pairs),
        "raters": len(pc.unique(labels["rater"])),
        "unmatched": int((~matched).sum()),
    }
    if "features" in labels.column_names:
        agreed = _majority_features(labels, pair, len(pairs), explained.tokenizer)
        counts["without-majority"] = sum(not features for features in agreed)
        # Text is searched for every feature that anyone named, or a wrong one would go unseen.
        vocabulary = pa.concat_arrays(
            [Lexicon(explained).vocabulary, labels["features"].combine_chunks().flatten()]
        )
        truth = pa.array(agreed, pa.list_(pa.string()))
        scored = replace(_of_pairs(explained, pairs), true_features=truth, vocabulary=vocabulary)
        values |= _means(scored, FEATURE_MEASURES, np.arange(len(pairs)))
    if "text" in labels.column_names:
        scored = replace(_of_pairs(explained, pairs[pair]), reference=labels["text"].combine_chunks())
        values |= _means(scored, TEXT_MEASURES, pair)
    if not values:
        raise UserError(f"The explanations have no text or features to compare with those in {source.label}.")
    measures = [
        Measure(f"ideal:{name}", MEASURES[name].label)
        for name in (*FEATURE_MEASURES, *TEXT_MEASURES)
        if any(measure == f"ideal:{name}" for _, measure in values)
    ]
    systems = list(dict.fromkeys(system for system, _ in values))
    user = key_codes(pa.table({"user": pair_ids(explained)[0].take(pairs)}), "user")
    design, baseline = (
        Design(study.confidence, user),
        choose_baseline(study, systems, ExplanationStudy.of(study).explanation_options.baseline),
    )
    observations = Observations(
        "explanation", measures, systems, values, design, baseline, True, study.comparisons == "all"
    )
    return IdealScores(observations, counts, reading)


def _majority_features(labels: pa.Table, pair: Codes, count: int, tokenizer: str) -> list[list[str]]:
    """For each pair, the features that over half of its raters name."""
    raters: list[set[str]] = [set() for _ in range(count)]
    naming: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(count)]
    for at, label in zip(pair, labels.select(["rater", "features"]).to_pylist(), strict=True):
        for feature in label["features"]:
            raters[at].add(label["rater"])
            naming[at][folded(feature, tokenizer)].add(label["rater"])
    return [
        [feature for feature, some in named.items() if 2 * len(some) > len(everyone)]
        for named, everyone in zip(naming, raters, strict=True)
    ]


def _of_pairs(explained: ExplainedPairs, rows: Codes) -> ExplainedPairs:
    """These pairs' text and features, with no truth."""
    systems = {
        name: Explanations(
            own.given[rows], own.text and own.text.take(rows), own.features and own.features.take(rows)
        )
        for name, own in explained.systems.items()
    }
    return ExplainedPairs(systems, tokenizer=explained.tokenizer)


def _means(explained: ExplainedPairs, names: tuple[str, ...], pair: Codes) -> dict[tuple[str, str], Floats]:
    """Each pair's mean over its rows."""
    values = {}
    for system, scored in score_explanations(explained).items():
        for name in scored.each.keys() & names:
            each = scored.each[name]
            totals, counts = (np.bincount(pair, column) for column in (np.nan_to_num(each), ~np.isnan(each)))
            values[system, f"ideal:{name}"] = quotient(totals, counts)
    return values

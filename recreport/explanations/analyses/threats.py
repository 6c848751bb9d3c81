"""Faults in the explanations' files that could reverse a comparison."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.analyses.threats.failure_codes import failure_threat, shorter_scale_threat, zero_based_threat
from recreport.analyses.threats.rechecking import recheck
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.explanations.analyses.mismatch import mismatches
from recreport.explanations.analyses.openings import leaked_openings
from recreport.explanations.analyses.self_judging import self_judging
from recreport.explanations.data import LEAST_COPIED_WORDS, measures_quality
from recreport.explanations.evidence.aligned import at_rows
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.measures import UNCONTROLLED
from recreport.explanations.measures.supplied import MODEL_SCORED
from recreport.inputs.ids import UNKNOWN, positions
from recreport.results import Measure, Row, Threat
from recreport.stats.rating_scales import (
    codes_past_top,
    is_zero_based,
    scale_tops,
    stretched,
    zeros_stand_apart,
)
from recreport.stats.stray_codes import CODES, stray_codes

_LEAST_COPIED, _LEAST_MISSING = 0.05, 0.1
_LEAST_PERFECT, _LEAST_FEATURE_PAIRS, _MOST_GUESSED = 0.99, 30, 0.5


def add_threats(out: Findings, evidence: Evidence, content: Content) -> None:
    """Record the threats to the automatic measures. Call this after the controls are added."""
    for threat in (
        *_copied_references(evidence, content),
        *leaked_openings(evidence, content, _scores_of_quality(content)),
        *_copied_features(content),
        *mismatches(content.pairs, _scores_of_quality(content)),
        *_missing_pairs(out, evidence, content),
        *_blank_scores(evidence, content),
        *_judged_blanks(evidence, content),
        *_failed_calls(out, evidence, content),
        *_failure_codes(out, evidence, content),
        *_different_scales(evidence, content),
        *self_judging(evidence, content),
    ):
        out.threaten(threat)


def _scores_of_quality(content: Content) -> list[str]:
    measures = (*content.aligned.observations.measures, *content.aligned.pooled)
    return [one.name for one in measures if measures_quality(one) and one.name not in UNCONTROLLED]


def _copied_references(evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A generator that saw the test reviews, in training or in its prompt, repeats them."""
    aligned, references = content.aligned, content.pairs.reference
    if references is None:
        return
    # A stock sentence that several people wrote can be predicted honestly.
    first = positions(*[pc.utf8_lower(references).fill_null("")] * 2)
    is_unique = np.bincount(first)[first] == 1
    copied, shares = {}, {}
    for system, scored in aligned.scores.items():
        if "rouge-l" in scored.each:
            # A long text can hold a review's words in order by chance, but not all of its word pairs too.
            is_whole = (scored.each["rouge-l-recall"] == 1) & (scored.each["rouge-2-recall"] == 1)
            shared_words = np.rint(scored.each["rouge-l-precision"] * scored.each["length"])
            is_copy = is_unique & is_whole & (shared_words >= LEAST_COPIED_WORDS)
            if (share := is_copy[~np.isnan(scored.each["rouge-l"])].mean()) >= _LEAST_COPIED:
                copied[system], shares[system] = at_rows(is_copy, aligned.rows[system]) == 1, share
    if not copied:
        return
    worst = max(shares, key=shares.__getitem__)
    clean = {
        (system, measure): np.where(copied.get(system, False), np.nan, values)
        for (system, measure), values in aligned.observations.values.items()
    }
    yield Threat(
        "leaked-truth",
        f"{shares[worst]:.0%} of {worst}'s explanations repeat their reference word for word",
        "Check that the generator never saw the test reviews, and that the right column is read as the text.",
        _scores_of_quality(content),
        list(copied),
        rechecked=recheck(evidence, aligned.observations, clean),
    )


def _copied_features(content: Content) -> Iterator[Threat]:
    """No one foresees every feature that a user will name, so such a system was handed them."""
    truth = content.pairs.true_features
    if truth is None:
        return
    sets = Counter(frozenset(one) for one in truth.to_pylist() if one)
    # Where most pairs have the same features, a guess is enough.
    if sets.total() < _LEAST_FEATURE_PAIRS or max(sets.values()) > _MOST_GUESSED * sets.total():
        return
    for system, scored in content.aligned.scores.items():
        f1 = scored.each.get("feature-f1", np.empty(0))
        f1 = f1[~np.isnan(f1)]
        if len(f1) >= _LEAST_FEATURE_PAIRS and (f1 == 1).mean() >= _LEAST_PERFECT:
            # A text that names the feature it was asked for has earned its FMR.
            is_listed = content.pairs.systems[system].features is not None
            doubted = ("feature-", "fmr") if is_listed else ("feature-",)
            yield Threat(
                "leaked-truth",
                f"{system}'s features are nearly always exactly the true ones",
                "Check that the right column is read as the features. If the system is an oracle, "
                "say so under `accept: {leaked-truth: REASON}`.",
                [name for name in _scores_of_quality(content) if name.startswith(doubted)],
                [system],
            )


def _missing_pairs(out: Findings, evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A system whose failures were left out of its file is compared on its successes alone."""
    observations = content.aligned.observations
    missing = {system: rows == UNKNOWN for system, rows in content.aligned.rows.items()}
    lacking = [system for system, rows in missing.items() if rows.mean() >= _LEAST_MISSING]
    if not (content.same_pairs and lacking):
        return
    measures, filled = _scores_of_quality(content), dict(observations.values)
    for measure in observations.measures:
        own, worst_score = observations.of(measure), _worst_score(observations, measure)
        for system in own.keys() & lacking:
            filled[system, measure.name] = np.where(missing[system], worst_score, own[system])
    worst = max(lacking, key=lambda system: missing[system].sum())
    # A control has the same pairs as its system, so those comparisons stand as they are.
    rechecked = recheck(evidence, observations, filled) + out.rows("control-difference")
    finding = f"{worst} has no explanation for {missing[worst].mean():.0%} of the pairs"
    remedy = (
        "Give each failure a row with an empty text. If the pairs were drawn at random, "
        "say so under `accept: {missing-scores: REASON}`."
    )
    repeats = {name: system.audit["repeated_pairs"] for name, system in content.pairs.systems.items()}
    most = max(repeats, key=repeats.__getitem__)
    if 2 * (repeats[most] - repeats[worst]) > missing[worst].sum():
        finding = f"{most} explains some pairs more often than {worst} does"
        remedy = "Give every system the same number of rows for each user and item."
    yield Threat("missing-scores", finding, remedy, measures, lacking, rechecked=rechecked)


def _worst_score(observations: Observations, measure: Measure) -> float:
    """What an empty explanation gets. Without a bound, that is the worst score seen."""
    if np.isfinite(bound := measure.bounds[measure.sign < 0]):
        return bound
    seen = measure.sign * np.concatenate(list(observations.of(measure).values()))
    return float(measure.sign * np.nanmin(seen, initial=np.inf))


def _supplied(content: Content) -> list[Measure]:
    return [one for one in content.aligned.observations.measures if one.name in content.supplied]


def _blank_scores(evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A judge that gave up on a system's bad explanations has scored only its good ones."""
    observations = content.aligned.observations
    for measure in _supplied(content):
        own = observations.of(measure)
        is_scored = ~np.isnan(list(own.values())).all(axis=0)
        if not is_scored.any():
            continue
        blank = {
            system: np.isnan(values) & is_scored & (content.aligned.rows[system] != UNKNOWN)
            for system, values in own.items()
        }
        shares = {system: rows[is_scored].mean() for system, rows in blank.items()}
        if not (lacking := [system for system, share in shares.items() if share >= _LEAST_MISSING]):
            continue
        least, worst = _worst_score(observations, measure), max(lacking, key=shares.__getitem__)
        filled = {(system, measure.name): np.where(blank[system], least, own[system]) for system in lacking}
        yield Threat(
            "missing-scores",
            f"{worst} has a blank {measure.label} on {shares[worst]:.0%} of the scored pairs",
            "Score every explanation, also an empty one. If those scored were drawn at random, "
            "say so under `accept: {missing-scores: REASON}`.",
            [measure.name],
            lacking,
            rechecked=recheck(evidence, observations, observations.values | filled),
        )


def _judged_blanks(evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A judge that finds no fault in an empty explanation rewards a system for failing."""
    observations = content.aligned.observations
    for measure in filter(measures_quality, _supplied(content)):
        if not measure.label.endswith(MODEL_SCORED):
            continue
        least, lowered = _worst_score(observations, measure), {}
        for system, values in observations.of(measure).items():
            is_empty = observations.values[system, "empty"] == 1
            # A file with no texts at all has left them out.
            if (is_empty & (measure.sign * (values - least) > 0)).any() and not is_empty[
                ~np.isnan(values)
            ].all():
                lowered[system, measure.name] = np.where(is_empty & ~np.isnan(values), least, values)
        if systems := [system for system, _ in lowered]:
            yield Threat(
                "failure-codes",
                f"{measure.label} gives credit to empty explanations of {systems[0]}",
                "Give those the worst score, or say why not under `accept: {failure-codes: REASON}`.",
                [measure.name],
                systems,
                rechecked=recheck(evidence, observations, observations.values | lowered),
            )


def _failed_calls(out: Findings, evidence: Evidence, content: Content) -> Iterator[Threat]:
    """An error message scores 0, but a rate limit or an outage says nothing of the explainer."""
    aligned = content.aligned
    failed = {
        name: at_rows(system.failed.astype(float), aligned.rows[name]) == 1
        for name, system in content.pairs.systems.items()
        if system.failed is not None and system.failed.any()
    }
    if not failed:
        return
    clean = {
        (system, measure): np.where(failed.get(system, False), np.nan, values)
        for (system, measure), values in aligned.observations.values.items()
    }
    worst = max(failed, key=lambda system: failed[system].sum())
    yield Threat(
        "failure-codes",
        f"some of {worst}'s explanations are error messages or refusals, which score 0",
        "Generate those again. If they are the system's own failures, "
        "say so under `accept: {failure-codes: REASON}`.",
        _scores_of_quality(content),
        list(failed),
        rechecked=_without_codes(out, evidence, aligned.observations, clean) + out.rows("control-difference"),
    )


def _without_codes(
    out: Findings, evidence: Evidence, observations: Observations, values: Mapping[tuple[str, str], Floats]
) -> list[Row]:
    again = recheck(evidence, observations, values)
    unclear = {row[1:7] for row in out.rows("mean-difference") if row.low <= 0 <= row.high}
    # Codes can hide a difference as well as make one. With no rechecked row, it gets no verdict.
    return [row for row in again if not (row[1:7] in unclear and (row.low > 0 or row.high < 0))]


def _failure_codes(out: Findings, evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A −1 or 99 among scores of 1 to 5 would be averaged as one of them."""
    observations = content.aligned.observations
    for measure in _supplied(content):
        own = observations.of(measure)
        if measure.name not in observations.personal_measures:
            continue
        # An empty explanation has earned its 0.
        earned = {
            system: (values == 0) & (observations.values.get((system, "empty"), 0) == 1)
            for system, values in own.items()
        }
        doubtful = {system: np.where(earned[system], np.nan, values) for system, values in own.items()}
        if not (codes := failure_codes(list(doubtful.values()), measure.label.endswith(MODEL_SCORED))):
            continue
        is_code = {system: np.isin(values, codes) for system, values in doubtful.items()}
        blanked = {(system, measure.name): np.where(is_code[system], np.nan, own[system]) for system in own}
        again = _without_codes(out, evidence, observations, observations.values | blanked)
        systems = [system for system in own if is_code[system].any()]
        yield replace(failure_threat(measure, codes, systems), rechecked=again)


def failure_codes(columns: Sequence[Floats], is_judged: bool) -> list[float]:
    """Return the values among these systems' scores that may stand for a failure."""
    on_scale = codes_past_top(columns) + [0.0] * zeros_stand_apart(columns) if is_judged else []
    return stray_codes(columns) + on_scale


def _different_scales(evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A judge that was asked for 1 to 5 in one run, and for 1 to 100 in another, favours the second."""
    observations = content.aligned.observations
    for measure in _supplied(content):
        if not measure.label.endswith(MODEL_SCORED) or measure.name in content.pairs.on_stated_scale:
            continue
        own = observations.of(measure)
        scores = {name: values[~np.isnan(values) & ~np.isin(values, CODES)] for name, values in own.items()}
        beyond: dict[tuple[str, int, float], list[str]] = {}
        for low, high in permutations([system for system in scores if len(scores[system])], 2):
            if is_zero_based(scores[low], scores[high]):
                raised = observations.values | {(low, measure.name): own[low] + 1}
                threat = zero_based_threat(measure, low, high)
                yield replace(threat, rechecked=recheck(evidence, observations, raised))
            elif tops := scale_tops(scores[low], scores[high]):
                beyond.setdefault((low, *tops), []).append(high)
        for (low, top, other_top), highs in beyond.items():
            # A system that is behind on either reading is simply poor.
            theirs = np.concatenate([scores[high] for high in highs])
            rescaled = {(low, measure.name): stretched(own[low], theirs, top, other_top)}
            threat = shorter_scale_threat(measure, low, top, highs)
            yield replace(threat, rechecked=recheck(evidence, observations, observations.values | rescaled))

"""Faults in the explanations' files that could reverse a comparison."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.analyses.threats import recheck
from recreport.evidence.gathering import Evidence
from recreport.explanations.data import LEAST_COPIED_WORDS, measures_quality
from recreport.explanations.evidence.aligned import at_rows
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.measures import UNCONTROLLED
from recreport.inputs.ids import UNKNOWN, positions
from recreport.results import Threat

_LEAST_COPIED, _LEAST_MISSING = 0.05, 0.1


def add_threats(out: Findings, evidence: Evidence, content: Content) -> None:
    """Record the threats to the automatic measures. Call this after the controls are added."""
    for threat in (*_copied_references(evidence, content), *_missing_pairs(out, evidence, content)):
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
            is_copy = (
                is_unique & (scored.each["rouge-l"] == 1) & (scored.each["length"] >= LEAST_COPIED_WORDS)
            )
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


def _missing_pairs(out: Findings, evidence: Evidence, content: Content) -> Iterator[Threat]:
    """A system whose failures were left out of its file is compared on its successes alone."""
    observations = content.aligned.observations
    missing = {system: rows == UNKNOWN for system, rows in content.aligned.rows.items()}
    lacking = [system for system, rows in missing.items() if rows.mean() >= _LEAST_MISSING]
    if not (content.same_pairs and lacking):
        return
    measures, filled = _scores_of_quality(content), dict(observations.values)
    for measure in observations.measures:
        own = observations.of(measure)
        # An empty explanation gets a measure's worst score. Without a bound, that is the worst seen.
        worst_score = measure.bounds[measure.sign < 0]
        if not np.isfinite(worst_score):
            seen = measure.sign * np.concatenate(list(own.values()))
            worst_score = measure.sign * np.nanmin(seen, initial=np.inf)
        for system in own.keys() & lacking:
            filled[system, measure.name] = np.where(missing[system], worst_score, own[system])
    worst = max(lacking, key=lambda system: missing[system].sum())
    # A control has the same pairs as its system, so those comparisons stand as they are.
    rechecked = recheck(evidence, observations, filled) + out.rows("control-difference")
    yield Threat(
        "missing-scores",
        f"{worst} has no explanation for {missing[worst].mean():.0%} of the pairs",
        "Give each failure a row with an empty text. If the pairs were drawn at random, "
        "say so under `accept: {missing-scores: REASON}`.",
        measures,
        lacking,
        rechecked=rechecked,
    )

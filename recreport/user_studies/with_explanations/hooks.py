"""The hooks that `user_studies/hooks.py` describes, for explanations."""

from collections.abc import Iterator

from recreport.evidence.gathering import Evidence
from recreport.results import Lookup
from recreport.user_studies.pages.evidence_map import PurposeEvidence


def rated_systems(evidence: Evidence) -> list[str]:
    # Every study loads the hooks, and few need the measures of explanations.
    from recreport.explanations.evidence.gathering import ExplanationEvidence

    content = evidence.derived(ExplanationEvidence).content
    return list(content.pairs.systems) if content else []


def evidence_on_purposes(results: Lookup) -> Iterator[PurposeEvidence]:
    if results.has_section("explanation-cases"):
        yield PurposeEvidence("effectiveness", "cases", "examples")
        yield PurposeEvidence("transparency", "cases", "examples")
    if results.has_section("explanation-text"):
        if results.rows("mean", measure="rouge-l"):
            yield PurposeEvidence("effectiveness", "measures", "BLEU, ROUGE")
        if results.rows("mean", measure=["feature-f1", "fmr"]):
            yield PurposeEvidence("effectiveness", "measures", "features")
    if results.has_section("explanation-counterfactual") and results.rows("mean", measure="pn"):
        yield PurposeEvidence("scrutability", "measures", "necessity, sufficiency")
    if results.has_section("ideal-explanations"):
        yield PurposeEvidence("effectiveness", "raters", "ideal explanations")


def scored_systems(results: Lookup) -> list[str]:
    return [mean.system for mean in results.rows("mean") if mean.section == "explanation-text"]

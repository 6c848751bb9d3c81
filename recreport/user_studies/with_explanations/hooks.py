"""The hooks that `user_studies/hooks.py` describes, for explanations."""

from collections.abc import Iterator

from recreport.evidence.gathering import Evidence
from recreport.explanations.data import EFFECTIVENESS
from recreport.explanations.pages.controls import control_finding
from recreport.explanations.pages.counterfactual import CONTROL
from recreport.results import Lookup
from recreport.user_studies.pages.evidence_map import PurposeEvidence


def rated_systems(evidence: Evidence) -> list[str]:
    # Every study loads the hooks, and few need the measures of explanations.
    from recreport.explanations.evidence.gathering import ExplanationEvidence

    content = evidence.derived(ExplanationEvidence).content
    return list(content.pairs.systems) if content else []


def quotable_text(evidence: Evidence, text: str, system: str, user: str, item: str) -> str:
    from recreport.user_studies.with_explanations.rated import redact_rated

    return redact_rated(evidence, text, system, user, item)


def evidence_on_purposes(results: Lookup) -> Iterator[PurposeEvidence]:
    if results.has_section("explanation-cases"):
        yield PurposeEvidence("effectiveness", "cases", "examples")
        yield PurposeEvidence("transparency", "cases", "examples")
    if results.has_section("explanation-text"):
        for words, measures in EFFECTIVENESS.items():
            if scores := results.rows(["mean", "corpus"], measure=measures):
                counts = any(control_finding(results, score).beats_controls for score in scores)
                yield PurposeEvidence("effectiveness", "measures", words, counts)
    if results.has_section("explanation-counterfactual"):
        for words, measure in ("necessity", "pn"), ("sufficiency", "ps"):
            if results.rows("mean", measure=measure):
                gains = results.clear("mean-difference", measure=measure, versus=CONTROL)
                counts = any(gain.is_favourable for gain in gains)
                yield PurposeEvidence("scrutability", "measures", words, counts)
    if results.has_section("ideal-explanations"):
        yield PurposeEvidence("effectiveness", "raters", "ideal explanations")


def scored_systems(results: Lookup) -> list[str]:
    return [mean.system for mean in results.rows("mean") if mean.section == "explanation-text"]

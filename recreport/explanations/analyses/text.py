"""The measures of explanations' text and features."""

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.controls import add_controls
from recreport.explanations.analyses.estimates import add_estimates
from recreport.explanations.analyses.groups import group_by_user
from recreport.explanations.analyses.threats import add_threats
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.measures.scores import LISTED_BY_SYSTEMS, Lexicon
from recreport.explanations.measures.tokens import TOKENIZERS
from recreport.explanations.pages.controls import leading_controlled_scores
from recreport.explanations.pages.meaning import LIKENESS
from recreport.explanations.pages.text import TextFacts
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.describing import some_of

_WITH_SPREAD = (
    *("rouge-l", "rouge-1", "rouge-2", "sentence-bleu", "length"),
    *("feature-f1", "feature-precision", "feature-recall", "feature-count"),
    *("bertscore-f1", "bertscore-precision", "bertscore-recall", "embedding-similarity"),
    *("entailment", "fact-entailment"),
)

declare_statistics("given", "empty", "missing", "repeated", "trimmed", "vocabulary")


@section("explanation-text", Part.EXPLANATIONS)
def analyse_text(evidence: Evidence, out: Findings) -> TextFacts | None:
    if (content := evidence.derived(ExplanationEvidence).content) is None:
        out.skip("Explanations' text and features", "explanations")
        return None
    pairs = content.pairs
    out.say_how_read(pairs.readings)
    grouped = group_by_user(out, evidence, content.aligned)
    scores = add_estimates(out, evidence, content.aligned, [*_WITH_SPREAD, *content.supplied], grouped)
    tests = add_controls(out, content, grouped.published)
    if not out.results.study.systems:
        # Beside rankings the section is an appendix, and says nothing on page one.
        leading = {score.measure for score in leading_controlled_scores(out, scores.about)}
        out.nominate(test for test in tests if test.measure in (*leading, *LIKENESS))
    _add_counts(out, content)
    add_threats(out, evidence, content)
    lexicon = Lexicon(pairs)
    if len(lexicon.vocabulary):
        out.add("explanations", "vocabulary", len(lexicon.vocabulary))

    has_text = any(system.text is not None for system in pairs.systems.values())
    if has_text and "rouge-l" not in scores.about.metrics:
        out.skip("BLEU and ROUGE", "a reference column, or explanation-options: reviews")
    if "feature-f1" not in scores.about.metrics:
        out.skip("Feature precision and recall", "a true-features column, or references and a vocabulary")
    if pairs.unused_scores:
        needs = "naming them in explanation-options, under measures or judges"
        out.skip(f"The explanations' columns {some_of(pairs.unused_scores)}", needs)
    return TextFacts(
        **vars(scores),
        tokenizer=pairs.tokenizer if has_text else "",
        tokenizer_rule=TOKENIZERS[pairs.tokenizer],
        vocabulary_origin=lexicon.origin,
        vocabulary_is_the_systems=lexicon.origin == LISTED_BY_SYSTEMS,
        same_pairs=content.same_pairs,
        supplied=content.supplied,
        unused_scores=pairs.unused_scores,
        has_users=pairs.user is not None,
        simulated=any(system.simulated for system in ExplanationStudy.of(out.study).explanations.values()),
    )


def _add_counts(out: Findings, content: Content) -> None:
    for name, system in content.pairs.systems.items():
        given = int(system.given.sum())
        counts = {
            "given": given,
            "empty": np.nansum(content.aligned.scores[name].each["empty"]),
            "missing": (len(content.pairs) - given) * content.same_pairs,
            "repeated": system.audit["repeated_pairs"],
            "trimmed": system.audit["trimmed_texts"],
        }
        for statistic, count in counts.items():
            out.add("explanations", statistic, count, system=name)

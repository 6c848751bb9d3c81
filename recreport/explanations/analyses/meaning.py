"""The language models that were used, what they truncated, and the clearest contradictions."""

from collections.abc import Iterator

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.cases import MOST_SYSTEMS, make_redactor
from recreport.explanations.analyses.quoting import Redactor
from recreport.explanations.analyses.showing import shortened
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.evidence.meaning import ModelRun
from recreport.explanations.pages.meaning import MeaningFacts, ModelUsed, Quote
from recreport.explanations.pages.text import TextFacts
from recreport.explanations.settings import ExplanationStudy
from recreport.support.cache import versions

declare_statistics("truncated", "without-sentence")


@section("explanation-meaning", Part.EXPLANATIONS, after="explanation-text", needs=["explanation-text"])
def analyse_meaning(evidence: Evidence, out: Findings) -> MeaningFacts | None:
    """Describe the model-based measures, whose estimates `explanation-text` made along with the rest."""
    study, content = ExplanationStudy.of(out.study), evidence.derived(ExplanationEvidence).content
    if content is None or (text := out.facts_of("explanation-text", TextFacts)) is None:
        return None
    if not (runs := content.meaning.runs):
        if text.tokenizer and content.pairs.reference is not None:
            out.skip("BERTScore, entailment and sentiment", "explanation-options: models")
        return None

    systems, models = list(content.pairs.systems), []
    quotes: list[Quote] = []
    redactor = make_redactor(evidence, content)
    for run in runs:
        files, measures = run.task.files, [name for name in text.about.metrics if name in run.scores[0].each]
        if not measures:
            continue
        models.append(ModelUsed(measures[0], files.name, files.revision, run.task.layer))
        for system, scored in zip(systems, run.scores, strict=False):
            out.add(measures[0], "truncated", scored.truncated, system=system)
            for name in measures:
                if name.endswith("contradiction") and scored.without_sentence:
                    out.add(name, "without-sentence", scored.without_sentence, system=system)
        quotes += _clearest_contradictions(study, systems[:MOST_SYSTEMS], run, redactor)
    facts = MeaningFacts(
        about=text.about,
        models=models,
        quotes=quotes,
        sample_size=content.meaning.sample_size,
        neutral_rating=content.meaning.neutral_rating,
        libraries=versions("transformers", "torch"),
    )
    if not out.results.study.systems:
        out.nominate(out.rows("t-test-p", measure=facts.measures, versus=text.about.baseline))
    return facts


def _clearest_contradictions(
    study: ExplanationStudy, systems: list[str], run: ModelRun, redactor: Redactor
) -> Iterator[Quote]:
    # Facts are about an item, but a reference is a user's own review.
    shows_premise = run.against_facts or redactor.quotes_users
    for system, scored in zip(systems, run.scores, strict=False):
        for one in sorted(scored.contradictions, reverse=True)[: study.explanation_options.cases]:
            premise = shortened(one.premise) if shows_premise else ""
            sentence = shortened(redactor.only_shared(redactor.redact(one.sentence)))
            yield Quote(system, sentence, premise, run.against_facts, float(one.probability))

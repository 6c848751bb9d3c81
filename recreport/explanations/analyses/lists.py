"""How much of the lists can be explained: MEP, MER and fidelity."""

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.estimates import add_estimates
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.pages.lists import ListFacts
from recreport.explanations.settings import ExplanationStudy


@section("explanation-lists", Part.EXPLANATIONS, after="explanation-meaning")
def analyse_lists(evidence: Evidence, out: Findings) -> ListFacts | None:
    study = ExplanationStudy.of(out.study)
    if (reach := evidence.derived(ExplanationEvidence).reach) is None:
        if study.explanations:
            needs = "truth and systems, with train or explanation-options: explainable"
            out.skip("MEP, MER and fidelity", needs)
        return None
    out.say_how_read(reach.readings)
    return ListFacts(
        **vars(add_estimates(out, evidence, reach.aligned, ["mep", "mer"])),
        top=study.explanation_options.top,
        neighbours=study.explanation_options.neighbours,
        neighbour_share=reach.neighbour_share,
        is_sample=reach.is_sample,
        own_scenario=evidence.trials[0].scenario.label,
    )

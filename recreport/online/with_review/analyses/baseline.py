"""Refuse a gate whose direction rests on a guess at which arm is the control."""

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.inputs.asking import ask
from recreport.online.pages.outcomes import OnlineFacts
from recreport.review.analyses.matching import covered_rows, names_a_system
from recreport.review.settings import ReviewStudy


# Conclusions that are read earlier run later, so the gates have by then refused any that match nothing.
@section("online-baseline", Part.SUMMARY, concludes=True)
def online_baseline(evidence: Evidence, out: Findings) -> None:
    facts = out.facts_of("online", OnlineFacts)
    if not (facts and facts.is_baseline_guessed and "gates" in out.results.sections):
        return
    for number, written in enumerate(ReviewStudy.of(out.study).every_gate, 1):
        if (gate := written.for_dataset(out.study.dataset) if out.study.dataset else written) is None:
            continue
        row = covered_rows(gate, evidence, out.results)[0]
        if row.measure in facts.about.metrics and row.system and not names_a_system(gate):
            raise ask(
                f"Gate {number} depends on which arm is the control, and their names do not say.",
                {f"{arm} is the control": {"baseline": arm} for arm in facts.about.systems},
            )

"""Which purposes of an explanation the study has evidence on, and by which methods."""

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.features import hooks
from recreport.inputs.roles import fold
from recreport.user_studies.evidence.gathering import gather_answers
from recreport.user_studies.pages.evidence_map import EvidenceMapFacts, PurposeEvidence
from recreport.user_studies.settings import Perspective, RatedStudy

_STEMS: dict[Perspective, tuple[str, ...]] = {
    "effectiveness": ("effectiv", "efficien", "satisf", "trust", "useful", "helpful"),
    "transparency": ("transparen",),
    "persuasiveness": ("persua",),
    "scrutability": ("scrutab",),
}


@section("evidence-map", Part.EVIDENCE_MAP, concludes=True)
def evidence_map(evidence: Evidence, out: Findings) -> EvidenceMapFacts | None:
    """Place the raters' questions, and what other features report through hooks, on the map."""
    study = RatedStudy.of(out.study)
    if not (study.user_study or study.stakes or "explanations" in study.evidence_settings):
        return None
    offered = [entry for hook in hooks("evidence_on_purposes") for entry in hook(out)]
    placed = [entry for entry in offered if entry.counts]
    uncredited = [entry.words for entry in offered if not entry.counts]
    unplaced = []
    if user_study := evidence.derived(gather_answers):
        for question in user_study.answers.questions:
            if perspective := user_study.settings.questions.get(question.name) or _by_name(question.name):
                placed.append(PurposeEvidence(perspective, "raters", f"{question.kind}s"))
            else:
                unplaced.append(question.measure.label)
    scored = dict.fromkeys(system for hook in hooks("scored_systems") for system in hook(out))
    return EvidenceMapFacts(placed, unplaced, list(scored), study.stakes, uncredited)


def _by_name(question: str) -> Perspective | None:
    named = [name for name, stems in _STEMS.items() if any(stem in fold(question) for stem in stems)]
    return named[0] if len(named) == 1 else None

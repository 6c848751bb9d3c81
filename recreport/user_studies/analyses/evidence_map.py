"""Which purposes of an explanation the study has evidence on, and by which methods."""

from typing import get_args

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.inputs.roles import fold
from recreport.user_studies.evidence.judged import judged_of
from recreport.user_studies.settings import Perspective

PERSPECTIVES: tuple[Perspective, ...] = get_args(Perspective)
METHODS = ("cases", "measures", "raters", "online")
_STEMS: dict[Perspective, tuple[str, ...]] = {
    "effectiveness": ("effectiv", "efficien", "satisf", "trust", "useful", "helpful"),
    "transparency": ("transparen",),
    "persuasiveness": ("persua",),
    "scrutability": ("scrutab",),
}


@section("evidence-map", Part.EVIDENCE_MAP, concludes=True)
def evidence_map(evidence: Evidence, out: Findings) -> None:
    study, ran = out.study, out.results.sections
    if not (study.explanations or study.user_study or study.stakes):
        return
    cells: dict[str, dict[str, list[str]]] = {p: {m: [] for m in METHODS} for p in PERSPECTIVES}
    measured = {row.measure for row in out.results.rows.select("mean")}
    found = [
        ("effectiveness", "cases", "explanation-cases", "examples", True),
        ("transparency", "cases", "explanation-cases", "examples", True),
        ("effectiveness", "measures", "explanation-text", "BLEU, ROUGE", "rouge-l" in measured),
        ("effectiveness", "measures", "explanation-text", "features", measured & {"feature-f1", "fmr"}),
        (
            "scrutability",
            "measures",
            "explanation-counterfactual",
            "necessity, sufficiency",
            "pn" in measured,
        ),
        ("effectiveness", "raters", "ideal-explanations", "ideal explanations", True),
        ("persuasiveness", "online", "online", "arms", True),
    ]
    for perspective, method, name, words, holds in found:
        if name in ran and holds:
            cells[perspective][method].append(words)
    unplaced = []
    for question in evidence.derived(judged_of).answers.questions if evidence.derived(judged_of) else ():
        declared = evidence.derived(judged_of) and evidence.derived(judged_of).settings.questions.get(
            question.name
        )
        if serves := declared or _by_name(question.name):
            cells[serves]["raters"].append(f"{question.kind}s")
        else:
            unplaced.append(question.measure.label)
    out.facts.update(cells=cells, unplaced=unplaced, stakes=study.stakes)


def _by_name(question: str) -> Perspective | None:
    named = [p for p, stems in _STEMS.items() if any(stem in fold(question) for stem in stems)]
    return named[0] if len(named) == 1 else None

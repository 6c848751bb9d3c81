"""Explanations scored against those that raters would have given."""

from dataclasses import replace

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.user_studies.evidence.gathering import gather_answers
from recreport.user_studies.settings import RatedStudy
from recreport.user_studies.with_explanations.ideal import score_against_ideal
from recreport.user_studies.with_explanations.pages.ideal import COUNTS, IdealFacts

declare_statistics("pairs", "raters", "unmatched", "without-majority")


@section("ideal-explanations", Part.PEOPLE, after="measure-validity")
def ideal_explanations(evidence: Evidence, out: Findings) -> IdealFacts | None:
    """Compare the systems with the raters' labels as the truth."""
    if (settings := RatedStudy.of(out.study).user_study) is None or settings.ideal is None:
        return None
    if (content := evidence.derived(ExplanationEvidence).content) is None:
        raise UserError("'ideal' is a truth to score 'explanations' against, and the study has none.")
    ideal = score_against_ideal(out.study, content.pairs, settings.ideal)
    scores = ideal.observations
    out.say_how_read([ideal.reading])
    out.define(scores.measures)
    for measure in scores.measures:
        common.add_means(out, scores, measure)
        common.add_spread(out, scores, measure)
    for name, family in ("primary", scores.measures[:1]), ("secondary", scores.measures[1:]):
        tests = [test for measure in family for test in common.add_mean_differences(out, scores, measure)]
        out.adjust(tests, f"{name} measures against the ideal")
    for name, count in ideal.counts.items():
        out.add(COUNTS, name, count)
    about = common.outline(scores)
    out.offer(replace(about, is_proxy=True))
    if out.results.main_measure != about.primary and evidence.derived(gather_answers) is None:
        out.nominate(out.rows("t-test-p", measure=[about.primary], versus=about.baseline))
    return IdealFacts(about, settings.simulated)

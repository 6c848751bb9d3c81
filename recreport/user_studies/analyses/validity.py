"""Automatic measures against people: how they track ratings, and scores against ideal explanations."""

import numpy as np

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.stats.crossed import spearman
from recreport.support.seeds import generator
from recreport.user_studies.evidence.ideal import against_ideal
from recreport.user_studies.evidence.judged import judged_of
from recreport.user_studies.evidence.rated import automatic_values

_LEAST_MATCHED = 20


@section("measure-validity", Part.PEOPLE, after="raters")
def measure_validity(evidence: Evidence, out: Findings) -> None:
    if (judged := evidence.derived(judged_of)) is None:
        return
    questions = {q: asked for q, asked in judged.answers.by_question.items() if q.kind != "preference"}
    tests, tracked = [], {}
    for question, asked in questions.items():
        for measure, values in automatic_values(evidence, asked).items():
            rows = np.flatnonzero(~np.isnan(values))
            if len(rows) < _LEAST_MATCHED or not np.ptp(values[rows]):
                continue
            matched, keys = asked.take(rows), {"scenario": f"question={question.measure.name}"}
            scopes = {"spearman": np.zeros(len(rows), int), "spearman-within-systems": matched.system}
            for statistic, within in list(scopes.items())[: 1 + bool(np.ptp(matched.system))]:
                rng = generator(out.study.seed, statistic, measure.name, question.measure.name)
                found = spearman(values[rows], matched.value, matched.design, rng, within)
                tests.append(out.add_tested(measure.name, statistic, found, **keys))
            tracked[question.measure.name] = keys["scenario"]
            out.define([measure] if measure.name not in out.results.measures else [])
    for statistic in ("spearman-p", "spearman-within-systems-p"):
        out.adjust([test for test in tests if test.statistic == statistic])
    if tracked:
        out.facts["questions"] = tracked
    elif questions:
        needs = f"explanations that match {_LEAST_MATCHED} ratings or more by system, user and item"
        out.skip("How well automatic measures track the ratings", needs)


@section("ideal-explanations", Part.PEOPLE, after="measure-validity")
def ideal_explanations(evidence: Evidence, out: Findings) -> None:
    if (settings := out.study.user_study) is None or settings.ideal is None:
        return
    if (content := evidence.derived(ExplanationEvidence).content) is None:
        raise UserError("'ideal' is a truth to score 'explanations' against, and the study has none.")
    found, counts = against_ideal(out.study, content.pairs, settings.ideal)
    out.define(found.measures)
    for measure in found.measures:
        common.add_means(out, found, measure)
        common.add_spread(out, found, measure)
    for family in (found.measures[:1], found.measures[1:]):
        out.adjust([test for measure in family for test in common.add_mean_differences(out, found, measure)])
    for name, count in counts.items():
        out.add("ideal", name, count)
    out.facts.update(about=common.outline(found), simulated=settings.simulated)

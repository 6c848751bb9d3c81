"""How well the automatic measures of explanations track the raters' answers."""

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.stats.crossed import spearman
from recreport.support.seeds import generator
from recreport.user_studies.evidence.gathering import gather_answers
from recreport.user_studies.with_explanations.pages.validity import ValidityFacts
from recreport.user_studies.with_explanations.rated import automatic_values

_LEAST_MATCHED = 20

declare_statistics("spearman", "spearman-within-systems")


@section("measure-validity", Part.PEOPLE, after="raters", needs=["user-study"])
def measure_validity(evidence: Evidence, out: Findings) -> ValidityFacts | None:
    """Correlate each automatic measure with each question's answers, overall and within systems."""
    if (gathered := evidence.derived(gather_answers)) is None:
        return None
    questions = {q: asked for q, asked in gathered.answers.by_question.items() if q.kind != "preference"}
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
                correlation = spearman(values[rows], matched.value, matched.design, rng, within)
                tests.append(out.add_tested(measure.name, statistic, correlation, good="neither", **keys))
            tracked[question.measure.name] = keys["scenario"]
            out.define([measure] if measure.name not in out.results.measures else [])
    for statistic in ("spearman-p", "spearman-within-systems-p"):
        out.adjust([test for test in tests if test.statistic == statistic], statistic.removesuffix("-p"))
    if tracked:
        return ValidityFacts(tracked)
    if questions:
        needs = f"explanations that match {_LEAST_MATCHED} ratings or more by system, user and item"
        out.skip("How well automatic measures track the ratings", needs)
    return None

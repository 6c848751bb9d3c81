"""What people would say of all the explanations, from their answers on some and a judge's scores on all."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Codes, Floats
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.inputs.aligning import pair_names
from recreport.explanations.pages.reversals import reversals
from recreport.inputs.ids import UNKNOWN, positions
from recreport.results import Threat
from recreport.stats.prediction_powered import prediction_powered_mean
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.evidence.gathering import gather_answers
from recreport.user_studies.with_explanations.pages.judges import LEAST_RATED, JudgeFacts, Obstacle, Omission
from recreport.user_studies.with_explanations.rated import pair_ids

_UNLIKE_P = 0.001

declare_statistics("prediction-powered", "rated-mean")


@section(
    "judges",
    Part.PEOPLE,
    after="measure-validity",
    needs=["user-study", "measure-validity", "explanation-text"],
)
def judges(evidence: Evidence, out: Findings) -> JudgeFacts | None:
    """Estimate each question's mean answer over all of each system's explanations, with each judge's help."""
    content = evidence.derived(ExplanationEvidence).content
    if content is None or not content.supplied:
        return None
    _threaten_reversed_judges(out, content)
    gathered = evidence.derived(gather_answers)
    questions = gathered.answers.by_question.items() if gathered else ()
    facts = JudgeFacts({}, [])
    for question, asked in ((one, asked) for one, asked in questions if one.kind != "preference"):
        scenario = f"question={question.measure.name}"
        for names, answers in asked.by_system():
            system = names["system"]
            for judge in content.supplied:
                if (system, judge) not in content.aligned.observations.values:
                    continue
                keys = {"system": system, "scenario": scenario}
                if obstacle := _add_estimates(out, content, judge, answers, question.measure.bounds, **keys):
                    facts.omissions.append(Omission(system, judge, question.measure.name, obstacle))
                else:
                    facts.scenarios[question.measure.name] = scenario
    if facts.scenarios or facts.omissions:
        return facts
    out.skip("What people would say of all the explanations", "a user study that rates some of them")
    return None


def _threaten_reversed_judges(out: Findings, content: Content) -> None:
    """Withhold every verdict between systems on a judge that people contradict."""
    systems = list(content.pairs.systems)
    for one in reversals(out, content.supplied, systems):
        finding = "the judge reverses people's ranking of the systems"
        remedy = "Compare the systems by people's ratings, or use another judge."
        out.threaten(Threat("reversed-judge", finding, remedy, [one.judge], systems, only_between=True))


def _add_estimates(
    out: Findings, content: Content, judge: str, answers: Answers, bounds: stats.Bounds, **keys: str
) -> Obstacle | None:
    """Add one system's estimates with and without the judge, or return why there can be none."""
    aligned, system = content.aligned, keys["system"]
    scores = aligned.observations.values[system, judge]
    judged = np.flatnonzero(~np.isnan(scores))
    scores, cases = scores[judged], aligned.observations.design.take(judged)
    pairs = pair_names(*pair_ids(content.pairs)).take(aligned.rows[system][judged])
    rated = positions(pair_names(answers.table["user"], answers.table["item"]), pairs)
    is_matched = rated != UNKNOWN
    matched, rated = answers.take(np.flatnonzero(is_matched)), rated[is_matched]
    if len(np.unique(rated)) < LEAST_RATED:
        return "too-few"
    if len(pairs.unique()) < len(pairs):
        return "repeated"
    if _would_expose_raters(answers.rater, is_matched, out.study.min_group_size):
        return "privacy"
    if _is_unlike_the_rest(scores, rated, cases):
        return "not-random"
    estimate = prediction_powered_mean(scores, cases, rated, matched.value, matched.design, bounds)
    out.add(judge, "prediction-powered", estimate, **keys)
    out.add(judge, "rated-mean", stats.mean(matched.value, matched.design, bounds), **keys)
    return None


def _would_expose_raters(rater: Codes, is_matched: np.ndarray, least: int) -> bool:
    """Whether the mean of the matched answers, beside that of all, gives the answers of a few raters."""
    everyone = len(np.unique(rater))
    return any(0 < len(np.unique(rater[side])) < min(least, everyone) for side in (is_matched, ~is_matched))


def _is_unlike_the_rest(scores: Floats, rated: Codes, cases: stats.Design) -> bool:
    """Whether the judge scores the rated explanations so differently that they can be no random sample."""
    is_rated = np.isin(np.arange(len(scores)), rated)
    if is_rated.all():
        return False
    gap = stats.gaps(scores, is_rated.astype(np.intp), 2, cases)[1]
    return gap.p is not None and gap.p < _UNLIKE_P
